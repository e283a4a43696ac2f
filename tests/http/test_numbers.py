"""Arrays of every type and order, floats as pictures or data, and measurements in a file's own numbers."""

import io
import json
import tarfile

import numpy as np
import pytest
import tifffile
from harness import encode, npy
from skimage import measure


def tiff(samples, **options):
    out = io.BytesIO()
    photometric = "rgb" if samples.shape[2:] == (3,) else "minisblack"
    tifffile.imwrite(out, samples, photometric=photometric, planarconfig="contig", **options)
    return out.getvalue()


either_file = pytest.mark.parametrize("save", [npy, tiff])


def read(server, body, query=""):
    reply = server.filter(f"?format=npy&{query}", body)
    return reply.array(), json.loads(reply.headers["X-Image"])["warnings"]


def stretched(values, white=255):
    low, high = min(values.min(), 0), max(values.max(), 1)
    return (values.astype(float) - low) * white / (float(high) - float(low))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["f2", "f4", "f8", "g"])
def test_every_floating_point_type(server, rng, kind, order):
    levels = rng.integers(0, 256, (9, 11, 4))
    got, warnings = read(server, npy((levels / 255).astype(order + kind)))
    assert np.array_equal(got, levels) and warnings == ["depth_reduced"]
    odd = np.array([[-3, 5e-5, 5, np.nan, np.inf, -np.inf]], order + kind)
    assert read(server, npy(odd))[0].tolist() == [[0, 96, 255, 0, 255, 0]]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i4", "u4", "i8", "u8"])
def test_wide_integers_keep_their_numbers_if_they_fit(server, rng, kind, order):
    for white, query in ((255, ""), (65535, "depth=16")):
        levels = rng.integers(0, white // 2, (9, 11, 4)).astype(order + kind)
        levels[0, 0, 0] = white
        got, warnings = read(server, npy(levels), query)
        assert np.array_equal(got, levels) and warnings == []
        for stray in (white + 1, np.iinfo(kind).max, np.iinfo(kind).min or 3 * white):
            levels[0, 0, 0] = stray
            got, warnings = read(server, npy(levels), query)
            assert np.abs(got - stretched(levels, white)).max() < 0.51 and warnings == ["depth_reduced"]


def test_int8_spans_its_type(server):
    assert read(server, npy(np.int8([[-128, -1, 0, 127]])))[0].tolist() == [[0, 127, 128, 255]]


@pytest.mark.parametrize("kind", ["u1", "u2", "i8"])
def test_channels_first(server, rng, kind):
    depth = "depth=16" if kind == "u2" else "depth=8"
    for shape, query, is_planar in [
        ((1, 6, 7), "", True),
        ((3, 2, 5), "", True),
        ((4, 6, 7), "", True),
        ((3, 6, 4), "", False),
        ((3, 6, 4), "axes=chw", True),
        ((2, 6, 7), "axes=chw", True),
        ((6, 7), "axes=chw", False),
    ]:
        array = rng.integers(0, 256, shape).astype(kind)
        want = np.moveaxis(array, 0, 2) if is_planar else array
        for stored in (array, np.asfortranarray(array)):
            assert np.array_equal(read(server, npy(stored), f"{depth}&{query}")[0], want.squeeze())


def test_a_cube_of_few_rows_names_its_axes(server):
    cube = npy(np.zeros((3, 6, 20), "u1"))
    channels = [server.send(f"/v1/stats{query}", cube).json()["channels"] for query in ("", "?axes=hwc")]
    assert channels == [3, 20]
    assert "axes=chw" in server.filter("", npy(np.zeros((2, 6, 7), "u1"))).problem(422)["detail"]


@either_file
def test_floats_are_a_picture_or_data(server, rng, save):
    for channels, strays, is_picture in [
        (1, [], True),
        (1, [-0.25, 1.25], True),
        (1, [1.26], False),
        (1, [-0.26], False),
        (3, [50] * 6, True),
        (3, [50] * 7, False),
    ]:
        values = rng.random((10, 20, channels), "f4").squeeze()
        values.flat[: len(strays)] = strays
        got, warnings = read(server, save(values))
        assert np.abs(got - (values.clip(0, 1) * 255 if is_picture else stretched(values))).max() < 0.51
        assert ("clipped" in warnings) == (is_picture and bool(strays))
    got, warnings = read(server, save(np.float32([[0.2, np.nan, -3e38]])))
    assert got.tolist() == [[51, 0, 0]] and "clipped" not in warnings


@either_file
@pytest.mark.parametrize("bands", [1, 2, 3, 4, 6])
@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [("i1", -100, 100), ("i2", -32768, 32767), ("i2", 5, 900), ("i4", 10**9, 10**9 + 999), ("f4", -7, 300)],
)
def test_statistics_of_whole_numbers_are_exact(server, rng, save, bands, kind, low, high):
    samples = rng.integers(low, high, (99, bands), endpoint=True).astype(kind)
    got = server.send("/v1/stats?depth=16", save(samples.reshape(9, 11, bands).squeeze())).json()
    assert (got["min"], got["max"]) == (samples.min(0).tolist(), samples.max(0).tolist())
    np.testing.assert_allclose(got["mean"], samples.mean(0, float), rtol=1e-8)
    np.testing.assert_allclose(got["covariance"], np.atleast_2d(np.cov(samples.T)), rtol=1e-6)
    bins = (samples.astype(int) - got["bin_start"]) // got["bin_width"]
    assert got["histogram"] == [np.bincount(band, minlength=256).tolist() for band in bins.T]
    assert (bins.max() > 127 or got["bin_width"] == 1) and "warnings" not in got


