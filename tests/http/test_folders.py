"""GET with src=: pictures from a folder, and all that may not be read."""

import os
import socket
import sys
from urllib.parse import quote

import pytest
from harness import Server, form
from origins import BEARER, ODD_KEY, TOKEN, base64url, fill, refusal_to_start, signed
from wire import PNG, await_metric, is_inverted, log_lines, metrics, until

DAMAGED = PNG.replace(b"IDAT", b"SECR")
LARGEST = PNG.ljust(1 << 20, b"\0")
PLAIN_KEYS = ["shoes/red.png", ODD_KEY, "a..b/c.", "100%00.png", "n" * 255]

# Runs a program with openat2 (437) failing as ENOSYS (38), as some container sandboxes have it.
WITHOUT_OPENAT2 = """
import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 437), (0x06, 0, 0, 0x50000 | 38), (0x06, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
assert not prctl(38, 1, 0, 0, 0) and not prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)))
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = dict.fromkeys(
        [*PLAIN_KEYS, ".hidden.png", ".git/a.png", "back\\slash.png", "../outside.png"], PNG
    )
    files |= {"notes.txt": b"SECRET", "data.bin": b"SECRET\0\1" * 9, "damaged.png": DAMAGED, "empty.png": b""}
    files |= {"largest.png": LARGEST, "too-large.png": LARGEST + b"\0", "form": form(image=PNG)[0]}
    root = fill(tmp_path_factory.mktemp("top") / "root", files)
    links = {"in.png": "shoes/red.png", "shoes/up.png": "../in.png", "boots": "shoes", "loop": "loop"}
    links |= {"out.png": "../outside.png", "top": "..", "absolute.png": root.parent / "outside.png"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(root / "socket"))
    return root


@pytest.fixture(scope="module")
def shop(folder):
    with Server("--source", f"shop={folder}", "--max-body-mb", "1") as running:
        yield running


def inverted(server, key, headers=None):
    return server.get("/v1/filter/invert?src=" + quote("shop/" + key), headers)


@pytest.mark.parametrize(
    "route",
    ["filter/blur:2?format=jpeg&", "stats?", "blobs/gray?", "hog?", "info?", "multi/gray?a.png&b.jpg&"],
)
def test_get_answers_as_a_post_of_the_file(shop, route):
    got, posted = shop.get(f"/v1/{route}src=shop/in.png"), shop.send(f"/v1/{route}", PNG)
    assert got.status == 200 and got.body == posted.body
    assert got.headers["X-Image"] == posted.headers["X-Image"]


def test_head_has_the_headers_alone(shop):
    got, head = inverted(shop, "in.png"), shop.send("/v1/filter/invert?src=shop/in.png", method="HEAD")
    assert (head.status, head.body) == (200, b"")
    assert all(head.headers[name] == got.headers[name] for name in ("Content-Length", "ETag", "X-Image"))


@pytest.mark.parametrize("key", [*PLAIN_KEYS, "in.png", "shoes/up.png", "boots/red.png", "largest.png"])
def test_what_lies_beneath_is_read(shop, key):
    assert is_inverted(inverted(shop, key))
    assert is_inverted(shop.get("/v1/filter/invert?src64=" + base64url("shop/" + key)))


@pytest.mark.parametrize(
    "key",
    [
        *["", "/in.png", "shoes//red.png", "shoes/", "../outside.png", "shoes/../in.png", "./in.png"],
        *[
            ".hidden.png",
            ".git/a.png",
            "back\\slash.png",
            "in.png\0",
            "in.png\n",
            "in\x7f",
            "in\x85",
            "a/" * 512 + "b",
        ],
    ],
    ids=lambda key: ascii(key[:20]),
)
def test_key_that_could_lead_elsewhere_is_refused(shop, key):
    inverted(shop, key).problem(400)
    shop.get("/v1/filter?src64=" + base64url("shop/" + key)).problem(400)


@pytest.mark.parametrize(
    "key",
    [
        *["none.png", "out.png", "top/outside.png", "top/root/in.png", "absolute.png", "loop"],
        *["shoes", "pipe", "socket", "in.png/a", "n" * 256, "a/" * 511 + "bb"],
    ],
    ids=lambda key: key[:20],
)
def test_all_else_looks_like_a_missing_file(shop, key):
    assert inverted(shop, key).problem(404) == shop.get("/v1/filter?src=other/in.png").problem(404)


@pytest.mark.parametrize(
    "query",
    [
        "src",
        "src=",
        "src=shop",
        "src=/in.png",
        "src=shop/in.png&src=shop/in.png",
        "src64=c2hvc",
        "src64=c2h+cC9h",
    ],
)
def test_unclear_src(shop, query):
    shop.get("/v1/filter?" + query).problem(400)


@pytest.mark.parametrize("key", ["notes.txt", "data.bin", "damaged.png", "empty.png", "too-large.png"])
def test_errors_are_an_uploads_but_quote_nothing(shop, folder, key):
    posted = shop.send("/v1/filter", (folder / key).read_bytes())
    reply = inverted(shop, key)
    assert reply.problem(posted.status)["code"] == posted.json()["code"]
    assert reply.headers["Cache-Control"] == "no-store" and "ETag" not in reply.headers
    assert not any(word in reply.body for word in (b"SECR", b"SECR".hex().encode(), bytes(folder)))


def test_log_has_the_cause(shop):
    inverted(shop, "damaged.png", {"X-Request-Id": "damaged"})
    assert (
        "PNG" in until(lambda: [line for line in log_lines(shop) if line.get("id") == "damaged"])[0]["cause"]
    )


def test_file_is_never_a_form(shop):
    inverted(shop, "form", form()[1]).problem(415)


def test_methods(shop):
    for method in ("POST", "PUT"):
        assert "GET" in shop.send("/v1/filter?src=shop/in.png", PNG, method=method).problem(400)["detail"]
    assert "src=" in shop.get("/v1/filter").problem(405)["detail"]
    assert shop.send("/v1/filter?src=shop/in.png", method="DELETE").headers["Allow"] == "GET, HEAD, OPTIONS"


def test_token_or_signature_is_needed(folder):
    address = "/v1/filter/invert?src=shop/in.png"
    with Server("--source", f"shop={folder}", "--token", TOKEN) as server:
        assert is_inverted(server.get(address, BEARER)) and is_inverted(server.get(signed(address, "never")))
        assert is_inverted(
            server.get(signed("/v1/filter/invert?src64=" + base64url("shop/" + ODD_KEY), "never"))
        )
        for key in ("shop/in.png", "shop/none.png", "none/in.png", "shop/.."):
            server.get("/v1/filter?src=" + key).problem(401)
        server.get(signed(address, "never").replace("in.png", "shoes/red.png")).problem(401)
        server.get(signed(address, 1)).problem(401)
        server.send(signed(address, "never"), PNG).problem(400)
        assert "never" in server.send(signed("/v1/filter/invert", "never"), PNG).problem(401)["detail"]


def test_without_openat2_no_link_is_followed(folder):
    with Server("--source", f"shop={folder}", under=[sys.executable, "-c", WITHOUT_OPENAT2]) as server:
        assert is_inverted(inverted(server, "shoes/red.png"))
        for key in ("in.png", "out.png", "top/outside.png", "pipe", "shoes", "none/a.png"):
            inverted(server, key).problem(404)
        until(lambda: "openat2" in server.log())


def test_folder_may_be_replaced(tmp_path):
    fill(tmp_path, {"old/a.png": b"", "new/a.png": PNG})
    current = tmp_path / "current"
    current.symlink_to("old")
    with Server("--source", f"shop={current}") as server:
        current.unlink()
        assert str(tmp_path) not in inverted(server, "a.png").problem(502)["detail"]
        current.symlink_to("new")
        assert is_inverted(inverted(server, "a.png"))


def test_bill_is_counted(folder):
    with Server(env={"FILTERD_SOURCE": f"other={folder}, shop={folder}"}) as server:
        reply = server.get("/v1/filter?src=shop/in.png&format=webp")
        assert (
            0 < reply.timing["fetch_ms"] < reply.timing["total_ms"]
            and "fetch;" in reply.headers["Server-Timing"]
        )
        server.send("/v1/filter?src=shop/in.png&format=webp", method="HEAD")
        inverted(server, "none.png")
        assert "fetch_ms" not in server.filter("", PNG).timing
        await_metric(server, 'filterd_requests_total{route="filter",status="200"}', 3)
        counted = metrics(server)
    assert counted['filterd_result_bytes_total{format="webp"}'] == len(reply.body)
    assert counted['filterd_fetched_bytes_total{source="shop"}'] == 2 * len(PNG)
    assert counted['filterd_fetch_seconds_count{source="shop"}'] == 3
    assert counted['filterd_fetch_failures_total{source="shop",code="not_found"}'] == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--source", "shop=/no/such/folder"], "/no/such/folder"),
        (["--source", f"shop={__file__}"], "Not a directory"),
        (["--source", "shop=."] * 2, "name of its own"),
        (["--source", "a/b=."], "NAME=WHERE"),
        (["--source", "shop=.", "--host", "0.0.0.0"], "--token"),
    ],
)
def test_start_is_refused(flags, words):
    assert words in refusal_to_start(*flags)
