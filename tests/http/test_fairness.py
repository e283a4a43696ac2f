"""One caller's heavy, unread or abandoned requests hold up no one else's small one."""

import contextlib
import select
import socket

import pytest
from harness import Server, encode
from wire import ONE_WORKER, PNG, await_metric, connect, head, is_inverted, metrics, until

LEFT = 'filterd_requests_total{route="filter",status="499"}'
SLOW_WEBP = "/v1/filter/resize:2000x2000,nearest?format=webp&quality=100"
SLOWER_WEBP = SLOW_WEBP.replace("2000x2000", "4000x4000")
SLOW_AVIF = "/v1/filter/resize:4000x4000,nearest?format=avif&effort=best"


@pytest.fixture
def noise(rng):
    return encode(rng.integers(0, 256, (1000, 1000, 3), "u1"), "BMP")


def test_slow_encoders_count_as_long_jobs(noise):
    with Server("--workers", "2", "--streams", "2") as server, contextlib.ExitStack() as stack:
        heavy = [stack.enter_context(connect(server, head(SLOW_WEBP, len(noise)) + noise)) for _ in range(4)]
        until(lambda: metrics(server)["filterd_queue_depth"] >= 2)
        assert is_inverted(server.filter("invert", PNG))
        assert len(select.select(heavy, [], [], 0)[0]) < 3


def test_unread_replies_leave_workers_and_memory(rng):
    noise = encode(rng.integers(0, 256, (400, 400, 3), "u1"), "BMP")
    flags = ("--timeout", "600", "--max-body-mb", "2", "--max-megapixels", "4", "--host-memory-mb", "40")
    with Server("--workers", "2", "--streams", "2", *flags) as server, contextlib.ExitStack() as stack:
        for _ in range(8):
            link = stack.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            link.connect(("127.0.0.1", server.port))
            link.sendall(head("/v1/filter/resize:1800x1800", len(noise)) + noise)
        await_metric(server, 'filterd_stage_seconds_count{stage="total"}', 2)
        await_metric(server, "filterd_queue_depth", 6)
        assert is_inverted(server.filter("invert", PNG))
        assert metrics(server)["filterd_queue_depth"] == 6


@pytest.mark.parametrize(
    "path", ["/v1/filter" + "/bilateral:8,30" * 32, SLOWER_WEBP, SLOWER_WEBP + "&effort=best", SLOW_AVIF]
)
def test_running_job_stops_when_its_client_leaves(noise, path):
    with Server(*ONE_WORKER) as server:
        with connect(server, head(path, len(noise)) + noise):
            until(lambda: metrics(server)['filterd_host_memory_used_bytes{use="work"}'])
        await_metric(server, LEFT, 1)
        seen = metrics(server)
        assert seen['filterd_stage_seconds_count{stage="total"}'] == 0
        assert seen['filterd_host_memory_used_bytes{use="work"}'] == 0
        assert is_inverted(server.filter("invert", PNG))
