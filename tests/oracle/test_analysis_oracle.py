"""/v1/stats, /v1/blobs and /v1/hog against numpy, OpenCV and scikit-image."""

import struct

import cv2
import numpy as np
import pytest
from harness import encode
from skimage.feature import hog

LAYOUTS = pytest.mark.parametrize("channels", [1, 2, 3, 4])


def ask(server, route, pixels):
    is_grey = isinstance(pixels, np.ndarray) and pixels.shape[2:] == (1,)
    reply = server.send(f"/v1/{route}", encode(pixels[..., 0] if is_grey else pixels))
    assert reply.status == 200, reply.body[:400]
    assert reply.headers.get_content_type() == "application/json"
    return reply.json()


def photo_piece(rng, photo, channels, least=1):
    height, width = rng.integers(least, 400, 2)
    return np.dstack([photo, photo[::-1, :, 0]])[:height, :width, :channels].copy()


def banded_tiff(cube):
    """Uncompressed, in one strip; Pillow writes no more than four bands."""
    height, width, bands = cube.shape
    data = 8 + 4 * bands
    tags = [(256, 4, 1, width), (257, 4, 1, height), (258, 3, bands, 8), (259, 3, 1, 1), (262, 3, 1, 1)]
    tags += [(273, 4, 1, data), (277, 3, 1, bands), (278, 4, 1, height), (279, 4, 1, cube.size)]
    tags += [(338, 3, bands - 1, 8 + 2 * bands)]
    samples = cube.tobytes() + bytes(cube.size % 2)
    header = struct.pack("<2sHI", b"II", 42, data + len(samples)) + b"\x08\0" * bands + bytes(2 * bands)
    entries = b"".join(struct.pack("<HHII", *tag) for tag in tags)
    return header + samples + struct.pack("<H", len(tags)) + entries + bytes(4)


def check_stats(got, pixels):
    samples = pixels.reshape(-1, pixels.shape[2])
    assert (got["height"], got["width"], got["channels"]) == pixels.shape
    assert got["min"] == samples.min(0).tolist() and got["max"] == samples.max(0).tolist()
    assert got["histogram"] == [np.bincount(band, minlength=256).tolist() for band in samples.T]
    np.testing.assert_allclose(got["mean"], samples.mean(0), rtol=6e-9)
    np.testing.assert_allclose(got["covariance"], np.atleast_2d(np.cov(samples.T)), rtol=6e-9, atol=1e-10)


@LAYOUTS
def test_stats(server, rng, photo, channels):
    for pixels in photo_piece(rng, photo, channels, 2), rng.integers(0, 256, (1, 3, channels), "u1"):
        check_stats(ask(server, "stats", pixels), pixels)


@pytest.mark.parametrize("bands", [5, 37, 224, 256])
def test_stats_of_many_bands(server, rng, bands):
    size = rng.integers(20, 150, 2)
    cube = (rng.integers(0, 128, (*size, 1)) + rng.integers(0, 129, (*size, bands))).astype("u1")
    check_stats(ask(server, "stats", banded_tiff(cube)), cube)


def test_stats_sums_pass_32_bits(server):
    pixels = np.full((20, 65535, 3), 255, "u1")
    pixels[7, 9] = 0, 254, 3
    check_stats(ask(server, "stats", pixels), pixels)


def test_one_pixel_has_no_spread(server):
    got = ask(server, "stats/invert", np.uint8([[[1, 2, 3]]]))
    assert got["mean"] == [254, 253, 252] and got["covariance"] == [[0, 0, 0]] * 3


@pytest.mark.parametrize("route", ["stats/invert", "blobs", "hog", "filter"])
def test_many_bands_suit_only_plain_stats(server, route):
    reply = server.send(f"/v1/{route}", banded_tiff(np.zeros((16, 16, 9), "u1")))
    assert "/v1/stats" in reply.problem(422)["detail"]


