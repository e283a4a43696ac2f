"""The neighbourhood filters against SciPy, OpenCV and plain float64 arithmetic.

Where a reference is left unrounded, an error of 0.5 is the best possible.
"""

import cv2
import numpy as np
import pytest
from samples import shown
from scipy import ndimage

EDGE = {"borderType": cv2.BORDER_REPLICATE}
layouts = pytest.mark.parametrize("channels", [1, 2, 3, 4])


@pytest.fixture
def images(rng, photo, channels):
    """Height x width x channels: a pixel, a row, a column, noise, hard blocks and a photograph."""

    def noise(height, width):
        return rng.integers(0, 256, (height, width, channels), np.uint8)

    height, width = rng.integers(70, 150, 2)
    block = rng.integers(3, 30)
    blocks = rng.choice(np.uint8([0, 1, 255]), (height, width, channels), p=[0.4, 0.1, 0.5])
    picture = np.dstack([photo, photo[::-1, :, 0]])[100 : 100 + height, 150 : 250 + width]
    return [
        noise(1, 1),
        noise(1, rng.integers(2, 400)),
        noise(rng.integers(2, 300), 1),
        noise(*rng.integers(2, 60, 2)),
        blocks.repeat(block, 0).repeat(block, 1)[:height, :width].copy(),
        picture[..., :channels].copy(),
    ]


def run(server, steps, image):
    return np.atleast_3d(server.filter(steps, image[..., 0] if image.shape[2] == 1 else image).pixels())


def split(image):
    """Colour, and alpha with no channel or one."""
    count = 1 if image.shape[2] < 3 else 3
    return np.ascontiguousarray(image[..., :count]), image[..., count:]


def luma(image):
    colour = split(image)[0]
    return colour[..., 0] if colour.shape[2] == 1 else cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)


def with_alpha_of(image, colour):
    return np.dstack([colour, split(image)[1]])


def average(image, linear):
    """Applies a linear filter with colour weighted by alpha."""
    colour, alpha = (part.astype(float) for part in split(image))
    if not alpha.size:
        return linear(colour)
    cover = linear(alpha)
    return np.dstack([linear(colour * alpha) / np.maximum(cover, 1e-9), cover])


def check(server, steps, image, want, within=0.0, faintest=1):
    """Inexact steps may put any colour under their alpha 0; from `faintest` up, colour counts in full."""
    got = run(server, steps, image)
    assert got.shape == want.shape, steps
    error = np.abs(got - np.clip(want.astype(float), 0, 255))
    if within and got.shape[2] % 2 == 0:
        error[got[..., -1] == 0, :-1] = 0
        error[..., :-1] *= np.where(want[..., -1:] >= faintest - 0.5, 1, want[..., -1:] / 255)
    assert error.max() <= within, f"{steps[:60]} on {image.shape}"


