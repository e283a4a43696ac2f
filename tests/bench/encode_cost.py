# mypy: disable-error-code="import"
"""Prints each encoder's size, CPU time and memory as Markdown: encode_cost.py FILTERD [IMAGE]

Each figure comes from a new server on the CPU back end. The image goes as a TGA, which is quick to read.
"""

import ctypes
import re
import sys
import time
from pathlib import Path

from PIL import Image
from servers import running
from stand_ins import photographs, saved

FORMATS = (
    "png",
    "png&colors=256",
    "jpeg",
    "jpeg&subsampling=444",
    "jpeg&progressive=yes",
    "webp",
    "webp&lossless=yes",
    "tiff",
    "avif",
    "avif&quality=60",
)


def cpu_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def peak_mebibytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def measure(binary: str, query: str, upload: bytes) -> list[str]:
    """The kilobytes, the best of two times in milliseconds, and the growth of the peak resident size."""
    with running("filterd", [binary, "--backend", "cpu", "--log", "errors"]) as server:
        server.wait_until_ready()
        pid, times, peaks = server.process.pid, [], []
        for _ in range(2):
            peaks.append(peak_mebibytes(pid))
            start = cpu_seconds(pid)
            answer = server.send(f"/v1/filter/?{query}", upload)[0]
            times.append(cpu_seconds(pid) - start)
        return [f"{len(answer) / 1000:,.0f}", f"{1000 * min(times):,.0f}", f"{peaks[1] - peaks[0]:.0f}"]


def collage() -> Image.Image:
    canvas = Image.new("RGB", (900, 600))
    for index, tile in enumerate(photographs()):
        canvas.paste(tile, (index % 2 * 450, index // 2 * 300))
    return canvas


def main(binary: str, path: str | None = None) -> None:
    upload = saved(Image.open(path) if path else collage(), "TGA")
    print("| `format=` | Fast, kB | ms | MiB | Best, kB | ms | MiB |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in FORMATS:
        fast, best = (
            measure(binary, f"format={name}&effort={effort}", upload) for effort in ("fast", "best")
        )
        print("| " + " | ".join([f"`{name}`", *fast, *best]) + " |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
