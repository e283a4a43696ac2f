"""Steps that map one pixel at a time, against their formulas in float64."""

import numpy as np
import pytest
from samples import alpha_of, assert_near, colour_of, every_layout, luma_of, noise_images, run, with_alpha

ROUNDED = 0.6


def hue_rotate(x, degrees):
    """Filter Effects Module Level 1, feColorMatrix type hueRotate."""
    if x.shape[2] == 1:
        return x
    still = np.array([[0.213, 0.715, 0.072]] * 3)
    by_cosine = np.array([[0.787, -0.715, -0.072], [-0.213, 0.285, -0.072], [-0.213, -0.715, 0.928]])
    by_sine = np.array([[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]])
    angle = np.radians(degrees)
    return x @ (still + np.cos(angle) * by_cosine + np.sin(angle) * by_sine).T


FORMULAS = {
    "brightness": (lambda x, f: x * f, (0, 3), [0, 1, 255]),
    "contrast": (lambda x, f: 128 + (x - 128) * f, (0, 3), [0, 1, 255]),
    "gamma": (lambda x, g: 255 * (x / 255) ** (1 / g), (0.2, 5), [0.01, 1, 100]),
    "saturation": (lambda x, f: luma_of(x) + (x - luma_of(x)) * f, (0, 3), [0, 1, 8]),
    "hue": (hue_rotate, (-360, 360), [0, 180, 3600]),
}


@every_layout
@pytest.mark.parametrize("name", FORMULAS)
def test_formula(server, rng, name, channels):
    formula, usual, extremes = FORMULAS[name]
    images = noise_images(rng, channels)
    amounts = [*rng.uniform(*usual, len(images) - len(extremes)).round(3), *extremes]
    for pixels, amount in zip(images, amounts, strict=True):
        want = with_alpha(formula(colour_of(pixels), amount), alpha_of(pixels))
        assert_near(run(server, f"{name}:{amount}", pixels), want, ROUNDED)


@every_layout
def test_gray_invert_and_sepia(server, rng, channels):
    sepia = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
    for pixels in noise_images(rng, channels):
        colour, alpha = colour_of(pixels), alpha_of(pixels)
        assert_near(run(server, "gray", pixels), with_alpha(luma_of(pixels), alpha), ROUNDED)
        assert_near(run(server, "invert", pixels), with_alpha(255 - colour, alpha))
        assert_near(run(server, "sepia", pixels), with_alpha(colour * np.ones(3) @ sepia.T, alpha), ROUNDED)


def test_grey_pixels_have_no_hue_or_saturation_to_change(server):
    ramp = np.arange(256, dtype=np.uint8)[None, :, None].repeat(3, 2)
    assert_near(run(server, "hue:77/saturation:7.3", ramp), ramp)


@every_layout
def test_posterize_picks_the_nearest_even_level(server, rng, channels):
    for pixels, count in zip(noise_images(rng, channels), [*rng.integers(3, 256, 6), 2, 256], strict=True):
        levels = np.linspace(0, 255, count)
        got = run(server, f"posterize:{count}", pixels)
        distance = np.abs(colour_of(pixels)[..., None] - levels)
        nearest = distance <= distance.min(-1, keepdims=True) + 1e-9
        assert (nearest & (np.abs(colour_of(got)[..., None] - levels) <= 0.5 + 1e-9)).any(-1).all()
        assert_near(got, with_alpha(colour_of(got), alpha_of(pixels)))


@every_layout
def test_threshold(server, rng, channels):
    for pixels, level in zip(noise_images(rng, channels), [*rng.integers(1, 255, 6), 0, 255], strict=True):
        want = with_alpha((colour_of(run(server, "gray", pixels)) > level) * 255, alpha_of(pixels))
        assert_near(run(server, f"threshold:{level}", pixels), want)


@every_layout
@pytest.mark.parametrize(("step", "background"), [("flatten", [255]), ("flatten:0a64f0", [10, 100, 240])])
def test_flatten(server, rng, channels, step, background):
    for pixels in noise_images(rng, channels):
        alpha = alpha_of(pixels)
        want = pixels if alpha is None else (colour_of(pixels) - background) * alpha / 255 + background
        assert_near(run(server, step, pixels), want, 0.5)


def test_flatten_wants_an_opaque_background(server, photo):
    assert "opaque" in server.filter("flatten:fff8", photo).problem(400)["detail"]


@every_layout
def test_fused_steps_equal_separate_requests(server, rng, channels):
    steps = [
        "invert",
        "gamma:1.7",
        "contrast:1.3",
        "brightness:0.8",
        "posterize:40",
        "saturation:1.6",
        "hue:50",
    ] * 3
    steps += ["sepia", "sepia", "gray", "flatten:c84", "threshold:120"]
    for pixels in noise_images(rng, channels):
        chain, want = rng.permutation(steps)[:14], pixels
        for step in chain:
            want = run(server, step, want)
        assert_near(run(server, "/".join(chain), pixels), want)


def test_fused_steps_charge_the_first(server, photo):
    first, *rest = server.filter("gamma:2/saturation:2/gray/invert", photo).timing["steps"]
    assert first["ms"] > 0 and [step["ms"] for step in rest] == [0, 0, 0]


@pytest.mark.parametrize(
    ("steps", "mode"),
    [
        ("threshold:99", "1"),
        ("threshold:otsu/invert/flip:h/crop:1,1,50,50/pad:60x60", "1"),
        ("threshold:99?depth=8", "L"),
        ("threshold:99/pad:600x600,color=888", "L"),
        ("threshold:99/brightness:0.5", "L"),
        ("threshold:99/resize:100x", "L"),
    ],
)
def test_only_masks_are_written_in_one_bit(server, photo, steps, mode):
    assert server.filter(steps, photo).image().mode == mode
