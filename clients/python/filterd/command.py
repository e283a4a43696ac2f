"""Filters every image under a folder through filterd, into a folder of the same shape.

A second run skips results that were made from the same file with the same settings, and replaces or
removes that file's other results.
Exit status: 0 if all went well, 1 if some files failed, 2 if the run could not go on.
"""

import argparse
import contextlib
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from . import folder, same, target
from .client import DEFAULT_URL, Client
from .errors import ConnectionFailed, FilterdError, Refused, TooLarge, Unprocessable
from .ledger import Ledger
from .results import Result

# The server's options, but for format and quality. It checks their values.
OPTIONS: dict[str, dict[str, Any]] = {
    "subsampling": {"choices": ["420", "444"], "help": "for jpeg and avif"},
    "progressive": {"action": "store_const", "const": True, "help": "for jpeg"},
    "lossless": {"action": "store_const", "const": True, "help": "for webp"},
    "colors": {"type": int, "help": "2 to 256: a palette, for png and gif"},
    "dither": {"choices": ["yes", "no"], "help": "no keeps a palette's colours unmixed"},
    "effort": {"choices": ["fast", "best"], "help": "best spends time on a smaller file"},
    "metadata": {"choices": ["none", "credit"], "help": "credit keeps the artist and the copyright"},
    "layout": {"choices": ["hwc", "chw"], "help": "for npy: chw puts the channels first"},
    "dtype": {"choices": ["float32", "float16"], "help": "for npy: (x / white - mean) / std"},
    "mean": {"metavar": "M,...", "help": "for npy: one number, or one for each channel"},
    "std": {"metavar": "S,...", "help": "likewise"},
    "depth": {
        "type": lambda text: int(text) if text.isdigit() else text,
        "choices": [8, 16, "float"],
        "help": "16 and float work on such samples; 8 writes masks with 8 bits",
    },
    "range": {"metavar": "LOW,HIGH", "help": "the file's values that become black and white, or auto"},
    "raw": {"metavar": "WxH,TYPE", "help": "the files are bare rows, such as 640x480,gray8; see --suffix"},
    "page": {"type": int, "help": "that frame or page of each file, from 1"},
    "frames": {"choices": ["all"], "help": "keep every frame, in webp, gif or tiff"},
}


@dataclass(frozen=True)
class Filtered:
    bytes_in: int
    bytes_out: int
    warnings: list[str]


@dataclass
class Tally:
    files: int = 0
    bytes_in: int = 0
    bytes_out: int = 0
    seconds: float = 0


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="filterd-batch",
        description=__doc__,
        epilog="example: filterd-batch photos thumbs fit:400x400/sharpen:0.8 --format jpeg",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("source", type=Path, help="the folder of images")
    add("target", type=Path, help="the folder for the results")
    add("steps", nargs="?", default="", help="such as blur:2/sobel; none converts the images")
    add(
        "--format",
        choices=[*folder.RESULT_SUFFIXES, "same"],
        default="png",
        help="of the results (default: png); same also keeps pages and depth",
    )
    add("--quality", type=int, help="1 to 100, for the lossy formats")
    for name, description in OPTIONS.items():
        add(f"--{name}", **description)
    add("--suffix", action="append", default=[], help="take only files that end so, such as .npy; may repeat")
    add("--part", action="append", default=[], metavar="NAME=FILE", help="an image that a step names")
    add("-j", "--jobs", type=int, default=8, help="requests at a time (default: 8)")
    add("--force", action="store_true", help="redo finished results too")
    add("--overwrite", action="store_true", help="replace files that filterd-batch did not write")
    add("--url", default=os.environ.get("FILTERD_URL", DEFAULT_URL), help=f"or FILTERD_URL ({DEFAULT_URL})")
    add("--token", default=os.environ.get("FILTERD_TOKEN"), help="or FILTERD_TOKEN")
    args = parser.parse_args(argv)

    if not args.source.is_dir():
        parser.error(f"{args.source} is not a folder")
    if args.source.resolve().is_relative_to(args.target.resolve()):
        parser.error("the results could overwrite the images: choose a target that does not hold the source")
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not all("=" in part for part in args.part):
        parser.error("--part takes NAME=FILE, such as logo=logo.png")
    return args


