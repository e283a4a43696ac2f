"""format=auto: which format, and with what options."""

import json

import numpy as np
import pytest
from harness import Server, encode, npy
from origins import fill, refusal_to_start
from PIL import Image, ImageSequence
from wire import PIXELS, PNG

CHROME = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
FRAMES = [Image.fromarray(np.roll(PIXELS, 5 * shift, 1)) for shift in range(3)]
FILES = {
    "photo": PNG,
    "cutout": encode(np.dstack([PIXELS, PIXELS[..., 0]])),
    "pages": encode(FRAMES[0], "TIFF", save_all=True, append_images=FRAMES[1:]),
    "still": encode(FRAMES[0], "GIF"),
    "deep": npy(PIXELS.astype("u2")),
    **{
        kind: encode(FRAMES[0], kind, save_all=True, append_images=FRAMES[1:])
        for kind in ("gif", "png", "webp")
    },
}


def choice(reply):
    assert reply.status == 200 and reply.headers["Vary"] == "Accept", reply.body[:300]
    about = json.loads(reply.headers["X-Image"])
    assert reply.headers["Content-Type"] == "image/" + about["format"]
    return about["format"], about["frames"]


@pytest.mark.parametrize(
    ("file", "steps", "accept", "want"),
    [
        ("photo", "?", CHROME, ("avif", 1)),
        ("photo", "?", "image/webp,image/avif;q=0.1", ("avif", 1)),
        ("photo", "?", "image/avif;q=0, IMAGE/WEBP", ("webp", 1)),
        ("photo", "?", "image/*,*/*", ("jpeg", 1)),
        ("photo", "?", None, ("jpeg", 1)),
        ("cutout", "?", CHROME, ("avif", 1)),
        ("cutout", "?", "*/*", ("png", 1)),
        ("cutout", "flatten?", "*/*", ("jpeg", 1)),
        ("photo", "round:max?", "*/*", ("png", 1)),
        ("photo", "threshold:99?", "*/*", ("png", 1)),
        ("photo", "?lossless=yes&", CHROME, ("webp", 1)),
        ("photo", "?lossless=yes&", "image/avif", ("png", 1)),
        ("photo", "resize:16383x1?", "image/webp", ("webp", 1)),
        ("photo", "resize:16384x1?", "image/webp", ("jpeg", 1)),
        ("photo", "resize:65535x1?", CHROME, ("png", 1)),
        ("deep", "?depth=16&", CHROME, ("png", 1)),
        *[(kind, "fit:16x?", CHROME, ("webp", 3)) for kind in ("gif", "png", "webp")],
        *[(kind, "fit:16x?", "image/avif", ("gif", 3)) for kind in ("gif", "png", "webp")],
        ("gif", "?page=1&", CHROME, ("avif", 1)),
        ("still", "?frames=all&", CHROME, ("avif", 1)),
        ("pages", "?", CHROME, ("avif", 1)),
        ("pages", "?frames=all&", CHROME, ("webp", 3)),
    ],
)
def test_choice(server, file, steps, accept, want):
    assert (
        choice(server.filter(steps + "format=auto", FILES[file], {"Accept": accept} if accept else {}))
        == want
    )


def test_jpeg_gets_the_best_effort_and_options_apply_where_they_suit(server):
    for given, meant in [("", "&effort=best"), ("&effort=fast&quality=40&dither=no", "&quality=40")]:
        assert (
            server.filter("?format=auto" + given, PNG).body == server.filter("?format=jpeg" + meant, PNG).body
        )


@pytest.mark.parametrize("accept", ["image/avif", "image/webp"])
def test_quality_rises_on_jpegs_scale(cpu_server, photo, accept):
    def answer(query):
        return cpu_server.filter("?format=auto" + query, photo[:128, :128], {"Accept": accept}).body

    sizes = [len(answer(f"&quality={quality}")) for quality in (1, 40, 60, 85, 100)]
    assert sizes == sorted(set(sizes)) and answer("") == answer("&quality=85")


@pytest.mark.parametrize(
    ("formats", "still", "animation"),
    [("webp,avif", "webp", "webp"), ("avif", "avif", "gif"), ("none", "jpeg", "gif")],
)
def test_operator_chooses_the_formats(formats, still, animation):
    with Server("--auto-formats", formats) as server:
        replies = [
            server.filter("?format=auto", FILES[file], {"Accept": CHROME}) for file in ("photo", "gif")
        ]
    assert [choice(reply)[0] for reply in replies] == [still, animation]


def test_trim_on_an_animation_names_the_cause_and_the_cure(cpu_server):
    detail = cpu_server.filter("trim?format=auto", FILES["gif"]).problem(422)["detail"]
    assert "format=auto" in detail and "page=1" in detail and "frames=all" not in detail
    assert cpu_server.filter("trim?format=auto&page=1", FILES["gif"]).status == 200


@pytest.mark.parametrize("formats", ["avif,npy", "jxl", "webp,webp"])
def test_start_is_refused(formats):
    assert "--auto-formats" in refusal_to_start("--auto-formats", formats)


def test_tag_follows_what_is_accepted_and_not_how_it_is_spelt(tmp_path):
    with Server(
        "--source", f"shop={fill(tmp_path, {'a.png': PNG})}", "--preset", "any=?format=auto"
    ) as server:
        for address in ("/v1/filter?src=shop/a.png&format=auto", "/v1/preset/any/shop/a.png"):
            accepts = [CHROME, "image/webp, image/avif", "image/webp", "*/*"]
            tags = [server.get(address, {"Accept": accept}).headers["ETag"] for accept in accepts]
            assert tags[0] == tags[1] and len(set(tags)) == 3
            again = server.get(address, {"Accept": CHROME, "If-None-Match": tags[0]})
            assert again.status == 304 and again.headers["Vary"] == "Accept"
        assert "Vary" not in server.get("/v1/filter?src=shop/a.png", {"Accept": CHROME}).headers


def test_words_are_drawn_on_every_frame(server):
    animation = server.filter("text:(%E2%96%88),size=12,color=fff?format=auto", FILES["gif"]).image()
    assert [frame.convert("L").getpixel((16, 12)) for frame in ImageSequence.Iterator(animation)] == [255] * 3
