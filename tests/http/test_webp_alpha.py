"""Transparency in a lossy WebP: exact alpha, and no part for the colour under it."""

import io

import cv2
import numpy as np
import pytest
from harness import encode
from PIL import Image


def disc(side, softness):
    distance = np.hypot(*(np.indices((side, side)) - side / 2 + 0.3))
    return np.uint8(255 * np.clip((0.35 * side - distance) / softness, 0, 1))


def alpha_planes(rng):
    yield from (disc(200, softness) for softness in (1e-9, 1.5, 40))
    yield cv2.GaussianBlur(disc(300, 1), (0, 0), 12)
    yield np.uint8(np.indices((70, 300)).sum(0) % 256)
    yield np.tile(rng.integers(0, 256, (3, 50), "u1"), (40, 3))
    yield np.uint8(np.minimum(rng.geometric(0.5, (300, 500)), 255))  # Its rarest codes pass 15 bits.
    for shape in (1, 1), (1, 9), (9, 1), (3, 2), (37, 61), (2, 5000):
        yield from (np.full(shape, level, "u1") for level in (0, 77))
        yield rng.integers(0, 256, shape, "u1")
        yield rng.integers(0, 2, shape, "u1") * 255


def test_alpha_is_exact(server, rng):
    for alpha in alpha_planes(rng):
        got = server.filter("?format=webp", np.dstack([np.full_like(alpha, 99), alpha])).image()
        assert np.array_equal(got.convert("RGBA").getchannel("A"), alpha), alpha.shape


def test_an_opaque_alpha_channel_costs_nothing(server, photo):
    opaque = np.dstack([photo[:90, :90], np.full((90, 90), 255, "u1")])
    assert server.filter("?format=webp", opaque).body == server.filter("?format=webp", opaque[..., :3]).body


@pytest.mark.parametrize("effort", ["fast", "best"])
@pytest.mark.parametrize("softness", [1e-9, 3])
def test_hidden_colour_changes_no_byte(server, photo, rng, effort, softness):
    cutout = np.dstack([photo[:151, :151], disc(151, softness)])
    other = cutout.copy()
    other[cutout[..., 3] == 0, :3] = rng.integers(0, 256, ((cutout[..., 3] == 0).sum(), 3))
    assert len({server.filter(f"?format=webp&effort={effort}", each).body for each in (cutout, other)}) == 1


@pytest.mark.parametrize("effort", ["fast", "best"])
@pytest.mark.parametrize("margin", [16, 19, 24])
def test_an_edge_keeps_its_colour(server, effort, margin):
    """At 16 and 24 the edge lies between blocks of chroma, so it borrows from a wholly hidden one."""
    card = np.full((80, 80, 4), (0, 255, 0, 0), "u1")
    card[margin:-margin, margin:-margin] = (220, 30, 60, 255)
    got = server.filter(f"?format=webp&effort={effort}", card).pixels()
    assert np.abs(got.astype(int) - card)[card[..., 3] > 0].max() <= 5


@pytest.mark.parametrize("softness", [1e-9, 1.5, 40])
def test_a_cutout_is_about_as_small_as_libwebp_makes_one_of_equal_error(cpu_server, photo, softness):
    cutout = np.dstack([photo[:400, :400], disc(400, softness)])
    ours = cpu_server.filter("?format=webp", cutout).body
    theirs = [encode(cutout, "WEBP", quality=quality) for quality in (92, 85, 75)]

    def error(file):
        return np.mean(np.abs(np.asarray(Image.open(io.BytesIO(file)), int) - cutout)[cutout[..., 3] > 0])

    assert len(ours) < 1.05 * np.interp(error(ours), [*map(error, theirs)], [*map(len, theirs)])
