"""The steps and measurements at 16 bits, against SciPy, OpenCV, Pillow and numpy."""

import json

import cv2
import numpy as np
import pytest
import skimage.filters
from harness import npy
from PIL import Image
from scipy import ndimage

SHAPES = [(1, 1, 1), (2, 70, 2), (37, 45, 1), (33, 21, 3), (19, 40, 4)]


@pytest.fixture(params=SHAPES, ids=str)
def image(request, rng):
    return rng.integers(1000, 65536, request.param).astype("u2")


def run(server, steps, source):
    return np.atleast_3d(server.filter(steps + "?depth=16&format=npy", npy(source)).array())


def assert_within(got, want, levels, kind="u2"):
    assert (got.dtype, got.shape) == (np.dtype(kind), want.shape)
    assert np.abs(got - np.clip(want, 0, np.iinfo(kind).max).astype(float)).max() <= levels + 0.5


def split(image):
    colours = 1 if image.shape[2] < 3 else 3
    return image[..., :colours].astype(float), image[..., colours:].astype(float)


def averaged(image, average):
    """Colour counts by its alpha."""
    colour, alpha = split(image)
    if not alpha.size:
        return average(colour)
    return np.dstack([average(colour * alpha) / average(alpha), average(alpha)])


def on_colour(image, function):
    colour, alpha = split(image)
    return np.dstack([function(colour), alpha])


def luma(colour):
    return colour if colour.shape[2] == 1 else (colour @ [0.299, 0.587, 0.114])[..., None]


def gaussian(sigma):
    return lambda planes: ndimage.gaussian_filter(planes, (sigma, sigma, 0), mode="nearest", truncate=6)


def correlation(kernel):
    return lambda planes: ndimage.correlate(planes, np.array(kernel, float)[..., None], mode="nearest")


def test_averages(server, image):
    for sigma in (0.4, 2, 30):
        assert_within(run(server, f"blur:{sigma}", image), averaged(image, gaussian(sigma)), 1)
    for size in (3, 101):
        mean = averaged(image, lambda x, n=size: ndimage.uniform_filter(x, (n, n, 1), mode="nearest"))
        assert_within(run(server, f"box:{size}", image), mean, 1)
    kernel = np.array([[1, 2, 0], [0, 3, 1], [4, 0, 2]])
    want = averaged(image, correlation(kernel / 13))
    assert_within(run(server, "conv:1,2,0,0,3,1,4,0,2", image), want, 1)


def test_sharpen_and_conv_leave_alpha(server, image):
    blurred = split(averaged(image, gaussian(1.5)))[0]
    assert_within(
        run(server, "sharpen:1.5,0.7", image), on_colour(image, lambda x: 1.7 * x - 0.7 * blurred), 1
    )
    kernel = correlation([[0, -1, 0], [-2, 5, -1], [0, 0.5, 0]])
    want = on_colour(image, lambda x: kernel(x) / 3 + 900)
    assert_within(run(server, "conv:0,-1,0,-2,5,-1,0,0.5,0,divisor=3,offset=900", image), want, 0.1)


@pytest.mark.parametrize("steps", ["blur:7", "box:31", "resize:50x9", "sharpen:2,10", "normalize"])
def test_a_flat_image_stays_flat(server, steps):
    for pixel in ([65535], [1, 65535, 40001], [51234, 3], [9, 65534, 300, 65535]):
        assert (run(server, steps, np.full((20, 23, len(pixel)), pixel, "u2")) == pixel).all()


@pytest.mark.parametrize("size", [3, 5, 7])
def test_median(server, image, size):
    assert_within(
        run(server, f"median:{size}", image), ndimage.median_filter(image, (size, size, 1), mode="nearest"), 0
    )


def test_edges(server, image):
    image = image // 16
    grey = split(run(server, "gray", image))[0]
    assert_within(grey.astype("u2"), luma(split(image)[0]), 0.2)
    for name, smooth in (("sobel", [1, 2, 1]), ("scharr", [3, 10, 3])):
        kernel = np.outer(smooth, [-1, 0, 1])
        size = np.hypot(correlation(kernel)(grey), correlation(kernel.T)(grey))
        assert_within(run(server, name, image), np.dstack([size, split(image)[1]]), 0)
    want = np.abs(cv2.Laplacian(grey, -1, borderType=cv2.BORDER_REPLICATE))
    assert_within(run(server, "laplacian", image), np.dstack([want, split(image)[1]]), 0)


def test_tone(server, image):
    assert_within(run(server, "invert", image), on_colour(image, lambda x: 65535 - x), 0)
    assert_within(run(server, "brightness:1.3", image), on_colour(image, lambda x: 1.3 * x), 0.01)
    assert_within(
        run(server, "gamma:2.2", image), on_colour(image, lambda x: 65535 * (x / 65535) ** (1 / 2.2)), 0.01
    )
    colour, alpha = split(image)
    want = np.dstack([255 * (colour - 9000) / 21000, alpha / 257])
    assert_within(run(server, "window:9000,30000", image), want, 0.01, "u1")


