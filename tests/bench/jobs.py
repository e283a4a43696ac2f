# mypy: disable-error-code="import"
"""The benchmark's jobs: inputs cut from one photograph, and the pixels that each must give."""

import io
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Pixels = NDArray[np.float32]

# Mean difference in levels allowed to JPEG output, and to the peers, whose kernels differ a little.
LOOSE_MEAN_ERROR = 5.0
# The suffix picks the format; the mode and size are Pillow's.
INPUTS = {
    "1080p.jpg": ("RGB", (1920, 1080)),
    "vga.jpg": ("RGB", (640, 480)),
    "camera.bmp": ("L", (2448, 2048)),
    "1080p.png": ("RGB", (1920, 1080)),
}
ORIGINAL = "original"


def gaussian(pixels: Pixels, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE))


def blurred(image: Image.Image) -> Pixels:
    return gaussian(np.asarray(image, np.float32), 2)


def edges(image: Image.Image) -> Pixels:
    grey = np.asarray(image, np.float32)
    gx, gy = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return np.asarray(np.hypot(gx, gy))


def thumbnail(image: Image.Image) -> Pixels:
    size = (640, round(image.height * 640 / image.width))
    small = np.asarray(image.resize(size, Image.Resampling.LANCZOS), np.float32)
    return np.asarray(2 * small - gaussian(small, 1))


@dataclass(frozen=True)
class Job:
    name: str
    input_name: str
    steps: str
    reference: Callable[[Image.Image], Pixels]
    within: int | None  # filterd's largest difference from the reference; None for lossy output.
    peers: tuple[str, ...] = ("sharp", "OpenCV")

    @property
    def path(self) -> str:
        return "/v1/filter/" + self.steps


JOBS = {
    job.name: job
    for job in (
        Job("photo", "1080p.jpg", "blur:2", blurred, 1),
        Job("small", "vga.jpg", "blur:2", blurred, 1),
        Job("camera", "camera.bmp", "sobel", edges, 1, peers=("OpenCV",)),  # sharp reads no BMP.
        # Sharpening triples the 2 levels allowed to resize, and adds 2 of its own.
        Job("phone", ORIGINAL, "resize:640x/sharpen:1", thumbnail, 8),
        Job("png", "1080p.png", "blur:2", blurred, 1),
        Job("photo-jpeg", "1080p.jpg", "blur:2?format=jpeg", blurred, None),
    )
}


def mosaic() -> bytes:
    """A 12.5-megapixel JPEG tiled from scikit-image's photographs, unscaled so that it keeps real detail."""
    import skimage.data

    names = ("astronaut", "coffee", "chelsea", "rocket")
    tiles = itertools.cycle([Image.fromarray(getattr(skimage.data, name)()) for name in names])
    canvas = Image.new("RGB", (4080, 3072))
    for corner in itertools.product(range(0, canvas.width, 450), range(0, canvas.height, 300)):
        canvas.paste(next(tiles), corner)
    out = io.BytesIO()
    canvas.save(out, "JPEG", quality=90)
    return out.getvalue()


def upright(data: bytes) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    return image if image.mode == "L" else image.convert("RGB")


class Inputs:
    """Writes each job's input into `folder` when it is first asked for, and checks answers to it."""

    def __init__(self, photo: bytes, folder: Path) -> None:
        self.folder = folder
        self.photo = upright(photo)
        self.photo.info.clear()  # The derived files carry no profile.
        self.references: dict[str, Pixels] = {}
        (folder / ORIGINAL).write_bytes(photo)

    def file(self, job: Job) -> Path:
        path = self.folder / job.input_name
        if not path.exists():
            mode, size = INPUTS[job.input_name]
            image = ImageOps.fit(self.photo, size, Image.Resampling.LANCZOS).convert(mode)
            image.save(path, quality=90, subsampling="4:2:0")
        return path

    def fault(self, job: Job, answer: bytes, within: int | None) -> str | None:
        """What is wrong with the answer's pixels, if anything."""
        if job.name not in self.references:
            exact = job.reference(upright(self.file(job).read_bytes()))
            self.references[job.name] = np.clip(np.rint(exact), 0, 255)
        expected = self.references[job.name]
        actual = np.asarray(upright(answer), np.float32)
        if actual.shape != expected.shape:
            return f"shape {actual.shape}, expected {expected.shape}"
        error = np.abs(actual - expected)
        if error.mean() > LOOSE_MEAN_ERROR or (within is not None and error.max() > within):
            return f"pixels differ by up to {error.max():.0f} levels, {error.mean():.2f} on average"
        return None
