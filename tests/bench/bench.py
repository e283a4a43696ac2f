"""Runs wrk against filterd, sharp and OpenCV on the same jobs, and prints the results as Markdown."""

import argparse
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import board
from inputs import Inputs
from jobs import JOBS, Job
from load import SOURCE, Load, measure
from report import markdown
from results import BASELINE, BASELINE_CPU, CPU, FILTERD, NVJPEG, PEERS, Results
from servers import BenchError, Server, running

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
SECTIONS = ("jobs", "stored", "http", "latency", "streams")
RIVALS = ("cpu", "nvjpeg", *PEERS)
STORED_JOBS = ("shop", "shop-webp")
HTTP_JOBS = ("photo", "shop-best")
NVJPEG_JOBS = ("photo", "small", "phone")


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
    add("--screenshot", type=Path, help="an opaque PNG; without it, a generated window")
    add("--heic", type=Path, help="a phone's HEIC; without it, the photograph through libheif")
    add("--uploads", type=Path, help="a folder of files to send in turn; without it, 18 from wallpapers")
    add("--binary", default=str(BUILD / "filterd"), help="the filterd to measure")
    add("--baseline", metavar="BINARY", help="an older filterd to measure beside it")
    add("--flags", type=shlex.split, default="", help="more flags for both, as in --flags='--streams 8'")
    add("--jobs", type=names_from(JOBS), default=",".join(JOBS), help="for the jobs section")
    add("--servers", type=names_from(RIVALS), default=",".join(RIVALS), help="besides filterd, or none")
    add(
        "--cpu-jobs", type=names_from(JOBS), default="photo,photo-jpeg,heic", help="of --jobs, for server cpu"
    )
    add("--sections", type=names_from(SECTIONS), default=",".join(SECTIONS), help="the last two need a GPU")
    add("--streams", default="1,4,16,32", help="for the streams section")
    add("--seconds", type=int, default=2, help="for each run of filterd")
    add("--peer-seconds", type=int, default=3, help="for each run of a peer, or of server cpu")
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
    others = [path.name for path in (options.screenshot, options.heic, options.uploads) if path]
    wrk = first_line("wrk", "--version").partition(" [")[0]
    return {
        "CPU": f"{options.cores} cores of {model[1] if model else os.uname().machine}, shared with wrk",
        "Load": f"{wrk} over loopback, {options.connections} connections, {options.threads} threads",
        "Runs": f"{options.seconds} s for filterd, {options.peer_seconds} s for the peers, more if slow",
        "Input": ", ".join([photo, f"{inputs.photo.width}x{inputs.photo.height}", *others]),
        "Server": shlex.join([*first_line(options.binary, "--version").split(), *options.flags]),
        **({"Baseline": Path(options.baseline).name} if options.baseline else {}),
    }


def prepare_inputs(options: argparse.Namespace, jobs: list[Job], folder: Path) -> Inputs:
    paths = {name: getattr(options, name) for name in ("photo", "screenshot", "heic")}
    named = {name: path.read_bytes() for name, path in paths.items() if path}
    inputs = Inputs(
        named, folder, options.binary, sorted(options.uploads.iterdir()) if options.uploads else ()
    )
    with ThreadPoolExecutor(options.cores) as pool:  # What fails here fails again when its job is measured.
        wait(
            [pool.submit(inputs.file, name) for name in {name for job in jobs for name in inputs.names(job)}]
        )
        for job in jobs:
            with contextlib.suppress(BenchError):
                for file in inputs.files(job):
                    pool.submit(inputs.expected, job, file)
    return inputs


def chosen_jobs(options: argparse.Namespace) -> list[Job]:
    return [JOBS[name] for name in options.jobs] if "jobs" in options.sections else []


def host_servers(options: argparse.Namespace) -> list[tuple[str, list[str], list[Job]]]:
    """The servers that need no GPU: each one's name, command and jobs."""
    jobs = chosen_jobs(options)
    peers = {
        "sharp": ["node", str(HERE / "peer_sharp.cjs"), "--processes", str(options.cores)],
        "OpenCV": [sys.executable, str(HERE / "peer_opencv.py")],
    }
    servers = [
        (
            name,
            [binary, *options.flags, "--backend", "cpu"],
            [job for job in jobs if job.name in options.cpu_jobs],
        )
        for name, binary in ((CPU, options.binary), (BASELINE_CPU, options.baseline))
        if binary and "cpu" in options.servers
    ]
    servers += [
        (name, command, [job for job in jobs if name in job.peers])
        for name, command in peers.items()
        if name in options.servers
    ]
    return [server for server in servers if server[2]]


