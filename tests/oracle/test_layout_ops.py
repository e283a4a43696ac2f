"""border, overlay at a point, and cover that does not enlarge, against numpy."""

import numpy as np
import pytest
from harness import encode, form, npy


@pytest.mark.parametrize(
    ("margins", "padding"),
    [
        ("3", (3, 3)),
        ("1,2", ((1, 1), (2, 2))),
        ("1,2,3", ((1, 3), (2, 2))),
        ("1,2,3,4", ((1, 3), (4, 2))),
        ("0,bottom=5", ((0, 5), (0, 0))),
        ("0", (0, 0)),
    ],
)
def test_border_takes_numbers_as_css_does(server, rng, margins, padding):
    grey = rng.integers(0, 256, (5, 7), "u1")
    assert np.array_equal(
        server.filter("border:" + margins, grey).pixels(), np.pad(grey, padding, constant_values=255)
    )


def test_border_has_the_channels_and_depth_that_it_needs(server):
    assert server.filter("border:0,1,color=f008", np.uint8([[9]])).pixels().tolist() == [
        [[255, 0, 0, 136], [9, 9, 9, 255], [255, 0, 0, 136]]
    ]
    deep = server.filter("border:0,1?depth=16&format=npy", npy(np.uint16([[9]])))
    assert deep.array().tolist() == [[65535, 9, 65535]]
    server.filter("border:0,32768", np.uint8([[9]])).problem(413)


@pytest.mark.parametrize(
    ("x", "y"), [(3, 4), (-5, -2), (25, 15), (-29, 0), (29, 19), (30, 0), (0, -40), (-40, 0)]
)
@pytest.mark.parametrize("width", [40, 20])
def test_placed_mark_is_clipped_and_not_shrunk(server, rng, x, y, width):
    image, logo = rng.integers(0, 256, (20, 30, 3), "u1"), rng.integers(0, 256, (40, 40, 3), "u1")
    canvas = np.pad(image, ((40, 40), (40, 40), (0, 0)))
    canvas[40 + y :, 40 + x :][:width, :width] = server.filter(f"resize:{width}x", logo).pixels()
    steps = f"overlay:logo,x={x},y={y},width={width},at=se,margin=3"
    reply = server.filter(steps, *form(image=encode(image), logo=encode(logo)))
    assert np.array_equal(reply.pixels(), canvas[40:-40, 40:-40])


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ("500x500", np.s_[:, 10:50]),
        ("500x500,at=e", np.s_[:, 20:]),
        ("500x500,fx=0.4", np.s_[:, 4:44]),
        ("120x20", np.s_[15:25]),
        ("21x42", np.s_[:, 20:40]),
        ("61x41", np.s_[:, :]),
        ("1x9000", np.s_[:, 29:30]),
    ],
)
def test_cover_only_crops_a_small_image(server, rng, arguments, kept):
    image = rng.integers(0, 256, (40, 60), "u1")
    assert np.array_equal(server.filter(f"cover:{arguments},enlarge=no", image).pixels(), image[kept])


def test_cover_still_shrinks_a_large_image(server, rng):
    image = rng.integers(0, 256, (40, 60), "u1")
    assert server.filter("cover:30x30,enlarge=no", image).body == server.filter("cover:30x30", image).body
