# mypy: disable-error-code="import"
"""Prints the butteraugli distance of filterd's best JPEG over mozjpeg's, in no more bytes, as Markdown.

It needs butteraugli_main, from Debian's libjxl-devtools.
"""

import argparse
import bisect
import io
import json
import re
import subprocess
import tempfile
import urllib.parse
from pathlib import Path
from statistics import geometric_mean

from equal_look import BUILD, filterd_and_sharp, plain
from PIL import Image
from servers import Server
from stand_ins import photographs, saved

MOZJPEG_QUALITIES = (50, 75, 90)


def distances(original: bytes, jpeg: bytes) -> list[float]:
    """At the worst place, and the 3-norm. Pillow decodes the JPEG, as a browser would."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.png").write_bytes(original)
        Image.open(io.BytesIO(jpeg)).save(Path(folder, "b.ppm"))
        done = subprocess.run(
            ["butteraugli_main", "a.png", "b.ppm"], cwd=folder, check=True, capture_output=True
        )
    return [float(number) for number in re.findall(rb"\d+\.\d+", done.stdout)]


def ratios(filterd: Server, sharp: Server, upload: bytes, quality: int) -> list[float]:
    def best(own_quality: int) -> bytes:
        return filterd.send(f"/v1/filter/?format=jpeg&effort=best&quality={own_quality}", upload)[0]

    options = urllib.parse.quote(json.dumps({"mozjpeg": True, "quality": quality}))
    theirs = sharp.send(f"/encode/jpeg?{options}", upload)[0]
    ours = best(bisect.bisect(range(1, 101), len(theirs), key=lambda own: len(best(own))))
    return [a / b for a, b in zip(distances(upload, ours), distances(upload, theirs), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path, help="never lossily coded; else scikit-image's")
    parser.add_argument("--binary", default=str(BUILD / "filterd"), help="the filterd to measure")
    options = parser.parse_args()
    photos = [*map(Image.open, options.photos)] or photographs()
    uploads = [saved(plain(photo), "PNG", compress_level=1) for photo in photos]
    with filterd_and_sharp(options.binary) as (filterd, sharp):
        print("| mozjpeg's quality | 3-norm | Its worst picture | Worst place |\n|--:|--:|--:|--:|")
        for quality in MOZJPEG_QUALITIES:
            peaks, norms = zip(*(ratios(filterd, sharp, upload, quality) for upload in uploads), strict=True)
            cells = (f"{ratio:.2f}" for ratio in (geometric_mean(norms), max(norms), geometric_mean(peaks)))
            print(f"| {quality} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