def filter_file(
    client: Client, apply: Callable[[bytes], Result], ledger: Ledger, job: folder.Job
) -> Filtered | str:
    """A text says what is wrong with the file. Raises if the server has gone."""
    try:
        origin = ledger.origin(job.source)  # Before reading, so that a change from now on shows in a rerun.
        data = job.source.read_bytes()
        result = apply(data)
        ledger.save(result, job.target, origin)
        return Filtered(len(data), len(result.data), result.warnings)
    except ConnectionFailed as error:
        client.ops()
        cause = str(error)
    except (Refused, OSError) as error:
        cause = str(error)
    with contextlib.suppress(OSError):  # An edited result stays.
        if ledger.remove_if_outdated(job.source, job.target):
            cause += f"; removed {job.target}, which was out of date"
    return cause


def filter_all(work: Callable[[folder.Job], Filtered | str], found: folder.Survey, jobs: int) -> None:
    """Reports on what was done even when the run is cut short."""
    tally, start = Tally(), time.monotonic()
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(work, job): job for job in found.jobs}
        for future in tqdm(
            as_completed(futures),
            total=len(futures),
            unit="image",
            leave=False,
            disable=not sys.stderr.isatty(),
        ):
            outcome = future.result()
            if isinstance(outcome, str):
                found.failures[futures[future].source] = outcome
            else:
                tally.files += 1
                tally.bytes_in += outcome.bytes_in
                tally.bytes_out += outcome.bytes_out
                found.note_warnings(futures[future].source, outcome.warnings)
    finally:
        pool.shutdown(cancel_futures=True)
        tally.seconds = time.monotonic() - start
        report(found, tally)


def printable(text: Path | str) -> str:
    return str(text) if str(text).isprintable() else ascii(str(text))


def report(found: folder.Survey, tally: Tally) -> None:
    for path in found.other_results:
        print(f"skipped: {printable(path)}: a folder of results", file=sys.stderr)
    for path in found.removed:
        print(f"removed: {printable(path)}: its image's result has another name now", file=sys.stderr)
    for path, warnings in sorted(found.warnings.items()):
        print(f"warning: {printable(path)}: {printable(', '.join(warnings))}", file=sys.stderr)
    for path, cause in sorted(found.failures.items()):
        print(f"failed: {printable(path)}: {printable(cause)}", file=sys.stderr)
    seldom = {
        "with warnings": len(found.warnings),
        "removed": len(found.removed),
        "ignored (not named as images)": found.others,
    }
    rest = "".join(f", {count} {what}" for what, count in seldom.items() if count)
    print(f"{tally.files} filtered, {found.finished} already done, {len(found.failures)} failed{rest}")
    if tally.files:
        print(
            f"{tally.files / tally.seconds:.1f} images/s over {tally.seconds:.2f} s; "
            f"{tally.bytes_in / 1e6:.1f} MB sent, {tally.bytes_out / 1e6:.1f} MB received"
        )


def run(args: argparse.Namespace, client: Client) -> int:
    parts = {name: Path(file).read_bytes() for name, file in (part.split("=", 1) for part in args.part)}
    # An option that is not given adds nothing, so a ledger written before it existed still matches.
    given = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
    settings = {"steps": args.steps, "format": args.format, "quality": args.quality, **given}
    send = partial(client.filter, parts=parts, **settings)
    # A mistake in the steps, the token or the address shows on any image: say it once, before touching files.
    with contextlib.suppress(Unprocessable, TooLarge):
        send(Image.new("L", (1, 1)))

    digests = {name: hashlib.sha256(data).hexdigest() for name, data in parts.items()}
    apply: Callable[[bytes], Result] = send
    if args.format == "same":
        apply = partial(same.filter_whole, send, given)
        settings["keeps"] = "pages and depth"  # A result that was made without them is not finished.
    recorded = json.dumps(settings | {"parts": digests}, sort_keys=True)
    wanted = {"." + suffix.lower().lstrip(".") for suffix in args.suffix} or folder.IMAGE_SUFFIXES
    suffix_for = partial(folder.result_suffix, format=args.format, takes_every_frame="frames" in given)
    with target.hold(args.target):
        ledger = Ledger(args.target, recorded, force=args.force, overwrite=args.overwrite)
        found = folder.survey(args.source, args.target, wanted, suffix_for, ledger)
        filter_all(partial(filter_file, client, apply, ledger), found, args.jobs)
    return 1 if found.failures else 0


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    try:
        with Client(args.url, token=args.token, connections=args.jobs, retries=20) as client:
            return run(args, client)
    except (FilterdError, OSError, ValueError) as error:
        print(f"filterd-batch: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("filterd-batch: interrupted; run it again to carry on", file=sys.stderr)
        return 130
