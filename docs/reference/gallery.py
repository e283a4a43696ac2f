"""The pictures, each made by sending its example's curl line to the service."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from . import sources
from .examples import HOST, JOBS, Example


def send(url: str, example: Example, folder: Path) -> Path:
    command = shlex.split(example.curl().replace(HOST, url))
    subprocess.run([*command, "--silent", "--show-error", "--fail"], cwd=folder, check=True)
    return folder / example.output


def shrink(url: str, source: Path, picture: Path) -> None:
    """Without its profile, so that a browser shows the stored values."""
    small = send(url, Example("", "fit:400x400", source.name, "small.png"), source.parent)
    with Image.open(small) as image:
        image.save(picture, quality=80, lossless=image.mode == "1", icc_profile=b"")


def make(url: str, examples: list[Example], gallery: Path) -> None:
    shutil.rmtree(gallery, ignore_errors=True)
    gallery.mkdir()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources.write(folder)
        for example in [*JOBS, *examples]:
            shrink(url, send(url, example, folder), gallery / f"{example.name}.webp")
        for source in {folder / example.source for example in [*JOBS, *examples]}:
            shrink(url, source, gallery / f"before-{source.stem}.webp")
