"""No result keeps the colour that lay under alpha 0, once a step has averaged pixels or cut them away."""

import io
import tarfile

import numpy as np
import pytest
from harness import encode, npy
from samples import shown

STEPS_OF_8_BITS = ["round:max", "round:0", "pixelate:3", "redact:2,2,9,9,blur", "bilateral:2,30", "deskew"]
STEPS = [
    *("rotate:10", "rotate:90", "perspective:0,0,30,2,28,20,1,22", "undistort:30,30,16,12,0.2,0,0,0"),
    *("resize:50x", "resize:9x,nearest", "fit:99x99", "cover:32x10"),
    *("blur:1", "blur:12", "box:3", "sharpen:1", "conv:1,1,1,1,1,1,1,1,1", "blur:1/invert/flip:h"),
]


def twins(rng, kind, channels):
    """Two cut-outs that differ only where nobody can see."""
    one, other = rng.integers(1, np.iinfo(kind).max, (2, 24, 32, channels), kind)
    one[..., -1] = other[..., -1] = 0
    one[8:16, 10:20] = other[8:16, 10:20] = rng.integers(1, np.iinfo(kind).max, (8, 10, channels), kind)
    return one, other


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_what_is_hidden_changes_no_result(server, rng, kind, channels):
    images = twins(rng, kind, channels)
    for steps in STEPS + STEPS_OF_8_BITS * (kind == "u1"):
        query = f"{steps}?format=npy&depth={8 * images[0].itemsize}"
        one, other = (server.filter(query, npy(image)).array() for image in images)
        assert np.array_equal(one, other) and np.array_equal(one, shown(one)) and one.any(), steps


def test_nor_in_any_format(server, rng):
    names = ["a.png", "a.tif", "a.webp", "a.avif", "a.jpg"]
    made = []
    for image in twins(rng, "u1", 4):
        reply = server.send("/v1/multi/round:max?lossless=yes&" + "&".join(names), encode(image))
        with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
            made.append([archive.extractfile(name).read() for name in names])
    assert made[0] == made[1]


def test_other_steps_and_other_results_keep_every_sample(server, rng):
    image = twins(rng, "u1", 4)[0]
    reply = server.send("/v1/multi/flip:h?a.npy=blur:1&b.npy=flip:h", npy(image))
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        assert np.array_equal(np.load(io.BytesIO(archive.extractfile("b.npy").read())), image)


def test_steps_in_between_find_no_false_edge(server):
    flat = np.full((40, 40, 3), 200, "u1")
    assert not np.atleast_3d(server.filter("round:max/sobel", flat).pixels())[..., 0].any()