def test_geometry(server, image):
    assert_within(run(server, "flip:h/rotate:90", image), np.rot90(image[:, ::-1], -1), 0)
    padded = run(server, "pad:80x50,at=nw,color=808080", image)
    assert (padded[: image.shape[0], : image.shape[1]] == image).all() and padded[-1, -1, 0] == 128 * 257
    assert_within(run(server, "crop:0,0,1,1", image), image[:1, :1], 0)


@pytest.mark.parametrize("size", [(13, 11), (90, 50)])
def test_resize(server, image, size):
    def resized(planes):
        each = (Image.fromarray(plane.astype("f4")) for plane in np.moveaxis(planes, 2, 0))
        return np.dstack([plane.resize(size, Image.LANCZOS) for plane in each])

    image = image // 2 + 16000  # Lanczos overshoots, and Pillow clamps no floats.
    assert_within(run(server, "resize:{}x{}".format(*size), image), averaged(image, resized), 16)


def test_levels_from_the_histogram(server, rng):
    grey = np.concatenate([rng.normal(900, 90, (30, 50)), rng.normal(2400, 400, (20, 50))]).astype("u2")
    reply = server.filter("threshold:otsu?depth=16", npy(grey))
    level = json.loads(reply.headers["X-Image"])["found"][0]["level"]
    assert level == skimage.filters.threshold_otsu(grey)
    assert reply.image().mode == "1" and (reply.pixels() == 255 * (grey > level)).all()
    assert_within(run(server, "threshold:1000", grey), 255 * (grey[..., None] > 1000), 0, "u1")
    low, high = np.sort(grey.ravel()).astype(float)[[25, -26]]
    assert_within(run(server, "normalize", grey), (grey[..., None] - low) * 65535 / (high - low), 0.01)


@pytest.mark.parametrize(
    ("bands", "top", "bin_width"), [(1, 255, 1), (3, 256, 2), (4, 65535, 256), (256, 4095, 16)]
)
def test_stats(server, rng, bands, top, bin_width):
    cube = rng.integers(1, top, (9, 14, bands)).astype("u2")
    cube[0, 0, 0], cube[0, 1, -1] = 0, top
    got, samples = server.send("/v1/stats?depth=16", npy(cube)).json(), cube.reshape(-1, bands)
    assert (got["min"], got["max"]) == (samples.min(0).tolist(), samples.max(0).tolist())
    assert got["bin_width"] == bin_width
    assert got["histogram"] == [np.bincount(band // bin_width, minlength=256).tolist() for band in samples.T]
    np.testing.assert_allclose(got["mean"], samples.mean(0), rtol=1e-8)
    np.testing.assert_allclose(got["covariance"], np.atleast_2d(np.cov(samples.T)), rtol=1e-8, atol=1e-6)


def test_the_greatest_variance_is_written_whole(server):
    got = server.send("/v1/stats?depth=16", npy(np.array([[0, 65535]], "u2"))).json()
    assert got["covariance"] == [[pytest.approx(65535**2 / 2, rel=1e-8)]]


def test_blobs_see_every_label(server):
    labels = np.zeros((20, 30), "u2")
    labels[1:3, 1:3], labels[5:8, 5:8], labels[12:16, 20:24] = 1, 256, 65535
    reply = server.send("/v1/blobs?depth=16", npy(labels))
    assert [blob["area"] for blob in reply.json()["blobs"]] == [16, 9, 4]
    assert json.loads(reply.headers["X-Image"])["depth"] == 16


def test_what_needs_8_bits_names_window(server):
    body = npy(np.zeros((16, 16), "u2"))
    shallow = [op for op in server.get("/v1/ops").json()["ops"] if op["depths"] == [8]]
    assert {"canny", "equalize"} <= {op["name"] for op in shallow}
    for path in (
        "filter/equalize?",
        "filter/median:9?",
        "hog?",
        "filter?format=jpeg&",
        "filter?format=webp&",
    ):
        assert "window" in server.send(f"/v1/{path}depth=16", body).problem(422)["detail"]
    assert server.filter("window:0,4095/equalize?depth=16&format=jpeg", body).status == 200
    assert "255" in server.filter("threshold:256", body).problem(400)["detail"]


@pytest.mark.parametrize("gamma", [0.01, 0.45, 2.2, 100])
def test_gamma_of_every_level(server, gamma):
    levels = np.arange(65536, dtype="u2").reshape(256, 256, 1)
    assert_within(run(server, f"gamma:{gamma}", levels), 65535 * (levels / 65535) ** (1 / gamma), 0.001)
