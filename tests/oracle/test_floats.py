"""Floats from the file to the answer, bands, and tensors, against numpy, SciPy, OpenCV and Pillow."""

import io
import json
import tarfile

import cv2
import numpy as np
import pytest
import tifffile
from harness import Server, encode, form, npy
from PIL import Image
from scipy import ndimage

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@pytest.fixture(params=[(1, 1, 1), (2, 70, 2), (37, 45, 1), (33, 21, 3), (19, 40, 4)], ids=str)
def image(request, rng):
    return rng.normal(0, 1000, request.param).astype("f4")


def run(server, steps, source, query="depth=float", **parts):
    files = {
        name: each if isinstance(each, bytes) else npy(each)
        for name, each in {"image": source, **parts}.items()
    }
    return server.send(f"/v1/filter/{steps}?format=npy&{query}", *form(**files)).array()


def tiff(samples, **options):
    out = io.BytesIO()
    tifffile.imwrite(out, samples, **{"photometric": "minisblack", "planarconfig": "contig", **options})
    return out.getvalue()


def resized(image, size, kernel):
    planes = [Image.fromarray(image[..., c]).resize(size, kernel) for c in range(image.shape[2])]
    return np.dstack([np.asarray(plane) for plane in planes])


KERNEL = np.arange(9.0).reshape(3, 3, 1) - 3
STEPS = {
    "blur:2.5": (lambda x: ndimage.gaussian_filter(x, (2.5, 2.5, 0), mode="nearest", truncate=6), 0.01),
    "box:7": (lambda x: ndimage.uniform_filter(x, (7, 7, 1), mode="nearest"), 0.001),
    "conv:-3,-2,-1,0,1,2,3,4,5,offset=0.5": (
        lambda x: ndimage.correlate(x, KERNEL / 9, mode="nearest") + 0.5,
        0.001,
    ),
    "erode:5": (lambda x: ndimage.minimum_filter(x, (5, 5, 1), mode="nearest"), 0),
    "dilate:255,3": (lambda x: ndimage.maximum_filter(x, (3, 255, 1), mode="nearest"), 0),
    "flip:h/flip:v": (lambda x: x[::-1, ::-1], 0),
    "crop:0,0,1,1": (lambda x: x[:1, :1], 0),
    "channel:0": (lambda x: x[..., :1], 0),
    "resize:13x50": (lambda x: resized(x, (13, 50), Image.LANCZOS), 0.6),
    "as:a/calc:(x*0)/from:a/float": (lambda x: x, 0),
}


@pytest.mark.parametrize("steps", STEPS)
def test_steps(server, image, steps):
    reference, within = STEPS[steps]
    got = np.atleast_3d(run(server, steps, image, "depth=float&axes=hwc"))
    assert got.dtype == np.float32
    np.testing.assert_allclose(got, reference(image), atol=within, rtol=0)


@pytest.mark.parametrize("steps", ["blur:3", "box:11", "conv:1,2,1,2,3,2,1,2,1", "resize:17x31", "cover:5x9"])
def test_a_flat_image_stays_flat(server, steps):
    assert (run(server, steps, np.full((20, 30), -0.1, "f4")) == np.float32(-0.1)).all()


def test_threshold_and_window_take_any_numbers(server):
    numbers = np.float32([[-3e12, -0.5, 0.1, np.nextafter(np.float32(0.1), 1, dtype="f4"), 3e12]])
    assert run(server, "threshold:0.1", numbers).tolist() == [[0, 0, 0, 255, 255]]
    assert run(server, "threshold:-1", numbers).tolist() == [[0, 255, 255, 255, 255]]
    assert run(server, "window:-1e12,3e12", numbers).tolist() == [[0, 64, 64, 64, 255]]
    assert run(server, "window:0,2", np.float32([[[0, 2, 2, 4]]])).tolist() == [[[0, 255, 255, 255]]]
    assert "whole number" in server.filter("threshold:0.5", npy(np.uint8([[1]]))).problem(400)["detail"]


