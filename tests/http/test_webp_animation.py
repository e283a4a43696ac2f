"""A lossy animated WebP holds what has changed, and plays as its source does."""

import struct

import numpy as np
import pytest
from harness import encode
from PIL import Image, ImageSequence

QUERY = "?frames=all&format=webp"


def film(frames, kind="WEBP", duration=50):
    first, *rest = map(Image.fromarray, frames)
    return encode(first, kind, save_all=True, append_images=rest, duration=duration, lossless=True, kmax=1)


def played(reply):
    return [np.array(frame.convert("RGBA"), int) for frame in ImageSequence.Iterator(reply.image())]


def frame_headers(file):
    """Each frame's left, top, width, height and duration."""
    at = 12
    while at < len(file):
        name, size = struct.unpack_from("<4sI", file, at)
        if name == b"ANMF":
            x, y, right, bottom, duration = (
                int.from_bytes(file[at + 8 + 3 * i :][:3], "little") for i in range(5)
            )
            yield 2 * x, 2 * y, right + 1, bottom + 1, duration
        at += 8 + size + size % 2


def assert_plays(reply, frames):
    for got, frame in zip(played(reply), frames, strict=True):
        want = np.array(Image.fromarray(frame).convert("RGBA"))
        assert np.array_equal(got[..., 3], want[..., 3])
        assert np.abs(got - want)[want[..., 3] > 0].sum() <= 12 * (want[..., 3] > 0).sum()


@pytest.mark.parametrize("effort", ["fast", "best"])
def test_only_what_changed_is_coded(server, photo, effort):
    frames = [photo[:150, :203].copy() for _ in range(4)]
    frames[1][20:30, 40:50] = frames[2][20:30, 40:50] = frames[3][20:30, 40:50] = 255
    frames[2][145:, 200:] = 0
    frames[3][:3, :3] = 0
    reply = server.filter(f"{QUERY}&effort={effort}", film(frames))
    assert_plays(reply, frames)
    regions = [header[:4] for header in frame_headers(reply.body)]
    assert regions == [(0, 0, 203, 150), (32, 16, 32, 16), (192, 144, 11, 6), (0, 0, 203, 150)]
    first, *_, last = played(reply)
    assert np.array_equal(first[32:144], last[32:144])
    assert len(reply.body) < 1.25 * len(server.filter(f"?format=webp&effort={effort}", frames[0]).body)


def test_a_slow_fade_keeps_its_frames(server):
    frames = [np.full((40, 60, 3), 100 + level, "u1") for level in range(40)]
    greys = [frame[..., :3].mean() for frame in played(server.filter(QUERY, film(frames)))]
    assert greys == pytest.approx(range(100, 140), abs=1.01)


@pytest.mark.parametrize("alpha", [255, 120])
def test_a_moving_sticker_leaves_no_trail(server, alpha):
    frames = [np.zeros((70, 100, 4), "u1") for _ in range(5)]
    for index, frame in enumerate(frames[:-1]):
        frame[32:48, 16 + 13 * index :][:, :16] = (200, 120, 40, alpha)
        frame[34:38, 80:84] = (0, 0, 0, 60)
    assert_plays(server.filter(QUERY, film(frames)), frames)


def test_a_frame_without_changes_lengthens_the_one_before(server):
    frames = [np.full((32, 32), level, "u1") for level in (10, 20, 200, 210, 220)]
    reply = server.filter("threshold:100" + QUERY, film(frames, duration=[30, 40, 50, 9_000_000, 9_000_000]))
    assert [header[4] for header in frame_headers(reply.body)] == [70, 9_000_050, 9_000_000]
    assert [frame[16, 16, 0] for frame in played(reply)] == pytest.approx([0, 255, 255], abs=2)


def test_frames_that_are_all_the_same_become_a_still(server):
    reply = server.filter("threshold:100" + QUERY, film([np.full((9, 9), level, "u1") for level in (10, 20)]))
    assert b"ANMF" not in reply.body and reply.pixels().max() <= 2


def test_pages_may_differ_in_their_channels(server, photo):
    colour = photo[:50, :70]
    frames = [colour[..., 1].copy(), colour, np.dstack([colour, colour[..., 0]])]
    assert_plays(server.filter(QUERY, film(frames, "TIFF")), frames)
