"""TIFFs whose images or samples are not laid out as most are: stacks, extra bands, alpha beside inks."""

import io
import json
import struct

import image_files as files
import numpy as np
import pytest
import tifffile
from harness import encode
from PIL import Image, ImageSequence


def written(samples, **options):
    out = io.BytesIO()
    tifffile.imwrite(out, samples, **{"photometric": "rgb" if samples.ndim == 4 else "minisblack", **options})
    return out.getvalue()


def about(reply):
    assert reply.status == 200, reply.body
    return json.loads(reply.headers["X-Image"])


STACKS = {
    "ImageJ": {"imagej": True, "truncate": True, "byteorder": ">"},
    "ImageJ, a directory each": {"imagej": True},
    "truncated": {"truncate": True},
    "volume in strips": {"volumetric": True, "rowsperstrip": 8},
    "volume in tiles": {"volumetric": True, "tile": (1, 16, 16), "compression": "zlib", "bigtiff": True},
}


@pytest.mark.parametrize("layout", STACKS)
@pytest.mark.parametrize("pixel", [(), (3,)])
def test_every_image_of_a_stack_is_read(cpu_server, rng, layout, pixel):
    stack = rng.integers(0, 256, (5, 21, 37, *pixel), "u1")
    body = written(stack, **STACKS[layout])
    first = about(cpu_server.filter("", body))
    assert (first["source"]["frames"], first["warnings"]) == (5, ["frames_dropped"])
    assert np.array_equal(cpu_server.filter("?page=4", body).pixels(), stack[3])
    book = cpu_server.filter("?frames=all&format=tiff", body).image()
    assert np.array_equal([np.array(page) for page in ImageSequence.Iterator(book)], stack)
    assert "has 5" in cpu_server.filter("?page=6", body).problem(422)["detail"]


def test_a_volume_in_planar_tiles(cpu_server, rng):
    planes = rng.integers(0, 256, (3, 5, 21, 37), "u1")
    body = written(planes, volumetric=True, tile=(1, 16, 16), planarconfig="separate")
    assert np.array_equal(cpu_server.filter("?page=4", body).pixels(), np.moveaxis(planes[:, 3], 0, 2))


def test_a_stack_that_cannot_be_read_says_so(cpu_server, rng):
    stack = rng.integers(0, 256, (5, 21, 37), "u1")
    for options in ({"compression": "zlib"}, {"tile": (2, 16, 16)}):
        body = written(stack, volumetric=True, **options)
        first = cpu_server.filter("", body)
        assert about(first)["source"]["frames"] == 5 and np.array_equal(first.pixels(), stack[0])
        for query in ("?page=2", "?frames=all&format=tiff"):
            assert "volumetric" in cpu_server.filter(query, body).problem(415)["detail"]
    cut = written(stack, imagej=True, truncate=True)[:-100]
    assert "incomplete" in cpu_server.filter("?page=5", cut).problem(422)["detail"]


def test_one_image_saved_with_its_stacks_description_is_one(cpu_server):
    body = encode(np.zeros((4, 4), "u1"), "TIFF", description="ImageJ=1.54f\nimages=5\nslices=5\n")
    assert about(cpu_server.filter("", body))["source"]["frames"] == 1


@pytest.mark.parametrize(
    ("photometric", "count", "extras", "is_dropped"),
    [
        (1, 2, [0], True),
        (1, 2, [2], False),
        (1, 3, [0, 0], False),
        (1, 4, [0, 0, 0], True),
        (2, 4, [0], True),
        (2, 4, [2], False),
        (2, 5, [2, 0], True),
        (5, 5, [0], True),
        (5, 5, [2], False),
    ],
)
def test_bands_left_out_are_reported(cpu_server, photometric, count, extras, is_dropped):
    body = files.tiff(np.zeros((3, 3, count), "u1"), photometric, tags={338: extras})
    assert about(cpu_server.filter("", body))["warnings"] == ["bands_dropped"] * is_dropped
    assert ("warnings" in cpu_server.send("/v1/stats", body).json()) == (is_dropped and photometric == 5)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("has_profile", [False, True])
def test_cmyk_with_alpha(server, rng, planar, has_profile):
    inks, alpha = rng.integers(0, 256, (9, 11, 4), "u1"), rng.integers(128, 256, (9, 11, 1), "u1")
    tags = {34675: files.cmyk_profile()} if has_profile else {}
    want = np.dstack([server.filter("", files.tiff(inks, 5, tags=tags)).pixels(), alpha])
    straight = np.dstack([inks, alpha])
    for samples, bits, kind, within in [
        (straight, 8, 2, 0),
        (straight.astype("u2") * 257, 16, 2, 0),
        (np.dstack([np.rint(inks * (alpha / 255)).astype("u1"), alpha]), 8, 1, 12 if has_profile else 2),
    ]:
        got = server.filter("", files.tiff(samples, 5, bits, planar, tags={338: [kind], **tags})).pixels()
        assert np.abs(got - want.astype(int)).max() <= within


def test_a_palette_with_alpha(cpu_server, rng):
    image = Image.frombytes("PA", (11, 9), rng.bytes(198))
    image.putpalette(rng.bytes(768))
    assert np.array_equal(cpu_server.filter("", encode(image, "TIFF")).pixels(), image.convert("RGBA"))


def test_many_pages_may_share_long_tags(cpu_server):
    profile = files.display_p3_profile() + bytes(1 << 20)
    data = bytearray(b"II*\0" + struct.pack("<I", 12 + len(profile)) + b"abcd" + profile)
    for page in range(1000):
        tags = {256: 1, 257: 1, 258: 8, 262: 2, 273: 8 + page % 2, 277: 3, 279: 3}
        data += struct.pack("<H", len(tags) + 2)
        data += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        data += b"".join(struct.pack("<HHII", tag, 7, len(profile), 12) for tag in (700, 34675))
        data += struct.pack("<I", len(data) + 4 if page < 999 else 0)
    last = cpu_server.filter("?page=1000&format=tiff", bytes(data)).image()
    assert last.getpixel((0, 0)) == tuple(b"bcd") and last.info["icc_profile"] == profile
    book = cpu_server.filter("channel:r?frames=all&format=tiff", bytes(data)).body
    assert tifffile.imread(io.BytesIO(book)).tobytes() == b"ab" * 500
