"""align against known motions and OpenCV's warp, distance against SciPy, and split against scikit-image."""

import json

import cv2
import numpy as np
import pytest
from harness import form, npy
from samples import every_layout
from scipy import ndimage
from skimage import data, morphology, segmentation

both_depths = pytest.mark.parametrize("kind", ["u1", "u2"])
EIGHT = np.ones((3, 3))


def send(server, steps, pixels, route="filter", **parts):
    body, headers = form(image=npy(pixels), **{name: npy(part) for name, part in parts.items()})
    query = f"depth={8 * pixels.itemsize}" + ("&format=npy" if route == "filter" else "")
    return server.send(f"/v1/{route}/{steps}?{query}", body, headers)


def motion_found(reply):
    assert reply.status == 200, reply.body
    (found,) = json.loads(reply.headers["X-Image"])["found"]
    return found["dx"], found["dy"], found["degrees"]


def matrix(shape, dx, dy, degrees):
    centre = (shape[1] - 1) / 2, (shape[0] - 1) / 2
    return cv2.getRotationMatrix2D(centre, -degrees, 1) + np.array([[0, 0, dx], [0, 0, dy]])


def displaced(golden, *motion):
    """What that motion takes onto the golden image, unrounded."""
    flags, size = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP, golden.shape[1::-1]
    way = matrix(golden.shape, *motion)
    return cv2.warpAffine(golden.astype("f4"), way, size, flags=flags, borderMode=cv2.BORDER_REFLECT)


def levels(pixels, kind="u1"):
    return np.rint(pixels).clip(0, np.iinfo(kind).max).astype(kind)


def any_motion(rng, golden, most_degrees=5):
    return rng.uniform(-1, 1, 3) * [golden.shape[1] / 10, golden.shape[0] / 10, most_degrees]


def assert_motion(reply, motion):
    error = np.abs(np.subtract(motion_found(reply), motion))
    assert (error <= [0.1, 0.1, 0.05]).all(), (motion, error)


def pads(pitch):
    y, x = np.indices((300, 400))
    return cv2.GaussianBlur(levels(60 + 120 * ((x % pitch < pitch / 2) & (y % pitch < pitch / 2))), (0, 0), 1)


