"""depth=16, range=, raw=, and arrays and TIFF in and out."""

import io
import json
import tarfile

import cv2
import heif_files
import image_files as files
import numpy as np
import pytest
from harness import Server, encode, form, npy
from PIL import Image


def read(server, body, query="depth=16"):
    return server.filter(f"?format=npy&{query}", body).array()


def assert_same(got, want):
    assert got.dtype == want.dtype and np.array_equal(got, want)


def mapped(values, low, high, kind="u1"):
    white = np.iinfo(kind).max
    return np.clip(np.rint((values.astype(float) - low) * white / (high - low)), 0, white).astype(kind)


@pytest.fixture(params=[1, 2, 3, 4])
def deep(request, rng):
    return rng.integers(0, 65536, (35, 21, request.param)).astype("u2").squeeze()


def test_files_keep_their_numbers(server, deep):
    channels = np.atleast_3d(deep).shape[2]
    colour_type, photometric = [0, 4, 2, 6][channels - 1], 1 if channels < 3 else 2
    alpha = {} if channels % 2 else {338: [2]}
    bodies = [files.png(deep, colour_type, 16, interlace) for interlace in (False, True)]
    bodies += [files.tiff(deep, photometric, 16, planar, order=">", tags=alpha) for planar in (False, True)]
    bodies += [npy(deep), npy(deep.astype(">u2")), npy(np.asfortranarray(deep))]
    for body in bodies:
        reply = server.filter("?depth=16&format=npy", body)
        assert_same(reply.array(), deep)
        assert json.loads(reply.headers["X-Image"])["warnings"] == []
    turned = files.tiff(deep, photometric, 16, tags={274: [6], **alpha})
    assert_same(read(server, turned), np.rot90(deep, -1))


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_other_readers_get_the_16_bits(server, deep, kind):
    data = server.filter(f"?depth=16&format={kind}", npy(deep)).body
    assert_same(read(server, data), deep)
    if deep.shape[2:] != (2,):  # OpenCV has no grey with alpha.
        theirs = cv2.imdecode(np.frombuffer(data, "u1"), cv2.IMREAD_UNCHANGED)
        assert_same(theirs[..., [2, 1, 0, 3][: deep.shape[2]]] if deep.ndim == 3 else theirs, deep)


def test_tiff_out_keeps_profile_and_resolution(server, rng):
    pixels, profile = rng.integers(0, 256, (5, 7, 3), "u1"), files.display_p3_profile()
    image = server.filter("?format=tiff", encode(pixels, "TIFF", icc_profile=profile, dpi=(300, 150))).image()
    assert (image.format, image.info["icc_profile"], image.info["dpi"]) == ("TIFF", profile, (300, 150))
    assert_same(np.array(image), pixels)


def test_tiff_out_keeps_the_credit_on_request(cpu_server):
    tags = Image.Exif()
    tags.update({315: "A. Maker", 33432: "Ours, all"})
    body = encode(np.zeros((3, 3), "u1"), "JPEG", exif=tags)
    assert (
        dict(tags).items()
        <= dict(cpu_server.filter("?format=tiff&metadata=credit", body).image().tag_v2).items()
    )
    assert b"Maker" not in cpu_server.filter("?format=tiff", body).body


def test_other_depths(server, rng):
    twelve = rng.integers(0, 4096, (9, 10)).astype("u2")
    assert_same(read(server, files.pnm(5, twelve, 4095)), twelve)
    assert_same(read(server, files.tiff(twelve, 1, 12)), mapped(twelve, 0, 4095, "u2"))
    assert_same(read(server, files.tiff(twelve, 0, 16)), 65535 - twelve)
    assert_same(read(server, encode((twelve >> 4).astype("u1"))), (twelve >> 4) * 257)
    signed = twelve.astype("i2") - 2000
    assert_same(read(server, npy(signed)), mapped(signed, -32768, 32767, "u2"))
    assert_same(read(server, npy(twelve > 99), ""), np.uint8(255 * (twelve > 99)))
    assert_same(read(server, npy(twelve * 16), ""), mapped(twelve * 16, 0, 65535))
    for real in (twelve.astype("f4") / 5001, twelve.astype("f4") / 7 - 50):
        for body in (npy(real), npy(real.astype(">f4")), encode(real, "TIFF")):
            want = mapped(real, min(real.min(), 0), max(real.max(), 1), "u2")
            assert np.abs(read(server, body) - want.astype(int)).max() <= 1


