"""How the frames of an animated PNG or AVIF are read."""

import json
import struct
import subprocess

import heif_boxes as boxes
import numpy as np
import pytest
from harness import encode
from image_files import apng, png, png_chunk
from PIL import ImageSequence

KEEP, CLEAR, RESTORE = range(3)
SOURCE, OVER = range(2)
TENTH = (1, 10)
AS_WEBP = "?frames=all&format=webp&lossless=yes"


def about(reply):
    return json.loads(reply.headers["X-Image"])


def delays(reply):
    return [frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(reply.image())]


def every_page(server, data, count, query=""):
    """The frames by `page`, after checking that `frames=all` gives the same."""
    pages = server.filter(f"?frames=all&format=tiff{query}", data)
    assert about(pages)["frames"] == about(pages)["source"]["frames"] == count
    paths = [f"?page={page + 1}&format=npy{query}" for page in range(count)]
    got = [server.filter(path, data).array() for path in paths]
    assert all(
        np.array_equal(server.filter(path, pages.body).array(), want)
        for path, want in zip(paths, got, strict=True)
    )
    return got


def composed(frames, white):
    """The PNG standard's rules, on samples whose last channel is alpha."""
    canvas = np.zeros(frames[0][0].shape)
    for samples, left, top, dispose, blend, _ in frames:
        region = canvas[top : top + samples.shape[0], left : left + samples.shape[1]]
        before = region.copy()
        above = samples[..., -1:] / white
        below = before[..., -1:] / white * (1 - above)
        mixed = (samples * above + before * below) / np.maximum(above + below, 1e-9)
        mixed[..., -1:] = (above + below) * white
        region[:] = samples if blend == SOURCE else np.where(above > 0, np.floor(mixed + 0.5), before)
        yield canvas.copy()
        region[:] = {KEEP: region, CLEAR: 0, RESTORE: before}[dispose]


