"""One measurement: check an answer, warm up, then run wrk."""

import contextlib
import json
import math
import os
import resource
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from inputs import Inputs
from jobs import Job
from results import FILTERD, NVJPEG, PEERS, Run
from servers import BenchError, Server

SCRIPT = Path(__file__).resolve().with_name("gated.lua")
# wrk resizes a connection's buffer for each of several files. With these, that costs it no page faults.
WRK_MALLOC = {name: str(32 << 20) for name in ("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_")}
SOURCE = "inputs"
TIMING_SAMPLES = 5
SAMPLE_PAUSE_SECONDS = 0.15
# A run lasts at least this many times its warm-up, or the requests in flight at its end would decide it.
LEAST_ROUNDS = 3


@dataclass(frozen=True)
class Load:
    connections: int
    threads: int
    cores: int
    seconds: int


def typical(timings: list[str]) -> str:
    """The X-Timing header with the median total."""
    timings = sorted(timings, key=lambda timing: float(json.loads(timing)["total_ms"]))
    return timings[len(timings) // 2] if timings else ""


def timings_during(wrk: "subprocess.Popen[str]", server: Server, path: str, body: bytes) -> list[str]:
    """The X-Timing headers of a few extra requests that were answered while wrk ran."""
    timings = []
    for _ in range(TIMING_SAMPLES):
        time.sleep(SAMPLE_PAUSE_SECONDS)
        with contextlib.suppress(BenchError):  # wrk counts the refusals; this is only a sample.
            timing = server.send(path, body)[1]
            if wrk.poll() is not None:
                break
            timings.append(timing)
    return timings


def timings_alone(server: Server, path: str, body: bytes) -> list[str]:
    """Stops early where requests are slow."""
    timings: list[str] = []
    deadline = time.monotonic() + SAMPLE_PAUSE_SECONDS
    while len(timings) < TIMING_SAMPLES and time.monotonic() < deadline:
        timings.append(server.send(path, body)[1])
    return timings


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_wrk(run: Run, server: Server, job: Job, images: Sequence[Path], load: Load) -> None:
    command = [
        "wrk",
        f"-t{min(load.threads, load.connections)}",
        f"-c{load.connections}",
        f"-d{load.seconds}",
    ]
    command += [
        "--timeout=20",
        "-s",
        str(SCRIPT),
        f"http://127.0.0.1:{server.port}{job.path}",
        "--",
        *map(str, images),
    ]
    server_before, wrk_before = server.cpu_seconds(), children_cpu_seconds()
    with subprocess.Popen(
        command, env=os.environ | WRK_MALLOC, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as wrk:
        assert wrk.stdin and wrk.stdout
        wrk.stdout.readline()
        wrk.stdin.close()
        samples = timings_during(wrk, server, job.path, images[0].read_bytes()) if run.timing_alone else []
        output = wrk.stdout.read()
    if wrk.returncode:
        raise BenchError(f"wrk exited with status {wrk.returncode}")
    summary = json.loads(output.splitlines()[-1])
    run.answers = summary["answers"] - summary["status_errors"] + len(samples)
    run.seconds, run.timing_loaded = summary["seconds"], typical(samples)
    run.p50_ms, run.p99_ms = summary["p50_ms"], summary["p99_ms"]
    run.errors = summary["status_errors"] + summary["socket_errors"]
    run.server_cores = (server.cpu_seconds() - server_before) / run.seconds
    run.wrk_cores = (children_cpu_seconds() - wrk_before) / run.seconds
    if not run.answers:
        raise BenchError("no request succeeded in the time given")


def measure(section: str, server: Server, job: Job, inputs: Inputs, load: Load) -> Run:
    """A failure is recorded in the result, so that the other measurements still happen."""
    run = Run(section, job.name, server.name, load.connections, server.name in job.peers, job.required)
    try:
        images = inputs.files(job)
        posted = images
        if section == "stored":  # The server has the inputs' folder as a source.
            job, posted = replace(job, steps=f"{job.steps}&src={SOURCE}/{images[0].name}"), []
        bodies = [image.read_bytes() for image in posted] or [b""]
        began = time.monotonic()
        with ThreadPoolExecutor(load.cores) as pool:  # Warms a process, thread or stream for each core.
            turns = (bodies * load.cores)[: max(load.cores, len(bodies))]
            answers = [*pool.map(lambda body: server.send(job.path, body)[0], turns)][: len(bodies)]
        seconds = max(load.seconds, math.ceil(LEAST_ROUNDS * (time.monotonic() - began)))
        run.bytes_in, run.bytes_out = (sum(map(len, each)) // len(each) for each in (bodies, answers))
        within = None if server.name in (*PEERS, NVJPEG) else job.within
        for image, answer in zip(images, answers, strict=True):
            if section != "http" and (fault := inputs.fault(job, image, answer, within)):
                raise BenchError(f"{image.name}: {fault}")
        if server.name == FILTERD and section == "jobs":
            run.timing_alone = typical(timings_alone(server, job.path, bodies[0]))
        run_wrk(run, server, job, posted, replace(load, seconds=seconds))
    except BenchError as error:
        run.failure = str(error)
    server.settle()
    return run
