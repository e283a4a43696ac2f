"""page= and frames=all."""

import io
import itertools
import json
import struct

import numpy as np
import pytest
from harness import Server, encode
from image_files import display_p3_profile, grey_profile
from PIL import Image, ImageSequence, TiffImagePlugin

DELAYS = [100, 250, 40]
RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)
KEEP, BACKGROUND, PREVIOUS = 1, 2, 3


def film(pictures, kind, **options):
    first, *rest = (Image.fromarray(each) for each in pictures)
    return encode(first, kind, save_all=True, append_images=rest, **options)


def moving_square(channels=3):
    pictures = [np.full((20, 31, channels), 40, "u1") for _ in DELAYS]
    for index, picture in enumerate(pictures):
        picture[4:12, 8 * index : 8 * index + 9] = (255, 200, 10 * index, 255)[:channels]
    return pictures


def frames_of(reply, mode):
    return [np.array(frame.convert(mode)) for frame in ImageSequence.Iterator(reply.image())]


def about(reply):
    return json.loads(reply.headers["X-Image"])


def gif(size, *frames, repeats=None, loop_at=0):
    """Each frame is (left, top, rows of indices, disposal). The palette is red, green, blue and clear."""
    data = (
        b"GIF89a"
        + struct.pack("<HHBBB", *size, 0x81, 0, 0)
        + bytes([*RED[:3], *GREEN[:3], *BLUE[:3], 0, 0, 0])
    )
    blocks = []
    for left, top, rows, disposal in frames:
        head = struct.pack("<BBBBHBB", 0x21, 0xF9, 4, disposal << 2 | (3 in np.array(rows)), 5, 3, 0)
        head += struct.pack("<BHHHHB", 0x2C, left, top, len(rows[0]), len(rows), 0)
        codes = bytes([128, *np.ravel(rows), 129])  # Codes of 8 bits: clear, each pixel, end.
        blocks.append(head + bytes([7, len(codes)]) + codes + b"\0")
    if repeats is not None:
        blocks.insert(loop_at, b"\x21\xff\x0bNETSCAPE2.0\x03\x01" + struct.pack("<H", repeats) + b"\0")
    return data + b"".join(blocks) + b"\x3b"


@pytest.mark.parametrize("previous", [PREVIOUS, 4])
def test_gif_disposal_transparency_and_clipping(server, previous):
    data = gif(
        (4, 1),
        (0, 0, [[0, 0, 0]], KEEP),
        (1, 0, [[1, 3, 1]], previous),
        (0, 0, [[2, 3]], BACKGROUND),
        (3, 0, [[1, 1], [2, 2]], KEEP),
        (9, 9, [[2]], BACKGROUND),
        (0, 0, [[2]], KEEP),
    )
    shown = [
        [RED, RED, RED, CLEAR],
        [RED, GREEN, RED, GREEN],
        [BLUE, RED, RED, CLEAR],
        [CLEAR, CLEAR, RED, GREEN],
        [CLEAR, CLEAR, RED, GREEN],
        [BLUE, CLEAR, RED, GREEN],
    ]
    every = frames_of(server.filter("?frames=all&format=tiff", data), "RGBA")
    assert np.array_equal(every, [[row] for row in shown])
    for page, row in enumerate(shown, 1):
        assert np.array_equal(server.filter(f"?page={page}", data).image().convert("RGBA"), [row])
    joined = server.filter("?frames=all&format=webp&lossless=yes", data)
    assert about(joined)["frames"] == joined.image().n_frames == 5


@pytest.mark.parametrize("disposal,channels", [(KEEP, 3), (BACKGROUND, 4), (PREVIOUS, 4)])
def test_frames_have_alpha_only_if_the_canvas_can_show(cpu_server, disposal, channels):
    data = gif((2, 1), (0, 0, [[0, 0]], disposal), (0, 0, [[3, 1]], KEEP))
    assert about(cpu_server.filter("?frames=all&format=tiff", data))["channels"] == channels