class Bench:
    def __init__(self, options: argparse.Namespace, inputs: Inputs) -> None:
        self.options = options
        self.inputs = inputs
        self.results = Results(describe(options, inputs))
        self.jobs = chosen_jobs(options)

    def measure(self, section: str, server: Server, jobs: list[Job], seconds: int, clients: int = 0) -> None:
        load = Load(clients or self.options.connections, self.options.threads, self.options.cores, seconds)
        for job in jobs:
            run = measure(section, server, job, self.inputs, load)
            outcome = run.failure or f"{run.rate:.0f} req/s"
            print(f"{section}: {job.name} on {server.name}: {outcome}", file=sys.stderr)
            self.results.runs.append(run)
            self.results.save(self.options.json)

    def run_filterd(self, server: Server) -> bool:
        """Everything that one start-up can measure. Returns whether filterd chose a GPU."""
        tiny = JOBS["tiny"]
        timing = json.loads(server.send(tiny.path, self.inputs.file(tiny.input_name).read_bytes())[1])
        on_gpu: bool = timing["backend"] == "cuda"
        self.results.setup["Back end"] = timing["backend"]
        if on_gpu:
            gpu = first_line("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
            self.results.setup["GPU"] = gpu.replace(", ", ", driver ")
        self.measure("jobs", server, self.jobs, self.options.seconds)
        if "stored" in self.options.sections:
            stored = [JOBS[name] for name in STORED_JOBS if name in self.options.jobs]
            self.measure("stored", server, stored, self.options.seconds)
        if on_gpu and "latency" in self.options.sections:
            for name, clients in (("photo", 1), ("small", 1), ("small", 4)):
                self.measure("latency", server, [JOBS[name]], self.options.seconds, clients)
        return on_gpu

    def run_variant(self, section: str, name: str, command: list[str], jobs: list[Job]) -> None:
        if jobs:
            with running(name, [command[0], *self.options.flags, *command[1:]]) as server:
                server.wait_until_ready()
                self.measure(section, server, jobs, self.options.seconds)

    def run_variants(self, on_gpu: bool) -> None:
        """One at a time, since each sizes itself by the GPU's free memory."""
        options = self.options
        if options.baseline:
            self.run_variant(
                "jobs", BASELINE, [options.baseline, board.asset_flag(self.inputs.folder)], self.jobs
            )
        for count in options.streams.split(",") if on_gpu and "streams" in options.sections else []:
            name = f"filterd --streams {count}"
            self.run_variant("streams", name, [options.binary, "--streams", count], [JOBS["photo"]])
        nvjpeg = options.binary + "-nvjpeg"  # `make bench` builds it where the CUDA toolkit has nvJPEG.
        if on_gpu and "nvjpeg" in options.servers and Path(nvjpeg).exists():
            self.run_variant("jobs", NVJPEG, [nvjpeg], [job for job in self.jobs if job.name in NVJPEG_JOBS])

    def run_http_alone(self) -> None:
        """Uploads and answers of the sizes that filterd had, with no work between them."""
        jobs = [
            replace(JOBS[run.job], steps=str(run.bytes_out))
            for run in self.results.section("jobs")
            if run.server == FILTERD and run.job in HTTP_JOBS
        ]
        with running("HTTP alone", [str(BUILD / "bench-http")]) as server:
            server.wait_until_ready()
            self.measure("http", server, jobs, self.options.seconds)

    def run_on_host(self, server: Server, jobs: list[Job]) -> None:
        if server.name in PEERS:
            self.results.setup[server.name] = server.send("/readyz")[0].decode()
        self.measure("jobs", server, jobs, self.options.peer_seconds)


def main() -> int:
    """The servers start while the inputs are made. Nothing is timed until all are ready, and so idle."""
    options = parse_options()
    with contextlib.ExitStack() as whole_run, contextlib.ExitStack() as first_run:
        folder = Path(whole_run.enter_context(tempfile.TemporaryDirectory()))
        filterd = first_run.enter_context(
            running(
                FILTERD,
                [options.binary, *options.flags, f"--source={SOURCE}={folder}", board.asset_flag(folder)],
            )
        )
        on_host = [
            (whole_run.enter_context(running(name, command)), jobs)
            for name, command, jobs in host_servers(options)
        ]
        bench = Bench(options, prepare_inputs(options, chosen_jobs(options), folder))
        whole_run.callback(lambda: print(markdown(bench.results)))
        for server in (filterd, *(server for server, _ in on_host)):
            server.wait_until_ready()
        on_gpu = bench.run_filterd(filterd)
        first_run.close()
        if "http" in options.sections:
            bench.run_http_alone()
        bench.run_variants(on_gpu)
        for server, jobs in on_host:
            if on_gpu or server.name in PEERS:
                bench.run_on_host(server, jobs)
    # An older filterd may lack what a job needs.
    judged = [run for run in bench.results.runs if run.server not in (BASELINE, BASELINE_CPU)]
    return any(run.failure or run.errors for run in judged)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
