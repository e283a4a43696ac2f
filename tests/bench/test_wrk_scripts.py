"""The scripts in clients/wrk, against the real server."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest
from harness import ROOT, Server, encode

pytestmark = pytest.mark.skipif(not shutil.which("wrk"), reason="needs make wrk-setup")


def wrk(script, url, *arguments, **variables):
    command = [
        "wrk",
        "-t2",
        "-c2",
        "-d1",
        "--timeout=20",
        "-s",
        ROOT / "clients/wrk" / script,
        url,
        "--",
        *arguments,
    ]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **variables})


def status_counts(report):
    return {int(status): int(count) for status, count in re.findall(r"^(\d{3}) +(\d+)", report, re.MULTILINE)}


@pytest.fixture
def image(tmp_path, photo):
    path = tmp_path / "a photo.jpg"
    path.write_bytes(encode(photo[:64, :64], "JPEG"))
    return path


def test_one_image_counts_every_answer_and_reports_stages(image):
    with Server("--token", "sesame") as guarded:
        report = wrk("image.lua", guarded.url + "/v1/filter/blur:2", image, FILTERD_TOKEN="sesame").stdout
    assert status_counts(report) == {200: int(re.search(r"(\d+) requests in", report)[1])}
    mean, peak = map(float, re.search(r"^total +(\S+) +(\S+)$", report, re.MULTILINE).groups())
    assert 0 < mean <= peak


def test_mix_follows_its_weights_and_shows_an_error(cpu_server, image):
    mix = image.with_name("mix.txt")
    (image.parent / "paper.pdf").write_bytes(b"%PDF-1.7\n" + bytes(100))
    lines = [
        "\ufeff# As Notepad saves it",
        "",
        f"3 /v1/filter/gray {image.name} ",
        "1\t/v1/filter/gray\tpaper.pdf",
    ]
    mix.write_bytes("\r\n".join(lines).encode())
    report = wrk("mix.lua", cpu_server.url, mix).stdout
    counts = status_counts(report)
    assert set(counts) == {200, 415}
    total = sum(counts.values())
    assert abs(counts[415] - total / 4) < 5 * (total * 3 / 16) ** 0.5  # Five standard deviations.
    assert '"code"' in report


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n/v1/stats a.jpg", "mix.txt:2: expected"),
        ("1 /v1/stats b.jpg", "b.jpg: No such"),
        ("#", "no requests"),
    ],
)
def test_bad_mix_names_the_cause(cpu_server, tmp_path, text, message):
    (tmp_path / "mix.txt").write_text(text)
    result = wrk("mix.lua", cpu_server.url, tmp_path / "mix.txt")
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize(("steps", "failing"), [("blur:2", False), ("crop:900,900,1,1", True)])
def test_throughput_counts_errors(cpu_server, image, steps, failing):
    summary = json.loads(
        wrk("throughput.lua", f"{cpu_server.url}/v1/filter/{steps}", image).stdout.splitlines()[-1]
    )
    assert summary["answers"] > 0 and summary["socket_errors"] == 0
    assert summary["status_errors"] == (summary["answers"] if failing else 0)


def test_throughput_sends_images_in_turn(cpu_server, image, tmp_path):
    (tmp_path / "bad").write_bytes(b"no image")
    result = wrk("throughput.lua", f"{cpu_server.url}/v1/filter/invert", image, tmp_path / "bad")
    summary = json.loads(result.stdout.splitlines()[-1])
    assert summary["answers"] > 8 and abs(summary["status_errors"] - summary["answers"] / 2) <= 2


@pytest.mark.parametrize("count", [1, 2])
def test_the_benchmark_sends_nothing_before_its_gate_opens(image, count):
    with Server() as server:
        command = [
            "wrk",
            "-t2",
            "-c2",
            "-d2",
            "-s",
            ROOT / "tests/bench/gated.lua",
            f"{server.url}/v1/filter",
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--", *[image] * count], **pipes) as load:
            assert load.stdout.readline().startswith("Running")
            time.sleep(0.2)
            assert "/v1/filter" not in server.log()
            summary = json.loads(load.communicate()[0].splitlines()[-1])
    assert summary["answers"] > 0 and summary["status_errors"] == 0
