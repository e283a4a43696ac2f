"""Stored pictures through the shipped nginx configuration."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from client_support import listening, run
from harness import ROOT, encode, free_port
from nginx import fetch, proxied
from origins import BEARER, TOKEN, Origin, fill, signed
from wire import PNG, is_inverted, metrics, until

pytestmark = pytest.mark.slow
FLAGS = ["--token", TOKEN, "--preset", "any=?format=auto", "--preset", "negative=invert", "--public", "shop"]


@pytest.fixture
def shop(tmp_path):
    folder = fill(tmp_path / "shop", {"a.png": PNG, "a+b.png": PNG})
    sources = [f"--source={name}={folder}" for name in ("shop", "vault")]
    with proxied(tmp_path, *FLAGS, *sources, "--cors-origin", "https://app.example") as (url, _):
        yield url


def test_accept_is_reduced_to_the_formats_on_offer(shop):
    for accept, kind, cache in [
        ("image/avif,image/webp,*/*;q=0.8", "avif", "MISS"),
        ("text/html, IMAGE/WEBP;q=0.5, image/avif ;v=1", "avif", "HIT"),
        ("image/webp", "webp", "MISS"),
        ("image/avif;q=0,image/webp;q=0.01", "webp", "HIT"),
        ("*/*", "jpeg", "MISS"),
        ("image/avif; v=1; q=0.00, image/webp;q=0, image/avif-sequence, x-image/webp", "jpeg", "HIT"),
    ]:
        headers = fetch(f"{shop}/v1/preset/any/shop/a.png", headers={"Accept": accept}).headers
        assert (headers["Content-Type"], headers["X-Cache"]) == (f"image/{kind}", cache), accept
        assert "Accept" in headers["Vary"]


def test_origins_and_forms_are_kept_apart(shop):
    address = shop + signed("/v1/multi?a.png&src=vault/a.png", "never")
    assert fetch(address).headers["Content-Type"] == "application/x-tar"
    assert "form-data" in fetch(address, headers={"Accept": "multipart/form-data"}).headers["Content-Type"]
    assert fetch(address, headers={"Origin": "https://app.example"}).headers["Access-Control-Allow-Origin"]


def test_private_picture_is_never_kept(shop, tmp_path):
    address = "/v1/preset/negative/vault/a%2Bb.png"
    for link, headers in [(address, BEARER), (signed(address, 1 << 40), {})]:
        reply = fetch(shop + link, headers=headers)
        assert is_inverted(reply)
        assert fetch(shop + link, headers={**headers, "If-None-Match": reply.headers["ETag"]}).status == 304
    fetch(shop + address).problem(401)
    fetch(f"{shop}/v1/preset/negative/shop/none.png").problem(404)
    assert not [path for path in (tmp_path / "filterd").rglob("*") if path.is_file()]
    assert [fetch(shop + signed(address, "never")).headers["X-Cache"] for _ in range(2)] == ["MISS", "HIT"]


def test_concurrent_misses_fetch_once_and_a_stale_picture_is_revalidated(tmp_path):
    release = threading.Event()
    files = {"a.png": lambda handler: release.wait(30) and handler.answer(200, PNG, ETag='"1"')}
    with (
        Origin(files) as origin,
        proxied(tmp_path, *FLAGS, f"--source=shop={origin.url}", "--max-age", "2") as (url, server),
    ):
        address = f"{url}/v1/preset/negative/shop/a.png"
        with ThreadPoolExecutor(6) as pool:
            waiting = [pool.submit(fetch, address) for _ in range(6)]
            until(lambda: origin.asked)
            time.sleep(0.2)
            release.set()
            assert all(is_inverted(each.result()) for each in waiting)
        until(lambda: fetch(address).headers["X-Cache"] == "REVALIDATED")
        assert [method for method, _ in origin.asked].count("GET") == 1
        assert metrics(server)['filterd_requests_total{route="preset",status="200"}'] == 1


def test_concurrent_errors_wait_a_bounded_time_and_are_not_kept(tmp_path):
    count, turn_seconds = 40, 0.5
    files = {"late.png": lambda handler: time.sleep(0.2) or handler.answer(404, b"")}
    with Origin(files) as origin, proxied(tmp_path, *FLAGS, f"--source=shop={origin.url}") as (url, _):
        address = f"{url}/v1/preset/negative/shop/late.png"
        start = time.monotonic()
        with ThreadPoolExecutor(count) as pool:
            assert {reply.status for reply in pool.map(fetch, [address] * count)} == {404}
        assert time.monotonic() - start < count * turn_seconds / 2
        files["late.png"] = PNG
        assert is_inverted(fetch(address))


def test_gallery_in_chromium(node, tmp_path, photo):
    chromium = shutil.which("chromium") or pytest.skip("no Chromium")
    folder = fill(
        tmp_path / "photos", {"a.png": encode(photo // 2), 'R&D "<b>" 100%.jpg': encode(photo, "JPEG")}
    )
    port = free_port()
    with proxied(tmp_path, "--token", TOKEN, "--source", f"gallery={folder}") as (url, _):
        env = {"PORT": str(port), "FILTERD_URL": url, "FILTERD_TOKEN": TOKEN, "GALLERY": str(folder)}
        with listening(port, node, ROOT / "clients/webapp/server.js", env=env) as app:
            env = {"CHROMIUM": chromium, "WEBAPP_URL": app}
            visits = json.loads(run(node, Path(__file__).with_name("gallery_visits.mjs"), env=env).stdout)
        for visit, cache in zip(visits, ("MISS", "HIT"), strict=True):
            assert [(sent["content-type"], sent["x-cache"]) for sent in visit["replies"]] == [
                ("image/avif", cache)
            ] * 3
        widths = sorted(json.loads(sent["x-image"])["width"] for sent in visits[0]["replies"])
        assert widths == [192, 512, 512]
        card = fetch(visits[0]["card"]).image()
    assert (card.format, card.size) == ("JPEG", (1200, 630))
    is_title = np.array(card.convert("L")) > 240
    assert is_title[480:570].sum() > 5000 and not is_title[:450].any()
