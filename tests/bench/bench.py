"""Runs wrk against filterd, sharp and OpenCV on the same jobs, and prints the results as Markdown."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from jobs import JOBS, Inputs, Job, mosaic
from load import Load, measure
from report import markdown
from results import NVJPEG, PEERS, Results
from servers import BenchError, Server, running

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
SECTIONS = ("jobs", "cpu", "latency", "streams", "nvjpeg")


def names_from(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [] if text == "none" else text.split(",")
        if not set(names) <= set(known):
            raise argparse.ArgumentTypeError(f"choose from {','.join(known)}, or none")
        return names

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--photo", type=Path, help="a large JPEG photograph; without it, a mosaic of scikit-image's")
    add("--binary", default=str(BUILD / "filterd"), help="the filterd to measure")
    add("--flags", type=shlex.split, default="", help="more flags for it, as in --flags='--streams 8'")
    add("--jobs", type=names_from(JOBS), default=",".join(JOBS), help="for the jobs section")
    add("--peers", type=names_from(PEERS), default=",".join(PEERS), help="or none")
    add("--sections", type=names_from(SECTIONS), default=",".join(SECTIONS), help="all but jobs need a GPU")
    add("--streams", default="1,2,4,8,16", help="for the streams section")
    add("--seconds", type=int, default=2, help="for each run of filterd")
    add("--peer-seconds", type=int, default=3, help="for each run of a peer, or of the cpu section")
    add("--cores", type=int, default=len(os.sched_getaffinity(0)), help="sharp runs a process for each")
    add("--connections", type=int, help="twice the cores unless given")
    add("--threads", type=int, help="of wrk; as many as the cores unless given")
    add("--json", type=Path, default=BUILD / "bench.json", help="where to save the results")
    options = parser.parse_args()
    options.connections = options.connections or 2 * options.cores
    options.threads = options.threads or options.cores
    return options


def first_line(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.partition("\n")[0]


def describe(options: argparse.Namespace, inputs: Inputs) -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    photo = options.photo.name if options.photo else "a mosaic of scikit-image's photographs"
    wrk = first_line("wrk", "--version").partition(" [")[0]
    return {
        "CPU": f"{options.cores} cores of {model[1] if model else os.uname().machine}, shared with wrk",
        "Load": f"{wrk} over loopback, {options.connections} connections, {options.threads} threads",
        "Runs": f"{options.seconds} s for filterd, {options.peer_seconds} s for the peers",
        "Input": f"{photo}, {inputs.photo.width}x{inputs.photo.height}",
        "Server": shlex.join([*first_line(options.binary, "--version").split(), *options.flags]),
    }


class Bench:
    def __init__(self, options: argparse.Namespace, inputs: Inputs) -> None:
        self.options = options
        self.inputs = inputs
        self.results = Results(describe(options, inputs))
        self.filterd = [options.binary, *options.flags]
        self.jobs = [JOBS[name] for name in options.jobs] if "jobs" in options.sections else []

    def measure(self, section: str, server: Server, job: Job, seconds: int, clients: int = 0) -> None:
        load = Load(clients or self.options.connections, self.options.threads, seconds)
        run = measure(section, server, job, self.inputs, load)
        print(
            f"{section}: {job.name} on {server.name}:",
            run.failure or f"{run.rate:.0f} req/s",
            file=sys.stderr,
        )
        self.results.runs.append(run)
        self.results.save(self.options.json)

    def run_filterd(self) -> bool:
        """Everything that one start-up can measure. Returns whether filterd chose a GPU."""
        with running("filterd", self.filterd) as server:
            small = JOBS["small"]
            timing = json.loads(server.send(small.path, self.inputs.file(small).read_bytes())[1])
            on_gpu: bool = timing["backend"] == "cuda"
            self.results.setup["Back end"] = timing["backend"]
            if on_gpu:
                query = "--query-gpu=name,driver_version"
                gpu = first_line("nvidia-smi", query, "--format=csv,noheader")
                self.results.setup["GPU"] = gpu.replace(", ", ", driver ")
            for job in self.jobs:
                self.measure("jobs", server, job, self.options.seconds)
            if on_gpu and "latency" in self.options.sections:
                for name, clients in (("photo", 1), ("small", 1), ("small", 4)):
                    self.measure("latency", server, JOBS[name], self.options.seconds, clients)
        return on_gpu

    def run_variant(self, section: str, flags: list[str], seconds: int) -> None:
        with running(shlex.join(["filterd", *flags]), self.filterd + flags) as server:
            self.measure(section, server, JOBS["photo"], seconds)

    def run_nvjpeg(self) -> None:
        """`make bench` builds this variant beside filterd where the CUDA toolkit has nvJPEG."""
        binary = self.options.binary + "-nvjpeg"
        if Path(binary).exists():
            with running(NVJPEG, [binary, *self.options.flags]) as server:
                for job in self.jobs:
                    if job.name in ("photo", "small", "phone"):
                        self.measure("jobs", server, job, self.options.seconds)

    def run_peer(self, name: str) -> None:
        command = {
            "sharp": ["node", str(HERE / "peer_sharp.cjs"), "--processes", str(self.options.cores)],
            "OpenCV": [sys.executable, str(HERE / "peer_opencv.py")],
        }[name]
        with running(name, command) as server:
            self.results.setup[name] = server.send("/readyz")[0].decode()
            for job in self.jobs:
                if name in job.peers:
                    self.measure("jobs", server, job, self.options.peer_seconds)

    def run(self) -> None:
        on_gpu = self.run_filterd()
        if on_gpu and "cpu" in self.options.sections:
            self.run_variant("jobs", ["--backend", "cpu"], self.options.peer_seconds)
        if on_gpu and "streams" in self.options.sections:
            for count in self.options.streams.split(","):
                self.run_variant("streams", ["--streams", count], self.options.seconds)
        if on_gpu and "nvjpeg" in self.options.sections:
            self.run_nvjpeg()
        for name in self.options.peers if self.jobs else []:
            self.run_peer(name)


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            options, Inputs(options.photo.read_bytes() if options.photo else mosaic(), Path(folder))
        )
        try:
            bench.run()
        finally:
            print(markdown(bench.results))
    return any(run.failure or run.errors for run in bench.results.runs)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
