"""/v1/multi, /v1/info, and what an answer says about itself."""

import email
import io
import json
import tarfile

import cv2
import image_files as files
import numpy as np
import pytest
from harness import Server, encode, form
from PIL import Image, ImageCms

RESULTS = {
    "small.jpg": ("fit:60x", "filter", "format=jpeg"),
    "same.png": ("", "filter", ""),
    "again.JPEG": ("", "filter", "format=jpeg"),
    "lighter.png": ("brightness:1.2/invert", "filter", ""),
    "soft.v2.webp": ("blur:3/flip:h", "filter", "format=webp"),
    "mask.png": ("flatten/threshold:otsu/open:3", "filter", ""),
    "parts.blobs.json": ("threshold:otsu/open:3", "blobs", ""),
    "tone.stats.json": ("gray", "stats", ""),
    "shape.hog.json": ("resize:32x48", "hog", ""),
}
SHARED = "median:3/gamma:1.5"  # It ends in a step that a result's first could fuse with.
PATH = f"/v1/multi/{SHARED}?" + "&".join(f"{name}={steps}" for name, (steps, _, _) in RESULTS.items())


@pytest.fixture(scope="module")
def emulated_server():
    limits = ("--max-megapixels", "1", "--max-body-mb", "4", "--host-memory-mb", "64", "--streams", "1")
    with Server(*limits, backend="cuda", variant="emulated") as running:
        yield running


@pytest.fixture(params=["cpu", "emulated", "gpu"])
def anywhere(request):
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture(scope="module")
def cutout(photo):
    small = photo[::5, ::4]
    return encode(np.dstack([small, small[..., 1]]))


def untar(reply):
    assert reply.status == 200 and reply.headers["Content-Type"] == "application/x-tar", reply.body[:400]
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def about(reply):
    assert reply.status == 200, reply.body[:400]
    return json.loads(reply.headers["X-Image"])


def test_each_result_is_what_its_own_route_gives(anywhere, cutout):
    reply = anywhere.send(PATH, cutout)
    files = untar(reply)
    assert list(files) == ["manifest.json", *RESULTS]
    manifest = json.loads(files["manifest.json"])
    assert about(reply) == {"source": manifest["source"], "warnings": []}
    for listed, (name, (steps, route, query)) in zip(manifest["outputs"], RESULTS.items(), strict=True):
        alone = anywhere.send(f"/v1/{route}/{SHARED}/{steps}?{query}", cutout)
        assert files[name] == alone.body, name
        assert listed == {"name": name, "bytes": len(alone.body), **about(alone)}
    assert [step["op"] for step in reply.timing["steps"]] == ["median", "gamma"]


def test_form_holds_the_same_files(server, cutout):
    reply = server.send(PATH, cutout, {"Accept": "multipart/form-data"})
    header = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(header + reply.body).get_payload()
    assert {part.get_filename(): part.get_payload(decode=True) for part in parts} == untar(
        server.send(PATH, cutout)
    )
    assert [part.get_content_type() for part in parts[:3]] == ["application/json", "image/jpeg", "image/png"]


def test_thirty_two_full_chains_of_noise(server, rng):
    noise = encode(rng.integers(0, 256, (33, 47), "u1"))
    steps = "/".join(["threshold:otsu"] * 32)
    files = untar(
        server.send("/v1/multi?" + "&".join(f"{'n' * 57}{i:03}.png={steps}" for i in range(32)), noise)
    )
    assert [len(output["found"]) for output in json.loads(files.pop("manifest.json"))["outputs"]] == [32] * 32
    assert set(files.values()) == {server.filter(steps, noise).body}


def test_outputs_field_replaces_the_query_and_has_options(server, photo):
    image, logo = encode(photo[:90, :90]), encode(photo[200:220, 200:230])
    outputs = [
        {"name": "a.jpg", "steps": "overlay:logo", "quality": 30},
        {"Name": "b.jpg", "steps": [{"op": "invert"}], "quality": None},
        {"name": "c.blobs.json", "limit": 0},
    ]
    body = form(image=image, logo=logo, outputs=json.dumps(outputs), pipeline='[{"op": "gray"}]')
    files = untar(server.send("/v1/multi?quality=95&gone.png=overlay:absent", *body))
    assert list(files) == ["manifest.json", "a.jpg", "b.jpg", "c.blobs.json"]
    marked = server.send("/v1/filter/gray/overlay:logo?format=jpeg&quality=30", *form(image=image, logo=logo))
    assert files["a.jpg"] == marked.body
    assert files["b.jpg"] == server.filter("gray/invert?format=jpeg&quality=95", image).body
    assert json.loads(files["c.blobs.json"])["blobs"] == []


