"""Routes, kinds of upload, the headers of an answer and the form of an error."""

import itertools
import json
import re
import socket

import numpy as np
import pytest
from harness import encode, form
from wire import PIXELS, PNG, connect, head, is_inverted, read_reply

STAGES = ["queue", "decode", "h2d", "filter", "encode", "d2h", "total"]


@pytest.mark.parametrize("method", ["POST", "PUT"])
@pytest.mark.parametrize(
    "content_type", ["image/jpeg", "application/x-www-form-urlencoded", "multipart/form-data"]
)
def test_raw_body_whatever_its_type(server, method, content_type):
    assert is_inverted(server.send("/v1/filter/invert", PNG, {"Content-Type": content_type}, method))


def test_chunked_body_that_outgrows_several_blocks(server, rng):
    pixels = rng.integers(0, 256, (900, 1100, 3), "u1")
    data = encode(pixels, "BMP")
    cuts = [0, 1, 50, *range(5000, len(data), 70001), len(data)]
    reply = server.send("/v1/filter/invert", (data[a:b] for a, b in itertools.pairwise(cuts)))
    assert np.array_equal(reply.pixels(), 255 - pixels)


def test_one_connection_serves_many_requests(cpu_server):
    with connect(cpu_server) as link:
        for request, status in [
            (head() + PNG, 200),
            (b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n", 200),
            (b"GET /missing HTTP/1.1\r\nHost: test\r\n\r\n", 404),
            (head(length=40) + PNG[:40], 422),
            (head() + PNG, 200),
        ]:
            link.sendall(request)
            assert read_reply(link).status == status


def test_client_that_stops_sending_is_still_answered(cpu_server):
    request = head("/v1/filter/resize:900x900/bilateral:5,30/crop:0,0,7,5") + PNG
    with connect(cpu_server, request) as link:
        link.shutdown(socket.SHUT_WR)
        assert read_reply(link).image().size == (7, 5)


@pytest.mark.parametrize(
    "parts",
    [
        {"image": PNG},
        {"note": "hello", "file": PNG},
        {"other": b"not an image", "image": PNG},
        {"left_empty": b"", "upload": PNG, "pipeline": ""},
    ],
    ids=lambda parts: "+".join(parts),
)
def test_image_is_found_in_a_form(server, parts):
    assert is_inverted(server.send("/v1/filter/invert", *form(**parts)))


@pytest.mark.parametrize("naming", [b"", b"; name=upload"])
def test_image_is_known_by_its_bytes(cpu_server, naming):
    """.NET sends a part with neither a file name nor a type, and with no name unless it is given one."""
    body, headers = form(title="Holiday", upload=PNG)
    body = body.replace(b'; name="upload"; filename="upload"', naming)
    assert is_inverted(cpu_server.send("/v1/filter/invert", body, headers))


def test_image_is_told_from_other_files(cpu_server):
    assert is_inverted(cpu_server.send("/v1/filter/invert", *form(photo=PNG, notes=b"Some notes")))


def test_target_may_be_a_whole_address(cpu_server):
    assert is_inverted(cpu_server.send(f"{cpu_server.url}/v1/filter/invert?format=png", PNG))
    assert cpu_server.get(cpu_server.url).body == cpu_server.get("/").body


def test_parts_that_only_look_misplaced(cpu_server):
    assert is_inverted(cpu_server.send("/v1/filter/invert", *form(format=PNG, pipeline="", submit="Send")))


@pytest.mark.parametrize("pipeline", ['[{"op": "invert"}]', b'[{"op": "invert"}]'], ids=["field", "file"])
def test_pipeline_in_a_form(server, pipeline):
    assert is_inverted(server.send("/v1/filter", *form(pipeline=pipeline, file=PNG)))


@pytest.mark.parametrize(
    ("content_type", "newline"),
    [
        ('Multipart/Form-Data; boundary="a b"; charset=utf-8', b"\r\n"),
        ("multipart/form-data;charset=utf-8;boundary=a b", b"\n"),
        ("multipart/form-data", b"\r\n"),
    ],
)
def test_forms_written_by_hand(cpu_server, content_type, newline):
    body = newline.join([b"--a b", b"content-disposition: form-data; name=image", b"", PNG, b"--a b--"])
    assert is_inverted(cpu_server.send("/v1/filter/invert", body, {"Content-Type": content_type}))


def test_part_that_a_step_names_is_not_the_image(server):
    logo = encode(np.full((4, 4, 3), 9, "u1"))
    pixels = server.send("/v1/filter/overlay:logo,at=nw,margin=0", *form(logo=logo, photo=PNG)).pixels()
    assert (pixels[:4, :4] == 9).all() and np.array_equal(pixels[4:], PIXELS[4:])


@pytest.mark.parametrize(
    ("steps", "body", "status", "words"),
    [
        ("", (b"", {}), 400, "--data-binary @"),
        ("", form(file="photo.jpg"), 400, "image=@"),
        ("", form(a=PNG, b=PNG), 400, "several files"),
        ("", (form(image=PNG)[0][:-16], form()[1]), 400, "incomplete"),
        ("", (form(image=PNG)[0][:-14] + form(image=PNG)[0], form()[1]), 400, "several parts"),
        ("", (PNG, form()[1]), 400, "boundary"),
        ("", form(**{f"field{i}": "x" for i in range(65)}), 400, "64 parts"),
        ("", form(image=PNG, pipeline=""), 400, "pipeline"),
        ("", form(image=PNG, pipeline=b""), 400, "pipeline"),
        ("", form(image=PNG, steps="blur:2"), 400, "steps go in the path"),
        ("", form(image=PNG, format="jpeg"), 400, "/v1/filter?format="),
        ("", form(image=PNG, Quality="80"), 400, "/v1/filter?quality="),
        ("", form(image=PNG, depth="8"), 400, "/v1/filter?depth="),
        ("", form(image=PNG, min_area="9"), 400, "/v1/blobs?min_area="),
        ("", form(image=PNG, limit="9"), 400, "/v1/blobs?limit="),
        ("invert/overlay:logo", (PNG, {}), 400, "-F logo=@"),
        ("overlay:logo", form(image=PNG), 400, "-F logo=@"),
        ("overlay:logo", form(image=PNG, logo=PNG[:60]), 422, "'logo'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bodies(cpu_server, steps, body, status, words):
    assert words in cpu_server.send("/v1/filter/" + steps, *body).problem(status)["detail"]


def test_timing_headers(server):
    reply = server.filter("blur:2/sobel", PNG)
    timing = reply.timing
    assert all(0 <= timing[f"{stage}_ms"] <= timing["total_ms"] for stage in STAGES)
    assert [step["op"] for step in timing["steps"]] == ["blur", "sobel"]
    assert timing["filter_ms"] > 0 and timing["decoder"] and timing["encoder"]
    assert ("device" in timing) == ("stream" in timing) == (timing["backend"] == "cuda")
    assert len(re.findall(r'ms":\d+\.\d{3}[,}]', reply.headers["X-Timing"])) == len(STAGES) + 2
    durations = dict(re.findall(r"(\w+);dur=([\d.]+)", reply.headers["Server-Timing"]))
    assert {stage: float(ms) for stage, ms in durations.items()} == {s: timing[f"{s}_ms"] for s in STAGES}


def test_timing_of_the_longest_pipeline_and_of_an_analysis(server):
    assert len(server.filter("/".join(["brightness:1.01"] * 32), PNG).timing["steps"]) == 32
    assert server.send("/v1/stats/invert", PNG).timing["encoder"] == "json"


@pytest.mark.parametrize(
    ("sent", "is_kept"),
    [("job-7.a_B:9", True), ('a"b', False), ("a b", False), ("x" * 129, False), ("", False)],
)
def test_request_id(cpu_server, sent, is_kept):
    ids = [
        cpu_server.filter(steps, PNG, {"X-Request-Id": sent}).headers["X-Request-Id"] for steps in ("", "no")
    ]
    if is_kept:
        assert ids == [sent, sent]
    else:
        assert ids[0] != ids[1] and all(re.fullmatch("[0-9a-f]{16}", made) for made in ids)


@pytest.mark.parametrize("path", ["/v1/filters/invert", "/v1", "/blur:2", "/healthz/more", "/../etc/passwd"])
def test_unknown_route(cpu_server, path):
    assert "/v1/filter/" in cpu_server.send(path, PNG).problem(404)["detail"]


@pytest.mark.parametrize(
    ("method", "path", "allowed"), [("GET", "/v1/filter/gray", "POST"), ("POST", "/", "GET")]
)
def test_wrong_method(cpu_server, method, path, allowed):
    reply = cpu_server.send(path, method=method)
    assert "curl" in reply.problem(405)["detail"] and allowed in reply.headers["Allow"]


def test_head_request(cpu_server):
    reply = cpu_server.send("/v1/ops", method="HEAD")
    assert (reply.status, reply.body) == (200, b"")
    assert int(reply.headers["Content-Length"]) == len(cpu_server.get("/v1/ops").body)


def test_error_names_the_step_at_fault(cpu_server):
    assert cpu_server.filter("gray/blur:-1", PNG).problem(400)["step"] == 2
    assert cpu_server.filter("gray/invert/overlay:logo", PNG).problem(400)["step"] == 3
    assert "step" not in cpu_server.filter("gray", b"").problem(400)


@pytest.mark.parametrize(
    "steps", ["invert%00/gray", "invert?format=png%00x", "invert%zz", "?format", "?Nope=1"]
)
def test_nothing_in_the_address_is_skipped(cpu_server, steps):
    cpu_server.filter(steps, PNG).problem(400)


def test_empty_query_arguments_are_harmless(cpu_server):
    assert is_inverted(cpu_server.filter("invert?&&format=png&", PNG))


def test_any_bytes_make_valid_json(cpu_server):
    reply = cpu_server.get("/%22%0D%0AX-Evil:1%FF%C3%A9%ED%A0%80" + "%E2%82%AC" * 100)
    assert '"\r\nX-Evil:1\ufffd\xe9\ufffd\ufffd\ufffd\u20ac' in json.loads(reply.body.decode())["detail"]
    assert "X-Evil" not in reply.headers