def with_defects(pixels, rng):
    height, width = pixels.shape
    for level in (0, 255, 0, 255):
        left, top = rng.integers(width), rng.integers(height)
        pixels[top : top + height // 6, left : left + width // 6] = level
    return pixels


FLAWS = {
    "none": lambda pixels, _: pixels,
    "defects": with_defects,
    "dim": lambda pixels, _: 0.2 * pixels + 150,
    "uneven light": lambda pixels, _: 10 * pixels.clip(0) ** 0.5 * np.linspace(0.5, 1.3, pixels.shape[1]),
    "noise": lambda pixels, rng: pixels + rng.normal(0, 12, pixels.shape),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_align_finds_the_motion(server, rng, flaw):
    for golden in (data.coins(), data.brick(), data.page(), data.gravel()[:70]):
        motion = any_motion(rng, golden, 5 if len(golden) > 70 else 2)
        assert_motion(
            send(server, "align:g", levels(FLAWS[flaw](displaced(golden, *motion), rng)), g=golden), motion
        )


def test_align_at_its_limits_and_beyond(server):
    golden = data.camera()
    for steps, motion in (("", (51.2, -51.2, 5)), (",max=45", (-20, 9, -44)), (",max=0", (3.3, 0.5, 0))):
        assert_motion(send(server, "align:g" + steps, levels(displaced(golden, *motion)), g=golden), motion)
    for motion, words in (((0, 0, 5.5), "5.50 degrees"), ((55, 0, 0), "55.0")):
        problem = send(server, "invert/invert/align:g", levels(displaced(golden, *motion)), g=golden).problem(
            422
        )
        assert words in problem["detail"]
        assert problem["step"] == 3


@pytest.mark.parametrize("pitch", [11, 24])
def test_one_mark_settles_a_repeated_pattern(server, rng, pitch):
    golden = cv2.putText(pads(pitch), "A7", (230, 120), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 4, cv2.LINE_AA)
    motion = any_motion(rng, golden)
    assert_motion(send(server, "align:g", levels(displaced(golden, *motion)), g=golden), motion)


@pytest.mark.parametrize("pitch", [8, 30])
def test_a_bare_pattern_takes_the_least_shift(server, pitch):
    golden = pads(pitch)
    moved = levels(displaced(golden, 1.4, -0.7, 0))
    assert_motion(send(server, "align:g", moved[30:-30, 30:-30], g=golden[30:-30, 30:-30]), (1.4, -0.7, 0))


def test_a_round_part_is_only_shifted(server, rng):
    y, x = np.indices((240, 320))

    def washer(dx, dy):
        rim = np.abs(np.hypot(x - 125 - dx, y - 100 - dy) - 50)
        return levels(120 + 80 * np.tanh(20 - rim) + rng.normal(0, 2, x.shape))

    for dx, dy in rng.uniform(-20, 20, (6, 2)):
        motion = motion_found(send(server, "align:g", washer(dx, dy), g=washer(0, 0)))
        assert abs(motion[2]) < 1.5
        assert matrix(x.shape, *motion) @ [125 + dx, 100 + dy, 1] == pytest.approx([125, 100], abs=0.1)


def test_an_image_in_place_is_left_as_it_is(server):
    reply = send(server, "align:image", data.coins())
    assert motion_found(reply) == (0, 0, 0)
    assert (reply.array() == data.coins()).all()


@both_depths
@pytest.mark.parametrize(("channels", "part_channels"), [(1, 1), (3, 3), (3, 1), (1, 3), (4, 3)])
def test_align_is_bilinear_and_shows_the_part_beyond(server, kind, channels, part_channels):
    colour = data.chelsea()[40:200, 100:330].astype(kind) * (1 if kind == "u1" else 16)  # 12 bits in 16
    layouts = {
        1: cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY),
        3: colour,
        4: cv2.cvtColor(colour, cv2.COLOR_RGB2RGBA),
    }
    moved = displaced(layouts[channels], 9.3, -6.6, 3)
    moved = levels(moved * [0.7, 0.7, 0.7, 2] if channels == 4 else moved * 0.7, kind)
    reply = send(server, "align:g", moved, g=layouts[part_channels])
    assert_motion(reply, (9.3, -6.6, 3))

    back = cv2.invertAffineTransform(matrix(colour.shape, *motion_found(reply)))
    y, x = np.indices(colour.shape[:2])
    at_x, at_y = np.tensordot(back, [x, y, np.ones_like(x)], 1)
    inset = np.min([at_x, at_y, x.max() - at_x, y.max() - at_y], 0)
    planes = np.atleast_3d(moved).transpose(2, 0, 1)
    want = np.dstack([ndimage.map_coordinates(plane, [at_y, at_x], float, order=1) for plane in planes])
    got = np.atleast_3d(reply.array()).astype(float)
    assert np.abs(got - want)[inset > 0.01].max() <= 2
    part = np.atleast_3d(layouts[channels if part_channels == 3 else 1])
    assert np.abs(got - part)[inset < -0.01].max() <= 1


def test_a_golden_sample_that_moves(server, rng):
    golden = cv2.GaussianBlur(data.coins(), (0, 0), 1)
    moved = displaced(golden, *any_motion(rng, golden))
    for left, top in ((90, 80), (200, 150), (280, 210)):
        moved[top : top + 6, left : left + 6] = 255 * (moved[top : top + 6, left : left + 6] < 128)
    reply = send(server, "align:g/absdiff:g/threshold:40", levels(moved), "blobs", g=golden)
    assert reply.json()["count"] == 3


def test_images_that_do_not_match_are_refused(server, rng):
    golden = data.camera()
    flat, noise = np.full_like(golden, 90), rng.integers(0, 256, golden.shape, "u1")
    pairs = [(other, golden) for other in (data.moon(), data.brick(), golden.T, 255 - golden, noise, flat)]
    pairs += [(golden, flat), (flat, flat), (levels(displaced(data.page(), 77, 0, 0)), data.page())]
    for image, part in pairs:
        assert (
            send(server, "align:g", image.copy(), g=part)
            .problem(422)["detail"]
            .startswith("align: the image")
        )


def test_align_says_which_sizes_it_takes(server):
    strip = np.tile(data.gravel()[:32], 4)
    assert "same size" in send(server, "align:g", strip, g=strip[:, 1:].copy()).problem(422)["detail"]
    for height, width, status in ((32, 32, 200), (31, 40, 422), (32, 1600, 200), (32, 1601, 422)):
        assert send(server, "align:image,max=0", strip[:height, :width].copy()).status == status


@both_depths
@every_layout
def test_distance(server, rng, kind, channels):
    for shape, black in (
        ((1, 50), 0.1),
        ((60, 1), 0.1),
        ((70, 90), 0.5),
        ((150, 211), 0.001),
        ((5, 3000), 0),
    ):
        pixels = rng.integers(0, 3, (*shape, channels)).astype(kind) << (0 if kind == "u1" else 8)
        colours = pixels[..., : 1 if channels < 3 else 3]
        colours[..., -1] += ~colours.any(2)
        colours[rng.random(shape) < black] = colours[rng.integers(shape[0]), 0] = 0
        got = send(server, "distance", pixels).array()
        assert got.dtype == np.float32
        assert (got == ndimage.distance_transform_edt(colours.any(2)).astype("f4")).all()


@pytest.mark.parametrize("level", [0, 9])
def test_a_flat_image_has_no_distances_and_no_necks(server, level):
    flat = np.full((40, 50), level, "u1")
    assert not send(server, "distance", flat).array().any()
    assert (send(server, "split", flat).array() == (255 if level else 0)).all()


def count(mask):
    return ndimage.label(mask, EIGHT)[1]


@both_depths
@pytest.mark.parametrize("depth", [0.9, 2.1, 5.1])
def test_split_is_the_watershed_from_the_deep_peaks(server, rng, kind, depth):
    mask = np.zeros((300, 400), kind)
    for x, y, radius in rng.integers([0, 0, 9], [400, 300, 24], (70, 3)).tolist():
        cv2.circle(mask, (x, y), radius, 1, -1)
    heights = ndimage.distance_transform_edt(mask)
    peaks = morphology.local_maxima(morphology.reconstruction(heights - depth, heights)) & (mask > 0)
    markers, peak_count = ndimage.label(peaks, EIGHT)
    want = segmentation.watershed(-heights, markers, 2, mask=mask)
    got = send(server, f"split:{depth}", mask).array()
    assert set(np.unique(got)) == {0, 255}
    assert not got[mask == 0].any()
    pieces, piece_count = ndimage.label(got, EIGHT)
    assert piece_count == peak_count + count((mask > 0) & (want == 0)) > count(mask)
    assert np.count_nonzero(got) > 0.97 * mask.sum()
    shared = sum(np.bincount(want[pieces == piece]).max() for piece in range(1, piece_count + 1))
    assert shared > 0.97 * np.count_nonzero(got)


def test_a_neck_must_be_deep_enough_for_both_centres(server):
    mask = np.zeros((60, 140), "u1")
    mask[10:51, 10:51] = mask[20:41, 100:121] = mask[26:35, 50:100] = 255  # 21, 11 and 5 from the edge
    assert [count(send(server, f"split:{depth}", mask).array()) for depth in (6, 6.1)] == [2, 1]


def test_split_leaves_convex_objects_whole(server):
    mask = np.zeros((200, 600), "u1")
    for index, degrees in enumerate((0, 17, 45, 80)):
        cv2.ellipse(mask, (75 + 150 * index, 100), (70, 15), degrees, 0, 360, 255, -1)
    assert (send(server, "split", mask).array() == mask).all()
