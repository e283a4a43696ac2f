#!/usr/bin/env python3
"""Runs wrk against a server on loopback at 32, 128 and 1,000 connections, the last also with a queue so short
that most are refused. Fails on any socket error, or if answers a second fall over 15% below their peak.
The server and wrk get half of the cores each, so that a starved client does not pass for a slow server."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import skimage.data
from harness import ROOT, Server, encode
from PIL import Image
from wire import await_metric

ROUNDS = [((), 32), ((), 128), ((), 1000), (("--queue", "64"), 1000)]
LEAST_SHARE = 0.85
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORES, WRK_CORES = CORES[: len(CORES) // 2] or CORES, CORES[len(CORES) // 2 :]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wrk", default="wrk", help="the program's path")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--image", type=Path, help="default: a generated 1920x1080 JPEG")
    parser.add_argument("--steps", default="blur:2")
    parser.add_argument("--seconds", type=int, default=8, help="for each round (default 8)")
    return parser.parse_args()


def make_photo():
    tile, canvas = Image.fromarray(skimage.data.astronaut()), Image.new("RGB", (1920, 1080))
    for x in range(0, canvas.width, tile.width):
        for y in range(0, canvas.height, tile.height):
            canvas.paste(tile, (x, y))
    return encode(canvas, "JPEG", quality=90)


def run_wrk(args, server, image, connections, seconds):
    os.sched_setaffinity(0, WRK_CORES)
    threads = min(len(WRK_CORES), connections)
    command = [args.wrk, f"-t{threads}", f"-c{connections}", f"-d{seconds}", "--timeout=30"]
    command += [
        "-s",
        ROOT / "clients/wrk/throughput.lua",
        f"{server.url}/v1/filter/{args.steps}",
        "--",
        image,
    ]
    summary = json.loads(subprocess.check_output(command).splitlines()[-1])
    await_metric(server, "filterd_connections", 1)
    return summary


def measure(args, image):
    """Yields a row for each round."""
    for flags in dict(ROUNDS):
        os.sched_setaffinity(0, SERVER_CORES)
        with Server(*flags, backend=args.backend) as server:
            run_wrk(args, server, image, 32, 1)
            for connections in (count for wanted, count in ROUNDS if wanted == flags):
                summary = run_wrk(args, server, image, connections, args.seconds)
                served = (summary["answers"] - summary["status_errors"]) / summary["seconds"]
                yield connections, " ".join(flags) or "defaults", served, summary


def main():
    args = parse_arguments()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.NamedTemporaryFile() as image:
        Path(image.name).write_bytes(args.image.read_bytes() if args.image else make_photo())
        rows = list(measure(args, image.name))
    peak = max(served for _, _, served, _ in rows)
    print("| Connections | Server | 200s a second | Of the peak | Refusals a second | Socket errors |")
    print("|---|---|---|---|---|---|")
    for connections, flags, served, summary in rows:
        refused = summary["status_errors"] / summary["seconds"]
        cells = [connections, flags, f"{served:.0f}", f"{served / peak:.0%}", f"{refused:.0f}"]
        print("|", " | ".join(map(str, [*cells, summary["socket_errors"]])), "|")
    failed = any(summary["socket_errors"] or served < LEAST_SHARE * peak for _, _, served, summary in rows)
    print("FAILED" if failed else "passed")
    return failed


if __name__ == "__main__":
    sys.exit(main())
