"""Which uploads the device decodes, and that the answer never depends on it. Runs on the emulator too."""

import io
import zlib

import cv2
import numpy as np
import pytest
from harness import Server, encode, form
from image_files import SCAN_SCRIPTS, cjpeg, png, png_around, png_chunk, scripted_jpeg
from PIL import Image, ImageOps


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif.tobytes()


def by_pillow(data):
    return np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize(
    ("side", "options", "decoder"),
    [
        (150, {"subsampling": 0}, "cuda-jpeg"),
        (150, {"subsampling": 1, "optimize": True}, "cuda-jpeg"),
        (150, {"exif": turned(6)}, "cuda-jpeg"),
        (150, {"progressive": True}, "cuda-jpeg"),
        (150, {"progressive": True, "exif": turned(6)}, "cuda-jpeg"),
        (60, {"progressive": True}, "libjpeg-turbo"),
        (60, {}, "libjpeg-turbo"),
    ],
)
def test_jpeg_route(device, photo, side, options, decoder):
    data = encode(photo[:side, : side + 7], "JPEG", **options)
    reply = device.filter("", data)
    assert reply.timing["decoder"] == decoder
    assert np.array_equal(reply.pixels(), by_pillow(data))


def test_libjpeg_judges_an_irregular_scan(device, photo):
    data = encode(photo[:150, :150], "JPEG")
    padded = device.filter("", data[:-2] + bytes(20) + data[-2:])
    assert padded.timing["decoder"] == "libjpeg-turbo"
    assert np.array_equal(padded.pixels(), by_pillow(data))
    assert "incomplete" in device.filter("", data[: len(data) // 2] + data[-2:]).problem(422)["detail"]


@pytest.mark.parametrize(("number", "decoder"), [(1, "cuda-jpeg"), (2, "libjpeg-turbo")])
def test_a_restart_marker_after_the_last_interval(device, photo, number, decoder):
    data = cjpeg(photo[:160, :150], "-restart", "1")  # Ten intervals, so marker 1 would be the next.
    reply = device.filter("", data[:-2] + bytes([0xFF, 0xD0 + number]) + data[-2:])
    assert reply.timing["decoder"] == decoder
    assert np.array_equal(reply.pixels(), by_pillow(data))


@pytest.mark.parametrize("flags", ["-sample 2x2", "-sample 2x1 -restart 1", "-sample 1x1 -restart 5B"])
@pytest.mark.parametrize("script", SCAN_SCRIPTS)
def test_progressive_scripts(device, photo, script, flags):
    data = scripted_jpeg(photo[:131, :149], SCAN_SCRIPTS[script], *flags.split())
    reply = device.filter("", data)
    assert reply.timing["decoder"] == "cuda-jpeg"
    assert np.array_equal(reply.pixels(), by_pillow(data))


@pytest.mark.parametrize(("bands", "decoder"), [(32, "cuda-jpeg"), (33, "libjpeg-turbo")])
def test_progressive_with_many_scans(device, photo, bands, decoder):
    script = "".join(f"0: {k} {k} 0 0;" for k in range(bands)) + f"0: {bands} 63 0 0;"
    data = scripted_jpeg(photo[:131, :149, 0], script)
    reply = device.filter("", data)
    assert reply.timing["decoder"] == decoder
    assert np.array_equal(reply.pixels(), by_pillow(data))


def test_libjpeg_judges_an_odd_progressive_file(device, cpu_server, photo):
    data = cjpeg(photo[:150, :150], "-progressive")
    without_last_scan = data[: data.rindex(b"\xff\xc4")] + data[-2:]
    for odd in (without_last_scan, data[:-2] + bytes(20) + data[-2:]):
        reply, wanted = device.filter("", odd), cpu_server.filter("", odd)
        assert reply.timing["decoder"] == "libjpeg-turbo"
        assert reply.headers["X-Image"] == wanted.headers["X-Image"]
        assert np.array_equal(reply.pixels(), wanted.pixels())
    assert "incomplete" in device.filter("", data[:-40] + data[-2:]).problem(422)["detail"]


@pytest.fixture(scope="module")
def tiled(photo):
    """Large enough for the device to take its PNG, even in grey."""
    return np.tile(photo[:270, :260], (2, 2, 1))[:515, :519]


def saved_as(mode, **options):
    return lambda rgb: encode(Image.fromarray(rgb).convert(mode), **options)


def deep(rgb, **options):
    return png(rgb[..., 0].astype(int) * 251, 0, 16, **options)


PNG_ROUTES = {
    "rgb": (saved_as("RGB"), "cuda-png"),
    "grey and alpha": (saved_as("LA", compress_level=1), "cuda-png"),
    "one bit": (saved_as("1"), "cuda-png"),
    "palette, turned": (saved_as("P", transparency=3, exif=turned(5)), "cuda-png"),
    "grey key": (saved_as("L", transparency=90), "cuda-png"),
    "opencv": (lambda rgb: cv2.imencode(".png", rgb[..., 0])[1].tobytes(), "cuda-png"),
    "16 bits": (deep, "cuda-png"),
    "16 bits, key": (lambda rgb: deep(rgb, before=png_chunk(b"tRNS", bytes(2))), "libspng"),
    "hdr": (lambda rgb: png(rgb, 2, before=png_chunk(b"cICP", bytes([9, 16, 0, 1]))), "libspng"),
    "interlaced": (lambda rgb: png(rgb[..., 0], 0, interlace=True), "libspng"),
    "small": (lambda rgb: encode(rgb[:40, :40]), "libdeflate"),
}


@pytest.mark.parametrize("kind", PNG_ROUTES)
def test_png_route(device, cpu_server, tiled, kind):
    write, decoder = PNG_ROUTES[kind]
    data = write(tiled)
    reply, on_cpu = device.filter("", data), cpu_server.filter("", data)
    assert reply.timing["decoder"] == decoder
    assert np.array_equal(reply.pixels(), on_cpu.pixels())
    assert reply.headers["X-Image"] == on_cpu.headers["X-Image"]


def grey_png(stream, grey):
    return png_around(bytes(stream), grey.shape[::-1], 0, cut=8192)


@pytest.mark.parametrize("at", [0, 1, 5000, -1], ids=["method", "flags", "pixel", "checksum"])
def test_png_whose_stream_is_damaged_under_sound_chunks(device, tiled, at):
    grey = tiled[..., 0]
    stream = bytearray(zlib.compress(np.insert(grey, 0, 0, axis=1).tobytes(), 0))
    stream[at] ^= 1
    assert "checksum" in device.filter("", grey_png(stream, grey)).problem(422)["detail"]


def test_png_whose_last_chunk_of_pixels_fails_its_checksum(device, tiled):
    data = bytearray(encode(tiled))
    data[-13] ^= 1
    assert "IDAT" in device.filter("", bytes(data)).problem(422)["detail"]


@pytest.mark.parametrize(
    ("more_rows", "after_stream", "decoder"),
    [(b"", b"", "cuda-png"), (b"", b"\0\0", "libdeflate"), (bytes(999), b"", "libspng")],
    ids=["exact", "bytes after the stream", "rows after the image"],
)
def test_the_host_judges_a_png_with_surplus_data(device, tiled, more_rows, after_stream, decoder):
    grey = tiled[..., 0]
    stream = zlib.compress(np.insert(grey, 0, 0, axis=1).tobytes() + more_rows, 0) + after_stream
    reply = device.filter("", grey_png(stream, grey))
    assert reply.timing["decoder"] == decoder
    assert np.array_equal(reply.pixels(), grey)


def test_png_as_an_overlay(device, cpu_server, photo):
    body, headers = form(image=encode(photo[:260, :300]), logo=encode(photo[200:456, 200:456]))
    replies = [each.filter("overlay:logo,opacity=0.5", body, headers) for each in (device, cpu_server)]
    assert np.array_equal(replies[0].pixels(), replies[1].pixels())


def test_the_host_decodes_what_the_device_has_no_room_for(photo):
    small, large = photo[:256, :256], np.tile(photo, (3, 4, 1))
    flags = ["--devices=0", "--streams=1", "--gpu-memory-mb=16", "--max-body-mb=8", "--host-memory-mb=64"]
    with Server(*flags, backend="cuda", variant="emulated") as server:
        for pixels, kind, decoder in (
            (small, "PNG", "cuda-png"),
            (large, "PNG", "libdeflate"),
            (small, "JPEG", "cuda-jpeg"),
            (large, "JPEG", "libjpeg-turbo"),
        ):
            data = encode(pixels, kind, subsampling="4:4:4")  # A JPEG's planes then double its memory.
            reply = server.filter("crop:100,100,20,20", data)
            assert reply.timing["decoder"] == decoder
            assert np.array_equal(reply.pixels(), by_pillow(data)[100:120, 100:120])
        assert "--gpu-memory-mb" in server.filter("flip:h", data).problem(413)["detail"]
