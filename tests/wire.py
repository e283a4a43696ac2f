"""Talking to the server below http.client's level, and watching it through its metrics and its log."""

import http.client
import json
import socket
import time

import numpy as np
from harness import Reply, encode

PIXELS = np.arange(24 * 32 * 3, dtype=np.uint32).astype("u1").reshape(24, 32, 3)
PNG = encode(PIXELS)
PNG_BYTES = len(PNG)
ONE_WORKER = ("--workers", "1", "--streams", "1")


def head(path="/v1/filter/invert", length=PNG_BYTES, extra=""):
    """`length` None announces chunks."""
    framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    return f"POST {path} HTTP/1.1\r\nHost: test\r\n{framing}\r\n{extra}\r\n".encode()


def connect(server, first_bytes=b""):
    link = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    link.sendall(first_bytes)
    return link


def read_reply(link):
    with http.client.HTTPResponse(link) as reply:
        reply.begin()
        return Reply(reply.status, reply.headers, reply.read())


def is_inverted(reply):
    return np.array_equal(reply.pixels(), 255 - PIXELS)


def metrics(server):
    lines = server.get("/metrics").body.decode().splitlines()
    return {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}


def until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def await_metric(server, name, value):
    until(lambda: metrics(server).get(name) == value)


def log_lines(server):
    return [json.loads(line) for line in server.log().split("\n")[:-1]]


def begin_upload(server):
    """A connection whose request the server has admitted, and which still owes all of PNG."""
    link = connect(server, head(extra="Expect: 100-continue\r\n"))
    assert link.recv(100).startswith(b"HTTP/1.1 100")
    return link


def start_long_job(server):
    """Sends a small upload that takes a CPU worker many seconds; the test ends long before it does."""
    return connect(server, head("/v1/filter/resize:1500x1500" + "/bilateral:8,30" * 4) + PNG)


def occupy_worker(server):
    link = start_long_job(server)
    await_metric(server, 'filterd_streams_busy{pool="0",device="0"}', 1)
    return link
