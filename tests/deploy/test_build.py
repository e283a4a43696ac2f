"""The build's view of a machine: its CUDA toolkit, its GPUs and its packages."""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT

NVCC = shutil.which("nvcc")

CALLS_THE_RUNTIME = """
#include <cuda_runtime_api.h>
int main(void) { return *cudaGetErrorName(cudaSuccess) == 0; }
"""


@pytest.mark.skipif(not NVCC, reason="no nvcc")
def test_links_the_runtime_through_a_wrapper_script(tmp_path):
    wrapper, source, program = tmp_path / "nvcc", tmp_path / "probe.c", tmp_path / "probe"
    wrapper.write_text(f'#!/bin/sh\nexec "{NVCC}" "$@"\n')
    wrapper.chmod(0o755)
    source.write_text(CALLS_THE_RUNTIME)
    subprocess.run([wrapper, "-c", source, "-o", f"{program}.o"], check=True)

    make = ["make", f"--eval={program}: {program}.o; $(LINK)", f"NVCC={wrapper}", "CUDA=1", program]
    result = subprocess.run(make, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert subprocess.run([program]).returncode == 0


def run_with(folder, scripts, *command):
    """Runs a command with shell scripts standing in for programs, and without the outer make's settings."""
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


ALL = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 compute_75"


@pytest.mark.parametrize(
    "gpus, settings, code",
    [
        ("", [], ""),
        ("6.1", [], ""),
        ("9.0 9.0", [], "sm_90 compute_90"),
        ("10.0 8.7", ["CUDA_ARCHS=native"], "sm_87 sm_100 compute_87"),
        ("12.0", [], "compute_75"),
        ("9.0", ["CUDA=0"], ""),
        ("", ["CUDA_ARCHS=80"], "sm_80 compute_80"),
        ("", ["CUDA_ARCHS=all"], ALL),
        ("", ["CUDA=1"], ALL),
        ("9.0", ["deb"], ALL),
    ],
)
def test_builds_for_the_right_gpus(tmp_path, gpus, settings, code):
    scripts = {"nvidia-smi": f"printf '%s\\n' {gpus}", "nvcc": "printf 'sm_%s\\n' 75 80 86 87 89 90 100"}
    make = "make", "--dry-run", f"BUILD={tmp_path}", "all", *settings
    plan = run_with(tmp_path, scripts, *make).stdout
    assert " ".join(dict.fromkeys(re.findall(r"code=(\w+)", plan))) == code
    assert ("Building for the CPU and for GPUs" if code else "Building for the CPU alone") in plan


@pytest.mark.parametrize(
    "release, is_enough", [("9.2", False), ("11.5", False), ("11.8", True), ("13.0", True)]
)
def test_an_old_nvcc_is_named(tmp_path, release, is_enough):
    scripts = {"nvcc": f"echo 'Cuda compilation tools, release {release}, V{release}.89'"}
    result = run_with(tmp_path, scripts, "make", "--dry-run", "clean", "CUDA=1")
    assert (result.returncode == 0) == is_enough
    assert (f"nvcc is {release}, and must be 11.8 or later" in result.stderr) != is_enough


@pytest.mark.skipif(not shutil.which("dpkg"), reason="no dpkg")
@pytest.mark.parametrize("version, is_enough", [("4.3.0-6ubuntu0.7", False), ("4.5.0-6", True)])
def test_an_old_library_is_named_before_anything_is_installed(tmp_path, version, is_enough):
    scripts = {
        "dpkg-query": "exit 1",
        "apt-cache": f"echo '  Candidate: {version}'",
        "apt-get": 'echo "apt-get $*"',
        "sudo": 'exec "$@"',
    }
    result = run_with(tmp_path, scripts, ".ci/need", "gcc", "libtiff-dev")
    assert (result.returncode == 0) == (" install " in result.stderr) == is_enough
    assert (f"libtiff-dev is {version}, and must be 4.5 or later" in result.stderr) != is_enough
