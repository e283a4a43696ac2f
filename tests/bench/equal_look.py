# mypy: disable-error-code="import"
"""Prints the size of filterd's lossy files over sharp's, at qualities that look the same, as Markdown."""

import argparse
import contextlib
import hashlib
import io
import json
import math
import sys
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import stand_ins
from look import Judge, Rgba
from PIL import Image
from servers import BenchError, Server, running

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
SCORES = (70, 80)
# filterd's format= and options, and what sharp is given beside the quality.
PAIRS: dict[str, tuple[str, dict[str, bool]]] = {
    "webp": ("webp", {}),
    "webp&effort=best": ("webp", {"smartSubsample": True}),
    "avif": ("avif", {}),
    "avif&effort=best": ("avif", {}),
    "jpeg": ("jpeg", {}),
    "jpeg&effort=best": ("jpeg", {"mozjpeg": True}),
}
QUALITIES = (10, 20, 30, 40, 50, 60, 70, 80, 85, 90, 95, 100)


def sizes_at_scores(attempt: Callable[[int], tuple[float, int]]) -> list[float]:
    """`attempt` gives a quality's score and size. Infinite for a score that no quality reaches."""
    low = high = QUALITIES.index(70)
    tried = [attempt(QUALITIES[low])]
    while low > 0 and tried[0][0] > min(SCORES):
        low -= 1
        tried.insert(0, attempt(QUALITIES[low]))
    while high < len(QUALITIES) - 1 and tried[-1][0] < max(SCORES):
        high += 1
        tried.append(attempt(QUALITIES[high]))
    scores, sizes = np.transpose(sorted(tried))
    return [float(size) for size in np.exp(np.interp(SCORES, scores, np.log(sizes), right=math.inf))]


class Comparison:
    """sharp's sizes are kept in a file from run to run, since its AVIF takes minutes."""

    def __init__(self, filterd: Server, sharp: Server, kept: Path) -> None:
        self.filterd, self.sharp, self.kept = filterd, sharp, kept
        self.versions = sharp.send("/readyz")[0]
        self.known: dict[str, list[float]] = json.loads(kept.read_text()) if kept.exists() else {}

    def pixels(self, file: bytes) -> Rgba:
        if file[4:8] == b"ftyp":  # Pillow may not read AVIF.
            file = self.filterd.send("/v1/filter/", file)[0]
        return np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"))

    def sizes(self, server: Server, path: Callable[[int], str], upload: bytes) -> list[float]:
        judge = Judge(self.pixels(upload))

        def attempt(quality: int) -> tuple[float, int]:
            file = server.send(path(quality), upload)[0]
            return judge.score(self.pixels(file)), len(file)

        return sizes_at_scores(attempt)

    def sharp_sizes(self, kind: str, options: dict[str, bool], upload: bytes) -> list[float]:
        def path(quality: int) -> str:
            return f"/encode/{kind}?" + urllib.parse.quote(json.dumps({**options, "quality": quality}))

        key = hashlib.sha256(self.versions + path(0).encode() + upload).hexdigest()
        if key not in self.known:
            self.known[key] = self.sizes(self.sharp, path, upload)
            self.kept.write_text(json.dumps(self.known))
        return self.known[key]

    def ratio(self, name: str, picture: Image.Image) -> float | None:
        """The geometric mean over the scores that sharp reaches; None if there is none."""
        if name.startswith("jpeg") and picture.mode == "RGBA":
            return None
        upload = stand_ins.saved(picture, "PNG", compress_level=1)
        theirs = self.sharp_sizes(*PAIRS[name], upload)
        ours = self.sizes(
            self.filterd, lambda quality: f"/v1/filter/?format={name}&quality={quality}", upload
        )
        ratios = [our / their for our, their in zip(ours, theirs, strict=True) if their < math.inf]
        return geometric_mean(ratios) if ratios else None


def plain(picture: Image.Image) -> Image.Image:
    """Without a profile, which sharp would apply and filterd would copy."""
    pixels = np.asarray(picture.convert("RGBA"))
    return Image.fromarray(pixels if pixels[..., 3].min() < 255 else pixels[..., :3])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("photos", nargs="*", type=Path, help="never lossily coded; without them, four of scikit-image's")
    add("--binary", default=str(BUILD / "filterd"), help="the filterd to measure")
    add("--format", action="append", choices=PAIRS, help="may be repeated; all unless given")
    add("--each", action="store_true", help="also print each photograph's ratio")
    return parser.parse_args()


@contextlib.contextmanager
def filterd_and_sharp(binary: str) -> Iterator[tuple[Server, Server]]:
    with (
        running("filterd", [binary, "--backend", "cpu"]) as filterd,
        running("sharp", ["node", str(HERE / "peer_sharp.cjs"), "--processes", "1"]) as sharp,
    ):
        filterd.wait_until_ready()
        sharp.wait_until_ready()
        yield filterd, sharp


def main() -> None:
    options = parse_options()
    photos = [plain(photo) for photo in [*map(Image.open, options.photos)] or stand_ins.photographs()]
    others = {
        "Cut-out": stand_ins.cutout(photos[0].convert("RGB")),
        "Banner": stand_ins.banner(),
        "Screenshot": Image.open(io.BytesIO(stand_ins.screenshot())).crop((0, 0, 1000, 560)),
    }
    with filterd_and_sharp(options.binary) as (filterd, sharp):
        comparison = Comparison(filterd, sharp, BUILD / "sharp-sizes.json")
        print(f"| `format=` | sharp's options | Photographs | The worst | {' | '.join(others)} |")
        print("|---|---|" + "--:|" * (2 + len(others)))
        for name in options.format or PAIRS:
            each = [ratio for photo in photos if (ratio := comparison.ratio(name, photo))]
            if options.each:
                print(*(f"{ratio:.2f}" for ratio in each), file=sys.stderr)
            ratios = [geometric_mean(each), max(each)] if each else [0, 0]
            ratios += [comparison.ratio(name, picture) or 0 for picture in others.values()]
            cells = [f"{ratio:.2f}" if ratio else "" for ratio in ratios]
            print(
                f"| `{name}` | {', '.join(PAIRS[name][1]) or 'defaults'} | {' | '.join(cells)} |", flush=True
            )


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"bench-bytes: {error}")
