"""Runs the C test programs: unit tests plain and sanitized, twin tests on the emulator and on a GPU."""

import subprocess

import pytest
from harness import BUILD, ROOT, built


def programs(folder):
    return [f"tests/{folder}/{path.stem}" for path in sorted((ROOT / "tests" / folder).glob("test_*.c"))]


def run(path):
    result = subprocess.run([path], capture_output=True, text=True, errors="replace", timeout=1200)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-6000:]


@pytest.mark.parametrize("variant", ["", "asan"], ids=["release", "asan"])
@pytest.mark.parametrize("program", programs("unit"))
def test_unit(program, variant):
    run(built(variant, program))


@pytest.mark.parametrize("program", programs("twins"))
def test_twins_emulated(program):
    run(built("emulated", program))


@pytest.mark.parametrize("program", programs("twins"))
def test_twins_on_gpu(program, gpu):
    run(BUILD / program)
