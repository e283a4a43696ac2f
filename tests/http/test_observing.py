"""The metrics and the log."""

import contextlib
import re
import subprocess

import heif_files
import pytest
from harness import BUILD, ROOT, Server, encode, find_server_program
from wire import PIXELS, PNG, await_metric, connect, log_lines, metrics, read_reply, until


@pytest.fixture(scope="module")
def used():
    with Server() as server:
        for source in (PNG, PNG, encode(PIXELS, "JPEG"), PNG[:50]):
            server.filter("blur:1", source)
        server.get('/no"such{route}')
        await_metric(server, "filterd_requests_in_flight", 1)
        yield server


@pytest.mark.slow
@pytest.mark.skipif(not find_server_program("promtool"), reason="no promtool")
def test_promtool_accepts_the_metrics(used):
    result = subprocess.run(
        [find_server_program("promtool"), "check", "metrics"],
        input=used.get("/metrics").body,
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr


def test_metrics_count_what_happened(used):
    seen = metrics(used)
    assert seen['filterd_requests_total{route="filter",status="200"}'] == 3
    assert seen['filterd_requests_total{route="filter",status="422"}'] == 1
    assert seen['filterd_requests_total{route="unknown",status="404"}'] == 1
    assert sorted(count for name, count in seen.items() if name.startswith("filterd_decodes_total")) == [1, 2]
    buckets = [
        count for name, count in seen.items() if name.startswith('filterd_stage_seconds_bucket{stage="total"')
    ]
    assert (
        buckets == sorted(buckets) and buckets[-1] == seen['filterd_stage_seconds_count{stage="total"}'] == 3
    )
    assert (
        seen['filterd_host_memory_used_bytes{use="uploads"}']
        == 0
        < seen['filterd_host_memory_bytes{use="work"}']
    )


def test_every_metric_is_documented(used):
    manual = (ROOT / "docs/monitoring.md").read_text()
    names = re.findall(r"# TYPE (\w+)", used.get("/metrics").body.decode())
    assert names and not [name for name in names if f"`{name}`" not in manual]


def lines_with_id(server, request_id):
    return [line for line in log_lines(server) if line.get("id") == request_id]


def test_one_log_line_per_request(used):
    reply = used.filter("invert?format=png", PNG)
    [line] = until(lambda: lines_with_id(used, reply.headers["X-Request-Id"]))
    assert (line["method"], line["path"], line["status"]) == ("POST", "/v1/filter/invert?format=png", 200)
    assert (line["bytes_in"], line["bytes_out"]) == (len(PNG), len(reply.body))


def test_client_text_stays_text_in_the_log(used):
    with connect(
        used, b'GET /"\\\xff%0A%1B[2J%s HTTP/1.1\r\nHost: test\r\nX-Request-Id: odd\r\n\r\n'
    ) as link:
        read_reply(link).problem(404)
    [line] = until(lambda: lines_with_id(used, "odd"))
    assert line["path"] == '/"\\\ufffd%0A%1B[2J%s' and "\n\x1b[2J" in line["detail"]
    assert "\x1b" not in used.log()


def test_what_a_codec_prints_becomes_a_log_line():
    avif = heif_files.heif(PIXELS, "AVIF")
    at = avif.index(b"mdat") + 4  # the first unit becomes a frame header with no bytes
    with Server() as server:
        server.filter("", avif[:at] + b"\x1a" + avif[at + 1 :], {"X-Request-Id": "bad"}).problem(422)
        until(lambda: lines_with_id(server, "bad"))
        assert [line for line in log_lines(server) if "OBU" in line.get("message", "")]


def test_log_of_errors_only():
    with Server("--log", "errors") as server:
        server.filter("invert", PNG, {"X-Request-Id": "good"})
        await_metric(server, 'filterd_requests_total{route="filter",status="200"}', 1)
        server.filter("nope", PNG, {"X-Request-Id": "bad"})
        assert until(lambda: lines_with_id(server, "bad"))[0]["code"] == "bad_pipeline"
        assert not lines_with_id(server, "good")


def test_log_that_nobody_reads_stalls_nothing():
    command = [BUILD / "filterd", "--backend", "cpu", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process, contextlib.ExitStack() as stack:
        stack.callback(process.kill)
        ready = next(line for line in process.stderr if b"is ready" in line)
        process.port = int(re.search(rb"127\.0\.0\.1:(\d+)", ready)[1])
        link = stack.enter_context(connect(process))
        for _ in range(4000):
            link.sendall(b"GET /%s HTTP/1.1\r\nHost: test\r\n\r\n" % (b"x" * 500))
            assert read_reply(link).status == 404
        link.sendall(b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n")
        assert re.search(rb"\nfilterd_log_dropped_lines_total [1-9]", read_reply(link).body)
        process.terminate()
        assert process.wait(30) == 0
