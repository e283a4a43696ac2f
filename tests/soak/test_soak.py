"""The soak in short, under the sanitizers."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_short_soak(variant):
    command = [sys.executable, Path(__file__).with_name("soak.py"), "--requests=1000", f"--variant={variant}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