@pytest.mark.parametrize("kind", ["HEIC", "AVIF"])
def test_deep_heif_keeps_its_levels(server, kind):
    bits = heif_files.DEEP_BITS[kind]
    ramp = np.tile(np.arange(1024, dtype="u2"), (64, 1))
    body = heif_files.heif([ramp], kind, quality=100, bits=bits)
    got = read(server, body)
    assert len(np.unique(got)) > 700 and np.abs(got / 65535 * (2**bits - 1) - ramp).max() < 3
    assert np.abs(read(server, body, "range=0,255") - ramp.clip(0, 255).astype(int)).max() <= 3


@pytest.mark.parametrize(("depth", "kind"), [(8, "u1"), (16, "u2")])
def test_range_is_in_the_files_units(server, rng, depth, kind):
    values = rng.integers(40, 250, (12, 17)).astype("u2")
    bodies = [files.png(values, 0, 16), encode(values.astype("u1")), files.pnm(5, values, 1000)]
    bodies += [files.tiff(values, 1, bits) for bits in (8, 12, 16)]
    bodies += [npy(values.astype(each)) for each in ("u1", "u2", "i2", "f4")]
    for body in bodies:
        for text, (low, high) in {
            "-20,197": (-20, 197),
            "201,100": (201, 100),
            "auto": (values.min(), values.max()),
        }.items():
            want = mapped(values, float(low), float(high), kind)
            got = read(server, body, f"depth={depth}&range={text}")
            assert got.dtype == want.dtype and np.abs(got - want.astype(int)).max() <= (text == "auto")
    slice_ = values.astype("i2") * 8 - 1024
    assert_same(
        read(server, files.tiff(slice_.view("u2"), 1, 16, tags={339: [2]}), "range=-160,241"),
        mapped(slice_, -160, 241),
    )


def test_auto_range_passes_over_what_is_no_number_and_serves_the_parts(server):
    main, part = np.float32([[10, np.nan, 20, np.inf, -3e38]]), np.uint16([[10, 12, 20, 14, 99]])
    assert read(server, npy(main), "range=auto").tolist() == [[0, 0, 255, 255, 0]]
    assert not read(server, npy(np.full((2, 2), 7, "u2")), "range=auto").any()
    for mark in (npy(part), files.tiff(part, 1, 16)):
        body, headers = form(image=npy(main), mark=mark)
        reply = server.filter("overlay:mark,margin=0?range=auto&format=npy", body, headers)
        assert reply.array().tolist() == [[0, 51, 255, 102, 255]]


def test_stats_of_a_cube_leave_out_no_data(server, rng):
    cube = rng.integers(2000, 4000, (9, 11, 7)).astype("u2")
    cube[:2] = 9
    got = server.send("/v1/stats?depth=16", files.tiff(cube, 1, 16, tags={42113: "9"})).json()
    samples = cube[2:].reshape(-1, 7)
    assert got["min"] == samples.min(0).tolist() and sum(got["histogram"][0]) == len(samples)
    np.testing.assert_allclose(got["covariance"], np.cov(samples.T), rtol=1e-6)


def test_raw_rows(server, rng):
    pixels = rng.integers(0, 256, (6, 5, 4), "u1")
    pixels[0, 0, :2] = list(b"BM")
    for name, order in {
        "rgb8": [0, 1, 2],
        "bgr8": [2, 1, 0],
        "rgba8": [0, 1, 2, 3],
        "bgra8": [2, 1, 0, 3],
    }.items():
        assert_same(read(server, pixels[..., order].tobytes(), f"raw=5x6,{name}"), pixels[..., : len(order)])
    assert_same(read(server, pixels.tobytes(), "raw=20x6,mono8"), pixels.reshape(6, 20))
    assert_same(read(server, pixels.tobytes(), "raw=10x6,gray16&depth=16"), pixels.reshape(6, 20).view("<u2"))
    for size in (119, 121):
        detail = server.filter("?raw=20x6,gray8", bytes(size)).problem(422)["detail"]
        assert "120" in detail and str(size) in detail
    assert "raw=" in server.filter("", bytes(range(7, 127)) + bytes(8)).problem(415)["detail"]


