"""Pictures from an origin over HTTP or HTTPS. tests/deploy has a real S3 server."""

import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from harness import Server, encode, free_port
from origins import ODD_KEY, Origin, fill, refusal_to_start
from wire import ONE_WORKER, PIXELS, PNG, await_metric, connect, is_inverted, until

LARGEST = PNG.ljust(1 << 20, b"\0")


def send_without_length(data):
    def answer(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + data)
        handler.close_connection = True

    return answer


def cut_short(handler):
    handler.answer(200, PNG, Content_Length=len(PNG) + 1)
    handler.close_connection = True


def trickle(handler):
    handler.answer(200, b"", Content_Length=1000)
    for _ in range(100):
        time.sleep(0.1)
        handler.wfile.write(b"\0")


FILES = {
    "a.png": PNG,
    ODD_KEY: PNG,
    "largest": LARGEST,
    "largest-unsaid": send_without_length(LARGEST),
    "large": lambda handler: handler.answer(200, b"\0", Content_Length=1 << 40),
    "large-unsaid": send_without_length(LARGEST + b"\0"),
    "moved": lambda handler: handler.answer(302, b"SECRET", Location="/base/a.png"),
    "broken": lambda handler: handler.answer(500, b"SECRET" * 99999),
    "forbidden": lambda handler: handler.answer(403, b"SECRET"),
    "part": lambda handler: handler.answer(206, PNG),
    "cut": cut_short,
    "trickle": trickle,
}


@pytest.fixture(scope="module")
def origin():
    with Origin(dict(FILES)) as running:
        yield running


@pytest.fixture(scope="module")
def web(origin):
    sources = [f"--source=web={origin.url}", f"--source=gone=http://127.0.0.1:{free_port()}/"]
    with Server(*sources, "--max-body-mb", "1") as running:
        yield running


def inverted(server, key, headers=None, source="web"):
    return server.get(f"/v1/filter/invert?src={source}/{quote(key)}", headers)


def test_only_the_escaped_key_is_sent(web, origin):
    assert is_inverted(inverted(web, ODD_KEY, {"Cookie": "a", "Authorization": "b", "X-Request-Id": "c"}))
    assert origin.asked[-1] == ("GET", "/base/" + quote(ODD_KEY))
    assert sorted(origin.seen[-1].headers) == ["Accept", "Host", "User-Agent"]


def test_connection_is_kept_alive(web, origin):
    assert [inverted(web, key).status for key in ("a.png", "none.png", "a.png")] == [200, 404, 200]
    assert len({handler.client_address for handler in origin.seen[-3:]}) == 1


@pytest.mark.parametrize(
    ("key", "status"),
    [
        *[
            ("largest", 200),
            ("largest-unsaid", 200),
            ("large", 413),
            ("large-unsaid", 413),
            ("none.png", 404),
        ],
        *[("moved", 502), ("broken", 502), ("forbidden", 502), ("part", 502), ("cut", 502)],
    ],
)
def test_origins_answer(web, origin, key, status):
    reply = inverted(web, key)
    assert reply.status == status and origin.asked[-1] == ("GET", "/base/" + key)
    assert b"SECRET" not in reply.body and b"127.0.0.1" not in reply.body


def test_origin_that_is_down(web):
    problem = inverted(web, "a.png", source="gone").problem(502)
    assert problem["code"] == "bad_origin" and "127.0.0.1" not in problem["detail"]


@pytest.mark.parametrize(
    ("validator", "takes_head", "methods"),
    [
        ("ETag", True, ["HEAD"]),
        ("Last_Modified", True, ["HEAD"]),
        ("ETag", False, ["HEAD", "GET"]),
        ("X_None", True, ["HEAD", "GET"]),
    ],
)
def test_revalidation(web, origin, validator, takes_head, methods):
    def publish(data, version):
        origin.files["changing"] = lambda handler: handler.answer(
            200 if takes_head or handler.command == "GET" else 405, data, **{validator: version}
        )

    publish(PNG, "1")
    known = {"If-None-Match": inverted(web, "changing").headers["ETag"]}
    origin.asked.clear()
    assert inverted(web, "changing", known).status == 304
    assert [method for method, _ in origin.asked] == methods and "If-None-Match" not in origin.seen[
        -1
    ].headers
    publish(encode(255 - PIXELS), "2")
    assert (inverted(web, "changing", known).pixels() == PIXELS).all()
    del origin.files["changing"]
    inverted(web, "changing", known).problem(404)


def test_origin_that_hangs_up_on_head_is_asked_by_get(web, origin):
    def answer(handler):
        handler.close_connection = True
        if handler.command == "GET":
            handler.answer(200, PNG, ETag='"1"')

    origin.files["headless"] = answer
    reply = inverted(web, "headless", {"If-None-Match": '"other"'})
    assert is_inverted(reply)
    assert inverted(web, "headless", {"If-None-Match": reply.headers["ETag"]}).status == 304


def test_slow_origin_delays_no_other_source_and_holds_only_its_share():
    release = threading.Event()
    with Origin(
        {"a.png": PNG, "slow": lambda handler: release.wait(30) and handler.answer(200, PNG)}
    ) as origin:
        sources = [f"--source={name}={origin.url}/" for name in ("web", "other")]
        with (
            Server(*sources, *ONE_WORKER, "--max-connections", "16") as server,
            ThreadPoolExecutor(4) as pool,
        ):
            waiting = [pool.submit(inverted, server, "slow") for _ in range(4)]
            until(lambda: len(origin.asked) == 4)
            inverted(server, "a.png").problem(503)
            assert is_inverted(inverted(server, "a.png", source="other"))
            release.set()
            assert all(is_inverted(each.result()) for each in waiting)


