"""Where a request ends (RFC 9112), and the lists in its headers."""

import email.utils
import time

import pytest
from harness import Server
from wire import PNG, connect, head, is_inverted, log_lines, metrics, read_reply, until

LENGTH = f"Content-Length: {len(PNG)}"
CHUNKED = "Transfer-Encoding: chunked"
CHUNKS = b"%x\r\n%s\r\n0\r\n\r\n" % (len(PNG), PNG)
NEXT_REQUEST = b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"


def post(lines, version="1.1"):
    start = "\r\n".join([f"POST /v1/filter/invert HTTP/{version}", *lines, "", ""]).encode()
    return start + (CHUNKS if "chunked" in "".join(lines).lower() else PNG)


def only_answer(server, request):
    """Fails if the connection goes on to a further request."""
    with connect(server, request + NEXT_REQUEST) as link:
        answers = link.makefile("rb").read()
    assert answers.count(b"HTTP/1.1 ") == 1
    return answers


@pytest.mark.parametrize(
    ("lines", "status", "words"),
    [
        (["Host: a", LENGTH, "Content-Length: 5"], 400, "Content-Length"),
        (["Host: a", "Content-Length: 0", LENGTH.upper()], 400, "Content-Length"),
        (["Host: a", LENGTH, LENGTH + "x"], 400, "Content-Length"),
        (["Host: a", CHUNKED, "Content-Length: -1"], 400, "Content-Length"),
        (["Host: a", LENGTH.replace(":", " :")], 400, ""),
        (["Host: a", CHUNKED.replace(":", "\t:")], 400, ""),
        (["Host: a", LENGTH, "X-Note : b"], 400, ""),
        ([" X-Note: b", "Host: a", LENGTH], 400, ""),
        ([LENGTH], 400, "Host"),
        ([], 400, "Host"),
        (["Host: a", "Host: b", LENGTH], 400, "Host"),
        (["Host: a b", LENGTH], 400, "Host"),
        (["Host: a", CHUNKED, CHUNKED], 400, "chunked"),
        (["Host: a", CHUNKED + ", chunked"], 400, "chunked"),
        (["Host: a", "Transfer-Encoding:", LENGTH], 400, "chunked"),
        (["Host: a", "Transfer-Encoding: gzip, chunked"], 501, "gzip"),
        (["Host: a", CHUNKED, "Transfer-Encoding: gzip"], 501, "gzip"),
        (["Host: a", "Transfer-Encoding: identity", LENGTH], 501, "identity"),
    ],
    ids=lambda value: "|".join(value) if isinstance(value, list) else "",
)
def test_unclear_framing_is_refused_and_ends_the_connection(cpu_server, lines, status, words):
    """Where no words are expected, a newer libmicrohttpd refuses the request itself."""
    answer = only_answer(cpu_server, post(lines))
    assert answer.startswith(b"HTTP/1.1 %d" % status) and words.encode() in answer.partition(b"\r\n\r\n")[2]


@pytest.mark.parametrize(
    "lines",
    [["Host: a", LENGTH, LENGTH], ["Host: [::1]:80", CHUNKED.upper()], ["Host:", LENGTH, "X_a.b!: c : d"]],
    ids="|".join,
)
def test_clear_framing_keeps_the_connection(cpu_server, lines):
    with connect(cpu_server, post(lines)) as link:
        assert is_inverted(read_reply(link))
        link.sendall(NEXT_REQUEST)
        assert read_reply(link).status == 200


def test_chunks_win_over_a_length_but_end_the_connection(cpu_server):
    answer = only_answer(cpu_server, post(["Host: a", "Content-Length: 5", CHUNKED]))
    assert answer.startswith(b"HTTP/1.1 200") and answer.endswith(cpu_server.filter("invert", PNG).body)


def test_http_1_0_needs_no_host_and_has_no_chunks(cpu_server):
    assert only_answer(cpu_server, post([LENGTH], "1.0")).startswith(b"HTTP/1.1 200")
    chunked = post([CHUNKED, "Connection: keep-alive"], "1.0")
    assert only_answer(cpu_server, chunked).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    ("accept", "is_form"),
    [
        ("Multipart/Form-Data", True),
        ("text/html;q=0, multipart/form-data ; q=0.001", True),
        ('multipart/form-data;note="a;q=0"', True),
        ("multipart/form-data;q=0", False),
        ("*/*, multipart/form-data; charset=utf-8; Q=0.000", False),
        ("multipart/form-data-2, multipart/*", False),
        ('text/plain;note="a,multipart/form-data,b"', False),
    ],
)
def test_accept_is_read_as_a_list_with_weights(cpu_server, accept, is_form):
    reply = cpu_server.send("/v1/multi?a.png", PNG, {"Accept": accept})
    assert reply.headers.get_content_type() == ("multipart/form-data" if is_form else "application/x-tar")


def test_accept_may_have_several_lines(cpu_server):
    lines = "Accept: text/html\r\nAccept: multipart/form-data\r\n"
    with connect(cpu_server, head("/v1/multi?a.png", extra=lines) + PNG) as link:
        assert read_reply(link).headers.get_content_type() == "multipart/form-data"


def test_head_counts_no_body():
    with Server() as server:
        server.send("/openapi.json", method="HEAD")
        line = until(lambda: [line for line in log_lines(server) if line.get("method") == "HEAD"])[0]
        size = len(server.get("/openapi.json").body)
        assert line["bytes_out"] == 0
        assert until(lambda: metrics(server)["filterd_sent_bytes_total"] // size) == 1


def test_timeout_has_a_date():
    with Server("--timeout", "0.3") as server, connect(server, head() + PNG[:9]) as link:
        reply = read_reply(link)
    reply.problem(408)
    assert abs(email.utils.parsedate_to_datetime(reply.headers["Date"]).timestamp() - time.time()) < 60
