"""Orientation is applied, the profile and the resolution are carried, and all other metadata is dropped."""

import io
import zlib

import heif_files
import image_files as files
import numpy as np
import pytest
from harness import encode, form
from PIL import Image, ImageCms

LINEAR_GREY = files.icc_profile(b"GRAY", b"mntr", b"XYZ ", {b"kTRC": b"curv\0\0\0\0\0\0\0\1\1\0"})

# What each EXIF orientation does to the stored rows.
UPRIGHT = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: np.rot90,
}
OUTPUTS = ["png", "jpeg", "webp"]
P3 = files.display_p3_profile()


@pytest.fixture
def rgb(photo):
    return photo[60:140, 160:272].copy()


def with_exif(pixels, kind, tags, order="<"):
    block = files.exif(tags, order)
    if kind == "TIFF":
        return files.tiff(pixels, 2, order=order, tags=tags)
    if kind == "PNG":
        return files.png(
            pixels, 2, **{"before" if order == "<" else "after": files.png_chunk(b"eXIf", block)}
        )
    if kind in heif_files.COMPRESSIONS:
        return heif_files.heif(pixels, kind, orientation=tags.get(274, [1])[0], exif=block)
    return encode(pixels, kind, exif=b"Exif\0\0" + block, quality=95, lossless=True)


def resolution(image):
    return [round(float(dpi)) for dpi in image.info.get("dpi") or map(image.getexif().get, (282, 283))]


@pytest.mark.parametrize("orientation", UPRIGHT)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_orientation_comes_first(server, rgb, kind, orientation):
    stored = server.filter("", with_exif(rgb, kind, {})).pixels()
    for order in "<>":
        reply = server.filter("crop:1,2,70,60", with_exif(rgb, kind, {274: [orientation]}, order))
        assert np.array_equal(reply.pixels(), UPRIGHT[orientation](stored)[2:62, 1:71])
        assert 274 not in reply.image().getexif()


@pytest.mark.parametrize("orientation", UPRIGHT)
@pytest.mark.parametrize("kind", ["HEIC", "AVIF"])
def test_heif_is_turned_once(cpu_server, rgb, kind, orientation):
    got = cpu_server.filter("", with_exif(rgb, kind, {274: [orientation]})).pixels()
    assert np.abs(got.astype(int) - UPRIGHT[orientation](rgb)).mean() < 3


def test_broken_exif_is_ignored(server, rgb):
    clean = encode(rgb, "JPEG")
    good = files.exif({274: [6]})
    for block in (
        b"",
        good[:15],
        good[:4] + b"\xff" * 4 + good[8:],
        files.exif({274: [0]}),
        files.exif({274: [9]}),
    ):
        data = clean[:2] + files.jpeg_segment(0xE1, b"Exif\0\0" + block) + clean[2:]
        assert server.filter("", data).body == server.filter("", clean).body


def test_exif_is_found_behind_xmp(server, rgb):
    clean = encode(rgb, "JPEG")
    segments = [b"http://ns.adobe.com/xap/1.0/\0<x/>", b"Exif\0\0" + files.exif({274: [8]})]
    data = clean[:2] + b"".join(files.jpeg_segment(0xE1, segment) for segment in segments) + clean[2:]
    assert server.filter("", data).image().size == rgb.shape[:2]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIC", "AVIF"])
def test_profile_is_carried(cpu_server, rgb, kind, output):
    if kind == "BMP":
        data = files.bmp(rgb, 24, header=124, profile=P3)
    else:
        write = heif_files.heif if kind in heif_files.COMPRESSIONS else None
        data = write(rgb, kind, profile=P3) if write else encode(rgb, kind, icc_profile=P3)
    assert cpu_server.filter(f"blur:1?format={output}", data).image().info["icc_profile"] == P3


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_profile_of_many_segments(server, rgb, kind, output):
    profile = files.display_p3_profile(padding=200_000)
    reply = server.filter(f"?format={output}", encode(rgb, kind, icc_profile=profile))
    assert reply.image().info["icc_profile"] == profile


def test_profile_only_where_it_fits(server, rgb):
    def profile_after(steps, pixels, profile):
        return (
            server.filter(steps, encode(pixels, "JPEG", icc_profile=profile)).image().info.get("icc_profile")
        )

    grey, grey_profile = rgb[..., 0].copy(), files.grey_profile()
    assert (
        profile_after("", grey, grey_profile)
        == profile_after("?format=jpeg", grey, grey_profile)
        == grey_profile
    )
    assert not profile_after("gray", rgb, P3)
    assert not profile_after("", grey, P3)
    assert not profile_after("", rgb, P3[:300])


@pytest.mark.parametrize("options", ["", "&lossless=yes"])
def test_grey_with_a_profile_looks_the_same_as_webp(server, options):
    levels = np.arange(0, 256, 15, dtype="u1")
    source = encode(np.tile(levels.repeat(16), (16, 1)), "PNG", icc_profile=LINEAR_GREY)
    result = server.filter(f"?format=webp&quality=100{options}", source).image()
    shown = ImageCms.profileToProfile(
        result, io.BytesIO(result.info["icc_profile"]), ImageCms.createProfile("sRGB")
    )
    want = 255 * (1.055 * (levels[1:] / 255) ** (1 / 2.4) - 0.055)
    assert np.abs(np.array(shown)[8, 24::16] - want[:, None]).max() <= 3


