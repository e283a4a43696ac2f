"""The steps for inspection and documents against OpenCV, SciPy and scikit-image, at both depths."""

import io
import json
import tarfile

import cv2
import numpy as np
import pytest
from harness import encode, form
from PIL import Image
from samples import every_layout, shown
from scipy import ndimage
from skimage import measure

both_depths = pytest.mark.parametrize("kind", ["u1", "u2"])


def noise(rng, kind, channels, shape=(47, 70)):
    return rng.integers(0, np.iinfo(kind).max + 1, (*shape, channels), kind)


def exchanged(pixels):
    """Between OpenCV's order of channels and ours."""
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.shape[2] > 2 else pixels


def png(pixels):
    return cv2.imencode(".png", exchanged(pixels))[1].tobytes()


def send(server, steps, pixels, **parts):
    body, headers = form(image=png(pixels), **{name: png(part) for name, part in parts.items()})
    return server.filter(f"{steps}?depth={8 * pixels.itemsize}", body, headers)


def run(server, steps, pixels, **parts):
    reply = send(server, steps, pixels, **parts)
    assert reply.status == 200, reply.body
    return exchanged(np.atleast_3d(cv2.imdecode(np.frombuffer(reply.body, "u1"), cv2.IMREAD_UNCHANGED)))


def found(reply):
    return json.loads(reply.headers["X-Image"])["found"]


def assert_near(got, want, within=0):
    want = np.clip(np.atleast_3d(want), 0, np.iinfo(got.dtype).max)
    assert got.shape == want.shape
    assert np.abs(got.astype(float) - want).max() <= within * (1 if got.itemsize == 1 else 16)


@both_depths
@pytest.mark.parametrize("shape", ["rect", "ellipse", "cross"])
def test_morphology_with_any_element(server, rng, kind, shape):
    sizes = [(9, 1), (1, 11), (101, 5), (7, 75), *(2 * rng.integers(1, 12, (2, 2)) + 1).tolist()]
    for name, size in zip(["erode", "dilate", "open", "close", "tophat", "blackhat"], sizes, strict=True):
        pixels = noise(rng, kind, rng.choice([1, 3]))
        element = cv2.getStructuringElement(getattr(cv2, f"MORPH_{shape.upper()}"), size)
        want = cv2.morphologyEx(
            pixels, getattr(cv2, f"MORPH_{name.upper()}"), element, borderType=cv2.BORDER_REPLICATE
        )
        assert_near(run(server, f"{name}:{size[0]},{size[1]},{shape}", pixels), want)


@pytest.mark.parametrize("density", [0, 0.3, 0.45, 0.7, 1])
def test_fillholes(server, rng, density):
    mask = rng.random((60, 131)) < density
    assert_near(run(server, "fillholes", np.uint8(mask)[..., None]), ndimage.binary_fill_holes(mask) * 255)


@both_depths
def test_channel_rgb_and_inrange(server, rng, kind):
    pixels, unit = noise(rng, kind, 4), np.iinfo(kind).max // 255
    for number, letter in enumerate("rgba"):
        assert_near(run(server, f"channel:{number}", pixels), pixels[..., number])
        assert_near(run(server, f"channel:{letter}", pixels), pixels[..., number])
    assert_near(run(server, "rgb", pixels[..., :1]), pixels[..., [0, 0, 0]])
    assert "no channel 1" in send(server, "channel:1", pixels[..., :1]).problem(422)["detail"]
    low, high = np.array([10, 50, 0]) * unit, np.array([200, 255, 99]) * unit
    ranges = ",".join(map(str, np.dstack([low, high]).ravel()))
    assert_near(run(server, f"inrange:{ranges}", pixels), cv2.inRange(pixels[..., :3].copy(), low, high))
    red = pixels[..., :1]
    assert_near(
        run(server, f"inrange:{200 * unit},{9 * unit}", red), ((red >= 200 * unit) | (red <= 9 * unit)) * 255
    )
    send(server, "inrange:1,2,3", pixels).problem(400)


def test_hsv(server, rng):
    pixels = noise(rng, "u1", 3, (200, 200))
    got, want = run(server, "hsv", pixels), cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    assert got[..., 0].max() == 179
    assert_near(got[..., 1:], want[..., 1:], 1)
    assert set(np.unique((got[..., 0].astype(int) - want[..., 0]) % 180)) <= {179, 0, 1}


