"""decode_cost.py PROGRAM [FORMAT...]: tabulates a host decode's time and memory from 6 to 60 megapixels."""

import subprocess
import sys
import tempfile

import heif_files
import numpy as np
import skimage.data
from harness import encode
from PIL import Image

SIZES = [(3000, 2000), (6000, 4000), (9487, 6325)]
WRITERS = {
    "JPEG": lambda rgb: encode(rgb, "JPEG", quality=90),
    "JPEG, progressive": lambda rgb: encode(rgb, "JPEG", quality=90, progressive=True),
    "PNG": lambda rgb: encode(rgb, "PNG", compress_level=1),
    "BMP, palette": lambda rgb: encode(with_palette(rgb), "BMP"),
    "GIF": lambda rgb: encode(with_palette(rgb), "GIF"),
    "WebP, lossy": lambda rgb: encode(rgb, "WEBP", quality=70, method=0),
    "TIFF, LZW": lambda rgb: encode(rgb, "TIFF", compression="tiff_lzw"),
    "TGA": lambda rgb: encode(rgb, "TGA"),
    "HEIC": lambda rgb: heif_files.heif(rgb, "HEIC", quality=40),
    "AVIF": lambda rgb: heif_files.heif(rgb, "AVIF", quality=40),
}


def with_palette(rgb):
    return Image.fromarray(rgb).convert("P", dither=Image.Dither.NONE)


def picture(width, height):
    """A photograph mirrored out to size, so detail per pixel is constant; noise keeps it from repeating."""
    tiled = np.pad(skimage.data.astronaut(), ((0, height - 512), (0, width - 512), (0, 0)), "symmetric")
    return tiled ^ np.random.default_rng(1).integers(0, 2, tiled.shape, "u1")


def measure(program, data):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return map(
            float, subprocess.run([program, file.name], stdout=subprocess.PIPE, check=True).stdout.split()
        )


def main(program, *wanted):
    pictures = [picture(*size) for size in SIZES]
    headings = [f"{width * height / 1e6:.0f} MP" for width, height in SIZES]
    print("| Format |", " | ".join(f"{size}, {unit}" for unit in ("ms", "MiB") for size in headings), "|")
    print("|---" * (1 + 2 * len(SIZES)) + "|")
    for name, write in WRITERS.items():
        if not wanted or name.startswith(wanted):
            times, peaks = zip(*(measure(program, write(rgb)) for rgb in pictures), strict=True)
            print(f"| {name} |", " | ".join(f"{figure:,.0f}" for figure in times + peaks), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
