"""?format=avif. tests/unit/test_av1.c holds the coded pictures to two decoders."""

import io

import numpy as np
import pytest
from harness import encode
from PIL import Image, ImageCms
from scipy import ndimage
from skimage.metrics import structural_similarity


def written(server, query, source):
    reply = server.filter(f"?format=avif{query}", source)
    assert reply.status == 200 and reply.headers["Content-Type"] == "image/avif", reply.body[:400]
    return reply.body


def read(server, file):
    """Pillow may lack AVIF. tests/http/test_heif.py holds filterd's reading of it to other decoders."""
    return server.filter("", file).image()


def error(got, want):
    assert np.shape(got) == np.shape(want)
    return np.abs(np.asarray(got, float) - want).mean()


def is_halved(file):
    return file[file.index(b"av1C") + 6] & 0x0C == 0x0C


@pytest.fixture(scope="module")
def cutout(photo):
    """A disc with a smooth edge and a soft shadow."""
    y, x = np.mgrid[:203, :221]
    disc = np.clip(70 - np.hypot(x - 100, y - 95), 0, 1)
    shadow = 0.4 * ndimage.shift(ndimage.gaussian_filter(disc, 5), (9, 9))
    return np.dstack([photo[:203, 100:321], np.uint8((255 * np.maximum(disc, shadow)).round())])


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_channels_are_kept(server, cutout, mode):
    source = Image.fromarray(cutout).convert(mode)
    reply = server.filter("?format=avif&quality=95", source)
    assert reply.timing["encoder"] == {"cpu": "av1", "cuda": "cuda-av1"}[reply.timing["backend"]]
    got, shown = read(server, reply.body), cutout[..., 3] > 0
    assert got.mode == mode and error(np.array(got)[shown], np.array(source)[shown]) < 2


def test_quality_buys_likeness_and_effort_buys_size(cpu_server, photo):
    source = photo[:192, 128:320]
    files = [written(cpu_server, f"&quality={quality}", source) for quality in (1, 30, 60, 90, 99, 100)]
    sizes, errors = [len(file) for file in files], [error(read(cpu_server, file), source) for file in files]
    assert sizes == sorted(set(sizes)) and errors == sorted(errors, reverse=True) and errors[-1] < 0.6
    best = written(cpu_server, "&quality=60&effort=best", source)
    assert len(best) < sizes[2] and error(read(cpu_server, best), source) < 1.03 * errors[2]


def test_default_is_as_true_as_a_jpeg_of_85_in_far_fewer_bytes(cpu_server, photo):
    avif, jpeg = written(cpu_server, "", photo), encode(photo, "JPEG", quality=85)
    ours, theirs = (
        structural_similarity(np.array(image), photo, channel_axis=2)
        for image in (read(cpu_server, avif), Image.open(io.BytesIO(jpeg)))
    )
    assert abs(ours - theirs) < 0.01 and len(avif) < 0.75 * len(jpeg)


def test_chroma_is_full_unless_halves_are_asked_for(cpu_server, photo):
    files = [written(cpu_server, q, photo[:9, :9]) for q in ("", "&subsampling=444", "&subsampling=420")]
    assert [is_halved(file) for file in files] == [False, False, True]


@pytest.mark.parametrize("query", ["&quality=1", "&quality=40&effort=best", "", "&quality=100"])
def test_flat_alpha_stays_exact(server, cutout, query):
    alpha = np.array(read(server, written(server, query, cutout)))[..., 3]
    for flat in (0, 255):
        inside = ndimage.minimum_filter(cutout[..., 3] == flat, 15)
        assert inside.sum() > 5000 and (alpha[inside] == flat).all()
    assert error(alpha, cutout[..., 3]) < (4 if query == "&quality=1" else 1)


def test_alpha_is_left_out_only_if_wholly_opaque(cpu_server, photo):
    opaque = np.dstack([photo[:70, :90], np.full((70, 90), 255, "u1")])
    assert written(cpu_server, "", opaque) == written(cpu_server, "", photo[:70, :90])
    opaque[-1, -1, 3] = 0
    assert read(cpu_server, written(cpu_server, "", opaque)).getpixel((89, 69))[3] < 30


def test_colour_under_transparency_costs_nothing(cpu_server, cutout, rng):
    noisy = np.where(
        cutout[..., 3:], cutout, rng.integers(0, 256, cutout.shape, "u1") * np.uint8([1, 1, 1, 0])
    )
    assert len(written(cpu_server, "", noisy)) < 1.1 * len(written(cpu_server, "", cutout))


@pytest.mark.parametrize("channels", [3, 4])
def test_profile_and_resolution_are_kept(server, cutout, channels):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    source = encode(cutout[:64, :64, :channels], icc_profile=profile, dpi=(254, 127))
    got = read(server, written(server, "", source))
    assert got.info["icc_profile"] == profile and got.info["dpi"] == (254, 127)
    assert len(got.getbands()) == channels


def test_longest_side(cpu_server):
    assert read(cpu_server, written(cpu_server, "", np.zeros((1, 32768), "u1"))).size == (32768, 1)
    assert "32768" in cpu_server.filter("?format=avif", np.zeros((1, 32769), "u1")).problem(422)["detail"]
