"""Seeded images in every layout, and comparisons, for the tests of single operations."""

import numpy as np
import pytest

every_layout = pytest.mark.parametrize("channels", [1, 2, 3, 4])
BT601 = np.array([0.299, 0.587, 0.114])
ANCHORS = {
    name: (index % 3, index // 3)
    for index, name in enumerate(["nw", "n", "ne", "w", "center", "e", "sw", "s", "se"])
}


def noise_images(rng, channels, largest=90):
    """Height x width x channels: a dot, two lines, a very wide strip and some of random size."""
    shapes = [(1, 1), (1, 37), (41, 1), (3, 2100), *rng.integers(2, largest, (4, 2))]
    return [rng.integers(0, 256, (*shape, channels), np.uint8) for shape in shapes]


def photo_piece(rng, photo, channels):
    height, width = rng.integers(60, 200, 2)
    top, left = rng.integers(0, 300, 2)
    piece = photo[top : top + height, left : left + width]
    return with_alpha(
        piece if channels > 2 else piece[..., 1:2], piece[::-1, :, :1] if channels % 2 == 0 else None
    )


def to_send(pixels):
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def run(server, steps, pixels):
    return np.atleast_3d(server.filter(steps, to_send(pixels)).pixels())


def colour_of(pixels):
    return pixels[..., : 1 if pixels.shape[2] < 3 else 3].astype(float)


def alpha_of(pixels):
    return pixels[..., -1:] if pixels.shape[2] % 2 == 0 else None


def with_alpha(colour, alpha):
    return colour if alpha is None else np.dstack([colour, alpha])


def luma_of(pixels):
    colour = colour_of(pixels)
    return colour if colour.shape[2] == 1 else (colour @ BT601)[..., None]


def premultiplied(pixels):
    alpha = alpha_of(pixels)
    return colour_of(pixels) if alpha is None else with_alpha(colour_of(pixels) * alpha / 255, alpha)


def shown(pixels):
    """Black under alpha 0, as steps that average or cut leave it."""
    alpha = alpha_of(pixels)
    return pixels if alpha is None else pixels * (alpha > 0)


def assert_near(got, want, within=0.0):
    """`want` may be unrounded and unclamped, so rounding alone costs 0.5."""
    assert got.shape == want.shape
    assert np.abs(got.astype(float) - np.clip(want, 0, 255)).max() <= within
