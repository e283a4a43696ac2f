"""The example back end, and the nginx configuration as shipped."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from client_support import TOKEN, listening, run
from harness import ROOT, encode, free_port
from nginx import fetch, proxied
from PIL import Image


@pytest.fixture
def nginx(tmp_path):
    with proxied(tmp_path) as running:
        yield running


def test_the_example_in_chromium_through_nginx(node, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("no Chromium")
    Image.new("RGB", (1500, 1000), (200, 40, 40)).save(tmp_path / "red.png")
    Image.new("RGB", (500, 200), (40, 40, 200)).save(tmp_path / "blue.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "red.png").read_bytes()[:-300])
    (tmp_path / "notes.pdf").write_bytes(b"%PDF-1.7 and so on")
    (tmp_path / "huge.png").write_bytes(bytes(2 << 20))
    port = free_port()
    flags = ("--token", TOKEN, "--cors-origin", f"http://127.0.0.1:{port}", "--max-body-mb", "1")
    with proxied(tmp_path, *flags) as (url, server):
        env = {"PORT": str(port), "FILTERD_URL": url, "FILTERD_TOKEN": TOKEN}
        with listening(port, node, ROOT / "clients/webapp/server.js", env=env) as app:
            assert [fetch(app + path).status for path in ("/server.js", "/upload-link", "//")] == [404] * 3
            env = {"CHROMIUM": chromium, "WEBAPP_URL": app}
            run(node, Path(__file__).with_name("webapp.test.mjs"), cwd=tmp_path, env=env)
            link = fetch(f"{app}/upload-link", b"").json()["link"]
        photo = (tmp_path / "blue.png").read_bytes()
        assert TOKEN not in link and fetch(link.replace(":320", "%3A320"), photo).status == 200
        for changed in (link.replace("320", "321"), link.replace("/srgb", "/srgb%2Finvert"), link + "&x.png"):
            fetch(changed, photo).problem(401)
        for log in (server.log(), (tmp_path / "filterd.log").read_text()):
            assert "/v1/multi" in log and not re.search("[0-9a-f]{64}", log)


def open_connections_to(port):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[2].endswith(f":{port:04X}") and row[3] == "01"]


def test_nginx_carries_large_images_both_ways(nginx, rng):
    url, _ = nginx
    noise = rng.integers(0, 256, (1600, 2000, 3), np.uint8)
    reply = fetch(f"{url}/v1/filter/invert", encode(noise, "PPM"))
    assert np.array_equal(reply.pixels(), 255 - noise) and reply.timing["steps"][0]["op"] == "invert"


def test_nginx_reuses_one_connection(nginx, photo):
    url, server = nginx
    seen = []
    for _ in range(3):
        assert fetch(f"{url}/v1/filter/fit:64x64?format=jpeg", encode(photo, "PPM")).image().format == "JPEG"
        seen.append(open_connections_to(server.port))
    assert len(seen[0]) == 1 and seen == [seen[0]] * 3


def test_nginx_passes_errors_and_the_playground_but_not_metrics(nginx, photo):
    url, _ = nginx
    assert fetch(f"{url}/v1/filter/blurr:2", encode(photo)).problem(400)["step"] == 1
    assert [fetch(url + path).status for path in ("/", "/playground/app.js", "/metrics")] == [200, 200, 404]


def test_nginx_hides_metrics_however_they_are_spelt(nginx):
    url, _ = nginx
    for path in (
        "/metrics/",
        "/Metrics",
        "/METRICS/?a=1",
        "//metrics",
        "/%6Detrics",
        "/metrics%2F",
        "/%256Detrics",
    ):
        assert fetch(url + path).status == 404, path
