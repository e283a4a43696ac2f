"""srgb, colours and marks against colour science in float64, on ICC profiles that are written here."""

import struct

import numpy as np
import pytest
from harness import encode, form
from PIL import ImageCms
from samples import alpha_of, assert_near, colour_of, noise_images, to_send, with_alpha

D50 = [0.9642, 1.0, 0.8249]
# Each primary's XYZ, adapted to D50, as a column.
SRGB = np.array([[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]])
ADOBE_RGB = np.array([[0.60974, 0.20528, 0.14919], [0.31111, 0.62567, 0.06322], [0.01947, 0.06087, 0.74457]])
PROPHOTO = np.array([[0.79767, 0.13519, 0.03134], [0.28804, 0.71187, 0.00009], [0, 0, 0.82491]])


def xyz_tag(xyz):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in xyz))


def gamma_tag(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IHxx", 1, round(gamma * 256))


def profile(space, **tags):
    tags["wtpt"] = xyz_tag(D50)
    at, directory = 132 + 12 * len(tags), b""
    for name, data in tags.items():
        directory += struct.pack(">4sII", name.encode(), at, len(data))
        at += len(data)
    header = struct.pack(">I4xI4s4s4s12x4s28x", at, 0x02100000, b"mntr", space, b"XYZ ", b"acsp")
    header = (header + xyz_tag(D50)[8:]).ljust(128, b"\0")
    return header + struct.pack(">I", len(tags)) + directory + b"".join(tags.values())


def matrix_profile(primaries, gammas):
    colorants = {f"{name}XYZ": xyz_tag(xyz) for name, xyz in zip("rgb", primaries.T, strict=True)}
    curves = {f"{name}TRC": gamma_tag(gamma) for name, gamma in zip("rgb", gammas, strict=True)}
    return profile(b"RGB ", **colorants, **curves)


def lut_profile(primaries, gammas):
    """The same space as input curves and the eight corners of a table."""
    curves = np.linspace(0, 1, 1024) ** np.array(gammas)[:, None] * 65535
    corners = np.array(list(np.ndindex(2, 2, 2))) @ primaries.T * 32768
    words = np.rint(np.concatenate([curves.ravel(), corners.ravel(), [0, 65535] * 3]))
    head = b"mft2\0\0\0\0" + struct.pack(">3Bx9i2H", 3, 3, 2, *(np.eye(3, dtype=int).ravel() << 16), 1024, 2)
    return profile(b"RGB ", A2B0=head + words.astype(">u2").tobytes())


def srgb_encode(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def convert(server, pixels, icc, steps="srgb"):
    reply = server.filter(steps, encode(to_send(pixels), icc_profile=icc))
    assert "icc_profile" not in reply.image().info
    return np.atleast_3d(reply.pixels())


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("write", [matrix_profile, lut_profile])
@pytest.mark.parametrize(
    ("primaries", "gammas"), [(ADOBE_RGB, [2.25, 2.25, 2.25]), (PROPHOTO, [1.75, 2, 1.5])]
)
def test_colour(server, rng, channels, write, primaries, gammas):
    for pixels in noise_images(rng, channels):
        light = (colour_of(pixels) / 255) ** gammas @ (np.linalg.inv(SRGB) @ primaries).T
        want = with_alpha(srgb_encode(light).round(), alpha_of(pixels))
        assert_near(convert(server, pixels, write(primaries, gammas)), want, 1)


@pytest.mark.parametrize("channels", [1, 2])
def test_grey(server, rng, channels):
    for pixels in noise_images(rng, channels):
        want = with_alpha(srgb_encode((colour_of(pixels) / 255) ** 1.75), alpha_of(pixels))
        assert_near(convert(server, pixels, profile(b"GRAY", kTRC=gamma_tag(1.75))), want, 1)


def test_without_a_profile_nothing_changes(server, photo):
    icc = matrix_profile(ADOBE_RGB, [2.25] * 3)
    assert_near(convert(server, photo, None), photo)
    assert_near(convert(server, photo, icc, "srgb/srgb"), convert(server, photo, icc))


def test_a_profile_lasts_while_it_fits_the_pixels(server, photo):
    icc = matrix_profile(ADOBE_RGB, [2.25] * 3)
    assert (
        server.filter("invert/resize:9x", encode(photo, icc_profile=icc)).image().info["icc_profile"] == icc
    )
    assert_near(convert(server, photo, icc, "gray/sepia/srgb"), convert(server, photo, None, "gray/sepia"))


def test_a_profile_without_its_tags_is_named(server, photo):
    detail = server.filter("srgb", encode(photo, icc_profile=profile(b"RGB "))).problem(422)["detail"]
    assert "srgb" in detail and "ICC profile" in detail


def srgb_light(levels):
    signal = np.asarray(levels) / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def from_srgb(levels, primaries, gammas):
    light = srgb_light(levels) @ (np.linalg.inv(primaries) @ SRGB).T
    return (255 * np.clip(light, 0, 1) ** (1 / np.array(gammas))).round()


WIDE = matrix_profile(ADOBE_RGB, [2.25] * 3)
GREY = profile(b"GRAY", kTRC=gamma_tag(1.75))
TAGGED_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("step", ["pad:9x9,color=", "flatten:", "rotate:45,color="])
@pytest.mark.parametrize(
    ("icc", "channels", "colour", "want"),
    [
        (WIDE, 4, "c83c32", from_srgb([200, 60, 50], ADOBE_RGB, 2.25)),
        (WIDE, 4, "fff", [255, 255, 255]),
        (GREY, 2, "606060", [255 * srgb_light(96) ** (1 / 1.75)]),
        (GREY, 2, "c83c32", [200, 60, 50]),
        (TAGGED_SRGB, 4, "c83c32", [200, 60, 50]),
        (profile(b"RGB "), 4, "c83c32", [200, 60, 50]),
    ],
    ids=["wide", "white", "grey", "colour on grey", "sRGB", "damaged"],
)
def test_a_colour_in_hex_is_srgb(server, step, icc, channels, colour, want):
    clear = encode(np.zeros((7, 7, channels), "u1"), icc_profile=icc)
    corner = np.atleast_3d(server.filter(step + colour, clear).pixels())[0, 0]
    assert corner[: len(want)] == pytest.approx(want, abs=1)


def overlay(server, mark, mark_icc, image_icc, image_channels=3):
    image = to_send(np.zeros((*mark.shape[:2], image_channels), "u1"))
    parts = form(image=encode(image, icc_profile=image_icc), mark=encode(to_send(mark), icc_profile=mark_icc))
    return np.atleast_3d(server.send("/v1/filter/overlay:mark", *parts).pixels())


@pytest.fixture
def mark(rng):
    return rng.integers(24, 256, (40, 50, 3), dtype="u1")


@pytest.mark.parametrize(("primaries", "gammas"), [(ADOBE_RGB, [2.25] * 3), (PROPHOTO, [1.75, 2, 1.5])])
def test_a_mark_without_a_profile_is_srgb(server, mark, primaries, gammas):
    got = overlay(server, mark, None, matrix_profile(primaries, gammas))
    assert_near(got, from_srgb(mark, primaries, gammas), 1)


@pytest.mark.parametrize(("image_icc", "channels"), [(None, 3), (TAGGED_SRGB, 3), (GREY, 1)], ids=range(3))
def test_a_mark_is_converted_from_its_profile(server, mark, image_icc, channels):
    want = srgb_encode((mark / 255) ** 2.25 @ (np.linalg.inv(SRGB) @ ADOBE_RGB).T).round()
    assert_near(overlay(server, mark, WIDE, image_icc, channels), want, 1)


def test_a_grey_mark_is_converted(server, mark):
    grey = mark[..., :1]
    assert_near(overlay(server, grey, None, GREY, 1), (255 * srgb_light(grey) ** (1 / 1.75)).round(), 1)
    assert_near(overlay(server, grey, GREY, WIDE)[..., 1:2], (255 * (grey / 255) ** (1.75 / 2.25)).round(), 1)


@pytest.mark.parametrize(
    ("mark_icc", "image_icc"),
    [(WIDE, WIDE), (None, TAGGED_SRGB), (profile(b"RGB "), WIDE), (None, lut_profile(ADOBE_RGB, [2.25] * 3))],
    ids=["same", "sRGB", "damaged", "one way"],
)
def test_a_mark_that_needs_or_allows_no_conversion_keeps_its_values(server, mark, mark_icc, image_icc):
    assert_near(overlay(server, mark, mark_icc, image_icc), mark)


def test_profiles_of_one_size_are_told_apart_in_both_directions(server, mark):
    """There are more conversions here than the server remembers, and each comes again soon and late."""
    for gamma in [1.5, 1.75, 1.5, 2, 2.25, 2, 2.5, 1.5, 2.5]:
        icc = matrix_profile(ADOBE_RGB, [gamma] * 3)
        light = (mark / 255) ** gamma @ (np.linalg.inv(SRGB) @ ADOBE_RGB).T
        assert_near(overlay(server, mark, icc, None), srgb_encode(light).round(), 1)
        assert_near(overlay(server, mark, None, icc), from_srgb(mark, ADOBE_RGB, gamma), 1)


def test_a_curve_that_falls_does_no_harm(server, mark):
    falling = b"curv\0\0\0\0" + struct.pack(">I4H", 4, 0, 65535, 0, 9000)
    colorants = {f"{name}XYZ": xyz_tag(xyz) for name, xyz in zip("rgb", SRGB.T, strict=True)}
    icc = profile(b"RGB ", **colorants, rTRC=falling, gTRC=falling, bTRC=falling)
    assert overlay(server, mark, None, icc).shape == mark.shape
