"""The Makefile finds the CUDA toolkit wherever the `nvcc` command lies."""

import shutil
import subprocess

import pytest
from harness import ROOT

NVCC = shutil.which("nvcc")
pytestmark = pytest.mark.skipif(not NVCC, reason="no nvcc")

CALLS_THE_RUNTIME = """
#include <cuda_runtime_api.h>
int main(void) { return *cudaGetErrorName(cudaSuccess) == 0; }
"""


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
