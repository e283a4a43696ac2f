"""crop, flip, pad and rotate against NumPy and SciPy."""

import numpy as np
import pytest
from samples import (
    ANCHORS,
    alpha_of,
    assert_near,
    colour_of,
    every_layout,
    noise_images,
    photo_piece,
    premultiplied,
    run,
    shown,
)
from scipy import ndimage


def on_layout(pixels, channels):
    alpha = alpha_of(pixels)
    alpha = np.full_like(pixels[..., :1], 255) if alpha is None else alpha
    colour = colour_of(pixels) * np.ones(1 if channels < 3 else 3)
    return np.dstack([colour, alpha])[..., :channels]


@every_layout
def test_crop_flip_and_quarter_turns(server, rng, channels):
    for pixels in noise_images(rng, channels):
        height, width = pixels.shape[:2]
        x, y = rng.integers(width), rng.integers(height)
        w, h = rng.integers(width - x) + 1, rng.integers(height - y) + 1
        assert_near(run(server, f"crop:{x},{y},{w},{h}", pixels), pixels[y : y + h, x : x + w])
        assert_near(run(server, "flip:h", pixels), pixels[:, ::-1])
        assert_near(run(server, "flip:v", pixels), pixels[::-1])
        for turns in (0, 1, 2, 3, -1, 5):
            assert_near(run(server, f"rotate:{90 * turns}", pixels), np.rot90(shown(pixels), -turns))


@pytest.mark.parametrize("step", ["crop:500,0,13,5", "crop:0,512,1,1", "pad:511x600"])
def test_a_region_that_does_not_suit_the_image(server, photo, step):
    detail = server.filter("invert/" + step, photo).problem(422)["detail"]
    name, values = step.split(":")
    assert name in detail and values in detail and "512x512" in detail


@every_layout
@pytest.mark.parametrize(
    ("option", "colour"),
    [
        ("", [255]),
        (",color=10c020", [16, 192, 32]),
        (",color=0000", [0, 0]),
        (",color=f008", [255, 0, 0, 136]),
    ],
)
def test_pad(server, rng, channels, option, colour):
    layout = (3 if max(channels, len(colour)) > 2 else 1) + (channels % 2 == 0 or len(colour) % 2 == 0)
    for pixels, at in zip(noise_images(rng, channels), rng.permutation(list(ANCHORS)), strict=False):
        (height, width), (wider, taller) = pixels.shape[:2], rng.integers(1, 40, 2)
        left, top = wider * ANCHORS[at][0] // 2, taller * ANCHORS[at][1] // 2
        want = on_layout(np.full((height + taller, width + wider, len(colour)), colour), layout)
        want[top : top + height, left : left + width] = on_layout(pixels, layout)
        assert_near(run(server, f"pad:{width + wider}x{height + taller},{at}{option}", pixels), want)


def bilinear_turn(planes, degrees, background):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix, size = np.array([[cosine, -sine], [sine, cosine]]), np.array(planes.shape[:2])
    canvas = np.ceil(np.abs(matrix) @ size).astype(int)
    offset = (size - 1) / 2 - matrix @ (canvas - 1) / 2
    return np.dstack(
        [
            ndimage.affine_transform(
                plane, matrix, offset, tuple(canvas), order=1, mode="grid-constant", cval=value
            )
            for plane, value in zip(planes.transpose(2, 0, 1), background, strict=True)
        ]
    )


@every_layout
def test_rotate(server, rng, photo, channels):
    images = [pixels[:, :300] for pixels in noise_images(rng, channels)]
    for pixels in [*images, photo_piece(rng, photo, channels)]:
        degrees = rng.integers(-400, 400) + 0.25
        clear = premultiplied(on_layout(pixels, channels + channels % 2))
        want = bilinear_turn(clear, degrees, np.zeros(clear.shape[2]))
        assert_near(premultiplied(run(server, f"rotate:{degrees}", pixels)), want, 2)
        solid = premultiplied(on_layout(pixels, 4 - channels % 2))
        want = bilinear_turn(solid, degrees, [0, 136, 255, 255][: solid.shape[2]])
        assert_near(premultiplied(run(server, f"rotate:{degrees},color=08f", pixels)), want, 2)


def test_rotate_is_clockwise_and_keeps_flat_colour(server):
    pixels = np.full((41, 41, 1), 77, np.uint8)
    assert np.unique(run(server, "rotate:30,color=4d4d4d", pixels)).tolist() == [77]
    pixels[:5, 18:23] = 255
    got = run(server, "rotate:45", pixels)
    rows, columns = np.nonzero(got[..., 0] == 255)
    assert rows.max() < got.shape[0] / 2 < columns.min() and got[0, 0, 1] == 0
