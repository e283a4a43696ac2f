"""`make install` and `make deb`, each used from outside the checkout."""

import gzip
import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import BUILD, ROOT, Server, encode
from PIL import Image

pytestmark = pytest.mark.skipif(not shutil.which("help2man"), reason="needs make deploy-setup")


def output(*command, cwd=ROOT):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(*arguments):
    """Takes the binary as it is: the other tests are running it."""
    output("make", f"BINARY={BUILD}/filterd", *arguments)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run_first_example(tmp_path, monkeypatch, photo, cpu_server):
    def check(prefix):
        jpeg = encode(photo, "JPEG")
        (tmp_path / "photo.jpg").write_bytes(jpeg)
        monkeypatch.chdir(tmp_path)
        with Server(variant=prefix / "bin") as installed:  # An absolute variant replaces the build folder.
            assert installed.process.args[0] == prefix / "bin/filterd"
            url = f"localhost:{installed.port}/v1/filter/blur:2/sobel"
            output("curl", "--data-binary", "@photo.jpg", "-o", "out.png", url, cwd=tmp_path)
            assert b"<html" in installed.get("/").body
        expected = cpu_server.filter("blur:2/sobel", jpeg).pixels()
        assert np.array_equal(Image.open(tmp_path / "out.png"), expected)

    return check


@pytest.fixture(scope="module")
def deb():
    make("deb")
    [package] = BUILD.glob("filterd_*.deb")
    return package


def test_install_runs_the_first_example_and_uninstall_leaves_nothing(tmp_path, run_first_example):
    stage = tmp_path / "staging area"
    places = (f"DESTDIR={stage}", "PREFIX=/opt/filterd")
    make("install", *places)
    prefix = stage / "opt/filterd"
    assert (
        "ExecStart=/opt/filterd/bin/filterd\n" in (prefix / "lib/systemd/system/filterd.service").read_text()
    )
    run_first_example(prefix)
    make("uninstall", *places)
    assert not files_under(stage)


def test_systemd_accepts_the_unit(tmp_path):
    make("install", f"PREFIX={tmp_path}")
    unit = tmp_path / "lib/systemd/system/filterd.service"
    result = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert result.returncode == 0 and "filterd" not in result.stderr, result.stderr


def test_deb_runs_the_first_example(deb, tmp_path, run_first_example):
    root = tmp_path / "root"
    output("dpkg-deb", "--extract", deb, root)
    assert files_under(root) == {
        "etc/default/filterd",
        "usr/bin/filterd",
        "usr/lib/systemd/system/filterd.service",
        "usr/share/man/man1/filterd.1.gz",
    }
    assert "libmicrohttpd" in output("dpkg-deb", "--field", deb, "Depends")
    assert output("dpkg-deb", "--field", deb, "Version").strip() in output(
        root / "usr/bin/filterd", "--version"
    )
    run_first_example(root / "usr")


def test_manual_page_has_an_entry_for_every_flag(deb, tmp_path):
    output("dpkg-deb", "--extract", deb, tmp_path)
    page = gzip.decompress((tmp_path / "usr/share/man/man1/filterd.1.gz").read_bytes()).decode()
    entries = re.findall(r"^\.[HT]P\n.*?(--[a-z-]+)", page.replace("\\-", "-"), re.MULTILINE)
    flags = re.findall(r"^ +(--[a-z-]+)", output(BUILD / "filterd", "--help"), re.MULTILINE)
    assert "--port" in flags and set(flags) <= set(entries)


def test_shipped_files_set_only_variables_that_exist():
    flags = re.findall(r"--([a-z-]+)", output(BUILD / "filterd", "--help"))
    known = {flag.upper().replace("-", "_") for flag in flags}
    text = "".join(path.read_text() for path in (ROOT / "docker").rglob("*") if path.is_file())
    used = set(re.findall(r"FILTERD_([A-Z_]+)", text))
    assert used and used <= known