def crowd(pool, server, source, count, held):
    """Asks for the key "slow" `count` times, and waits until all but `held` are refused."""
    asked = [pool.submit(inverted, server, "slow", source=source) for _ in range(count)]
    until(lambda: sum(each.done() for each in asked) == count - held)
    assert all(each.result().status == 503 for each in asked if each.done())
    return [each for each in asked if not each.done()]


@pytest.mark.parametrize(
    ("flags", "data", "shares"),
    [
        (["--max-body-mb", "1", "--host-memory-mb", "44"], LARGEST, [4, 2, 1]),  # 16.5 MiB for uploads
        (["--max-connections", "32"], PNG, [8, 4, 2, 1]),
    ],
    ids=["memory", "connections"],
)
def test_stalled_origins_leave_room_for_other_sources(tmp_path, flags, data, shares):
    release = threading.Event()

    def stall(handler):
        part = len(data) // 2
        handler.answer(200, data[:part], Content_Length=len(data))
        release.wait(30)
        handler.wfile.write(data[part:])

    with Origin({"a.png": data, "slow": stall}) as origin:
        sources = [f"--source={name}={origin.url}" for name in ("web", *range(len(shares)))]
        folder = f"--source=disk={fill(tmp_path, {'a.png': data})}"
        with Server(*sources, folder, *flags, "--queue", "64") as server, ThreadPoolExecutor(32) as pool:
            waiting = []
            for source, share in enumerate(shares):
                waiting += crowd(pool, server, source, share + 2, share)
            assert all(is_inverted(inverted(server, "a.png", source=name)) for name in ("disk", "web"))
            release.set()
            assert all(is_inverted(each.result()) for each in waiting)
            assert is_inverted(inverted(server, "a.png", source=0))


def test_largest_file_fits_the_smallest_memory(origin):
    with Server(f"--source=web={origin.url}", "--max-body-mb", "1", "--host-memory-mb", "6") as server:
        assert all(is_inverted(inverted(server, key)) for key in ("largest", "largest-unsaid") * 2)


def test_timeout_holds_for_silence_and_for_a_trickle(origin):
    origin.files["silent"] = lambda _: time.sleep(5)
    with Server(f"--source=web={origin.url}", "--timeout", "0.4") as server:
        for key in ("silent", "trickle"):
            assert inverted(server, key).problem(504)["code"] == "origin_timeout"
        await_metric(server, 'filterd_fetch_failures_total{source="web",code="origin_timeout"}', 2)
        inverted(server, "silent", {"If-None-Match": '"any"'}).problem(504)
        assert origin.asked[-1] == ("HEAD", "/base/silent")


def test_fetch_ends_when_its_client_leaves(web, origin):
    with connect(web, b"GET /v1/filter?src=web/trickle HTTP/1.1\r\nHost: test\r\n\r\n"):
        until(
            lambda: (
                origin.asked[-1:] == [("GET", "/base/trickle")] and origin.seen[-1].path == "/base/trickle"
            )
        )
    await_metric(web, 'filterd_requests_total{route="filter",status="499"}', 1)


@pytest.mark.parametrize(
    ("address", "is_trusted", "status"),
    [("127.0.0.1", True, 200), ("127.0.0.1", False, 502), ("127.0.0.2", True, 502)],
)
def test_certificate_is_verified(tmp_path, address, is_trusted, status):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=origin -addext"
    subprocess.run(
        [*command.split(), f"subjectAltName=IP:{address}", "-keyout", key, "-out", certificate], check=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    env = {"SSL_CERT_FILE": str(certificate) if is_trusted else ""}
    with Origin(FILES, tls) as origin, Server(f"--source=web={origin.url}", env=env) as server:
        assert inverted(server, "a.png").status == status and len(origin.asked) == (status == 200)


@pytest.mark.parametrize("has_key", [True, False])
def test_s3_request(origin, has_key):
    env = {"AWS_ENDPOINT_URL_S3": origin.root, "AWS_REGION": "eu-west-1", "AWS_SESSION_TOKEN": "session"}
    env |= {"AWS_ACCESS_KEY_ID": "id" * has_key, "AWS_SECRET_ACCESS_KEY": "SECRET" * has_key}
    with Server("--source=web=s3://base/odd one", "--source=all=s3://base", env=env) as server:
        assert is_inverted(inverted(server, ODD_KEY.removeprefix("odd one/")))
        headers = origin.seen[-1].headers
        inverted(server, "forbidden", source="all").problem(502)
        until(lambda: "s3:ListBucket" in server.log())
    if has_key:
        assert "/eu-west-1/s3/aws4_request" in headers["Authorization"] and "SECRET" not in str(headers)
        assert (
            "x-amz-security-token" in headers["Authorization"]
            and headers["x-amz-security-token"] == "session"
        )
    else:
        assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("source", "env", "words"),
    [
        ("web=ftp://hunter2@127.0.0.1/", {}, "http://"),
        ("web=http://127.0.0.1/?key=hunter2", {}, "query"),
        ("web=http://", {}, "host"),
        ("http://hunter2@127.0.0.1/", {}, "NAME=WHERE"),
        ("web=s3://", {}, "bucket"),
        ("web=s3://a", {"AWS_ENDPOINT_URL_S3": "127.0.0.1"}, "AWS_ENDPOINT_URL"),
        ("web=s3://a", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "hunter2"}, "both"),
    ],
)
def test_start_is_refused(source, env, words):
    refusal = refusal_to_start("--source", source, env=env)
    assert words in refusal and "hunter2" not in refusal
