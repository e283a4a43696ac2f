import importlib
import shutil
import subprocess
import zlib

import numpy as np
import pytest
from harness import LEFT_OUT, SEED, Server, leave_if_quick

SLOW_FOLDERS = {"bench", "deploy", "soak"}


@pytest.fixture(scope="session")
def gpu():
    """Skips the test on a machine without one."""
    if not shutil.which("nvidia-smi") or subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode:
        pytest.skip("no GPU")


@pytest.fixture(scope="session")
def cpu_server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def gpu_server(gpu):
    with Server(backend="cuda") as running:
        yield running


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def server(request):
    """Runs the test once on each back end."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture(scope="module")
def emulated_server():
    flags = ["--devices=0", "--streams=2", "--gpu-memory-mb=256", "--max-body-mb=8", "--host-memory-mb=64"]
    with Server(*flags, "--max-megapixels=1", backend="cuda", variant="emulated") as running:
        yield running


@pytest.fixture(params=["emulated", "gpu"])
def device(request):
    """Runs the test on the CUDA back end: once emulated, and once on a GPU."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def rng(request):
    """Seeded from SEED and the test's name."""
    return np.random.default_rng([SEED, zlib.crc32(request.node.name.encode())])


@pytest.fixture(scope="session")
def photo():
    """A 512x512 RGB photograph that scikit-image ships (NASA, public domain)."""
    return importlib.import_module("skimage.data").astronaut()  # late: the other fixtures work without it


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.path.parent.name in SLOW_FOLDERS or item.get_closest_marker("slow"):
        leave_if_quick()


def pytest_report_teststatus(report):
    """Counts what `make test` leaves out apart from what cannot run on this machine."""
    if report.skipped and LEFT_OUT in str(report.longrepr):
        return LEFT_OUT, "-", "SLOW"
    return None


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):  # One of pytest-xdist's processes, which has seen only a part.
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(k, [])) for k in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