def check_blobs(got, mask, min_area=1, limit=1000):
    count, labels, boxes, centres = cv2.connectedComponentsWithStats(mask.astype("u1"), connectivity=8)
    first_pixel = dict(zip(*np.unique(labels, return_index=True), strict=True))
    kept = [label for label in range(1, count) if boxes[label, 4] >= min_area]
    listed = sorted(kept, key=lambda label: (-boxes[label, 4], first_pixel[label]))[:limit]
    assert got["count"] == len(kept)
    rows = [[blob[key] for key in ("x", "y", "width", "height", "area")] for blob in got["blobs"]]
    assert rows == boxes[listed].tolist()
    centroids = np.reshape([[blob["cx"], blob["cy"]] for blob in got["blobs"]], (-1, 2))
    np.testing.assert_allclose(centroids, centres[listed], rtol=6e-9)


@LAYOUTS
@pytest.mark.parametrize("density", [0.05, 0.41, 0.8])
def test_blobs(server, rng, channels, density):
    mask = rng.random(rng.integers(1, 300, 2)) < density
    pixels = rng.integers(0, 256, (*mask.shape, channels), "u1")
    colours = 1 if channels < 3 else 3
    pixels[..., :colours] = mask[..., None] * np.eye(colours)[rng.integers(0, colours, mask.shape)]
    min_area, limit = rng.integers(0, 6), rng.integers(1, 200)
    check_blobs(ask(server, "blobs", pixels), mask)
    check_blobs(ask(server, f"blobs?min_area={min_area}&limit={limit}", pixels), mask, min_area, limit)


@pytest.mark.parametrize(
    "covers",
    [
        pytest.param(lambda y, x: x < 0, id="empty"),
        pytest.param(lambda y, x: x >= 0, id="full"),
        pytest.param(lambda y, x: (x | y) % 2 == 0, id="dots"),
        pytest.param(lambda y, x: (x + y) % 2 == 0, id="checkers"),
        pytest.param(lambda y, x: (x % 2 == 0) | (y == y.max()), id="comb"),
    ],
)
def test_extreme_masks(server, covers):
    for size, limit in ((1, 1), 1000), ((301, 333), 100000), ((301, 333), 0), ((3, 65535), 9):
        mask = covers(*np.indices(size))
        check_blobs(ask(server, f"blobs?limit={limit}", mask.astype("u1")), mask, limit=limit)


def test_blobs_after_steps(server, photo):
    steps = "median:3/sobel/threshold:otsu/close:5"
    check_blobs(ask(server, f"blobs/{steps}", photo), server.filter(steps, photo).pixels() > 0)


def check_hog(got, luma):
    wanted = hog(luma.astype(float), 9, (8, 8), (2, 2), "L2-Hys", feature_vector=False)
    assert got["shape"] == list(wanted.shape)
    np.testing.assert_allclose(got["features"], wanted.ravel(), rtol=0, atol=1e-4)


@LAYOUTS
def test_hog(server, rng, photo, channels):
    pixels = photo_piece(rng, photo, channels, 16)
    luma = pixels[..., 0] if channels < 3 else cv2.cvtColor(pixels[..., :3], cv2.COLOR_RGB2GRAY)
    check_hog(ask(server, "hog", pixels), luma)


def test_hog_of_flat_faint_and_harsh_images(server, rng):
    faint = np.uint8(rng.random((64, 71)) < 0.01)
    edge = np.uint8(np.indices((16, 16))[1] > 2) * 9
    for grey in np.full((16, 23), 80, "u1"), faint, edge, rng.integers(0, 2, (40, 48), "u1") * 255:
        check_hog(ask(server, "hog", grey), grey)


def test_hog_limits(server):
    assert "16x16" in server.send("/v1/hog", encode(np.zeros((15, 90), "u1"))).problem(422)["detail"]
    assert "fit:" in server.send("/v1/hog", encode(np.zeros((4097, 4096), "u1"))).problem(413)["detail"]
