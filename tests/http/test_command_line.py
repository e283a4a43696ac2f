"""Flags, variables and the choice of a back end."""

import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT, Server
from wire import PNG, metrics

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def run(*flags, env=None):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(
        [BUILD / "filterd", *flags], capture_output=True, text=True, env=environment, timeout=60
    )


def test_version():
    assert re.fullmatch(r"filterd \d+\.\d+\.\d+\n", run("--version").stdout)


def test_every_flag_is_documented():
    manual = (ROOT / "docs/running.md").read_text()
    flags = re.findall(r"^  (--[a-z-]+)", run("--help").stdout, re.MULTILINE)
    assert len(flags) > 15 and not [flag for flag in flags if f"`{flag}" not in manual]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--prot 80", "--prot"),
        ("photo.jpg", "--help"),
        ("--port", "needs a value"),
        ("--token --port 80", "needs a value"),
        ("--port 65536", "0 to 65535"),
        ("--workers=1.5", "whole"),
        ("--timeout nan", "--timeout"),
        ("--max-body-mb 10MB", "10MB"),
        ("--backend gpu", "auto|cuda|cpu"),
        ("--devices 0,,1", "--devices"),
        ("--token=", "empty"),
        ("--cors-origin app.example", "https://"),
        ("--cors-origin https://app.example/page", "https://"),
        ("--host-memory-mb 100", "--max-body-mb"),
    ],
)
def test_bad_flag(flags, words):
    result = run(*flags.split())
    assert result.returncode == 2 and words in result.stderr


def test_bad_variable_is_named():
    assert "FILTERD_MAX_BODY_MB" in run(env={"FILTERD_MAX_BODY_MB": "lots"}).stderr


def test_flags_override_variables():
    with Server(
        "--queue=7", env={"FILTERD_QUEUE": "9", "FILTERD_WORKERS": "5", "FILTERD_TOKEN": ""}
    ) as server:
        seen = metrics(server)
        assert (seen["filterd_queue_capacity"], seen["filterd_workers"]) == (7, 5)
        assert server.filter("", PNG).status == 200


def test_port_in_use(cpu_server):
    result = run("--backend", "cpu", "--port", str(cpu_server.port))
    assert result.returncode == 1 and "in use" in result.stderr and str(cpu_server.port) in result.stderr


def test_cuda_without_a_gpu_exits_with_the_cause():
    result = run("--backend", "cuda", "--port", "0", env=NO_GPU)
    assert result.returncode == 1 and re.search(r"cannot use the cuda back end: \w+", result.stderr)


def test_auto_without_a_gpu_says_why_it_took_the_cpu():
    with Server(backend="auto", env=NO_GPU) as server:
        assert server.filter("", PNG).timing["backend"] == "cpu"
        assert re.search(r"using the cpu back end: \w+", server.log())