def scattered(make):
    """Overlapping frames, with each way to dispose after each way to blend."""
    frames = [(make(11, 13), 0, 0, RESTORE, OVER, TENTH), (make(11, 13), 0, 0, KEEP, SOURCE, TENTH)]
    for index in range(7):
        frames.append((make(5 + index % 2, 7 - index % 3), index, index % 5, index % 3, index % 2, TENTH))
    return frames


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("colour_type,channels", [(4, 2), (6, 4)])
def test_png_disposes_and_blends(server, rng, colour_type, channels, depth, interlace):
    white = 2**depth - 1
    frames = scattered(
        lambda *size: rng.integers(-white // 2, 3 * white // 2, (*size, channels)).clip(0, white)
    )
    data = apng(frames, colour_type, depth=depth, interlace=interlace)
    got = every_page(server, data, len(frames), f"&depth={depth}")
    assert np.abs(got - np.array(list(composed(frames, white)))).max() <= 1


@pytest.mark.parametrize("depth", [2, 8])
def test_png_with_a_palette(cpu_server, rng, depth):
    colours = np.array([(9, 8, 7, 0), (255, 0, 0, 128), (0, 200, 0, 255), (0, 0, 90, 255)], "u1")
    palette = png_chunk(b"PLTE", colours[:, :3].tobytes()) + png_chunk(b"tRNS", colours[:2, 3].tobytes())
    frames = scattered(lambda *size: rng.integers(0, 4, size))
    got = every_page(cpu_server, apng(frames, 3, depth=depth, before=palette), len(frames))
    want = composed([(colours[indices], *rest) for indices, *rest in frames], 255)
    assert np.abs(got - np.array(list(want))).max() <= 1


def test_png_with_a_colour_key(cpu_server):
    frames = [
        (np.array([rgb]), 0, 0, KEEP, OVER, TENTH) for rgb in ([[1, 2, 3], [9] * 3], [[7] * 3, [1, 2, 3]])
    ]
    data = apng(frames, 2, before=png_chunk(b"tRNS", struct.pack(">3H", 1, 2, 3)))
    assert every_page(cpu_server, data, 2)[1].tolist() == [[[7, 7, 7, 255], [9, 9, 9, 255]]]


@pytest.mark.parametrize("dispose,want", [(KEEP, [[5, 9]]), (CLEAR, [[[0, 0], [9, 255]]])])
def test_opaque_png_gains_alpha_only_if_the_canvas_shows(cpu_server, dispose, want):
    frames = [
        (np.full((1, 2), 5), 0, 0, dispose, SOURCE, TENTH),
        (np.full((1, 1), 9), 1, 0, KEEP, OVER, TENTH),
    ]
    assert cpu_server.filter("?page=2", apng(frames, 0)).pixels().tolist() == want


def greys(*levels, times=None):
    times = times or [TENTH] * len(levels)
    return [
        (np.full((4, 4), level), 0, 0, KEEP, SOURCE, time) for level, time in zip(levels, times, strict=True)
    ]


@pytest.mark.parametrize("levels", [[10], [10, 20]], ids=str)
def test_hidden_default_image_is_the_still_but_no_frame(cpu_server, levels):
    data = apng(greys(*levels), 0, hidden=np.full((4, 4), 99))
    still = cpu_server.filter("", data)
    assert still.pixels()[0, 0] == 99 and about(still)["warnings"] == ["frames_dropped"]
    assert [page.flat[0] for page in every_page(cpu_server, data, len(levels))] == levels
    assert cpu_server.send("/v1/info", data).json()["frames"] == len(levels)
    assert f"has {len(levels)}" in cpu_server.filter(f"?page={len(levels) + 1}", data).problem(422)["detail"]


@pytest.mark.parametrize("plays", [0, 1, 3])
def test_png_delays_and_plays(cpu_server, plays):
    times = [(1, 30), (7, 0), (0, 5), (11, 1000), (65535, 1)]
    reply = cpu_server.filter(AS_WEBP, apng(greys(1, 2, 3, 4, 5, times=times), 0, plays=plays))
    assert delays(reply) == [33, 70, 100, 11, 2**24 - 1] and reply.image().info["loop"] == plays


@pytest.mark.parametrize("count,frames,warnings", [(2, 2, ["repaired"]), (9, 3, ["repaired"]), (0, 1, [])])
def test_png_that_miscounts_its_frames(cpu_server, count, frames, warnings):
    got = about(cpu_server.filter(AS_WEBP, apng(greys(1, 2, 3), 0, count=count)))
    assert (got["frames"], got["warnings"]) == (frames, warnings)


def with_last(data, kind, offset, value):
    """Changes a byte in the last chunk of this kind, and mends its checksum."""
    at = data.rindex(kind) + 4
    end = at + struct.unpack_from(">I", data, at - 8)[0]
    body = bytearray(data[at:end])
    body[offset] = value
    return data[: at - 8] + png_chunk(kind, bytes(body)) + data[end + 4 :]


@pytest.mark.parametrize(
    "damage,words",
    [
        (lambda data: with_last(data, b"fcTL", 15, 1), "does not fit"),
        (lambda data: with_last(data, b"fcTL", 12, 255), "does not fit"),
        (lambda data: with_last(data, b"fcTL", 7, 0), "does not fit"),
        (lambda data: with_last(data, b"fcTL", 24, 3), "malformed"),
        (lambda data: with_last(data, b"fdAT", 3, 99), "out of sequence"),
        (lambda data: with_last(data, b"fdAT", -1, 99), "compressed pixels"),
        (lambda data: data[:-16] + bytes(4) + data[-12:], "checksum of its fdAT"),
        (lambda data: data[:-20], "incomplete"),
        (lambda data: data[: data.rindex(b"fcTL") - 4], "incomplete"),
    ],
)
def test_damage_to_a_png_frame_spares_those_before(cpu_server, damage, words):
    data = damage(apng(greys(1, 2, 3), 0))
    assert [cpu_server.filter(path, data).pixels()[0, 0] for path in ("", "?page=2")] == [1, 2]
    for path in ("?page=3", AS_WEBP):
        assert words in cpu_server.filter(path, data).problem(422)["detail"]


def test_a_late_png_frame_costs_all_before_it(cpu_server):
    blank = png(np.zeros((2048, 2048), "u1"), 0, filters=[0], level=9)
    stream, parts = blank[blank.index(b"IDAT") + 4 : -16], [png_chunk(b"acTL", struct.pack(">2I", 2000, 0))]
    for index in range(2000):
        parts.append(png_chunk(b"fcTL", struct.pack(">5I2H2B", 2 * index, 2048, 2048, 0, 0, 1, 1, 0, 0)))
        parts.append(png_chunk(b"fdAT", struct.pack(">I", 2 * index + 1) + stream))
    data = blank[:33] + parts[0] + blank[33:-12] + b"".join(parts[1:]) + blank[-12:]
    assert cpu_server.filter("?page=2", data).status == 200
    assert "estimated" in cpu_server.filter("?page=2000", data).problem(413)["detail"]


def flat_avif(*levels):
    return [boxes.coded([np.full((64, 64), level)], "AVIF", quality=100) for level in levels]


@pytest.mark.parametrize("flags", [["-y", "420"], ["-y", "444", "-d", "10"], ["--premultiply"]], ids=str)
def test_avif_as_avifenc_writes_it(server, photo, tmp_path, flags):
    """Later frames refer to earlier ones, and a second track holds alpha."""
    soft = server.filter("blur:2", photo[:65, :150]).pixels()
    pictures = [np.dstack([soft[:, x : x + 97], np.full((65, 97), 255 - x, "u1")]) for x in (0, 20, 50)]
    command = ["avifenc", "-s", "9", "--min", "0", "--max", "4", "--timescale", "1000", *flags]
    for picture, delay in zip(pictures, (40, 5, 250), strict=True):
        (tmp_path / f"{delay}.png").write_bytes(encode(picture))
        command += ["--duration", str(delay), tmp_path / f"{delay}.png"]
    subprocess.run([*command, tmp_path / "out.avif"], check=True, capture_output=True)
    data = (tmp_path / "out.avif").read_bytes()
    reply = server.filter(AS_WEBP, data)
    got = np.array([np.array(frame) for frame in ImageSequence.Iterator(reply.image())])
    assert np.abs(got.astype(int) - pictures).mean() < 1.5 and delays(reply) == [40, 100, 250]
    assert np.array_equal(server.filter("?page=3", data).pixels(), got[2])
    assert server.send("/v1/info", data).json()["frames"] == 3


def test_avif_track_has_its_own_crop_turn_and_alpha(cpu_server):
    view = boxes.crop(0, 0, 30, 20, (64, 64)), boxes.turn(1)
    colour, alpha = flat_avif(50, 200), flat_avif(128, 30)
    got = every_page(cpu_server, boxes.sequence(colour, *view, alpha=alpha), 2)
    assert np.array_equal(got, [np.full((30, 20, 2), pixel) for pixel in ((50, 128), (200, 30))])
    depth_map = boxes.sequence(colour, alpha=alpha, alpha_urn=b"urn:mpeg:mpegB:cicp:systems:auxiliary:depth")
    assert about(cpu_server.filter("?page=2", depth_map))["channels"] == 1


@pytest.mark.parametrize(
    "edit_list,duration,plays",
    [
        (b"", 120, 0),
        (boxes.edits(120, False), 120, 1),
        (boxes.edits(120, True), 360, 3),
        (boxes.edits(120, True), 361, 4),
        (boxes.edits(120, True), 2**32 - 1, 0),
    ],
)
def test_avif_delays_and_plays(cpu_server, edit_list, duration, plays):
    data = boxes.sequence(flat_avif(50, 200), ticks=[20, 100], duration=duration, edit_list=edit_list)
    reply = cpu_server.filter(AS_WEBP, data)
    assert delays(reply) == [33, 167] and reply.image().info["loop"] == plays


@pytest.mark.parametrize(
    "change,words",
    [
        (lambda data: data[:-3], "corrupt"),
        (lambda data: data * 17, "17 frames"),
        (lambda _: b"", "incomplete"),
    ],
)
def test_damage_to_an_avif_frame_spares_those_before(cpu_server, change, words):
    frames = flat_avif(50, 100, 200)
    frames[2].data = change(frames[2].data)
    data = boxes.sequence(frames)
    assert cpu_server.filter("?page=2", data).pixels()[0, 0] == 100
    for path in ("?page=3", AS_WEBP):
        assert words in cpu_server.filter(path, data).problem(422)["detail"]


def test_avif_pages_end_at_the_count_and_at_the_limit(cpu_server):
    data = boxes.sequence(flat_avif(50) * 1001)
    assert cpu_server.filter("?page=1000", data).status == 200
    assert "first 1000" in cpu_server.filter("?page=1001", data).problem(413)["detail"]
    assert "has 1001" in cpu_server.filter("?page=1002", data).problem(422)["detail"]
    assert "1001 frames" in cpu_server.filter(AS_WEBP, data).problem(413)["detail"]


def test_a_heic_collection_has_no_pages(cpu_server):
    still = boxes.coded([np.zeros((64, 64))], "HEIC")
    assert (
        "only the first" in cpu_server.filter("?page=2", boxes.container(still, still)).problem(422)["detail"]
    )
