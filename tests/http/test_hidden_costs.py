"""Work and size that a file's header does not show are refused, and what it does hold is reported."""

import json
import re
import struct
import zlib

import image_files as files
import numpy as np
import pytest
from harness import Server, encode
from PIL import Image, ImageCms

PACKBITS, JPEG, JBIG, WEBP = ({259: [number]} for number in (32773, 7, 34661, 50001))


def test_tiff_strips_may_share_only_a_few_bytes(server):
    row = b"\xf1\x55"  # sixteen times 0x55; 0x80 does nothing
    blank = server.filter("", files.tiff_around(row, (16, 60000), PACKBITS, strips=60000))
    assert np.array_equal(blank.pixels(), np.full((60000, 16), 0x55))
    costly = files.tiff_around(b"\x80" * 100_000 + row, (16, 60000), PACKBITS, strips=60000)
    assert "share their bytes" in server.filter("", costly).problem(413)["detail"]


def test_tiff_strip_that_holds_a_larger_image(cpu_server):
    tall, rgb = np.full((2000, 16, 3), 90, "u1"), {258: [8] * 3, 262: [2], 277: [3]}
    for stream, tags in (
        (encode(tall[..., 0], "JPEG", progressive=True), JPEG),
        (encode(tall, "WEBP", lossless=True), WEBP | rgb),
    ):
        assert (cpu_server.filter("", files.tiff_around(stream, (16, 2000), tags)).pixels() == 90).all()
        assert (
            "32000 pixels"
            in cpu_server.filter("", files.tiff_around(stream, (16, 8), tags)).problem(422)["detail"]
        )
    jbig = struct.pack(">4B3I4B", 0, 0, 1, 0, 60000, 60000, 60000, 0, 0, 0, 0) + b"\xff\x02"
    reply = cpu_server.filter("", files.tiff_around(jbig, (16, 8), JBIG | {258: [1]}))
    assert "3600000000 pixels" in reply.problem(422)["detail"]


def test_gif_that_does_nothing_but_clear_its_table(server):
    assert server.filter("", files.gif([4] * 2**19 + [3, 5], (1, 1), 2)).pixels().tolist() == [[3]]