@pytest.mark.parametrize(
    "steps",
    [
        "text:(.),size=8,color=f00",
        "border:1,color=f00",
        "pad:44x44,color=f00",
        "rotate:10,color=f00",
        "round:9/flatten:f00",
        "overlay:logo",
    ],
)
def test_grey_with_a_profile_keeps_its_look_beside_colour(server, steps):
    parts = {"image": encode(Image.new("L", (40, 40), 60), icc_profile=LINEAR_GREY)}
    if "logo" in steps:
        parts["logo"] = encode(Image.new("RGB", (4, 4), "red"))
    result = server.filter(steps, *form(**parts)).image()
    assert result.getpixel((12, 12)) == (133, 133, 133) and not result.info.get("icc_profile")


def test_deep_grey_with_a_profile_keeps_its_look_beside_colour(server):
    levels = np.arange(256, 65536, 29, dtype="u2")
    source = encode(levels[None], icc_profile=LINEAR_GREY)
    got = np.load(io.BytesIO(server.filter("border:1,color=f00?depth=16&format=npy", source).body))
    want = 65535 * (1.055 * (levels / 65535) ** (1 / 2.4) - 0.055)
    assert np.abs(got[1, 1:-1] - want[:, None]).max() < 16 and got[0, 0].tolist() == [65535, 0, 0]


@pytest.mark.parametrize("steps", ["border:0,color=f00", "pad:8x8,color=f00", "border:1,color=888"])
def test_grey_that_gets_no_colour_keeps_its_profile(server, steps):
    result = server.filter(steps, encode(Image.new("L", (8, 8), 60), icc_profile=LINEAR_GREY)).image()
    assert result.getpixel((4, 4)) == 60 and result.info["icc_profile"] == LINEAR_GREY


@pytest.mark.parametrize("output", ["webp", "avif"])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_no_exif_block_just_to_say_72_dpi(server, rgb, kind, output):
    for dpi in (72, 72), (72, 73), (96, 96):
        result = server.filter(f"?format={output}", encode(rgb, kind, dpi=dpi)).body
        assert (b"MM\0*" in result) == (dpi != (72, 72))


def test_srgb_converts_and_drops_the_profile(server, rgb):
    result = server.filter("srgb", encode(rgb, "PNG", icc_profile=P3)).image()
    want = ImageCms.profileToProfile(Image.fromarray(rgb), io.BytesIO(P3), ImageCms.createProfile("sRGB"))
    assert "icc_profile" not in result.info
    assert np.abs(np.array(result, int) - want).max() <= 2 < np.abs(np.array(result, int) - rgb).max()


def test_avif_coded_as_display_p3(cpu_server, rgb):
    coded = cpu_server.filter("srgb", heif_files.heif(rgb, "AVIF", primaries=12)).pixels()
    embedded = cpu_server.filter("srgb", heif_files.heif(rgb, "AVIF", profile=P3)).pixels()
    plain = cpu_server.filter("srgb", heif_files.heif(rgb, "AVIF")).pixels()
    assert np.abs(coded.astype(int) - embedded).mean() < 0.5 < np.abs(coded.astype(int) - plain).mean()


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
def test_resolution_is_kept(server, rgb, kind, output):
    assert resolution(server.filter(f"?format={output}", encode(rgb, kind, dpi=(300, 150))).image()) == [
        300,
        150,
    ]


@pytest.mark.parametrize("degrees, dpi", [(90, [98, 204]), (180, [204, 98]), (-90, [98, 204])])
def test_resolution_turns_with_a_quarter_turn(server, rgb, degrees, dpi):
    assert resolution(server.filter(f"rotate:{degrees}", encode(rgb, dpi=(204, 98))).image()) == dpi


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_resolution_in_centimetres_turns_with_the_image(server, rgb, kind):
    data = with_exif(rgb, kind, {274: [6], 282: 100.0, 283: 50.0, 296: [3]})
    assert resolution(server.filter("", data).image()) == [127, 254]


@pytest.mark.parametrize("output", OUTPUTS)
def test_nothing_private_survives(server, rgb, output):
    tags = Image.Exif()
    tags[0x010E], tags[0x8825] = "private note", {0x1B: b"private place"}
    thumbnail = encode(rgb[:8, :8], "JPEG")
    clean = encode(rgb, "JPEG")
    segments = [(0xE1, tags.tobytes() + thumbnail), (0xFE, b"private comment"), (0xED, b"private IPTC")]
    jpeg = clean[:2] + b"".join(files.jpeg_segment(*segment) for segment in segments) + clean[2:]
    texts = files.png_chunk(b"tEXt", b"a\0private") + files.png_chunk(
        b"zTXt", b"b\0\0" + zlib.compress(b"private")
    )
    for tagged, bare in ((jpeg, clean), (files.png(rgb, 2, before=texts), files.png(rgb, 2))):
        reply = server.filter(f"?format={output}", tagged)
        assert reply.body == server.filter(f"?format={output}", bare).body
        assert not reply.image().getexif()
