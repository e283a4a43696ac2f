# mypy: disable-error-code="import"
"""Makes each job's input, mostly from one photograph, and checks answers to it."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import board
import numpy as np
import stand_ins
from jobs import MEAN, STD, Job, Pixels
from PIL import Image, ImageOps, ImageSequence
from servers import BenchError, running

# Mean difference in levels allowed to lossy output, and to the peers, whose kernels differ a little.
LOOSE_MEAN_ERROR = 5.0
# Pillow's mode, size (None for the photograph's own), format and options.
USUAL_JPEG = {"quality": 90, "subsampling": "4:2:0"}
CUTS: dict[str, tuple[str, tuple[int, int] | None, str, dict[str, object]]] = {
    "1080p.jpg": ("RGB", (1920, 1080), "JPEG", USUAL_JPEG),
    "vga.jpg": ("RGB", (640, 480), "JPEG", USUAL_JPEG),
    "tiny.jpg": ("RGB", (224, 224), "JPEG", USUAL_JPEG),
    "imagenet.jpg": ("RGB", (500, 375), "JPEG", USUAL_JPEG),
    "studio.jpg": ("RGB", None, "JPEG", {"quality": 98, "subsampling": "4:4:4"}),
    "progressive.jpg": ("RGB", (2048, 1536), "JPEG", {**USUAL_JPEG, "quality": 85, "progressive": True}),
    "camera.bmp": ("L", (2448, 2048), "BMP", {}),
    "1080p.png": ("RGB", (1920, 1080), "PNG", {}),
    "1080p.webp": ("RGB", (1920, 1080), "WEBP", {"quality": 90}),
}
FILE_START = re.compile(rb"\xff\xd8\xff[\xdb\xe0-\xe2]|RIFF....WEBP", re.DOTALL)
# Of Debian's lomiri-wallpapers: four baseline JPEGs and three progressive ones, which are sent as they are,
# and five photographs that are saved again as a camera would.
WALLPAPERS = ("Kleiber", "Painting-Colors", "analogpattern", "umang", "Picture_0B", "aitzgorri", "friends")
SAVED_AGAIN = ("Bridge", "Dragonfly", "life", "picosdeeuropa", "seeding")
MADE_UPLOADS = ("photo", "screenshot", "cutout.png", "1080p.png", "banner.png", "1080p.webp")


def wallpaper(name: str) -> Path:
    for path in Path("/usr/share/backgrounds").glob(f"{name}_by_*.jpg"):
        return path
    raise BenchError("install lomiri-wallpapers-16.04 and -20.04, or name a folder of files with UPLOADS=")


def upright(image: Image.Image) -> Image.Image:
    """What is transparent becomes white."""
    image = ImageOps.exif_transpose(image)
    if image.mode in ("L", "I", "I;16", "RGB"):
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


class Inputs:
    """`named` has the caller's photo, screenshot and heic, if any, and `uploads` the caller's files for the
    jobs of that name. Threads may prepare different inputs."""

    def __init__(
        self, named: dict[str, bytes], folder: Path, binary: str, uploads: Sequence[Path] = ()
    ) -> None:
        self.uploads = uploads
        self.named = {**named, "photo": named.get("photo") or stand_ins.mosaic()}
        self.folder = folder
        self.binary = binary
        self.photo = self.read(self.named["photo"])[0].convert("RGB")
        self.photo.info.clear()  # The derived files carry no profile.
        self.references: dict[tuple[object, Path], list[Pixels]] = {}

    def make(self, name: str) -> bytes:
        if name in self.named:
            return self.named[name]
        if name == "screenshot":
            return stand_ins.screenshot()
        if name == "heic":
            return stand_ins.heic(self.photo)
        if name == "pan.gif":
            return stand_ins.pan(self.photo)
        if name == "board.bmp":
            return stand_ins.saved(Image.fromarray(board.frame()), "BMP")
        if name == "banner.png":
            return stand_ins.saved(stand_ins.banner(), "PNG")
        if name == "cutout.png":
            return stand_ins.saved(
                stand_ins.cutout(ImageOps.fit(self.photo, (2000, 1500), Image.Resampling.LANCZOS)), "PNG"
            )
        if name in WALLPAPERS:
            return wallpaper(name).read_bytes()
        if name in SAVED_AGAIN:
            return stand_ins.saved(Image.open(wallpaper(name)), "JPEG", **USUAL_JPEG)
        if name == "deep.png":  # A 12-bit camera's frame, with noise in its four lowest bits.
            frame = np.asarray(self.read(self.make("camera.bmp"))[0], np.uint16)
            noise = np.random.default_rng(0).integers(0, 16, frame.shape, np.uint16)
            return stand_ins.saved(Image.fromarray(frame * 16 + noise), "PNG")
        mode, size, kind, options = CUTS[name]
        image = ImageOps.fit(self.photo, size or self.photo.size, Image.Resampling.LANCZOS).convert(mode)
        return stand_ins.saved(image, kind, **options)

    def file(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            path.write_bytes(self.make(name))
        return path

    def names(self, job: Job) -> Sequence[str]:
        """Of the files to be made for it."""
        if job.input_name != "uploads":
            return [job.input_name]
        return [] if self.uploads else sorted((*WALLPAPERS, *SAVED_AGAIN, *MADE_UPLOADS))

    def files(self, job: Job) -> Sequence[Path]:
        """They are sent in turn."""
        return [*map(self.file, self.names(job))] or self.uploads

    def read(self, data: bytes) -> list[Image.Image]:
        """The file's frames."""
        if data.startswith(b"\x93NUMPY"):  # A normalised tensor, which becomes levels again.
            levels = 255 * (np.load(io.BytesIO(data)).transpose(1, 2, 0) * STD + MEAN)
            return [Image.fromarray(np.rint(levels).astype(np.uint8))]
        if data[4:8] == b"ftyp":  # Pillow cannot read HEIC or AVIF, so filterd does.
            with running("filterd", [self.binary, "--backend", "cpu"]) as server:
                server.wait_until_ready()
                data = server.send("/v1/filter/", data)[0]
        image = Image.open(io.BytesIO(data))
        if image.format not in ("GIF", "WEBP"):  # A camera's JPEG may hold a second picture.
            return [upright(image)]
        return [upright(frame) for frame in ImageSequence.Iterator(image)]

    def expected(self, job: Job, file: Path) -> list[Pixels]:
        if (job.reference, file) not in self.references:
            frames = self.read(file.read_bytes())
            white = 65535 if frames[0].mode.startswith("I") else 255
            self.references[job.reference, file] = [
                np.clip(np.rint(pixels), 0, white) for frame in frames for pixels in job.reference(frame)
            ]
        return self.references[job.reference, file]

    def fault(self, job: Job, file: Path, answer: bytes, within: int | None) -> str | None:
        """What is wrong with the pixels of the answer to that file, if anything."""
        wanted = self.expected(job, file)
        # Several files follow one another in an answer, with or without a tar file's headers between them.
        starts = [found.start() for found in FILE_START.finditer(answer)] if job.route == "multi" else [0]
        images = [image for start in starts for image in self.read(answer[start:])]
        if len(images) != len(wanted):
            return f"{len(images)} images, expected {len(wanted)}"
        for image, expected in zip(images, wanted, strict=True):
            size = expected.shape[1], expected.shape[0]
            if within is None and np.abs(np.subtract(image.size, size)).sum() == 1:
                image = image.resize(size)  # sharp may round a side the other way.
            actual = np.asarray(
                image.convert("L") if expected.ndim == 2 and image.mode == "RGB" else image, np.float32
            )
            if actual.shape != expected.shape:
                return f"shape {actual.shape}, expected {expected.shape}"
            error = np.abs(actual - expected)
            if error.mean() > LOOSE_MEAN_ERROR or (within is not None and error.max() > within):
                return f"pixels differ by up to {error.max():.0f} levels, {error.mean():.2f} on average"
        return None
