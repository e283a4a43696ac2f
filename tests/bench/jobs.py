# mypy: disable-error-code="import"
"""The benchmark's jobs, and the pixels that each must give."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import board
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms
from results import CPU, PEERS

Pixels = NDArray[np.float32]


def gaussian(pixels: Pixels, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE))


def scaled(image: Image.Image, factor: float) -> Image.Image:
    return image.resize(
        (int(image.width * factor + 0.5), int(image.height * factor + 0.5)), Image.Resampling.LANCZOS
    )


def blurred(image: Image.Image) -> list[Pixels]:
    return [gaussian(np.asarray(image, np.float32), 2)]


def edges(image: Image.Image) -> list[Pixels]:
    grey = np.asarray(image, np.float32)
    gx, gy = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return [np.hypot(gx, gy)]


def despeckled(image: Image.Image) -> list[Pixels]:
    return [np.asarray(cv2.medianBlur(np.asarray(image, np.float32), 3))]


def thumbnail(image: Image.Image) -> list[Pixels]:
    small = np.asarray(scaled(image, 640 / image.width), np.float32)
    return [2 * small - gaussian(small, 1)]


def fitted(image: Image.Image) -> list[Pixels]:
    return [np.asarray(scaled(image, min(1, 1200 / max(image.size))), np.float32)]


def fitted_as_srgb(image: Image.Image) -> list[Pixels]:
    if image.mode == "RGB" and (profile := image.info.get("icc_profile")):
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    return fitted(image)


def fitted_small(image: Image.Image) -> list[Pixels]:
    return [np.asarray(scaled(image, 320 / image.width), np.float32)]


def four_sizes(image: Image.Image) -> list[Pixels]:
    largest = scaled(image, 1920 / image.width)
    return [np.asarray(scaled(largest, width / 1920), np.float32) for width in (1920, 1280, 640, 320)]


def classifier_input(image: Image.Image) -> list[Pixels]:
    """Of a picture in landscape, as levels."""
    width = 256 * image.width // image.height
    left = round((width - 224) / 2)
    resized = image.resize((width, 256), Image.Resampling.BILINEAR)
    return [np.asarray(resized.crop((left, 16, left + 224, 240)), np.float32)]


def defects(_: Image.Image) -> list[Pixels]:
    return [np.asarray(board.defects(), np.float32)]


@dataclass(frozen=True)
class Job:
    name: str
    required: int  # Times the faster peer, on an H100; 0 for no target.
    input_name: str
    steps: str
    reference: Callable[[Image.Image], list[Pixels]]
    within: int | None = None  # filterd's largest difference from the reference; None for lossy output.
    peers: tuple[str, ...] = PEERS
    route: str = "filter"

    @property
    def path(self) -> str:
        return f"/v1/{self.route}/{self.steps}"


FIT_JPEG = "fit:1200x1200?format=jpeg"
FIT_AVIF = "fit:1200x1200?format=avif&quality=60"
FIT_WEBP = "fit:1200x1200?format=webp"
SET = "resize:1920x?1920.jpg&1280.jpg=resize:1280x&640.jpg=resize:640x&320.jpg=resize:320x"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TENSOR = "shorter:256/centercrop:224x224?format=npy&layout=chw&mean={},{},{}&std={},{},{}".format(*MEAN, *STD)
JOBS = {
    job.name: job
    for job in (
        Job("photo", 70, "1080p.jpg", "blur:2", blurred, 1),
        Job("small", 45, "vga.jpg", "blur:2", blurred, 1),
        Job("tiny", 25, "tiny.jpg", "blur:2", blurred, 1),
        Job("camera", 22, "camera.bmp", "sobel", edges, 1, peers=("OpenCV",)),  # sharp reads no BMP.
        # Sharpening triples the 2 levels allowed to resize, and adds 2 of its own.
        Job("phone", 40, "photo", "resize:640x/sharpen:1", thumbnail, 8),
        Job("png", 20, "1080p.png", "blur:2", blurred, 1),
        Job("screenshot", 15, "screenshot", "fit:1200x1200", fitted, 2),
        Job("photo-jpeg", 30, "1080p.jpg", "blur:2?format=jpeg", blurred),
        Job("shop", 35, "photo", FIT_JPEG, fitted),
        Job("studio", 20, "studio.jpg", FIT_JPEG, fitted),
        Job("set", 30, "photo", SET, four_sizes, route="multi"),
        Job("progressive", 12, "progressive.jpg", FIT_JPEG, fitted),
        Job("webp-in", 6, "1080p.webp", FIT_JPEG, fitted),
        Job("heic", 15, "heic", FIT_JPEG, fitted, peers=(CPU,)),  # Neither library reads HEIC.
        Job("deep", 15, "deep.png", "median:3?depth=16", despeckled, 0, peers=("OpenCV",)),
        Job("tensor", 15, "imagenet.jpg", TENSOR, classifier_input, 2, peers=("OpenCV",)),
        Job("golden", 15, "board.bmp", board.STEPS, defects, peers=("OpenCV",)),
        Job("shop-best", 35, "photo", FIT_JPEG + "&effort=best", fitted, peers=("sharp",)),
        Job("palette", 10, "screenshot", "fit:1200x1200?colors=256", fitted, peers=("sharp",)),
        # OpenCV applies no profile, and reads no GIF.
        Job("uploads", 22, "uploads", "srgb/" + FIT_JPEG, fitted_as_srgb, peers=("sharp",)),
        Job("uploads-webp", 25, "uploads", "srgb/" + FIT_WEBP, fitted_as_srgb, peers=("sharp",)),
        Job("animation", 8, "pan.gif", "fit:320x320?format=webp&frames=all", fitted_small, peers=("sharp",)),
        Job("cutout", 20, "cutout.png", FIT_WEBP, fitted),
        Job("set-webp", 35, "photo", SET.replace(".jpg", ".webp"), four_sizes, route="multi"),
        Job("shop-webp", 40, "photo", FIT_WEBP, fitted),
        # The same answer from filterd, with sharp turned down from its default effort to 2.
        Job("shop-webp-fast", 0, "photo", FIT_WEBP + "&effort=fast", fitted, peers=("sharp",)),
        # sharp at its fastest effort, and then at its default. OpenCV writes no AVIF.
        Job("shop-avif", 25, "photo", FIT_AVIF, fitted, peers=("sharp",)),
        Job("shop-avif-default", 0, "photo", FIT_AVIF + "&effort=fast", fitted, peers=("sharp",)),
    )
}
