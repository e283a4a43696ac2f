"""overlay, pixelate and redact against their definitions in float64."""

import cv2
import numpy as np
import pytest
from harness import encode, form
from samples import (
    ANCHORS,
    alpha_of,
    assert_near,
    colour_of,
    every_layout,
    noise_images,
    premultiplied,
    run,
    to_send,
    with_alpha,
)


def overlay(server, options, pixels, logo):
    body, headers = form(image=encode(to_send(pixels)), logo=encode(to_send(logo)))
    return np.atleast_3d(server.filter("overlay:logo" + options, body, headers).pixels())


def coverage(pixels):
    alpha = alpha_of(pixels)
    return np.ones((*pixels.shape[:2], 1)) if alpha is None else alpha / 255


@every_layout
@pytest.mark.parametrize("logo_channels", [1, 2, 3, 4])
def test_overlay(server, rng, channels, logo_channels):
    for pixels, at in zip(noise_images(rng, channels), rng.permutation(list(ANCHORS)), strict=False):
        size, opacity = np.array(pixels.shape[:2]), round(rng.uniform(), 2)
        margin = rng.integers((size.min() + 1) // 2)
        logo = rng.integers(0, 256, (*rng.integers(1, size - 2 * margin + 1), logo_channels), np.uint8)
        top, left = margin + (size - 2 * margin - logo.shape[:2]) * ANCHORS[at][::-1] // 2
        place = np.s_[top : top + logo.shape[0], left : left + logo.shape[1]]
        alpha, over = coverage(pixels), coverage(logo) * opacity
        colour = colour_of(pixels) * alpha * np.ones(colour_of(logo).shape[2])
        colour[place] = colour_of(logo) * over + colour[place] * (1 - over)
        alpha[place] = over + alpha[place] * (1 - over)
        got = overlay(server, f",at={at},opacity={opacity},margin={margin}", pixels, logo)
        assert_near(premultiplied(got), with_alpha(colour, None if channels % 2 else alpha * 255), 1)


@pytest.mark.parametrize(
    ("options", "box"),
    [
        (",width=40", (60, 60, 40, 20)),
        (",at=nw,width=10,margin=3", (3, 3, 10, 5)),
        (",at=center", (0, 15, 100, 50)),
        (",margin=10,width=5000", (10, 30, 80, 40)),
        (",margin=9999", (49, 40, 2, 1)),
    ],
)
def test_overlay_is_scaled_and_shrunk_to_fit(server, rng, options, box):
    logo, want = rng.integers(0, 256, (100, 200, 3), np.uint8), np.zeros((80, 100, 3), np.uint8)
    got = overlay(server, options, want, logo)
    x, y, width, height = box
    want[y : y + height, x : x + width] = run(server, f"resize:{width}x{height}", logo)
    assert_near(got, want)


def block_means(pixels, size):
    means = premultiplied(pixels)
    for y in range(0, means.shape[0], size):
        for x in range(0, means.shape[1], size):
            means[y : y + size, x : x + size] = means[y : y + size, x : x + size].mean((0, 1))
    return means


@every_layout
def test_pixelate(server, rng, channels):
    for pixels in noise_images(rng, channels):
        for size in (1, 2, rng.integers(3, 70), 65535):
            got = run(server, f"pixelate:{size}", pixels)
            assert_near(premultiplied(got), block_means(pixels, size), 0.5 if channels % 2 else 1)


@every_layout
def test_redact_changes_exactly_the_clipped_region(server, rng, channels):
    for pixels in noise_images(rng, channels):
        height, width = pixels.shape[:2]
        x, y, w, h = rng.integers(-5, width), rng.integers(-5, height), *rng.integers(6, 80, 2)
        step, place = f"redact:{x},{y},{w},{h}", np.s_[max(y, 0) : y + h, max(x, 0) : x + w]
        want = pixels.copy()
        want[place] = [[0], [0, 255], [0, 0, 0], [0, 0, 0, 255]][channels - 1]
        assert_near(run(server, step, pixels), want)
        want = premultiplied(pixels)
        want[place] = block_means(pixels[place], 9)
        assert_near(premultiplied(run(server, step + ",pixelate,size=9", pixels)), want, 1)
        want[place] = spline_through(want[place][::9, ::9], 9, want[place].shape)
        assert_near(premultiplied(run(server, step + ",blur,size=9", pixels)), want, 3)


def spline_through(means, size, shape):
    """A quadratic B-spline with a control point at each block's centre."""
    for axis in (0, 1):
        centres = np.arange(-1, means.shape[axis] + 1)
        gap = np.abs((np.arange(shape[axis])[:, None] + 0.5) / size - 0.5 - centres)
        weights = np.where(gap < 0.5, 0.75 - gap**2, np.clip(1.5 - gap, 0, None) ** 2 / 2)
        means = np.moveaxis(np.tensordot(weights, means.take(centres, axis, mode="clip"), (1, axis)), 0, axis)
    return means


@pytest.mark.parametrize("mode", ["pixelate", "blur"])
@pytest.mark.parametrize("scale", [0.4, 1, 4])
def test_redacted_text_keeps_none_of_its_strokes(server, mode, scale):
    text, font, weight = "4929 8817 0356 2741", cv2.FONT_HERSHEY_SIMPLEX, int(2 * scale) + 1
    (width, height), _ = cv2.getTextSize(text, font, scale, weight)
    page = np.full((height + 4, width + 4), 255, np.uint8)
    cv2.putText(page, text, (2, height + 1), font, scale, 0, weight)
    got = run(server, f"redact:0,0,{width + 4},{height + 4},{mode}", page[..., None])[..., 0]
    strokes = [image - cv2.blur(image.astype(float), (height, height)) for image in (page, got)]
    assert (strokes[1] ** 2).sum() < 0.1 * (strokes[0] ** 2).sum()


@pytest.mark.parametrize("mode", ["fill", "pixelate", "blur"])
def test_redact_wipes_colour_hidden_under_alpha(server, rng, mode):
    pixels = rng.integers(0, 256, (30, 30, 4), np.uint8) * np.uint8([1, 1, 1, 0])
    assert not run(server, f"redact:0,0,30,30,{mode}", pixels)[..., :3].any()


@pytest.mark.parametrize("region", ["512,0,5,5", "0,512,5,5", "-5,0,5,5", "0,-9,5,9"])
def test_redact_outside_is_an_error(server, photo, region):
    detail = server.filter("redact:" + region, photo).problem(422)["detail"]
    assert "redact" in detail and region in detail and "512x512" in detail


def test_a_mask_stays_one_bit_under_a_black_box_only(server, photo):
    want = server.filter("adaptive:51,15", photo).pixels().copy()
    want[20:50, 10:110] = 0
    reply = server.filter("adaptive:51,15/redact:10,20,100,30", photo)
    assert reply.image().mode == "1" and np.array_equal(reply.pixels(), want)
    for steps in (
        "adaptive:51,15/redact:0,0,99,99,pixelate",
        "canny:9,50/redact:0,0,99,99,blur",
        "gray/redact:0,0,9,9",
    ):
        assert server.filter(steps, photo).image().mode == "L"
