import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from client_support import TOKEN, run
from harness import ROOT
from PIL import Image

PLAYGROUND = ROOT / "clients/playground"


def test_every_file_is_served_as_it_is_on_disk_under_the_policy(cpu_server):
    for path in [*PLAYGROUND.iterdir(), ROOT / "clients/js/filterd.js"]:
        reply = cpu_server.get(
            "/" if path.name == "index.html" else f"/{path.relative_to(PLAYGROUND.parent)}"
        )
        assert reply.body == path.read_bytes(), f"{path.name} is stale"
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def make_pictures(folder):
    halves = np.full((40, 60, 3), (55, 155, 215), np.uint8)
    halves[:, 30:] = (255, 55, 15)
    y, x = np.mgrid[:40, :60]
    spots = np.zeros((40, 60), np.uint8)
    spots[5:15, 5:15] = spots[20:25, 40:46] = spots[30:32, 20:22] = 255
    plate = np.full((200, 300, 3), 255, np.uint8)
    plate[80:100, 120:160] = (255, 0, 0)
    pictures = {
        "plate.png": plate,
        "wide.png": np.full((1000, 4000), 200, np.uint8),
        "halves.png": halves,
        "halves.tif": halves,
        "mark.png": np.full_like(halves, (1, 2, 3)),
        "ramp.png": np.dstack([4 * x, 6 * y, np.full_like(x, 99)]).astype(np.uint8),
        "spots.png": spots,
        "page.png": np.tile(halves, (5, 5, 1)),
        "deep.png": (1000 + 10 * x).astype(np.uint16),
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / name)
    Image.fromarray(spots).save(folder / "frames.gif", save_all=True, append_images=[Image.fromarray(~spots)])
    (folder / "empty.png").touch()
    (folder / "report.pdf").write_text("%PDF-1.7 and so on")


@pytest.mark.parametrize(
    "browser, program, group",
    [
        ("chromium", "chromium", "quick"),
        pytest.param("chromium", "chromium", "slow", marks=pytest.mark.slow),
        pytest.param("firefox", "firefox-esr", "firefox", marks=pytest.mark.slow),
    ],
)
def test_in_a_browser(browser, program, group, node, cpu_server, locked_server, tmp_path):
    make_pictures(tmp_path)
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/filterd").symlink_to(ROOT / "clients/js")
    env = {
        "BROWSER": browser,
        "GROUP": group,
        "BROWSER_PATH": shutil.which(program) or pytest.skip(f"no {program}"),
        "OPEN_URL": cpu_server.url,
        "LOCKED_URL": locked_server.url,
        "TOKEN": TOKEN,
        "PYTHON": sys.executable,
        "PYTHONPATH": str(ROOT / "clients/python"),
    }
    run(node, Path(__file__).with_name("playground.test.mjs"), cwd=tmp_path, env=env)