@pytest.mark.parametrize(
    ("steps", "status", "step"),
    [("redact:9000,9000,5,5", 422, 2), ("blurr:2", 400, 2), ("gray/overlay:logo", 400, 3)],
)
def test_failure_names_its_result_and_step(cpu_server, cutout, steps, status, step):
    problem = cpu_server.send(f"/v1/multi/invert?a.png&b.png={steps}", cutout).problem(status)
    assert (problem["output"], problem["step"]) == ("b.png", step)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "names no result"),
        ("a.png&A.PNG", "two results"),
        ("..%2Fa.png", "cannot name"),
        ("a%00.png", "cannot name"),
        ("a%22.png", "cannot name"),
        ("n" * 61 + ".png", "cannot name"),
        ("a.exe", "must end in"),
        ("manifest.json", "must end in"),
        ("a.png&format=jpeg", "ends in its format"),
        ("&".join(f"r{i}.png" for i in range(33)), "at most 32"),
        ("a.png=" + "/".join(["invert"] * 33), "at most 32"),
    ],
)
def test_bad_results_are_refused(cpu_server, cutout, query, cause):
    assert cause in cpu_server.send("/v1/multi?" + query, cutout).problem(400)["detail"]


def test_pipeline_field_counts_in_each_chain(cpu_server, cutout):
    body = form(image=cutout, pipeline=json.dumps([{"op": "invert"}] * 31))
    assert cpu_server.send("/v1/multi?a.png=gray", *body).status == 200
    assert cpu_server.send("/v1/multi?a.png=gray/gray", *body).problem(400)["output"] == "a.png"


def test_limits_hold_for_the_sum(cpu_server, cutout):
    def results(count, steps):
        return "/v1/multi?" + "&".join(f"r{i}.stats.json={steps}" for i in range(count))

    with Server("--max-megapixels", "0.25") as small:
        assert small.send(results(4, "resize:512x512"), cutout).status == 200
        assert small.send(results(5, "resize:512x512"), cutout).problem(413)["output"] == "r4.stats.json"
    heavy = "resize:4000x4000" + "/median:31" * 9  # a tenth of the limit on work
    assert cpu_server.send(results(16, heavy), cutout).problem(413)["code"] == "too_much_work"


@pytest.mark.parametrize("flat", [False, True])
def test_otsu_reports_its_level(anywhere, photo, flat):
    grey = np.full((9, 9), 77, "u1") if flat else photo[::4, ::4, 0].copy()
    level = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[0]
    found = about(anywhere.filter("flip:h/threshold:otsu/normalize", grey))["found"]
    assert found == [{"step": 2, "op": "threshold", "level": level}]


def test_measurements_repeat_their_warnings(server):
    reply = server.send("/v1/stats/fit:4x4", encode(np.full((8, 16), 4000, "u2")))
    source = {"format": "png", "width": 16, "height": 8, "channels": 1, "depth": 16, "frames": 1}
    shape = {"format": "json", "width": 4, "height": 2, "channels": 1, "depth": 8, "frames": 1}
    assert about(reply) == {**shape, "source": source, "warnings": ["depth_reduced"], "found": []}
    assert reply.json()["warnings"] == ["depth_reduced"]
    assert "warnings" not in server.send("/v1/stats", encode(np.zeros((8, 8), "u1"))).json()


def test_info_reads_only_headers(photo):
    tags = Image.Exif()
    tags[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    jpeg = encode(photo[:300], "JPEG", exif=tags, dpi=(300, 150), icc_profile=profile.tobytes())
    with Server("--max-megapixels", "0.01") as server:
        server.filter("", jpeg).problem(413)
        assert server.send("/v1/info", jpeg).json() == {
            **{"format": "jpeg", "width": 300, "height": 512, "channels": 3, "depth": 8, "frames": 1},
            **{
                "orientation": 6,
                "dpi": [150, 300],
                "profile": ImageCms.getProfileDescription(profile).strip(),
            },
        }
        bottom_up = server.send("/v1/info/", *form(photo=encode(photo, "BMP", dpi=(0, 0)))).json()
        assert [bottom_up[key] for key in ("format", "orientation", "dpi", "profile")] == [
            "bmp",
            1,
            None,
            None,
        ]
        server.send("/v1/info", b"%PDF-1.7 and so on").problem(415)
        server.send("/v1/info/blur:2", jpeg).problem(404)


def test_outputs_field_takes_whole_numbers_with_a_point_but_no_member_twice(cpu_server, photo):
    def send(**output):
        outputs = json.dumps([{"name": "a.png", "steps": "threshold:99", **output}])
        return cpu_server.send("/v1/multi", *form(image=encode(photo[:8, :8]), outputs=outputs))

    assert send(depth=8.0).status == 200
    for twice in ({"Steps": "invert"}, {"NAME": "b.png"}):
        assert "twice" in send(**twice).problem(400)["detail"]


@pytest.mark.parametrize(
    ("bands", "tags"), [(1, {42113: "200"}), (3, {42113: "200"}), (4, {262: [2], 338: [0]})], ids=str
)
def test_statistics_of_bands_beside_other_results(anywhere, rng, bands, tags):
    cells = rng.integers(0, 256, (12, 20, bands))
    cells[:, :9] = 200
    data = files.tiff(cells, 1, tags=tags)
    got = untar(anywhere.send("/v1/multi?map.png&all.stats.json&seen.stats.json=flip:h", data))
    assert got["all.stats.json"] == anywhere.send("/v1/stats", data).body
    assert got["seen.stats.json"] == anywhere.send("/v1/stats/flip:h", data).body != got["all.stats.json"]
    assert got["map.png"] == anywhere.filter("", data).body
