"""One measurement: check an answer, warm up, then run wrk."""

import contextlib
import json
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from jobs import Inputs, Job
from results import NVJPEG, Run
from servers import BenchError, Server

SCRIPT = Path(__file__).resolve().parents[2] / "clients/wrk/throughput.lua"
TIMING_SAMPLES = 5
SAMPLE_PAUSE_SECONDS = 0.15


@dataclass(frozen=True)
class Load:
    connections: int
    threads: int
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


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_wrk(run: Run, server: Server, job: Job, image: Path, load: Load) -> None:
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
        str(image),
    ]
    server_before, wrk_before = server.cpu_seconds(), children_cpu_seconds()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        samples = timings_during(wrk, server, job.path, image.read_bytes()) if run.timing_alone else []
        output = wrk.communicate()[0]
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
    run = Run(section, job.name, server.name, load.connections)
    image = inputs.file(job)
    body = image.read_bytes()
    try:
        answer, timing = server.send(job.path, body)
        run.bytes_in, run.bytes_out = len(body), len(answer)
        if fault := inputs.fault(job, answer, None if server.name in (*job.peers, NVJPEG) else job.within):
            raise BenchError(fault)
        with ThreadPoolExecutor(load.connections) as pool:  # Warms every process, thread and stream.
            for _ in range(load.connections):
                pool.submit(server.send, job.path, body)
        if timing and section == "jobs":
            run.timing_alone = typical([server.send(job.path, body)[1] for _ in range(TIMING_SAMPLES)])
        run_wrk(run, server, job, image, load)
    except BenchError as error:
        run.failure = str(error)
    server.settle()
    return run