@both_depths
@pytest.mark.parametrize(
    ("pattern", "opencv"), [("rggb", "BG"), ("bggr", "RG"), ("grbg", "GB"), ("gbrg", "GR")]
)
def test_demosaic(server, rng, kind, pattern, opencv):
    mosaic = noise(rng, kind, 1)
    got = run(server, f"demosaic:{pattern}", mosaic)
    assert_near(got[1:-1, 1:-1], cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{opencv}2RGB"))[1:-1, 1:-1])
    assert_near(run(server, f"rgb/demosaic:{pattern}", mosaic), got)


def divided(x, p, scale):
    """In floating point, since OpenCV's own clamping turns a quotient above 2^31 into 0."""
    quotient = cv2.divide(x.astype(float), np.maximum(p, 1).astype(float), scale=scale).reshape(x.shape)
    return np.where(p, np.minimum(quotient, np.iinfo(x.dtype).max), 0)


@both_depths
@pytest.mark.parametrize(("channels", "part_channels"), [(1, 1), (3, 3), (3, 1), (4, 4)])
def test_arithmetic_with_a_part(server, rng, kind, channels, part_channels):
    pixels, part = noise(rng, kind, channels), noise(rng, kind, part_channels)
    part[:5] = part[5:9, :, 0] = 0
    part[9] = 1
    x, p = pixels[..., :3].copy(), np.broadcast_to(part[..., :3], pixels[..., :3].shape).copy()
    for steps, want, within in [
        ("absdiff:p", cv2.absdiff(x, p), 0),
        ("subtract:p", cv2.subtract(x, p), 0),
        ("divide:p", divided(x, p, np.iinfo(kind).max), 1),
        ("divide:p,scale=99.5", divided(x, p, 99.5), 1),
        ("mask:p", x * p.any(axis=2, keepdims=True), 0),
    ]:
        assert_near(run(server, steps, pixels, p=part), np.dstack([want, pixels[..., 3:]]), within)


def test_a_part_that_does_not_suit_is_refused(server, rng):
    grey = noise(rng, "u1", 1)
    assert "70x46" in send(server, "absdiff:p", grey, p=grey[1:]).problem(422)["detail"]
    assert "rgb" in send(server, "absdiff:p", grey, p=noise(rng, "u1", 3)).problem(422)["detail"]


def sampled(pixels, x, y):
    planes = np.moveaxis(pixels.astype(float), 2, 0)
    return np.dstack(
        [ndimage.map_coordinates(plane, (y, x), order=1, mode="grid-constant") for plane in planes]
    )


@both_depths
@pytest.mark.parametrize("channels", [1, 3])
def test_perspective_and_undistort(server, rng, kind, channels):
    pixels, corners = noise(rng, kind, channels), np.float32([(4, -3), (66.5, 6), (75, 40), (-2, 44.25)])
    matrix = cv2.getPerspectiveTransform(np.float32([(0, 0), (89, 0), (89, 59), (0, 59)]), corners)
    x, y, w = np.tensordot(matrix, [*np.meshgrid(np.arange(90), np.arange(60)), np.ones((60, 90))], 1)
    got = run(server, f"perspective:{','.join(map(str, corners.ravel()))},size=90x60", pixels)
    assert_near(got, sampled(pixels, x / w, y / w), 2)
    camera, bend = (
        np.float64([[60, 0, 33], [0, 58, 25], [0, 0, 1]]),
        np.float64([0.3, -0.1, 0.01, -0.02, 0.05]),
    )
    x, y = cv2.initUndistortRectifyMap(camera, bend, None, camera, (70, 47), cv2.CV_32FC1)
    assert_near(
        run(server, f"undistort:60,58,33,25,{','.join(map(str, bend))}", pixels), sampled(pixels, x, y), 2
    )


@both_depths
def test_an_upright_perspective_is_a_crop(server, rng, kind):
    pixels = noise(rng, kind, 4) | 1
    assert_near(run(server, "perspective:3,5,42,5,42,24,3,24", pixels), pixels[5:25, 3:43])


@pytest.mark.parametrize(
    "corners", ["0,0,5,5,9,9,20,20", "0,0,9,0,0,9,9,9", "0,0,9,0,2,2,0,9", "0,0,9,0,9,9"]
)
def test_corners_that_make_no_convex_shape_are_refused(server, rng, corners):
    assert "corners" in send(server, f"perspective:{corners}", noise(rng, "u1", 1)).problem(400)["detail"]


def test_rotate_at_16_bits(server, rng):
    pixels = noise(rng, "u2", 3)
    got = run(server, "rotate:30,000", pixels)
    y, x = np.indices(got.shape[:2]) - (np.reshape(got.shape[:2], (2, 1, 1)) - 1) / 2
    cosine, sine = np.sqrt(0.75), 0.5
    assert_near(got, sampled(pixels, 34.5 + cosine * x + sine * y, 23 - sine * x + cosine * y), 1)


def page(rng):
    sheet = np.full((500, 640), 235, "u1")
    for line in range(50, 470, 28):
        words = "".join(rng.choice(list("etaoinshrdlu  "), 45))
        cv2.putText(sheet, words, (50, line), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 30, 1, cv2.LINE_AA)
    return sheet


def tilted(sheet, degrees):
    return np.atleast_3d(Image.fromarray(sheet).rotate(degrees, Image.Resampling.BICUBIC, fillcolor=235))


@pytest.mark.parametrize("degrees", [0, 0.37, -2.2, 14.5, -31])
def test_deskew_under_uneven_light(server, rng, degrees):
    pixels = np.uint8(tilted(page(rng), degrees) * np.linspace(0.5, 1, 640)[:, None])
    (finding,) = found(send(server, "deskew:35", pixels))
    assert finding["degrees"] == pytest.approx(degrees, abs=0.2)
    turn = cv2.getRotationMatrix2D((319.5, 249.5), -finding["degrees"], 1)
    x, y = np.tensordot(
        cv2.invertAffineTransform(turn), [*np.indices((500, 640))[::-1], np.ones((500, 640))], 1
    )
    assert_near(run(server, "deskew:35", pixels), 255 - sampled(255 - pixels, x, y), 2)


@pytest.mark.parametrize(
    ("degrees", "most", "turn"),
    [
        (15, 15, 15),
        (-5, 5, -5),
        (1, 0, 0),
        (-5.5, 5, 0),
        (15.4, 15, 0),
        (18, 15, 0),
        (-33.1, 15, 0),
        (48, 45, 0),
    ],
)
def test_deskew_says_when_the_lines_lie_beyond_max(server, rng, degrees, most, turn):
    pixels = tilted(page(rng), degrees)
    reply = send(server, f"deskew:{most}", pixels)
    assert found(reply)[0]["degrees"] == pytest.approx(turn, abs=0.2 if turn else 0)
    assert json.loads(reply.headers["X-Image"])["warnings"] == ([] if turn else ["not_deskewed"])
    assert turn or np.array_equal(reply.pixels(), pixels.squeeze())


def test_deskew_leaves_what_has_no_lines(server, rng):
    blank = np.full((300, 400, 1), 240, "u1")
    specks = np.where(rng.random(blank.shape) < 0.001, 0, blank)
    for pixels in (
        blank,
        specks,
        noise(rng, "u1", 3, (300, 400)),
        cv2.circle(blank.copy(), (150, 150), 80, 0, -1),
    ):
        assert_near(run(server, "deskew", pixels), pixels)
        assert json.loads(send(server, "deskew", pixels).headers["X-Image"])["warnings"] == []


@both_depths
def test_trim(server, rng, kind):
    content = noise(rng, kind, 3) // 4
    framed = np.pad(content, ((9, 30), (300, 2), (0, 0)), constant_values=np.iinfo(kind).max)
    framed[3, 5, 1] -= 10
    assert_near(run(server, "trim", framed), content)
    x, y, w, h = cv2.boundingRect(np.uint8((framed != framed[0, 0]).any(axis=2)))
    assert found(send(server, "invert/trim:9", framed)) == [
        {"step": 2, "op": "trim", "x": x, "y": y, "w": w, "h": h}
    ]
    cutout = noise(rng, kind, 4) | 128
    cutout[:4, :, 3] = cutout[:, -7:, 3] = 0
    assert_near(run(server, "trim", cutout), cutout[4:, :-7])
    assert_near(run(server, "trim", framed[:3]), framed[:3])


@both_depths
@pytest.mark.parametrize("corner", [(0, 0), (0, -1), (-1, 0), (-1, -1)])
def test_trim_takes_only_what_is_transparent_from_a_cutout(server, kind, corner):
    logo = np.ones((20, 30, 4), kind)
    logo[5:10, 5:10] = 200
    assert run(server, "trim", logo).shape == (5, 5, 4)
    logo[corner] = 0
    assert_near(run(server, "trim", logo), logo)
    assert_near(run(server, "trim", np.pad(logo, ((0, 7), (0, 9), (0, 0)))), logo)


def test_each_result_keeps_what_its_own_steps_found(server, rng):
    pixels = np.pad(tilted(page(rng), 3), ((5, 0), (8, 0), (0, 0)))
    query = "a.png=crop:20,20,600,460/deskew/threshold:otsu&b.png=crop:9,9,600,480/trim&c.png=fit:50x50"
    reply = server.send(f"/v1/multi/flip:h/flip:h/trim:0?{query}", png(pixels))
    assert reply.status == 200, reply.body
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        outputs = json.load(archive.extractfile("manifest.json"))["outputs"]
    for output, steps in zip(outputs, query.split("&"), strict=True):
        assert output["found"] == found(send(server, "flip:h/flip:h/trim:0/" + steps.split("=")[1], pixels))
    assert [[each["op"] for each in output["found"]] for output in outputs] == [
        ["trim", "deskew", "threshold"],
        ["trim", "trim"],
        ["trim"],
    ]


def test_blob_shapes_and_max_area(server, rng):
    mask = ndimage.gaussian_filter(rng.normal(size=(150, 400)), (2, 3)) > 0.08
    regions = [each for each in measure.regionprops(measure.label(mask)) if each.area <= 150]
    regions.sort(key=lambda region: -region.area)
    body, headers = form(image=encode(np.uint8(mask)), max_area="a page's own field")
    got = server.send("/v1/blobs?max_area=150", body, headers).json()
    assert 20 < got["count"] == len(regions) < measure.label(mask).max()
    for blob, region in zip(got["blobs"], regions, strict=True):
        axes = region.axis_major_length, region.axis_minor_length
        assert (blob["major"], blob["minor"]) == pytest.approx(axes, abs=1e-5)
        top, left, bottom, right = region.bbox
        assert blob["edge"] is (top == 0 or left == 0 or bottom == 150 or right == 400)
        moments = cv2.moments(np.uint8(region.image))
        turn = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
        assert -90 < blob["angle"] <= 90
        assert abs(turn) * np.exp(2j * np.radians(blob["angle"])) == pytest.approx(turn, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("size", [(35, 47), (23, 11), (69, 46), (1, 1)])
@both_depths
def test_the_area_kernel(server, rng, kind, size):
    pixels = noise(rng, kind, 3)
    want = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    assert_near(run(server, f"resize:{size[0]}x{size[1]},area", pixels), want, 1)


def test_enlarge_focal_point_and_a_mark_in_proportion(server, rng):
    pixels = noise(rng, "u1", 3)
    assert_near(run(server, "fit:140x500,enlarge=yes", pixels), run(server, "resize:140x94", pixels))
    for share, left in [(0, 0), (0.45, 8), (1, 23)]:
        assert_near(run(server, f"cover:47x47,fx={share},fy=0.9", pixels), pixels[:, left : left + 47])
    mark = noise(rng, "u1", 3, (9, 20))
    assert_near(
        run(server, "overlay:p,scale=0.5", pixels, p=mark), run(server, "overlay:p,width=35", pixels, p=mark)
    )
    send(server, "overlay:p,scale=0.5,width=3", pixels, p=mark).problem(400)


@every_layout
@pytest.mark.parametrize(("given", "radius"), [("9", 9), ("max", 23.5), ("999", 23.5)])
def test_round(server, rng, channels, given, radius):
    pixels = noise(rng, "u1", channels)
    y, x = (np.indices((47 * 8, 70 * 8)) + 0.5) / 8
    inside = np.hypot(x - np.clip(x, radius, 70 - radius), y - np.clip(y, radius, 47 - radius)) <= radius
    got = server.filter(f"round:{given}", pixels.squeeze()).pixels()
    alpha = pixels[..., -1] if channels % 2 == 0 else 255
    assert_near(got[..., -1:], inside.reshape(47, 8, 70, 8).mean((1, 3)) * alpha, 20)
    assert_near(got, shown(np.dstack([pixels[..., : got.shape[2] - 1], got[..., -1]])))