@pytest.mark.parametrize(
    "query",
    [
        "range=5",
        "range=3,3",
        "range=1,2,3",
        "range=nan,1",
        "raw=5x5",
        "raw=5x,gray8",
        "raw=5x5,yuv",
        "depth=12",
    ],
)
def test_malformed_options_are_named(cpu_server, query):
    assert query.split("=")[0] in cpu_server.filter("?" + query, b"x").problem(400)["detail"]


def with_header(text):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + bytes(range(6))


def test_array_headers(cpu_server):
    terse = with_header('{"shape":(2L,3L),"fortran_order":False,"descr":"<u1"}\n')
    assert read(cpu_server, terse, "").tolist() == [[0, 1, 2], [3, 4, 5]]
    start = "{'descr': '|u1', 'fortran_order': False, "
    for rest in (
        "'shape': (2, 1+2)}",
        "'shape': (-2, 3)}",
        "'shape': (2, 3)} x",
        "}",
        "'shape': (2,), 'shape': (3,)}",
    ):
        assert "header" in cpu_server.filter("", with_header(start + rest)).problem(422)["detail"]
    cpu_server.filter("", with_header(start + "'shape': (99999999999999999999, 3)}")).problem(413)
    assert "astype" in cpu_server.filter("", npy(np.zeros((2, 2), complex))).problem(415)["detail"]
    assert "axes" in cpu_server.filter("", npy(np.zeros(4, "u1"))).problem(422)["detail"]
    assert "incomplete" in cpu_server.filter("", npy(np.zeros((3, 9), "u2"))[:-1]).problem(422)["detail"]


def test_several_results_have_their_own_depths(server, rng):
    grey = rng.integers(0, 4096, (8, 9)).astype("u2")
    reply = server.send("/v1/multi?depth=16&all.npy&all.tif&view.png=window:0,4095&all.stats.json", npy(grey))
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        made = {member.name: io.BytesIO(archive.extractfile(member).read()) for member in archive}
    assert_same(np.load(made["all.npy"]), grey)
    assert_same(np.array(Image.open(made["all.tif"])), grey)
    assert_same(np.array(Image.open(made["view.png"])), mapped(grey, 0, 4095))
    assert json.load(made["all.stats.json"])["max"] == [grey.max()]
    body, headers = form(image=npy(grey), outputs='[{"name": "a.png", "depth": 16}]')
    assert "query" in server.send("/v1/multi", body, headers).problem(400)["detail"]


def test_a_pages_own_fields_may_be_named_range_or_raw(cpu_server):
    body, headers = form(image=npy(np.uint8([[7]])), range="wide", raw="yes")
    assert cpu_server.filter("", body, headers).pixels().tolist() == [[7]]


def test_16_bits_fit_the_arena_or_are_refused_by_name():
    with Server("--max-megapixels=8", "--streams=1") as server:
        body = encode(np.zeros((2048, 4096, 4), "u1"))
        assert server.filter("flip:h?depth=16&format=npy", body).status == 200
        thin = encode(np.zeros((65535, 1, 4), "u1"))
        assert "--max-megapixels" in server.filter("blur:200?depth=16", thin).problem(413)["detail"]


@pytest.mark.parametrize("query", ["range=0,510", "range=0,510&depth=16", "range=auto"])
def test_range_rounds_halves_alike_in_every_format(cpu_server, query):
    levels = np.arange(511, dtype="u2").reshape(7, 73)
    tiff, png = (cpu_server.filter(f"?format=npy&{query}", encode(levels, kind)) for kind in ("TIFF", "PNG"))
    assert np.array_equal(tiff.array(), png.array())