@pytest.mark.parametrize("repeats,plays", [(None, 1), (0, 0), (2, 3), (65535, 65535)])
@pytest.mark.parametrize("loop_at", [0, 1, 2])
def test_a_gif_plays_as_often_as_in_a_browser(cpu_server, repeats, plays, loop_at):
    data = gif((1, 1), (0, 0, [[0]], KEEP), (0, 0, [[1]], KEEP), repeats=repeats, loop_at=loop_at)
    assert cpu_server.filter("?frames=all&format=webp", data).image().info["loop"] == plays


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_short_delays_count_as_100_ms_before_frames_are_merged(cpu_server, kind):
    pictures = [np.full((4, 4, 3), (index, 0, blue), "u1") for index, blue in enumerate((0, 0, 0, 90, 200))]
    data = film(pictures, kind, duration=[10, 0, 20, 10, 20], lossless=True)
    result = cpu_server.filter("channel:b?frames=all&format=webp&lossless=yes", data).image()
    assert [frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(result)] == [
        220,
        100,
        20,
    ]


@pytest.mark.parametrize("kind,channels", [("GIF", 3), *itertools.product(["WEBP", "PNG", "TIFF"], [3, 4])])
def test_every_frame_goes_through_the_steps(server, kind, channels):
    pictures, mode = moving_square(channels), "RGBA"[:channels]
    data = film(
        pictures, kind, **({} if kind == "TIFF" else {"duration": DELAYS, "loop": 0, "lossless": True})
    )
    steps = "flip:h/blur:1/resize:20x"
    want = [server.filter(steps, picture).pixels() for picture in pictures]
    for page, picture in enumerate(pictures, 1):
        reply = server.filter(f"?page={page}", data)
        assert np.array_equal(reply.image().convert(mode), picture) and about(reply)["warnings"] == [
            "frames_dropped"
        ]
    for query in ("tiff", "webp&lossless=yes"):
        reply = server.filter(f"{steps}?frames=all&format={query}", data)
        assert np.array_equal(frames_of(reply, mode), want)
        assert (about(reply)["frames"], about(reply)["source"]["frames"], about(reply)["warnings"]) == (
            3,
            3,
            [],
        )
    lossy = server.filter(f"{steps}?frames=all&format=webp&quality=95", data)
    assert np.abs(np.array(frames_of(lossy, mode), int) - want).mean() < 6
    delays = [frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(lossy.image())]
    assert delays == ([100] * 3 if kind == "TIFF" else DELAYS) and lossy.image().info["loop"] == 0


def test_pages_keep_their_own_size_depth_and_facts(server, photo):
    lines = Image.fromarray(np.tile(np.repeat(np.array([255, 0, 255], "u1"), 4), (150, 12)).T.copy())
    pages = [photo[:21, :33], np.array(lines.rotate(3, fillcolor=255)), photo[:40, :9, 0].astype("u2") * 200]
    data = film(pages, "TIFF")
    for path in ("deskew?", "?depth=16&range=auto&"):
        reply = server.filter(f"{path}frames=all&format=same", data)
        assert (about(reply)["width"], about(reply)["source"]["height"]) == (33, 21)
        for page in (1, 2, 3):
            got = server.filter(f"?page={page}&depth=16", reply.body)
            want = server.filter("?depth=16", server.filter(f"{path}page={page}", data).body)
            assert got.status == 200 and got.body == want.body
    assert "frame 2" in server.filter("?frames=all&format=webp", data).problem(422)["detail"]
    assert server.filter("cover:8x8?frames=all&format=webp", data).image().n_frames == 3


def tiff_of(*pages):
    """Each page is (mode, colour, profile)."""
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for mode, colour, profile in pages:
            Image.new(mode, (16, 16), colour).save(writer, "TIFF", icc_profile=profile)
            writer.newFrame()
    return file.getvalue()


@pytest.mark.parametrize("lossless,slack", [("yes", 0), ("no", 3)])
def test_pages_keep_their_look_under_a_webps_one_profile(server, lossless, slack):
    p3, query = display_p3_profile(), f"?frames=all&format=webp&lossless={lossless}"
    pages = [("RGB", (200, 60, 30), p3), ("L", 60, grey_profile()), ("RGB", (200, 60, 30), None)]
    for order in (pages, pages[::-1]):
        want = [frames_of(server.filter("srgb", tiff_of(page)), "RGB")[0] for page in order]
        reply = server.filter(query, tiff_of(*order))
        assert not reply.image().info.get("icc_profile")
        assert np.abs(np.array(frames_of(reply, "RGB"), int) - want).max() <= slack
    assert server.filter(query, tiff_of(pages[0], ("RGB", BLUE[:3], p3))).image().info["icc_profile"] == p3
    assert server.filter("?frames=all&format=tiff", tiff_of(*pages)).image().info["icc_profile"] == p3