def odd(rng, most):
    return 2 * int(np.exp(rng.uniform(0, np.log(most // 2 + 1)))) + 1


def gauss(sigma):
    return lambda pixels: ndimage.gaussian_filter(pixels, (sigma, sigma, 0), mode="nearest")


@layouts
def test_blur(server, rng, images):
    for image in images:
        for sigma in (0.1, 2, 8, *rng.uniform(0.2, 8, 3).round(2)):
            check(server, f"blur:{sigma}", image, average(image, gauss(sigma)), 1.2)
        for sigma in (8.01, 12.01, 200, *np.exp(rng.uniform(2.1, 5.2, 2)).round(1)):
            # Under the last few levels of alpha, colour hangs on just where a reference ends its tails.
            check(server, f"blur:{sigma}", image, average(image, gauss(sigma)), 2, faintest=8)


@layouts
def test_sharpen(server, rng, images):
    for image in images:
        colour = split(image)[0].astype(float)
        for sigma, amount in ((1, 1), (rng.uniform(0.3, 8), 1), (rng.uniform(8, 40), 1), (1.5, 10), (3, 0)):
            detail = colour - split(average(image, gauss(sigma)))[0]
            check(
                server, f"sharpen:{sigma},{amount}", image, with_alpha_of(image, colour + amount * detail), 2
            )


@layouts
def test_box(server, rng, images):
    for image in images:
        for size in (3, odd(rng, 255), 255):
            want = average(
                image, lambda p, size=size: ndimage.uniform_filter(p, (size, size, 1), mode="nearest")
            )
            check(server, f"box:{size}", image, want, 0.501)


def correlate(kernel):
    def apply(pixels):
        radius = len(kernel) // 2
        padded = np.pad(pixels.astype(float), ((radius, radius), (radius, radius), (0, 0)), "edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape, (0, 1))
        return np.einsum("yxcij,ij->yxc", windows, kernel)

    return apply


def conv(kernel):
    return "conv:" + ",".join(str(weight) for weight in kernel.flat)


@layouts
def test_conv_leaves_alpha_alone(server, rng, images):
    for image in images:
        size = 2 * rng.integers(0, 8) + 1
        whole = rng.integers(-9, 10, (size, size))
        for kernel, options, divisor, offset in (
            (whole, f",divisor=-{3 * size},offset=100.5", -3 * size, 100.5),
            (rng.normal(0, 1 / size, (size, size)).round(7), ",divisor=1,offset=128", 1, 128),
            (np.array([[0, -1, 0], [-1, 6, -1], [0, -1, 0]]), "", 2, 0),
            (np.array([[0.1, 0.2, 0], [0, -0.3, 0], [0, 0, 0]]), "", 1, 0),
            (np.array([[167, 667, 167], [667, -3333, 667], [167, 667, 167]]) / 1e3, ",offset=128", 1, 128),
            (np.array([[0, 0, 0], [-1, 0, 1.004], [0, 0, 0]]), "", 0.004, 0),
            (np.array([[0, 0, 0], [-4000, 1, 4000], [0, 0, 0]]), "", 1, 0),
        ):
            want = correlate(kernel / divisor)(split(image)[0]) + offset
            check(server, conv(kernel) + options, image, with_alpha_of(image, want), 0.75)


@layouts
def test_conv_with_weights_too_fine_for_16_bits(server, rng, images):
    peak = np.full((15, 15), -1.003)
    peak[7, 7] = 225.672
    decimals = rng.uniform(-9, 9, (15, 15)).round(4)
    decimals[7, 7] += 1 - decimals.sum()
    steep = np.array([[0, 0.37, 0], [-4000.04, 0.63, 4000.04], [0, 0, 0]])
    # Nearly flat, so that these gains leave results between black and white.
    for image in (*images, images[3] // 128 + 200):
        for kernel, divisor, offset in ((peak, 1, 0), (decimals.round(4), -1, 300.25), (steep, 1, -3)):
            want = correlate(kernel / divisor)(split(image)[0]) + offset
            steps = f"{conv(kernel)},divisor={divisor},offset={offset}"
            check(server, steps, image, with_alpha_of(image, want), 0.501)


@layouts
def test_conv_that_averages_weights_by_alpha(server, rng, images):
    for image in images:
        size = 2 * rng.integers(0, 8) + 1
        kernel = rng.integers(1, 20, (size, size))
        check(server, conv(kernel), image, average(image, correlate(kernel / kernel.sum())), 1)


@layouts
def test_emboss(server, images):
    kernel = np.array([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]], float)
    for image in images:
        check(
            server,
            "emboss",
            image,
            shown(with_alpha_of(image, cv2.filter2D(split(image)[0], -1, kernel, **EDGE))),
        )


@pytest.mark.parametrize(
    ("steps", "word"),
    [
        ("conv:1,2,3,4", "odd square"),
        ("conv:1,1", "odd square"),
        ("conv:1,divisor=0", "divide"),
        ("conv:9000,divisor=1", "4096"),
    ],
)
def test_conv_refusals(cpu_server, steps, word):
    detail = cpu_server.filter(steps, np.zeros((2, 2), np.uint8)).problem(400)["detail"]
    assert "conv" in detail and word in detail


@layouts
def test_gradients(server, images):
    for image in images:
        for name, size in (("sobel", 3), ("scharr", -1)):
            dx, dy = (cv2.Sobel(luma(image), cv2.CV_64F, x, 1 - x, ksize=size, **EDGE) for x in (1, 0))
            for arguments, want in (("", np.hypot(dx, dy).round()), (":x", abs(dx)), (":dir=y", abs(dy))):
                check(server, name + arguments, image, with_alpha_of(image, want))
        want = abs(cv2.Laplacian(luma(image), cv2.CV_64F, **EDGE))
        check(server, "laplacian", image, with_alpha_of(image, want))


@layouts
def test_canny(server, rng, images):
    for image in images:
        for low, high in ((50, 150), (0, 700), rng.uniform(0, 400, 2).round(1)):
            want = cv2.Canny(split(image)[0], float(low), float(high), L2gradient=True)
            check(server, f"canny:{low},{high}", image, with_alpha_of(image, want))


def test_canny_follows_a_faint_edge_to_its_end(server):
    faint = np.zeros((20, 3000, 1), np.uint8)
    faint[10:] = 20
    assert not run(server, "canny:30,300", faint).any()
    faint[10:, -80:, 0] = np.arange(20, 100)
    assert run(server, "canny:30,300", faint).any(axis=0).all()


@layouts
def test_adaptive(server, rng, images):
    for image in images:
        for block, c in ((3, 0), (odd(rng, 255), round(rng.uniform(-20, 20), 1)), (255, 5)):
            mean = ndimage.uniform_filter(luma(image).astype(float), block, mode="nearest").round()
            check(
                server,
                f"adaptive:{block},{c}",
                image,
                with_alpha_of(image, 255 * (luma(image) > mean - np.ceil(c))),
            )


def test_adaptive_agrees_with_opencv(server, photo):
    want = cv2.adaptiveThreshold(luma(photo), 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 31, 2.5)
    assert (server.filter("adaptive:31,2.5", photo).pixels() == want).mean() >= 0.999


@layouts
@pytest.mark.parametrize("name", ["erode", "dilate", "open", "close", "tophat", "blackhat"])
def test_morphology(server, rng, images, name):
    for image in images:
        for size in (int(rng.choice([1, 3, 5, 7, 9, 255])), odd(rng, 255)):
            square = np.ones((size, size), np.uint8)
            want = np.atleast_3d(
                cv2.morphologyEx(image, getattr(cv2, f"MORPH_{name.upper()}"), square, **EDGE)
            )
            check(
                server,
                f"{name}:{size}",
                image,
                with_alpha_of(image, split(want)[0]) if "hat" in name else want,
            )


@layouts
def test_median(server, rng, images):
    for image in images:
        for size in (3, 5, 7, int(rng.choice(range(9, 31, 2))), 31):
            planes = [cv2.medianBlur(image[..., c].copy(), size) for c in range(image.shape[2])]
            check(server, f"median:{size}", image, np.dstack(planes))


def bilateral(image, space, color):
    colour, alpha = (part.astype(float) for part in split(image))
    radius, (height, width) = max(round(1.5 * space), 1), image.shape[:2]
    weighted = np.dstack([colour, alpha if alpha.size else np.ones((height, width))])
    padded = np.pad(weighted, ((radius, radius), (radius, radius), (0, 0)), "edge")
    sums = total = 0
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if (distance := np.hypot(y - radius, x - radius)) <= radius:
            other, cover = np.split(padded[y : y + height, x : x + width], [-1], axis=2)
            difference = np.abs(other - colour).sum(axis=2, keepdims=True)
            weight = cover * np.exp(-((distance / space) ** 2 + (difference / color) ** 2) / 2)
            sums, total = sums + weight * other, total + weight
    return with_alpha_of(image, sums / np.maximum(total, 1e-300))


@layouts
def test_bilateral(server, rng, images):
    cases = [(image, round(rng.uniform(0.1, 4), 2), round(rng.uniform(1, 150), 1)) for image in images]
    for image, space, color in (*cases, (images[3], 16, 1000), (images[4][:40, :40], 16, 60)):
        check(server, f"bilateral:{space},{color}", image, bilateral(image, space, color), 1.5)


@pytest.mark.parametrize("space", [1, 2.6, 3, 5])
def test_bilateral_agrees_with_opencv(server, photo, space):
    for image in (photo[:200, :200], photo[:200, :200, 1:2]):
        want = cv2.bilateralFilter(image.copy(), -1, 35, space, **EDGE)
        check(server, f"bilateral:{space},35", image, np.atleast_3d(want), 1)


@layouts
def test_flat_images_stay_flat(server, rng, channels):
    blurs = ["blur:0.3", "blur:2", "blur:8", "blur:9", "blur:200", "sharpen:2,10", "sharpen:30,10"]
    others = [
        "box:255",
        "bilateral:3,20",
        "emboss",
        conv(rng.uniform(0.01, 1, (15, 15)).round(6)),
    ]
    for last in (0, 1, 254, 255):
        flat = np.tile(np.uint8([255, *rng.integers(0, 256, 2), last])[-channels:], (37, 41, 1))
        for steps in blurs + others:
            check(server, steps, flat, shown(flat))
        check(server, "median:31", flat, flat)


def test_masks_stay_one_bit(server, photo):
    for steps in ("canny:50,150", "adaptive:31,5/median:5/close:3", "canny:50,150/dilate:9/tophat:11"):
        assert server.filter(steps, photo).image().mode == "1"
    assert server.filter("canny:50,150/box:3", photo).image().mode == "L"
