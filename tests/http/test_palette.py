"""colors= and dither=, as PNG and as a single GIF."""

import io
import json

import numpy as np
import pytest
from harness import encode
from image_files import display_p3_profile, grey_profile
from PIL import Image, ImageCms
from scipy.ndimage import uniform_filter


def rgba(reply):
    return np.array(reply.image().convert("RGBA"))


def colour_count(pixels):
    return len(np.unique(pixels.view("u4")))


def painted(rng, colours, shape=(37, 53)):
    """Has every one of the colours."""
    return colours[rng.permutation(np.arange(np.prod(shape)) % len(colours)).reshape(shape)]


def mean_error(got, want):
    return np.abs(got[..., :3].astype(float) - want).mean()


def cutout(photo):
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    alpha = np.clip((0.9 - np.hypot(x, y)) * 700, 0, 255).astype("u1")
    return np.dstack([photo[60:188, 170:298], alpha])


@pytest.mark.parametrize("count,bits", [(2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8), (256, 8)])
def test_few_colours_are_kept_exactly_and_one_more_is_not(server, rng, count, bits):
    colours = rng.integers(0, 256, (count + 1, 4), "u1")
    colours[:, 3] = [0, 255, 0, *rng.integers(1, 256, count - 2)]
    source = painted(rng, colours[:count])
    reply = server.filter(f"?colors={count}", source)
    assert np.array_equal(rgba(reply), source) and tuple(reply.body[24:26]) == (bits, 3)
    about = json.loads(reply.headers["X-Image"])
    assert (about["width"], about["height"]) == (53, 37)
    colours[:, 3] |= 1
    assert colour_count(rgba(server.filter(f"?colors={count}", painted(rng, colours)))) <= count


def test_what_transparency_hides_takes_one_colour(server, rng):
    source = rng.integers(0, 256, (40, 40, 4), "u1") * np.uint8([1, 1, 1, 0])
    source[:20] = painted(rng, np.uint8([(9, 8, 7, 255), (9, 8, 6, 255), (200, 0, 0, 31)]), (20, 40))
    got = rgba(server.filter("?colors=4", source))
    assert np.array_equal(got[:20], source[:20]) and not got[20:].any()


@pytest.mark.parametrize("kind", ["png", "gif"])
@pytest.mark.parametrize("count", [16, 256])
def test_a_photograph_is_nearer_than_pillows_median_cut(server, photo, kind, count):
    got = rgba(server.filter(f"?format={kind}&colors={count}&dither=no", photo))
    theirs = np.array(Image.fromarray(photo).quantize(count).convert("RGB"))
    assert colour_count(got) == count and mean_error(got, photo) < mean_error(theirs, photo)


@pytest.mark.parametrize("kind", ["png", "gif"])
@pytest.mark.parametrize("count", [2, 8, 32])
def test_dithering_hides_a_ramps_bands(server, kind, count):
    ramp = np.tile(np.arange(512) // 2, (32, 1)).astype("u1")
    errors = {}
    for dither in ("yes", "no"):
        got = rgba(server.filter(f"?format={kind}&colors={count}&dither={dither}", ramp))[..., 0]
        errors[dither] = np.abs(uniform_filter(got - ramp.astype(float), 4))[:, 144:368].mean()
    assert (got == got[0]).all() and errors["yes"] < 0.7 * errors["no"]


@pytest.mark.parametrize("count", [2, 4, 64, 256])
def test_transparent_and_opaque_pixels_stay_so(server, photo, count):
    source = cutout(photo)
    alpha, want = rgba(server.filter(f"?colors={count}", source))[..., 3], source[..., 3]
    assert not alpha[want == 0].any() and (alpha[want == 255] == 255).all()
    assert count < 256 or np.abs(alpha - want.astype(int))[want % 255 > 0].mean() < 8


def test_a_small_mark_and_a_flat_ground_keep_their_colours(server, photo):
    source = np.full((600, 800, 3), (250, 249, 240), "u1")
    source[:256, :256] = photo[:256, :256]
    source[500:504, 700:704] = (0, 255, 0)
    got = rgba(server.filter("?colors=256", source))[..., :3]
    assert np.array_equal(got[256:], source[256:])


def test_an_icon_uses_nearly_the_whole_palette(server, photo):
    assert colour_count(rgba(server.filter("resize:24x24?colors=256", photo))) > 240


def test_a_gif_is_opaque_from_alpha_128(server, photo):
    source = cutout(photo)
    reply = server.filter("?format=gif", source)
    assert reply.headers["Content-Type"] == "image/gif" and b"NETSCAPE" not in reply.body
    assert np.array_equal(rgba(reply)[..., 3], (source[..., 3] >= 128) * 255)


def test_a_gif_stays_the_same_gif(server, rng):
    source = painted(rng, rng.integers(0, 256, (256, 3), "u1"))
    reply = server.filter("?format=same", server.filter("?format=gif", source).body)
    assert reply.image().format == "GIF" and np.array_equal(rgba(reply)[..., :3], source)


@pytest.mark.parametrize("query", ["colors=2", "colors=256", "colors=16&effort=best", "format=gif"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 65535, 2), (9999, 1, 3), (100, 131, 4)])
def test_noise_and_emptiness_fit(cpu_server, rng, query, shape):
    for source in (rng.integers(0, 256, shape, "u1"), np.zeros(shape, "u1")):
        assert rgba(cpu_server.filter(f"?{query}", source)).shape[:2] == shape[:2]


def test_best_effort_has_the_same_pixels_in_fewer_bytes(server, photo):
    fast, best = (server.filter(f"?colors=99&effort={e}", photo[:200, :201]) for e in ("fast", "best"))
    assert np.array_equal(rgba(fast), rgba(best)) and len(best.body) < len(fast.body)


def test_a_palette_png_keeps_profile_and_resolution(server, photo):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    reply = server.filter("?colors=9", encode(cutout(photo), icc_profile=profile, dpi=(254, 127)))
    Image.open(io.BytesIO(reply.body)).verify()
    assert reply.image().info["icc_profile"] == profile and reply.image().info["dpi"] == (254, 127)


@pytest.mark.parametrize("mode,profile", [("RGB", display_p3_profile), ("L", grey_profile)])
@pytest.mark.parametrize("kind", ["png", "gif"])
def test_a_profiles_look_survives(server, photo, mode, profile, kind):
    source = encode(Image.fromarray(photo[100:110, 200:220]).convert(mode), icc_profile=profile())
    got = server.filter("srgb", server.filter(f"?format={kind}&colors=256", source).body)
    want = rgba(server.filter("srgb", source))[..., :3]
    assert mean_error(rgba(got), want) < 0.5 < mean_error(rgba(server.filter("", source)), want)


@pytest.mark.parametrize(
    "query,status,word",
    [
        ("colors=1", 400, "2 to 256"),
        ("colors=257", 400, "2 to 256"),
        ("format=jpeg&colors=16", 400, "png or gif"),
        ("colors=16&depth=16", 422, "window"),
        ("format=gif&depth=16", 422, "window"),
    ],
)
def test_refusals(cpu_server, photo, query, status, word):
    assert word in cpu_server.filter(f"?{query}", photo[:8, :8]).problem(status)["detail"]
