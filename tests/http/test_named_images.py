"""`as` and `from`, and the table of named images that form parts and assets share with them."""

import io
import json
import tarfile

import cv2
import numpy as np
import pytest
from harness import Server, encode, form
from image_files import display_p3_profile
from PIL import Image

DEEP = b"P5 1 1 65535\n\x12\x34"


@pytest.fixture
def rgb(photo):
    return photo[100:160, 200:283].copy()


def results(reply):
    assert reply.status == 200, reply.body
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as files:
        return {name: files.extractfile(name).read() for name in files.getnames()}


def test_morphological_gradient_takes_one_request(server, rgb):
    wanted = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), "u1"), borderType=cv2.BORDER_REPLICATE)
    assert np.array_equal(
        server.filter("erode:3/as:thin/from:image/dilate:3/subtract:thin", rgb).pixels(), wanted
    )


def test_a_named_image_is_not_changed_by_steps_that_would_fuse_with_it(device, rgb):
    turned = Image.Exif()
    turned[0x0112] = 6
    for steps, upload, wanted in [
        ("invert/as:a/brightness:0/from:a", encode(rgb), 255 - rgb),
        ("flip:h/as:a/crop:1,1,5,5/from:a", encode(rgb), rgb[:, ::-1]),
        ("flip:h/invert/from:image", encode(rgb, exif=turned), np.rot90(rgb, -1)),
        (
            "trim:0/as:a/invert/trim:0/from:a",
            encode(np.pad(rgb[..., 0] // 2, 3, constant_values=255)),
            rgb[..., 0] // 2,
        ),
    ]:
        assert np.array_equal(device.filter(steps, upload).pixels(), wanted), steps


def test_a_part_can_be_prepared_and_brings_its_profile(cpu_server, rgb):
    logo = encode(rgb[:9, :7], icc_profile=display_p3_profile(), dpi=(300, 300))
    body = form(image=encode(rgb, dpi=(96, 96)), logo=logo)
    info = cpu_server.send("/v1/filter/from:logo/flip:h", *body).image().info
    assert info["icc_profile"] == display_p3_profile() and round(info["dpi"][0]) == 300
    back = cpu_server.send(
        "/v1/filter/from:logo/gray/brightness:0/as:mark/from:image/overlay:mark,at=nw,margin=0", *body
    )
    assert "icc_profile" not in back.image().info and round(back.image().info["dpi"][0]) == 96
    assert not back.pixels()[:9, :7].any() and np.array_equal(back.pixels()[9:], rgb[9:])


def test_names_in_the_path_hold_for_all_results_and_others_for_one(cpu_server, rgb):
    files = results(
        cpu_server.send(
            "/v1/multi/as:a/invert?x.png=from:a/as:b/flip:h/absdiff:b&y.png=as:b/from:b", encode(rgb)
        )
    )
    assert files["x.png"] == cpu_server.filter("flip:h/absdiff:image", rgb).body
    assert files["y.png"] == cpu_server.filter("invert", rgb).body
    assert cpu_server.send("/v1/multi?x.png=as:b&y.png=from:b", encode(rgb)).problem(400)["output"] == "y.png"


def test_a_result_in_the_query_sees_the_names_of_a_json_pipeline(cpu_server, rgb):
    pipeline = json.dumps([{"op": "flip", "dir": "h"}, {"op": "as", "name": "A_1"}, {"op": "invert"}])
    files = results(cpu_server.send("/v1/multi?x.png=from:A_1", *form(image=encode(rgb), pipeline=pipeline)))
    assert files["x.png"] == cpu_server.filter("flip:h", rgb).body


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("as:one/as:two/from:One", "known names are image, one, two;"),
        ("from:a/as:a", "'a' is taken"),
        ("as:a/as:a", "'a' is taken"),
        ("as:image", "'image' is taken"),
        ("as:width", "'width' is taken"),
        ("as:1x", "a letter and then"),
        ("as:a-b", "a letter and then"),
    ],
)
def test_mistakes_in_names(cpu_server, rgb, steps, words):
    assert words in cpu_server.filter(steps, rgb).problem(400)["detail"]


def test_names_of_form_parts_and_assets_are_taken(rgb, tmp_path):
    (tmp_path / "flat.png").write_bytes(encode(rgb[:5, :5]))
    body = form(image=encode(rgb), logo=encode(rgb))
    with Server("--asset", f"flat={tmp_path}/flat.png") as server:
        assert np.array_equal(server.filter("from:flat", rgb).pixels(), rgb[:5, :5])
        assert "taken" in server.filter("as:flat", rgb).problem(400)["detail"]
        assert "taken" in server.send("/v1/filter/as:logo", *body).problem(400)["detail"]
        detail = server.send("/v1/filter/from:Logo", *body).problem(400)["detail"]
        assert '"logo"' in detail and "flat" not in detail


def test_sixteen_names_and_sixteen_parts(cpu_server):
    parts = {f"p{i}": encode(np.full((2, 2), i, "u1")) for i in range(17)}
    body = form(image=encode(np.zeros((2, 2), "u1")), **parts)
    steps = "/".join(f"absdiff:p{i}/as:n{i}" for i in range(16))
    assert cpu_server.send(f"/v1/filter/{steps}", *body).pixels()[0, 0] == 8
    for step in ("from:p", "as:n"):
        too_many = "/".join(f"{step}{i}" for i in range(17))
        assert cpu_server.send(f"/v1/filter/{too_many}", *body).problem(400)["step"] == 17


@pytest.mark.parametrize("step", ["overlay:deep", "absdiff:deep", "mask:image"])
def test_depths_must_agree(cpu_server, step):
    assert (
        "16 bits" in cpu_server.filter(f"as:deep/window:0,65535/{step}?depth=16", DEEP).problem(422)["detail"]
    )
    assert cpu_server.filter("window:0,9/from:image?depth=16&format=npy", DEEP).array().tolist() == [[0x1234]]


def test_warnings_of_a_part_are_its_own(cpu_server, rgb):
    body = form(image=encode(rgb), **{"lögo": DEEP, "plain": encode(rgb)})
    about = json.loads(
        cpu_server.send("/v1/filter/overlay:l%C3%B6go/overlay:plain", *body).headers["X-Image"]
    )
    assert (about["warnings"], about["parts"]) == ([], {"lögo": ["depth_reduced"]})
    files = results(cpu_server.send("/v1/multi?a.png=overlay:l%C3%B6go&b.png=overlay:plain", *body))
    assert [output.get("parts") for output in json.loads(files["manifest.json"])["outputs"]] == [
        about["parts"],
        None,
    ]


def test_a_measurement_in_a_set_has_the_warnings_of_its_own_route(cpu_server):
    upload = io.BytesIO()
    np.save(upload, np.float32([[-0.125, 0.5, 1]]))
    files = results(cpu_server.send("/v1/multi?depth=16&a.npy&a.stats.json", upload.getvalue()))
    assert files["a.stats.json"] == cpu_server.send("/v1/stats?depth=16", upload.getvalue()).body