@either_file
@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_statistics_of_fractions_leave_out_what_is_no_number(server, rng, save, scale):
    values = rng.normal(0.5, 0.2, (30, 20, 3)).astype("f4") * np.float32(scale)
    values[0], values[1], values[2] = np.nan, np.inf, -3e38
    got, samples = server.send("/v1/stats?depth=16", save(values)).json(), values[3:].reshape(-1, 3)
    for name in ("min", "max", "mean"):
        want = getattr(samples.astype(float), name)(0)
        np.testing.assert_allclose(got[name], want, rtol=0, atol=np.ptp(samples) / 65535)
    np.testing.assert_allclose(np.diag(got["covariance"]), samples.astype(float).var(0, ddof=1), rtol=1e-4)
    assert got["bin_start"] == pytest.approx(samples.min(), abs=0, rel=1e-7)
    assert 256 * got["bin_width"] == pytest.approx(np.ptp(samples), abs=0, rel=1e-4)
    assert sum(got["histogram"][0]) == len(samples)


@either_file
def test_a_picture_and_its_numbers_from_one_upload(server, save):
    body = save(np.float32([[-0.125, 0.5, 1]]))
    with tarfile.open(
        fileobj=io.BytesIO(server.send("/v1/multi?depth=16&a.npy&a.stats.json", body).body)
    ) as made:
        assert np.load(io.BytesIO(made.extractfile("a.npy").read())).tolist() == [[0, 32768, 65535]]
        assert made.extractfile("a.stats.json").read() == server.send("/v1/stats?depth=16", body).body


@pytest.mark.parametrize(("kind", "values"), [("u1", [1, 2, 255]), ("u2", [1, 256, 257, 65535])])
def test_labels(server, rng, kind, values):
    image = rng.choice(np.array([0, *values], kind), (7, 60)).repeat(3, 0).repeat(11, 1)
    query = f"/v1/blobs/flip:v/flip:v?labels=yes&depth={8 * image.itemsize}"
    regions = sorted(measure.regionprops(image), key=lambda each: (-each.area, each.coords[0].tolist()))
    got = server.send(query, npy(image)).json()
    assert got["count"] == len(values)
    for blob, region in zip(got["blobs"], regions, strict=True):
        assert (blob["label"], blob["area"]) == (region.label, region.area)
        assert (blob["y"], blob["x"], blob["y"] + blob["height"], blob["x"] + blob["width"]) == region.bbox
        want = (*region.centroid, region.axis_major_length, region.axis_minor_length)
        assert (blob["cy"], blob["cx"], blob["major"], blob["minor"]) == pytest.approx(want)
    some = server.send(f"{query}&limit=1&max_area={regions[0].area - 1}", npy(image)).json()
    smaller = [blob for blob in got["blobs"] if blob["area"] < regions[0].area]
    assert some == {"count": len(smaller), "blobs": smaller[:1]}


@either_file
@pytest.mark.parametrize("kind", ["i2", "i4", "f4"])
def test_labels_are_the_files_own_numbers(server, save, kind):
    got = server.send("/v1/blobs?labels=yes&depth=16", save(np.array([[9, 0, -1, 300, 300]], kind))).json()
    assert [(blob["label"], blob["area"]) for blob in got["blobs"]] == [(300, 2), (9, 1), (-1, 1)]


def test_what_cannot_be_labels_is_refused(server):
    for body, word in [
        (npy(np.int32([[0, 65536]])), "65535 apart"),
        (npy(np.float32([[0, 0.5]])), "whole"),
        (encode(np.zeros((2, 2, 3), "u1")), "channel:0"),
    ]:
        assert word in server.send("/v1/blobs?labels=yes&depth=16", body).problem(422)["detail"]
