"""srgb against colour science in float64, on ICC profiles that are written here."""

import struct

import numpy as np
import pytest
from harness import encode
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
