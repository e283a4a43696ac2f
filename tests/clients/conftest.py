import re
import shutil
import sys

import numpy as np
import pytest
import tifffile
from client_support import TOKEN, Front, run
from harness import ROOT, Server
from manual import check_images, run_shell
from PIL import Image


@pytest.fixture(scope="session")
def node():
    return shutil.which("node") or pytest.skip("no Node.js")


@pytest.fixture(scope="session")
def locked_server():
    """Wants a token, and has limits that a test can pass cheaply."""
    with Server("--token", TOKEN, "--max-body-mb", "4") as running:
        yield running


@pytest.fixture
def front(cpu_server):
    with Front(cpu_server) as running:
        yield running


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """The bin folder of a virtual environment with the client's wheel, built as from a git URL."""
    for module in ("urllib3", "tqdm", "ensurepip", "wheel"):
        pytest.importorskip(module)
    home = tmp_path_factory.mktemp("python")
    repository = home / "repository"
    shutil.copytree(ROOT / "clients/python", repository / "clients/python")
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Client"]):
        run("git", *command, cwd=repository)
    run(sys.executable, "-m", "venv", "--system-site-packages", home / "venv")
    url = f"git+file://{repository}#subdirectory=clients/python"
    run(home / "venv/bin/pip", "wheel", "--no-index", "--no-build-isolation", "--no-deps", url, cwd=home)
    run(home / "venv/bin/pip", "install", "--no-index", *home.glob("filterd-*.whl"))
    shutil.rmtree(repository)
    return home / "venv/bin"


@pytest.fixture(scope="session")
def node_project(node, tmp_path_factory):
    """A folder with the JavaScript client installed from its packed archive."""
    project = tmp_path_factory.mktemp("node")
    (project / "package.json").write_text('{"type": "module"}')
    offline = ("--offline", "--no-audit", "--no-fund", "--no-update-notifier")
    run("npm", "install", *offline, "--install-links", ROOT / "clients/js", cwd=project)
    assert not (project / "node_modules/filterd").is_symlink()
    return project


@pytest.fixture
def pictures(tmp_path, photo):
    """A folder with the files that the manual's examples name."""
    large = Image.fromarray(photo).resize((1600, 1200))
    large.save(tmp_path / "photo.jpg", quality=90)
    large.convert("L").save(tmp_path / "part.bmp")
    large.convert("L").save(tmp_path / "scan.png", compress_level=1)
    Image.new("RGBA", (200, 80), (255, 255, 255, 200)).save(tmp_path / "logo.png")
    for name in ("good.png", "board.png", "flat.png", "coins.png", "cells.png", "snapshot.jpg"):
        Image.fromarray(photo[:64, :64, 1]).save(tmp_path / name)
    small = Image.fromarray(photo[:64, :64])
    small.save(tmp_path / "product.png")
    small.save(tmp_path / "animation.gif", save_all=True, append_images=[small.rotate(90)])
    (tmp_path / "scan.jpg").symlink_to("photo.jpg")
    deep = photo[:64, :64, 1].astype("u2") * 16
    Image.fromarray(deep).save(tmp_path / "frame.png")
    np.save(tmp_path / "cells.npy", deep)
    np.save(tmp_path / "slice.npy", deep.astype("i2") - 1024)
    with open(tmp_path / "frame.bin", "wb") as frame:
        frame.truncate(2448 * 2048 * 2)
    cube = (np.arange(6 * 8 * 60) * 37 % 4000 + 1).astype("u2").reshape(6, 8, 60)
    tifffile.imwrite(tmp_path / "cube.tif", cube, photometric="minisblack", planarconfig="contig")
    np.save(tmp_path / "basis.npy", np.linalg.eigh(np.cov(cube.reshape(-1, 60).T))[1][:, :-4:-1])
    (tmp_path / "photos").mkdir()
    for name in ("one.jpg", "two words.jpg"):
        Image.fromarray(photo).save(tmp_path / "photos" / name)
    return tmp_path


@pytest.fixture
def server_for(cpu_server, locked_server):
    """The server for an example of the manual. Only one with a token takes signed links."""
    return lambda code: locked_server if re.search("signature|sign_link|signLink", code) else cpu_server


@pytest.fixture
def shell(server_for, pictures):
    """Runs a shell example among the pictures, and returns what it prints."""

    def call(code):
        done = run_shell(code, pictures, server_for(code))
        assert done.status == 0, done.stdout[-3000:] + done.stderr[-3000:]
        check_images(pictures)
        return done.stdout

    return call
