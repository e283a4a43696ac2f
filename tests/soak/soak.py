#!/usr/bin/env python3
"""Sends a server on loopback good, damaged, oversized, abandoned and trickling requests from twice as many
clients as it has workers and queue places, checks every answer, and checks that its memory stays level."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from harness import SEED, Server
from soak_cases import make_cases
from soak_client import MAX_BODY_MB, run_clients
from wire import await_metric, metrics

WARM_UP_SHARE = 0.2
# Memory is touched on first use, so the warm-up opens with the rare large images on every stream.
BURST_SHARE = 0.02
MAX_GROWTH = 0.02
REPORT_EVERY_SECONDS = 10


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=50_000, help="warm-up included (default 50000)")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--workers", type=int, help="also the streams and the queue (default: a quarter of the cores)"
    )
    parser.add_argument("--variant", choices=["asan", "tsan"], default="", help="its memory is not judged")
    args = parser.parse_args()
    args.workers = args.workers or min(max(len(os.sched_getaffinity(0)) // 4, 3), 8)
    return args


def load(server, cases, requests, workers, seed):
    clients = 2 * (workers + workers)
    processes = min(clients, len(os.sched_getaffinity(0)))
    counts = [len(range(index, requests, clients)) for index in range(clients)]
    shares = [(server.port, cases, counts[i::processes], f"{seed}/{i}") for i in range(processes)]
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        tallies = pool.starmap_async(run_clients, shares)
        while not (tallies.wait(REPORT_EVERY_SECONDS) or tallies.ready()):
            print(f"{time.strftime('%T')} resident memory {resident_mib(server):.1f} MiB", flush=True)
        return sum(tallies.get(), Counter())


def resident_mib(server):
    return metrics(server)["process_resident_memory_bytes"] / 2**20


def device_mib():
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split()))


def memory_at_rest(server, backend):
    """Resident and device MiB, once every connection has closed and given back all that it held."""
    await_metric(server, "filterd_connections", 1)
    seen = metrics(server).items()
    held = {name: value for name, value in seen if value and ("_used_" in name or "_busy" in name)}
    assert not held, f"held at rest: {held}"
    return resident_mib(server), device_mib() if backend == "cuda" else 0


def judge_answers(tally):
    for (kind, outcome), count in sorted(tally.items(), key=str):
        print(f"{count:8} {kind:10} {outcome}")
    if any(str(outcome).startswith("FAILED") for _, outcome in tally):
        yield "some answers were wrong or missing"
    if not tally["good", 503]:
        yield "the server was never over capacity"
    if tally["good", 200] < tally.total() / 10:
        yield "too few requests were served"


def judge_memory(before, after):
    growth = after[0] / before[0] - 1
    print(f"resident memory {before[0]:.1f} -> {after[0]:.1f} MiB ({growth:+.2%})")
    print(f"device memory {before[1]} -> {after[1]} MiB")
    if growth >= MAX_GROWTH or after[1] > before[1]:
        yield "memory grew"


def judge_exit(server):
    server.process.terminate()
    status = server.process.wait(60)
    reports = [line for line in server.log().splitlines() if not line.startswith('{"time"')]
    print("\n".join(reports[:100]), end="")
    if status or reports:
        yield f"the server exited with status {status} and {len(reports)} stray lines"


def main():
    args = parse_arguments()
    cases = make_cases(SEED)
    flags = [f"--{name}={args.workers}" for name in ("workers", "streams", "queue")]
    flags += [f"--max-body-mb={MAX_BODY_MB}", "--max-megapixels=8", "--host-memory-mb=64", "--devices=0"]
    flags += [f"--timeout={8 if args.variant else 3}"]
    burst = 0 if args.variant else int(args.requests * BURST_SHARE)
    warm_up = int(args.requests * WARM_UP_SHARE)
    largest = [case for case in cases if case.weight < 1]
    with Server(*flags, backend=args.backend, variant=args.variant) as server:
        wrong = [case.path for case in cases if not case.ask_first(server)]
        assert not wrong, f"wrong first answers: {wrong}"
        start = time.monotonic()
        tally = load(server, largest, burst, args.workers, f"{SEED}/burst")
        tally += load(server, cases, warm_up - burst, args.workers, f"{SEED}/warm")
        before = memory_at_rest(server, args.backend)
        tally += load(server, cases, args.requests - warm_up, args.workers, SEED)
        after = memory_at_rest(server, args.backend)
        print(f"{tally.total()} requests on {args.backend} in {time.monotonic() - start:.0f} s, SEED={SEED}")
        failures = [
            *judge_answers(tally),
            *(() if args.variant else judge_memory(before, after)),
            *judge_exit(server),
        ]
    print("FAILED: " + "; ".join(failures) if failures else "passed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