@pytest.mark.parametrize(
    "path",
    ["filter/float", "filter/float/median:3", "filter/float/threshold:otsu", "blobs/float", "hog/float"],
)
def test_what_takes_no_floats_names_window(server, path):
    assert "window" in server.send("/v1/" + path, npy(np.zeros((20, 20), "u1"))).problem(422)["detail"]


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("write", [npy, tiff])
def test_a_file_keeps_its_own_numbers(server, rng, kind, write):
    samples = rng.integers(0 if kind[0] == "u" else -120, 120, (5, 7, 4)).astype(kind)
    samples = samples / 8 if kind[0] == "f" else samples
    assert np.array_equal(run(server, "", write(samples)), samples)


def test_pictures_keep_their_own_numbers(server, rng):
    rgba, deep = rng.integers(0, 256, (5, 7, 4), "u1"), rng.integers(0, 65536, (5, 7), "u2")
    assert np.array_equal(run(server, "", encode(rgba)), rgba)
    assert np.array_equal(run(server, "", encode(deep)), deep)
    assert run(server, "", b"P2 3 1 100 0 37 100\n").tolist() == [[0, 37, 100]]
    assert run(server, "", b"P2 3 1 1000 0 333 1000\n").tolist() == [[0, 333, 1000]]


def test_a_range_becomes_0_to_1_and_nothing_is_clamped(server):
    samples = np.int16([[-100, 0, 100, 300]])
    assert run(server, "", samples, "depth=float&range=0,200").tolist() == [[-0.5, 0, 0.5, 1.5]]
    assert run(server, "", samples, "depth=float&range=auto").tolist() == [[0, 0.25, 0.5, 1]]


@pytest.mark.parametrize("effort", ["fast", "best"])
def test_tiff_holds_floats(server, image, effort):
    file = server.filter(f"?depth=float&axes=hwc&format=tiff&effort={effort}", npy(image)).body
    assert np.array_equal(tifffile.imread(io.BytesIO(file)).reshape(image.shape), image)
    assert np.array_equal(np.atleast_3d(run(server, "", file)), image)


@pytest.mark.parametrize("write", [npy, tiff])
def test_stats_leave_out_pixels_without_data(server, rng, write):
    cube = rng.normal(1e4, 0.5, (20, 30, 7)).astype("f4")
    cube[3:5] = np.nan
    rows = cube[~np.isnan(cube[..., 0])].astype(float)
    stats = server.send("/v1/stats?depth=float", write(cube)).json()
    for name, want in {
        "min": rows.min(0),
        "max": rows.max(0),
        "mean": rows.mean(0),
        "covariance": np.cov(rows.T),
    }.items():
        np.testing.assert_allclose(stats[name], want, rtol=1e-8)
    assert stats["histogram"][2] == np.histogram(rows[:, 2], 256, (rows.min(), rows.max()))[0].tolist()
    assert stats["bin_width"] == pytest.approx(np.ptp(rows) / 256)


@pytest.mark.parametrize("write", [npy, tiff])
def test_bands_and_project(server, rng, write):
    cube, basis = rng.integers(0, 4096, (9, 11, 224), "u2"), rng.normal(size=(224, 3))
    assert np.array_equal(run(server, "bands:223,0,5", write(cube), "depth=16"), cube[..., [223, 0, 5]])
    for depth in ("16", "float"):
        got = run(server, "project:basis", write(cube), f"depth={depth}", basis=basis)
        np.testing.assert_allclose(got, cube @ basis, atol=0.02)
    assert "224" in server.filter("bands:224?depth=16", write(cube)).problem(422)["detail"]
    assert "bands" in server.filter("bands:1/from:image/flip:h?depth=16", write(cube)).problem(422)["detail"]
    body, headers = form(image=write(cube), basis=npy(basis.T))
    assert (
        "(224, 4)" in server.send("/v1/filter/project:basis?depth=16", body, headers).problem(422)["detail"]
    )


def test_each_result_reads_the_file_as_its_own_route_would(server, rng):
    file = tiff(rng.integers(0, 256, (6, 8, 5), "u1"), photometric="rgb", extrasamples=[0, 0])
    routes = {
        "a.npy": "filter/flip:h?format=npy",
        "b.npy": "filter/bands:4?format=npy",
        "c.stats.json": "stats",
    }
    reply = server.send("/v1/multi?a.npy=flip:h&b.npy=bands:4&c.stats.json", file)
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as results:
        for name, route in routes.items():
            assert results.extractfile(name).read() == server.send("/v1/" + route, file).body


