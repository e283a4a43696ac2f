"""The soak in short, under the sanitizers; and the overload run."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import encode


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_short_soak(variant):
    command = [sys.executable, Path(__file__).with_name("soak.py"), "--requests=1000", f"--variant={variant}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr


def test_short_overload(photo, tmp_path):
    """Its verdict depends on the machine's speed, so only its table is checked."""
    (tmp_path / "small.jpg").write_bytes(encode(photo[:64, :64], "JPEG"))
    command = [
        sys.executable,
        Path(__file__).with_name("overload.py"),
        "--seconds=1",
        "--image",
        tmp_path / "small.jpg",
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert "| 1000 | defaults |" in result.stdout and "| 100% |" in result.stdout, (
        result.stdout + result.stderr
    )
