"""text: against Pillow's drawing of the same font, and by where the ink lies."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from harness import Server, encode, form
from origins import base64url
from PIL import Image, ImageDraw, ImageFont

WHITE = np.full((200, 400), 255, "u1")
FONT = "font=DejaVu%20Sans"


def draw(server, words, arguments="", image=WHITE):
    return server.filter(f"text:words64={base64url(words)},{FONT}{arguments}", image)


def box(reply):
    """Left, top, right and bottom of what is not white."""
    return Image.fromarray(255 - reply.pixels()).getbbox()


def ink(reply):
    left, top, right, bottom = box(reply)
    return reply.pixels()[top:bottom, left:right]


@pytest.mark.parametrize("size", [60, 96, 150])
@pytest.mark.parametrize("letter", ["g", "Å"])
def test_letter_has_the_size_and_shape_that_freetype_gives(server, size, letter):
    path = subprocess.check_output(["fc-match", "-f", "%{file}", "DejaVu Sans"], text=True)
    font, large = ImageFont.truetype(path, 8 * size), Image.new("L", (3200, 1600), 255)
    ImageDraw.Draw(large).text((0, 8 * round(font.getmetrics()[0] / 8)), letter, 0, font, anchor="ls")
    got, want = draw(server, letter, f",size={size},at=nw").pixels(), np.array(large.reduce(8))
    assert np.abs(got.astype(int) - want).sum() < 0.06 * (255 - want).sum(dtype=int)


@pytest.mark.parametrize("at", ["nw", "n", "ne", "w", "center", "e", "sw", "s", "se"])
def test_anchor_and_margin(cpu_server, at):
    """A full block fills its line's box, and overhangs it by a pixel at most."""
    left, top, right, bottom = box(draw(cpu_server, "██", f",at={at},margin=20"))
    across, down = (
        0.5 if at == "center" else 0.5 + (far in at) / 2 - (near in at) / 2 for near, far in ("we", "ns")
    )
    assert left + across * (right - left) == pytest.approx(20 + across * 360, abs=2)
    assert top + down * (bottom - top) == pytest.approx(20 + down * 160, abs=2)


@pytest.mark.parametrize("words", ["MMMMM\nM", "םםםםם\nם"], ids=["latin", "hebrew"])
def test_lines_are_aligned_the_same_way_in_either_direction(cpu_server, words):
    def middle_of_short_line(arguments):
        pixels = ink(draw(cpu_server, words, arguments))
        return np.flatnonzero(pixels[-3] < 128).mean() / pixels.shape[1]

    for at, align, share in [("w", "left", 0.1), ("center", "center", 0.5), ("e", "right", 0.9)]:
        assert middle_of_short_line(f",at={at}") == pytest.approx(share, abs=0.05)
        assert middle_of_short_line(f",at=n,align={align}") == pytest.approx(share, abs=0.05)
    assert 294 < box(draw(cpu_server, words, ",at=nw,width=300,align=right"))[2] <= 300


@pytest.mark.parametrize("words", ["one two three " * 3, "m" * 30])
@pytest.mark.parametrize(("arguments", "edge"), [("width=150", 150), ("margin=100", 300)])
def test_wrapping(cpu_server, words, arguments, edge):
    _, top, right, bottom = box(draw(cpu_server, words, f",size=20,at=nw,{arguments}"))
    assert edge - 60 < right <= edge and bottom - top > 50


def test_long_line_of_small_letters_is_whole(cpu_server):
    is_ink = (draw(cpu_server, "o " * 1000, ",size=16", np.full((30, 16000), 255, "u1")).pixels() < 160).any(
        axis=0
    )
    assert np.count_nonzero(is_ink[1:] & ~is_ink[:-1]) == 1000


def test_shaping(cpu_server):
    """Arabic letters join, and an accent lands on its letter."""
    assert (ink(draw(cpu_server, "سسس")).min(axis=0) < 200)[1:-1].all()
    assert np.array_equal(draw(cpu_server, "e\u0301").pixels(), draw(cpu_server, "é").pixels())