@pytest.mark.parametrize("size", [(375, 500), (500, 333), (301, 302)])
def test_a_classifiers_input(server, photo, size):
    pixels = photo[: size[0], : size[1]].copy()
    height, width = (256 * side // min(size) for side in size)
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    want = np.array(Image.fromarray(pixels).resize((width, height), Image.BILINEAR))[
        top : top + 224, left : left + 224
    ]
    levels = run(server, "shorter:256/centercrop:224x224", pixels, "")
    assert np.abs(levels.astype(int) - want).max() <= 2
    query = "layout=chw&dtype=float32&mean=0.485,0.456,0.406&std=0.229,0.224,0.225"
    tensor = run(server, "shorter:256/centercrop:224x224", pixels, query)
    assert np.array_equal(tensor, ((levels / np.float32(255) - MEAN) / STD).transpose(2, 0, 1))


@pytest.mark.parametrize("size", [(320, 240), (201, 143), (37, 11), (900, 700)])
def test_without_antialiasing_linear_is_opencvs(server, photo, size):
    got = run(server, f"resize:{size[0]}x{size[1]},kernel=linear,antialias=no", photo, "")
    assert np.abs(got.astype(int) - cv2.resize(photo, size)).max() <= 1


def test_half_precision_rounds_as_numpy_does(server):
    halves = np.arange(0x7C00, dtype="u2").view("f2").astype("f4")
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    numbers = np.stack([halves, -ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), halves * 1e9])
    with np.errstate(over="ignore"):
        assert (
            run(server, "", numbers, "depth=float&dtype=float16").tobytes() == numbers.astype("f2").tobytes()
        )


def test_tensor_options(server, rng):
    rgb, deep = rng.integers(0, 256, (5, 7, 3), "u1"), np.uint16([[0, 65535]])
    planes = run(server, "", rgb, "layout=chw")
    assert planes.dtype == np.uint8 and np.array_equal(planes, rgb.transpose(2, 0, 1))
    assert run(server, "", deep, "depth=16&layout=chw").tolist() == [[[0, 65535]]]
    assert run(server, "", deep, "depth=16&mean=0.5&std=0.25").tolist() == [[-2, 2]]
    assert "3 numbers" in server.filter("?format=npy&mean=1,2,3", npy(deep)).problem(422)["detail"]
    assert "std" in server.filter("?format=npy&std=0", npy(rgb)).problem(400)["detail"]
    assert "format=npy" in server.filter("?dtype=float32", npy(rgb)).problem(400)["detail"]


def test_a_result_has_its_own_tensor_options(server):
    outputs = json.dumps(
        [{"name": "a.npy", "steps": "rgb", "layout": "chw", "mean": [1, 0.5, 0], "std": 0.5}]
    )
    reply = server.send("/v1/multi", *form(image=npy(np.uint8([[255]])), outputs=outputs))
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as results:
        assert np.load(io.BytesIO(results.extractfile("a.npy").read())).tolist() == [[[0]], [[1]], [[2]]]


def test_assets_keep_their_own_numbers(tmp_path):
    files = {"flat": npy(np.float32([[1, 1.25]])), "dark": encode(np.uint16([[300, 400]]))}
    files |= {"gain": encode(np.uint8([[2, 3]])), "basis": npy(np.float64([[0.5, -2]]))}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with Server(*(f"--asset={name}={tmp_path / name}" for name in files)) as server:
        assert run(server, "calc:((x-dark)/flat*gain)", np.uint16([[1300, 1400]])).tolist() == [[2000, 2400]]
        assert run(server, "project:basis", np.uint8([[10]]), "").tolist() == [[[5, -20]]]


def test_where_the_image_lies(server):
    body = npy(np.zeros((40, 100), "u1"))
    found = json.loads(server.filter("cover:20x20/pad:20x20/pad:31x50,at=se", body).headers["X-Image"])[
        "found"
    ]
    assert [(each["op"], each["x"], each["y"]) for each in found] == [
        ("cover", -15, 0),
        ("pad", 0, 0),
        ("pad", 11, 30),
    ]
    assert "smaller" in server.filter("centercrop:41x41", body).problem(422)["detail"]
