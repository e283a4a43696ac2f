"""effort=best for JPEG and TIFF."""

import io

import numpy as np
import pytest
import tifffile
from harness import encode, npy
from PIL import Image, ImageSequence, JpegImagePlugin
from skimage.metrics import structural_similarity


def mean_error(reply, want):
    return np.abs(reply.pixels() - want.astype(int)).mean()


def likeness(reply, want):
    return structural_similarity(reply.pixels(), want, channel_axis=2 if want.ndim == 3 else None)


@pytest.mark.parametrize("quality", [30, 60, 85, 95])
@pytest.mark.parametrize("is_grey", [False, True])
def test_jpeg_looks_as_it_does_at_fast_in_fewer_bytes(server, photo, quality, is_grey):
    source = photo[..., 1] if is_grey else photo
    fast, best = (
        server.filter(f"?format=jpeg&quality={quality}&effort={e}", source) for e in ("fast", "best")
    )
    assert abs(likeness(best, source) - likeness(fast, source)) < 0.015
    assert len(best.body) < 0.95 * len(encode(source, "JPEG", quality=quality, optimize=True))


@pytest.mark.parametrize("subsampling", [420, 444])
@pytest.mark.parametrize("size", [(1, 1), (7, 18), (17, 8), (40, 41)])
def test_jpeg_edges_and_progression(server, photo, size, subsampling):
    source, query = (
        photo[100:, 200:][: size[0], : size[1]],
        f"?format=jpeg&effort=best&subsampling={subsampling}",
    )
    baseline, progressive = (server.filter(f"{query}&progressive={p}", source) for p in ("no", "yes"))
    assert JpegImagePlugin.get_sampling(baseline.image()) == (2 if subsampling == 420 else 0)
    assert progressive.image().info["progressive"] and np.array_equal(baseline.pixels(), progressive.pixels())
    fast = server.filter(f"?format=jpeg&subsampling={subsampling}", source)
    assert mean_error(baseline, source) < 1.25 * mean_error(fast, source) + 0.5


@pytest.mark.parametrize("quality", [1, 96, 98, 99, 100])
def test_jpeg_of_the_strongest_chroma(server, quality):
    y, x = np.mgrid[:32, :32] // 2
    board = np.where(((x + y) % 2)[..., None], (0, 0, 255), (255, 255, 0)).astype("u1")
    fast, best = (
        server.filter(f"?format=jpeg&quality={quality}&effort={e}", board) for e in ("fast", "best")
    )
    assert mean_error(best, board) <= mean_error(fast, board) + 2


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("depth", [8, 16])
def test_tiff_is_deflated_without_loss(server, photo, rng, channels, depth):
    smooth = np.dstack([photo, photo])[:99, :131, :channels].astype(f"u{depth // 8}") * (depth**2 // 64)
    noise = rng.integers(0, 1 << depth, (300, 301, channels), smooth.dtype)
    for source in (noise, smooth):
        reply = server.filter(f"?format=tiff&effort=best&depth={depth}", npy(source))
        assert np.array_equal(tifffile.imread(io.BytesIO(reply.body)), source.squeeze())
    assert len(reply.body) < 0.8 * smooth.nbytes


def test_a_mask_is_group_4_unless_8_bits_are_asked_for(server, rng):
    blank, noise, board = (
        np.ones((2200, 1728), bool),
        rng.random((400, 1001)) < 0.5,
        np.indices((9, 999)).sum(0) % 2,
    )
    for white in (noise, board > 0, blank):
        reply = server.filter("?format=tiff&effort=best", Image.fromarray(white))
        assert reply.image().info["compression"] == "group4" and np.array_equal(reply.pixels(), white * 255)
    assert len(reply.body) < 600
    assert server.filter("?format=tiff&effort=best&depth=8", Image.fromarray(noise)).image().mode == "L"


def test_each_page_is_compressed_in_its_own_way(server, photo):
    pages = [Image.fromarray(photo[:30, :41]), Image.fromarray(photo[:51, :20, 0] > 99)]
    source = encode(pages[0], "TIFF", save_all=True, append_images=pages[1:], dpi=(200, 100))
    got = server.filter("?format=same&frames=all&effort=best", source).image()
    for page, want, way in zip(
        ImageSequence.Iterator(got), pages, ("tiff_adobe_deflate", "group4"), strict=True
    ):
        assert np.array_equal(page, want) and (page.info["compression"], page.info["dpi"]) == (
            way,
            (200, 100),
        )
