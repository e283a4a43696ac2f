"""resize, fit and cover against Pillow."""

import numpy as np
import pytest
from harness import Server
from PIL import Image
from samples import (
    ANCHORS,
    assert_near,
    every_layout,
    noise_images,
    photo_piece,
    premultiplied,
    run,
    shown,
    to_send,
)

KERNELS = {"lanczos": Image.LANCZOS, "cubic": Image.BICUBIC, "linear": Image.BILINEAR}


def pillow_resize(pixels, width, height, kernel="lanczos"):
    """Premultiplied. With alpha Pillow is run in floating point, as its own 8 bits lose up to 3 levels."""
    if pixels.shape[2] % 2:
        return np.atleast_3d(Image.fromarray(to_send(pixels)).resize((width, height), KERNELS[kernel]))
    planes = premultiplied(pixels).astype(np.float32).transpose(2, 0, 1)
    for size in [(width, pixels.shape[0]), (width, height)]:
        planes = [np.array(Image.fromarray(p).resize(size, KERNELS[kernel])).clip(0, 255) for p in planes]
    return np.minimum(np.dstack(planes), planes[-1][..., None])


def assert_resized(got, want):
    assert_near(premultiplied(got), want, 2)


@every_layout
@pytest.mark.parametrize("kernel", KERNELS)
def test_resize(server, rng, photo, kernel, channels):
    for pixels in [*noise_images(rng, channels), photo_piece(rng, photo, channels)]:
        height, width = pixels.shape[:2]
        for size in [(1, 1), rng.integers(1, 30, 2), rng.integers(1, 300, 2), (width, 23), (23, height)]:
            got = run(server, f"resize:{size[0]}x{size[1]},{kernel}", pixels)
            assert_resized(got, pillow_resize(pixels, *map(int, size), kernel))


@every_layout
def test_nearest_takes_the_pixel_under_each_centre(server, rng, channels):
    for pixels in noise_images(rng, channels):
        height, width = rng.integers(1, 200, 2)
        rows = (2 * np.arange(height) + 1) * pixels.shape[0] // (2 * height)
        columns = (2 * np.arange(width) + 1) * pixels.shape[1] // (2 * width)
        got = run(server, f"resize:{width}x{height},kernel=nearest", pixels)
        assert_near(premultiplied(got), premultiplied(pixels[rows][:, columns]))


@every_layout
def test_flat_stays_flat_and_scale_one_copies(server, rng, channels):
    for pixels in noise_images(rng, channels):
        assert_near(run(server, f"resize:{pixels.shape[1]}x", pixels), shown(pixels))
        colour = rng.integers(1, 256, channels, np.uint8)
        height, width = rng.integers(1, 150, 2)
        got = run(server, f"resize:{width}x{height}", np.zeros_like(pixels) + colour)
        assert_near(got, np.zeros((height, width, channels)) + colour)


def test_hidden_colour_leaves_no_fringe(server):
    pixels = np.zeros((40, 40, 4), np.uint8) + np.uint8([255, 0, 0, 0])
    pixels[10:30, 10:30] = [20, 200, 90, 255]
    for size in ("13x", "97x"):
        got = run(server, f"resize:{size}", pixels).astype(int)
        assert (got[..., 0] - got[..., 1] <= 0).all() and got[..., 3].max() == 255


@pytest.mark.parametrize(
    ("source", "step", "size"),
    [
        ((300, 200), "resize:100x", (100, 67)),
        ((300, 200), "resize:x101", (152, 101)),
        ((1000, 4), "resize:50x", (50, 1)),
        ((300, 200), "fit:100x100", (100, 67)),
        ((300, 200), "fit:1000x50", (75, 50)),
        ((300, 200), "fit:x50", (75, 50)),
        ((300, 200), "fit:900x900", (300, 200)),
        ((4, 1000), "fit:50x50", (1, 50)),
    ],
)
def test_sizes_that_keep_the_ratio(server, rng, source, step, size):
    pixels = rng.integers(0, 256, (*source[::-1], 3), np.uint8)
    assert_resized(run(server, step, pixels), pillow_resize(pixels, *size))


@every_layout
def test_cover_is_a_resize_and_a_crop(server, rng, photo, channels):
    for at, (column, row) in ANCHORS.items():
        pixels, box = photo_piece(rng, photo, channels), rng.integers(1, 260, 2)
        size = np.array(pixels.shape[1::-1])
        width, height = np.floor(size * (box / size).max() + 0.5 + 1e-9).astype(int).tolist()
        left, top = (width - box[0]) * column // 2, (height - box[1]) * row // 2
        want = pillow_resize(pixels, width, height)[top : top + box[1], left : left + box[0]]
        assert_resized(run(server, f"cover:{box[0]}x{box[1]},at={at}", pixels), want)


def test_cover_never_builds_the_uncropped_image(server):
    line = np.repeat(np.uint8([10, 200]), 30000).reshape(-1, 1, 1)
    assert_near(run(server, "cover:60000x2,at=s", line), np.full((2, 60000, 1), 200))


def test_cover_needs_both_sides(server, photo):
    assert "90x90" in server.filter("cover:90x", photo).problem(400)["detail"]


def test_tall_to_wide_keeps_within_the_pixel_limit(photo):
    tall = pillow_resize(photo, 40, 3000)
    with Server("--max-megapixels", "1") as small:
        assert_resized(
            run(small, "resize:3000x40", tall), pillow_resize(pillow_resize(tall, 40, 40), 3000, 40)
        )
        assert "resize" in small.filter("resize:65535x", tall).problem(413)["detail"]