def test_words_are_the_same_however_they_are_sent_and_never_markup(cpu_server):
    words = "<b>a</b>, (x=1) &amp; é"
    want = draw(cpu_server, words, ",size=20")
    assert ink(want).shape[1] > 1.5 * ink(draw(cpu_server, "a, (x=1) & é", ",size=20")).shape[1]
    assert cpu_server.filter(f"text:({quote(words)}),{FONT},size=20", WHITE).body == want.body
    pipeline = json.dumps([{"op": "text", "words": words, "font": "dejavu sans", "size": 20}])
    assert cpu_server.filter("", *form(image=encode(WHITE), pipeline=pipeline)).body == want.body
    assert cpu_server.filter(f"text:(a)b(c),{FONT}", WHITE).body == draw(cpu_server, "(a)b(c)").body


@pytest.mark.parametrize(
    ("ground", "colour", "want"),
    [
        ([200], "444", [68]),
        ([200], "f00", [255, 0, 0]),
        ([0, 0, 200], "ffffff80", [128, 128, 228]),
        ([9, 0], "0f0", [0, 255, 0, 255]),
    ],
)
def test_colour_and_channels(server, ground, colour, want):
    pixels = draw(
        server, "█", f",color={colour}", np.full((60, 60, len(ground)), ground, "u1").squeeze()
    ).pixels()
    assert np.atleast_1d(pixels[30, 30]).tolist() == want


def test_style_after_the_family(cpu_server):
    plain, bold = (cpu_server.filter(f"text:Hello,font=serif{style}", WHITE) for style in ("", "%20bold"))
    assert (255 - bold.pixels()).sum() > 1.3 * (255 - plain.pixels()).sum()


def test_clipping_and_the_seams_between_tiles(server):
    whole = draw(server, "O", ",size=2400,at=nw", np.full((2400, 1900), 255, "u1")).pixels()
    assert np.abs(np.diff(whole.astype(int), axis=0)).sum(axis=0).max() < 4.2 * 255
    assert np.abs(np.diff(whole.astype(int), axis=1)).sum(axis=1).max() < 4.2 * 255
    part = draw(server, "O", ",size=2400,at=nw", np.full((1100, 1900), 255, "u1")).pixels()
    assert part.min() == 0 and np.abs(part.astype(int) - whole[:1100]).max() <= 1


@pytest.mark.parametrize("words", ["", " \n "])
def test_nothing_to_draw(cpu_server, words):
    assert np.array_equal(cpu_server.filter(f"text:({quote(words)})", WHITE).pixels(), WHITE)


@pytest.mark.parametrize("arguments", [",size=4096,width=1", ",size=1,width=65535", ",margin=65535"])
def test_the_most_words_at_the_extremes(cpu_server, arguments):
    for image in (WHITE, WHITE[:1, :1]):
        assert draw(cpu_server, "é" * 2000, arguments, image).status == 200


def test_missing_glyphs_are_reported(cpu_server):
    warnings = [
        json.loads(draw(cpu_server, words).headers["X-Image"])["warnings"]
        for words in ("a\tb\n", "a\U0010fff0")
    ]
    assert warnings == [[], ["glyphs_missing"]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("size=9", "words"),
        ("(a),words64=YQ", "twice"),
        ("a" * 2001, "2000"),
        ("words64=" + base64url("é" * 2001), "2000"),
        ("words64=a", "base64url"),
        ("words64=_w", "UTF-8"),
        ("words64=AA", "UTF-8"),
        ("%FF", "UTF-8"),
        ("a,font=NoSuchFace", "NoSuchFace"),
        ("a,font=serif%2099", "not installed"),
        ("a,font=(/etc/fonts/fonts.conf)", "not installed"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(cpu_server, arguments, words):
    assert words in cpu_server.filter("text:" + arguments, WHITE).problem(400)["detail"]


def test_server_without_fonts_says_so(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    with Server(env={"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}) as server:
        assert "no font" in server.filter("text:a", WHITE).problem(400)["detail"]


def test_threads_draw_alike(cpu_server):
    with ThreadPoolExecutor(8) as pool:
        assert (
            len(set(pool.map(lambda _: draw(cpu_server, "Hello سلام " * 9, ",size=12").body, range(32)))) == 1
        )


def test_device_draws_what_the_host_does(cpu_server, device, photo):
    steps = "blur:1/text:(Hello),color=f80c,size=20/flip:h/text:(again),at=s"
    assert np.array_equal(
        device.filter(steps, photo[:64, :96]).pixels(), cpu_server.filter(steps, photo[:64, :96]).pixels()
    )