def test_page_holds_for_measurements_and_multi(cpu_server):
    data = film([np.full((4, 4), level, "u1") for level in (10, 20)], "TIFF")
    single = cpu_server.send("/v1/stats", encode(np.full((4, 4), 20, "u1"))).json()
    assert cpu_server.send("/v1/stats?page=2", data).json() == {**single, "warnings": ["frames_dropped"]}
    assert cpu_server.filter("?page=2", data).body in cpu_server.send("/v1/multi?a.png&page=2", data).body


def test_one_frame_is_a_still_and_same_applies_where_it_suits(cpu_server, photo):
    still = encode(photo[:9, :9], "JPEG")
    assert (
        cpu_server.filter("?frames=all&format=webp", still).body
        == cpu_server.filter("?format=webp", still).body
    )
    assert cpu_server.filter("?page=1", still).status == 200
    reply = cpu_server.filter("?frames=all&format=same", film(moving_square(), "GIF"))
    assert (about(reply)["frames"], about(reply)["warnings"]) == (3, [])


@pytest.mark.parametrize(
    "path,kind,status,words",
    [
        *(("filter?page=4", kind, 422, "has 3") for kind in ("GIF", "WEBP", "TIFF", "PNG")),
        ("filter?page=0", "GIF", 400, "page"),
        ("filter?frames=all", "GIF", 400, "webp"),
        ("filter?frames=all&format=webp&page=2", "GIF", 400, "page"),
        ("stats?frames=all", "GIF", 400, "/v1/filter"),
        ("multi?a.webp&frames=all", "GIF", 400, "frames"),
        ("filter/gray/trim?frames=all&format=webp", "GIF", 422, "trim"),
    ],
)
def test_refusals(cpu_server, path, kind, status, words):
    assert words in cpu_server.send(f"/v1/{path}", film(moving_square(), kind)).problem(status)["detail"]


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF"])
def test_a_cut_file_gives_its_whole_frames_but_no_animation(cpu_server, photo, kind):
    data = film([photo[:40, x : x + 40] for x in (0, 100, 200)], kind)
    for end in range(len(data) // 2, len(data) - 200, 331):
        assert cpu_server.filter("?page=1", data[:end]).status == 200
        assert "incomplete" in cpu_server.filter("?frames=all&format=webp", data[:end]).problem(422)["detail"]


def test_limits_refuse_from_the_headers(cpu_server):
    def blinking(count, side=1):
        return gif((side, side), *((0, 0, [[index % 2]], KEEP) for index in range(count)))

    reply = cpu_server.filter("?frames=all&format=tiff", blinking(1000))
    assert Image.open(io.BytesIO(reply.body)).n_frames == 1000
    assert (
        "1001 frames" in cpu_server.filter("?frames=all&format=tiff", blinking(1001)).problem(413)["detail"]
    )
    assert cpu_server.filter("?page=1002", blinking(1002)).pixels().tolist() == [[list(GREEN[:3])]]
    slow = cpu_server.filter("median:31/" * 8 + "?frames=all&format=webp", blinking(1000, 400))
    assert "1000 frames is estimated" in slow.problem(413)["detail"]
    with Server("--max-megapixels", "0.25") as small:
        assert small.filter("fit:8x8?frames=all&format=webp", blinking(4, 512)).status == 200
        for steps, side in (("fit:8x8", 512), ("resize:512x", 8)):
            reply = small.filter(f"{steps}?frames=all&format=webp", blinking(5, side))
            assert "4 times" in reply.problem(413)["detail"]


def test_the_rounds_that_measure_count_for_every_frame(cpu_server):
    data = gif((400, 400), *((0, 0, [[index % 2]], KEEP) for index in range(1000)))

    def seconds(steps):
        detail = cpu_server.filter(f"{steps}?frames=all&format=webp", data).problem(413)["detail"]
        return float(detail.split("estimated at ")[1].split()[0])

    slow = "median:31/" * 8
    assert seconds(f"{slow}deskew") > 1.5 * seconds(f"deskew/{slow}")
