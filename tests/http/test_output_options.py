"""format=same, and the options that formats have."""

import io
import tarfile

import numpy as np
import pytest
from harness import encode, form
from PIL import Image

ARTIST, COPYRIGHT, DESCRIPTION, ORIENTATION = 0x13B, 0x8298, 0x10E, 0x112


def read_back(server, reply):
    """Pillow may lack AVIF. tests/http/test_heif.py holds filterd's reading of it to other decoders."""
    assert reply.status == 200, reply.body
    return server.filter("", reply.body)


def mean_error(got, want):
    assert np.shape(got) == np.shape(want)
    return np.abs(np.asarray(got, float) - want).mean()


def in_mode(photo, mode):
    alpha = np.tile(np.r_[np.zeros(20), np.arange(0, 255, 5), np.full(30, 255)].astype("u1"), (75, 1))
    return Image.fromarray(np.dstack([photo[60:135, 170:271], alpha])).convert(mode)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_lossless_webp(server, photo, mode):
    source = in_mode(photo, mode)
    want = np.array(source.convert("RGBA"))
    fast, best = (server.filter(f"?format=webp&lossless=yes&effort={e}", source) for e in ("fast", "best"))
    assert np.array_equal(fast.image().convert("RGBA"), want)
    assert np.array_equal(np.array(best.image().convert("RGBA"))[:, 21:], want[:, 21:])
    assert len(best.body) <= len(encode(want, "WEBP", lossless=True))


@pytest.mark.parametrize("kind", ["jpeg", "avif"])
def test_full_chroma_keeps_thin_red_lines(server, kind):
    lines = np.full((32, 33, 3), 255, "u1")
    lines[:, ::2, 1:] = 0
    halved, full = (
        mean_error(read_back(server, server.filter(f"?format={kind}&subsampling={s}", lines)).pixels(), lines)
        for s in (420, 444)
    )
    assert full < 6 and halved > 30
    grey = [server.filter(f"?format={kind}&subsampling={s}", lines[..., 1]).body for s in (420, 444)]
    assert grey[0] == grey[1]


@pytest.mark.parametrize(
    "query", ["avif&quality=100&subsampling=444", "webp&lossless=yes", "png&effort=best"]
)
@pytest.mark.parametrize("shape", [(1, 1), (1, 999, 2), (999, 1, 3), (128, 192, 4)])
def test_noise_fits(cpu_server, rng, query, shape):
    for noise in (rng.integers(0, 2, shape, "u1") * 255, rng.integers(0, 256, shape, "u1")):
        reply = cpu_server.filter(f"?format={query}", noise)
        assert read_back(cpu_server, reply).pixels().shape[:2] == shape[:2]


@pytest.mark.parametrize("steps", ["", "gray", "threshold:100", "rotate:10", "gray?depth=16"])
def test_best_png_has_the_same_pixels_in_no_more_bytes(server, photo, steps):
    path = steps + ("&" if "?" in steps else "?")
    fast, best = (server.filter(f"{path}effort={e}", photo[:200, 100:301]) for e in ("fast", "best"))
    assert np.array_equal(best.pixels(), fast.pixels()) and best.image().mode == fast.image().mode
    assert len(best.body) <= min(len(fast.body), len(encode(best.image())))
    assert ":" not in steps or len(best.body) < len(fast.body)  # A mask and empty corners have long repeats.


@pytest.mark.parametrize(
    "kind,want", [("JPEG", "jpeg"), ("WEBP", "webp"), ("PNG", "png"), ("GIF", "gif"), ("BMP", "png")]
)
def test_same_format_takes_the_options_that_suit(server, photo, kind, want):
    source = encode(photo[:40, :40], kind)
    reply = server.filter("?format=same&quality=50&lossless=no", source)
    assert (
        reply.body
        == server.filter(f"?format={want}" + "&quality=50" * (want not in ("png", "gif")), source).body
    )
    assert reply.headers["Content-Type"] == f"image/{want}"


def test_same_is_avif_for_avif_and_no_ending(cpu_server, photo):
    avif = cpu_server.filter("?format=avif", photo[:40, :40]).body
    assert cpu_server.filter("?format=same", avif).headers["Content-Type"] == "image/avif"
    assert ".avif" in cpu_server.send("/v1/multi?a.same", avif).problem(400)["detail"]


def tagged(photo, kind, **texts):
    tags = Image.Exif()
    tags.update({ARTIST: texts["artist"], COPYRIGHT: texts["rights"], DESCRIPTION: "private", ORIENTATION: 6})
    return encode(photo[:24, :32], kind, exif=tags)


@pytest.mark.parametrize("source_kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "avif"])
def test_credit_keeps_artist_and_copyright_alone(server, photo, source_kind, kind):
    source = tagged(photo, source_kind, artist="Al", rights="(c) 2026 A Maker")
    reply = server.filter(f"?format={kind}&metadata=credit", source)
    assert b"private" not in reply.body and b"Maker" not in server.filter(f"?format={kind}", source).body
    if kind == "avif":
        reply = server.filter("?metadata=credit", reply.body)
    assert dict(reply.image().getexif()) == {ARTIST: "Al", COPYRIGHT: "(c) 2026 A Maker"}


@pytest.mark.parametrize("artist,is_kept", [("x" * 4095, True), ("x" * 4096, False), ("    ", False)])
def test_a_blank_or_huge_credit_is_dropped(cpu_server, photo, artist, is_kept):
    reply = cpu_server.filter("?metadata=credit", tagged(photo, "JPEG", artist=artist, rights=""))
    assert dict(reply.image().getexif()) == ({ARTIST: artist} if is_kept else {})


def test_the_catalogue_says_which_formats_have_each_option(cpu_server, photo):
    options = {option["name"]: option for option in cpu_server.get("/v1/ops").json()["options"]}
    assert options["subsampling"]["formats"] == ["jpeg", "avif"] and "formats" not in options["depth"]
    for name, option in options.items():
        for kind in options["format"]["choices"] if "formats" in option else ():
            value = option.get("default") or option.get("example") or option["choices"][0]
            reply = cpu_server.filter(f"?format={kind}&{name}={value}", photo[:8, :8])
            if kind in (*option["formats"], "same", "auto"):
                assert reply.status == 200, (name, kind)
            else:
                assert name in reply.problem(400)["detail"] and option["formats"][0] in reply.json()["detail"]


def test_multi_applies_each_option_where_it_suits(server, photo):
    source = encode(photo[:40, :40])
    reply = server.send("/v1/multi?a.png&b.webp&c.avif&lossless=yes&subsampling=444", source)
    own = {"a.png": "", "b.webp": "?format=webp&lossless=yes", "c.avif": "?format=avif&subsampling=444"}
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        for name, query in own.items():
            assert archive.extractfile(name).read() == server.filter(query, source).body


def test_a_form_may_have_fields_named_like_the_newer_options(cpu_server, photo):
    fields = dict.fromkeys(["metadata", "effort", "page", "frames", "lossless"], "x")
    assert cpu_server.send("/v1/filter", *form(image=encode(photo[:8, :8]), **fields)).status == 200


@pytest.mark.parametrize("mode,sampling", [("L", 444), ("RGB", 420), ("RGB", 444)])
def test_progressive_jpeg_is_byte_for_byte_what_libjpeg_writes(server, photo, mode, sampling):
    source = in_mode(photo, mode)
    want = encode(source, "JPEG", quality=85, subsampling=0 if sampling == 444 else 2, progressive=True)
    assert server.filter(f"?format=jpeg&subsampling={sampling}&progressive=yes", source).body == want
