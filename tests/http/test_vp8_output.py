"""filterd's own encoder of lossy WebP, read by libwebp and set beside libwebp's encoder."""

import io

import cv2
import numpy as np
import pytest
import skimage.data
from harness import encode
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio


def written(server, source, quality):
    reply = server.filter(f"?format=webp&quality={quality}", source)
    assert reply.timing["encoder"] == reply.timing["backend"] + "-vp8"
    return reply.body


def decoded(file):
    return np.array(Image.open(io.BytesIO(file)).convert("RGB"))


def decibels(file, source):
    return peak_signal_noise_ratio(np.array(Image.fromarray(source).convert("RGB")), decoded(file))


def worst_error(file, grey):
    return np.abs(decoded(file)[..., 1] - grey.astype("i2")).max()


@pytest.mark.parametrize("name", ["astronaut", "coffee", "immunohistochemistry", "camera", "page", "gravel"])
def test_a_quality_gives_the_error_and_size_that_it_does_in_libwebp(server, name):
    source = getattr(skimage.data, name)()
    for quality in (1, 30, 60, 85, 95):
        ours, theirs = written(server, source, quality), encode(source, "WEBP", quality=quality, method=2)
        assert decibels(ours, source) > decibels(theirs, source) - 1.5, quality
        assert len(ours) < 1.1 * len(theirs), quality


@pytest.mark.parametrize("name", ["astronaut", "coffee", "immunohistochemistry", "camera", "page", "gravel"])
def test_the_file_is_no_larger_than_libwebp_makes_one_of_equal_error(cpu_server, name):
    source = getattr(skimage.data, name)()
    files = [encode(source, "WEBP", quality=quality, method=2) for quality in range(70, 96, 5)]
    ours = written(cpu_server, source, 85)
    assert len(ours) < np.interp(
        decibels(ours, source), [decibels(f, source) for f in files], [*map(len, files)]
    )


# Eight rows of macroblocks are coded at once, each two columns behind the last.
@pytest.mark.parametrize("height", [1, 16, 17, 128, 129, 273])
@pytest.mark.parametrize("width", [1, 15, 17, 33, 240, 256, 257, 290])
def test_predictions_are_the_decoders_at_every_edge(cpu_server, photo, rng, width, height):
    """One wrong prediction would leave an error far above the finest quantiser's."""
    for grey in (photo[:height, :width, 1], rng.integers(0, 256, (height, width), "u1")):
        assert worst_error(written(cpu_server, grey, 100), grey) <= 5


@pytest.mark.parametrize("side", [1, 2, 4, 16])
def test_the_largest_coefficients_keep_their_squares(cpu_server, side):
    board = (np.indices((160, 160)) // side).sum(0).astype("u1") % 2 * 255
    for quality in range(1, 101, 3):
        assert np.array_equal(decoded(written(cpu_server, board, quality))[..., 1] > 127, board > 127), (
            quality
        )


def test_colours_survive_beside_their_opposites(cpu_server, rng):
    colours = rng.integers(0, 2, (12, 20, 3), "u1") * 255
    got = decoded(written(cpu_server, colours.repeat(16, 0).repeat(16, 1), 85))
    assert np.abs(got[8::16, 8::16].astype(int) - colours).max() <= 10


@pytest.mark.slow
def test_modes_fit_the_first_partition_of_a_large_noisy_picture(cpu_server, rng):
    """Unchecked, these modes would pass the 512 kB that the format has for them."""
    noise = rng.integers(0, 256, (7000, 7000), "u1")
    assert worst_error(written(cpu_server, encode(noise, "BMP"), 100), noise) <= 8


def mean_decibels_over_libwebp(server, sources):
    """One such picture may fall on a level by luck, so errors have a floor, and many are averaged."""

    def error(file, source):
        return 1 + np.mean((decoded(file) - np.array(Image.fromarray(source).convert("RGB"), float)) ** 2)

    ratios = [
        error(encode(source, "WEBP", quality=quality), source)
        / error(written(server, source, quality), source)
        for source in sources
        for quality in (1, 10, 25, 40)
    ]
    return np.mean(10 * np.log10(ratios))


def test_flat_colour_at_low_quality_is_as_true_as_in_libwebp(cpu_server, rng):
    sheets = [np.full((48, 64, 3), colour, "u1") for colour in rng.integers(0, 256, (12, 3))]
    assert mean_decibels_over_libwebp(cpu_server, sheets) > 0


@pytest.mark.parametrize("side", [1, 2, 3, 4, 8, 16])
def test_a_checkerboard_at_low_quality_is_as_true_as_in_libwebp(cpu_server, side):
    squares = (np.indices((48, 64)) // side).sum(0) % 2
    boards = [np.uint8(levels)[squares] for levels in ((0, 255), (40, 200), (100, 150), (204, 255))]
    assert mean_decibels_over_libwebp(cpu_server, boards) > -0.5


def test_best_effort_keeps_coloured_text_sharp(server):
    """Red on blue has edges in light that halved chroma takes away."""
    banner = np.full((61, 301, 3), (20, 40, 160), "u1")
    cv2.putText(banner, "Half price", (5, 45), cv2.FONT_HERSHEY_SIMPLEX, 1.7, (240, 30, 30), 2, cv2.LINE_AA)

    def brightness(pixels):
        return (pixels**2.2 @ (0.2126, 0.7152, 0.0722)) ** (1 / 2.2)

    fast, best = (
        np.std(
            brightness(server.filter(f"?format=webp&effort={effort}", banner).pixels()) - brightness(banner)
        )
        for effort in ("fast", "best")
    )
    assert best < fast / 2