def bits(*fields):
    """Each field is a value and its width, and the lowest bit comes first."""
    text = "".join(f"{value:0{width}b}"[::-1] for value, width in fields)
    return int(text[::-1], 2).to_bytes((len(text) + 7) // 8, "little")


def stream_of_groups(groups):
    """A lossless 16x16 image of zeros, without its header. Two transforms come before its groups of codes."""
    zero = [(1, 4)]

    def either(symbol):
        return [(7, 3), (0, 8), (symbol, 8)]

    palette = [(1, 1), (3, 2), (3, 8), (0, 1), *either(9), *zero * 4, (0, 4)]  # packs four pixels into one
    predictor = [(1, 1), (0, 2), (0, 3), (0, 1), *either(1), *zero * 4, (0, 4)]
    red, green = divmod(groups - 1, 256)
    numbers = [(1, 1), (7, 3), (0, 1), *either(green), *either(red), *zero * 3, (3, 2)]
    return bits(*palette, *predictor, (0, 2), *numbers, *zero * 5 * groups, (0, 64))


def riff(*chunks):
    body = b"".join(
        name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for name, data in chunks
    )
    return b"RIFF" + struct.pack("<I", 4 + len(body)) + b"WEBP" + body


@pytest.mark.parametrize("place", ["lossless", "alpha", "tiff"])
def test_webp_with_too_many_groups_of_codes(cpu_server, place):
    def send(groups):
        stream = stream_of_groups(groups)
        data = riff((b"VP8L", bits((0x2F, 8), (15, 14), (15, 14), (0, 4)) + stream))
        if place == "alpha":
            lossy = encode(np.zeros((16, 16, 3), "u1"), "WEBP")[20:]
            canvas = bits((0x10, 32), (15, 24), (15, 24))
            data = riff((b"VP8X", canvas), (b"ALPH", b"\1" + stream), (b"VP8 ", lossy))
        if place == "tiff":
            data = files.tiff_around(data, (16, 16), WEBP | {258: [8] * 3, 262: [2], 277: [3]})
        return cpu_server.filter("", data)

    assert send(4096).pixels().max() == 0
    assert "4097 groups" in send(4097).problem(413)["detail"]


def after_empty_blocks(data, megabytes):
    stream = zlib.compress(data)
    return stream[:2] + b"\0\0\0\xff\xff" * (megabytes * 200_000) + stream[2:]


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_empty_deflate_blocks_count_as_work(cpu_server, kind):
    def estimated_seconds(megabytes):
        stream = after_empty_blocks(b"\0\0", megabytes)
        data = (
            files.png_around(stream, (1, 1), 0)
            if kind == "png"
            else files.tiff_around(stream, (2, 1), {259: [8]})
        )
        refusal = cpu_server.filter("resize:8000x8000/bilateral:10,50/bilateral:10,50", data).problem(413)
        return float(re.search(r"estimated at ([\d.]+)", refusal["detail"])[1])

    assert estimated_seconds(1) - estimated_seconds(0) == pytest.approx(0.2, abs=0.11)


def test_png_profile_behind_too_many_empty_blocks_is_dropped(cpu_server):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()

    def description(megabytes):
        chunk = files.png_chunk(b"iCCP", b"a\0\0" + after_empty_blocks(profile, megabytes))
        data = files.png_around(zlib.compress(bytes(4)), (1, 1), 2, before=chunk)
        return cpu_server.send("/v1/info", data).json()["profile"]

    assert "sRGB" in description(18) and description(19) is None


def about(server, data):
    return json.loads(server.filter("", data).headers["X-Image"])


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "TIFF", "PNG"])
def test_frames_are_counted(cpu_server, kind):
    first, *later = (Image.new("RGB", (20, 10), (level, 0, 0)) for level in (0, 90, 200))
    film, still = (
        about(cpu_server, encode(first, kind, save_all=True, append_images=later)),
        about(cpu_server, encode(first, kind)),
    )
    assert (film["source"]["frames"], film["warnings"]) == (3, ["frames_dropped"])
    assert (still["source"]["frames"], still["warnings"]) == (1, [])


def test_tiff_overviews_and_circles_are_no_pages(cpu_server):
    page = files.tiff_around(b"ab", (2, 1), {})

    def chained(second_tags, after=0):
        second = files.tiff_directory({256: [1], **second_tags}, len(page), "<")
        data = page[:-4] + struct.pack("<I", len(page)) + second[:-4] + struct.pack("<I", after)
        return about(cpu_server, data)["source"]["frames"]

    assert [chained({}), chained({254: [1]}), chained({}, after=10), chained({}, after=1 << 30)] == [
        2,
        1,
        2,
        2,
    ]


def test_depth_is_the_files(cpu_server):
    ones = np.ones((4, 4), int)
    for data, depth in (
        (files.png(ones, 0, 1), 1),
        (files.png(ones, 0, 16), 16),
        (files.pnm(5, ones, 1023), 16),
        (files.tiff(ones, 1, 12), 12),
        (files.bmp(ones, 32, compression=3, masks=(0x3FF00000, 0xFFC00, 0x3FF)), 10),
        (encode(ones.astype("u1"), "BMP"), 8),
    ):
        got = about(cpu_server, data)
        assert (got["source"]["depth"], got["warnings"]) == (depth, ["depth_reduced"] if depth > 8 else [])


def test_tiles_that_overhang_a_thin_image_count_as_work():
    thin = np.zeros((65535, 1), "u1")
    with Server("--max-work-seconds=1") as server:
        assert "estimated" in server.filter("clahe:2,64/" * 32, thin).problem(413)["detail"]
        assert server.filter("clahe:2,1/" * 32, thin).status == 200
