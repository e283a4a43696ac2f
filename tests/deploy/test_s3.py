"""Sources on a real S3 server, rclone's, which checks each request's signature."""

import contextlib
import socket
import subprocess
from urllib.parse import quote

import pytest
from harness import BUILD, Server, free_port
from origins import ODD_KEY, fill
from wire import PNG, is_inverted, until

RCLONE = BUILD / "s3/bin/rclone"
KEY_ID, SECRET = "reader", "a/secret+key"
KEYS = ["a.png", ODD_KEY, "~!$,:@[]{}|^`<>.png", "写真/%41.png"]


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    if not RCLONE.exists():
        pytest.skip("no rclone from conda-forge")
    root = tmp_path_factory.mktemp("s3")
    fill(root / "pictures/the originals", dict.fromkeys(KEYS, PNG))
    port = free_port()
    options = ["--addr", f"127.0.0.1:{port}", "--auth-key", f"{KEY_ID},{SECRET}", "--config", ""]
    with subprocess.Popen([RCLONE, "serve", "s3", root, *options]) as process:
        try:
            until(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def serve(endpoint, secret=SECRET, session=""):
    env = {"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": "", "AWS_SESSION_TOKEN": session}
    env |= {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": secret}
    return Server("--source", "shop=s3://pictures/the originals", env=env)


@pytest.mark.parametrize("session", ["", "a+session/token=="])
def test_objects_are_read_and_revalidated(endpoint, session):
    with serve(endpoint, session=session) as server:
        for key in KEYS:
            address = "/v1/filter/invert?src=shop/" + quote(key)
            reply = server.get(address)
            assert is_inverted(reply), key
            assert server.get(address, {"If-None-Match": reply.headers["ETag"]}).status == 304
        server.get("/v1/filter?src=shop/none.png").problem(404)
        fetched = f'filterd_fetched_bytes_total{{source="shop"}} {len(KEYS) * len(PNG)}\n'
        assert fetched in server.get("/metrics").body.decode()


def test_wrong_key_is_a_502_that_only_the_log_explains(endpoint):
    with serve(endpoint, secret="hunter2") as server:
        detail = server.get("/v1/filter?src=shop/a.png").problem(502)["detail"]
        until(lambda: "credentials" in server.log())
        assert "hunter2" not in server.log() and not any(
            word in detail for word in (KEY_ID, "pictures", "127.")
        )
