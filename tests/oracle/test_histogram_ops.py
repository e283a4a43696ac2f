"""Otsu, equalize and CLAHE against OpenCV; normalize against NumPy."""

import cv2
import numpy as np
import pytest
from samples import alpha_of, assert_near, colour_of, every_layout, noise_images, photo_piece, run, with_alpha


@pytest.fixture
def cases(server, rng, photo, channels):
    """Images, each with its luma."""
    images = [*noise_images(rng, channels), *(photo_piece(rng, photo, channels) for _ in range(3))]
    images += [
        np.full((16, 24, channels), 90, np.uint8),
        images[-1][:56, :53] // 3 + 40,
        images[-1][:48, :56],
    ]
    return [(pixels, run(server, "gray", pixels)[..., 0].copy()) for pixels in images]


def with_luma(pixels, luma, new_luma):
    return with_alpha(colour_of(pixels) + (new_luma.astype(int) - luma)[..., None], alpha_of(pixels))


@every_layout
def test_otsu(server, cases):
    for pixels, luma in cases:
        mask = cv2.threshold(luma, 0, 255, cv2.THRESH_OTSU)[1]
        assert_near(run(server, "threshold:otsu", pixels), with_alpha(mask[..., None], alpha_of(pixels)))


@every_layout
def test_equalize(server, cases):
    for pixels, luma in cases:
        assert_near(run(server, "equalize", pixels), with_luma(pixels, luma, cv2.equalizeHist(luma)))


@every_layout
def test_clahe(server, rng, cases):
    for pixels, luma in cases:
        for clip, tiles in [
            (2, 8),
            (round(rng.uniform(0.1, 40), 2), int(rng.integers(1, 20))),
            (0, 3),
            (256, 64),
        ]:
            want = with_luma(pixels, luma, cv2.createCLAHE(clip, (tiles, tiles)).apply(luma))
            assert_near(run(server, f"clahe:{clip},{tiles}", pixels), want, 1)


@every_layout
def test_normalize(server, cases):
    for pixels, luma in cases:
        colour = colour_of(pixels)
        ranked, tail = np.sort(luma, axis=None).astype(int), luma.size // 100
        low, high = ranked[tail], ranked[-1 - tail]
        want = (colour - low) * 255 / (high - low) if high > low else colour
        assert_near(run(server, "normalize", pixels), with_alpha(want, alpha_of(pixels)), 0.5)


def test_normalize_ignores_the_outermost_hundredth(server):
    pixels = np.uint8([0] + [100] * 49 + [120] + [151] * 48 + [255]).reshape(10, 10, 1)
    assert run(server, "normalize", pixels).ravel().tolist() == [0] * 50 + [100] + [255] * 49
