"""The images that the examples start from."""

from pathlib import Path
from typing import Any

import cv2  # type: ignore[import]
import numpy as np
import skimage.data  # type: ignore[import]
from PIL import Image, ImageCms, ImageDraw, ImageEnhance

INVOICE = [
    (150, "INVOICE 0042", 2.4),
    (300, "12 x  espresso cup, brown        54.00", 1.5),
    (380, "12 x  saucer                     36.00", 1.5),
    (460, " 6 x  steel spoon                 9.00", 1.5),
    (600, "Total                            99.00", 1.5),
    (770, "Please pay within 30 days.", 1.5),
    (850, "Account  0000 1111 2222 3333 4444 5555 66", 1.5),
    (960, "Thank you for your order.", 1.5),
]


def cut_out(photo: Image.Image) -> Image.Image:
    mask = Image.new("L", (1800, 1200))
    ImageDraw.Draw(mask).ellipse((200, 20, 1540, 1180), fill=255)
    cutout = photo.copy()
    cutout.putalpha(mask.resize(photo.size))
    return cutout


def logo() -> Image.Image:
    pixels = np.full((110, 330, 4), (20, 60, 130, 255), np.uint8)
    cv2.putText(
        pixels, "filterd", (28, 84), cv2.FONT_HERSHEY_DUPLEX, 2.7, (255, 255, 255, 255), 5, cv2.LINE_AA
    )
    return Image.fromarray(pixels)


def scan() -> Image.Image:
    """A yellowed page under uneven light."""
    page = np.full((1060, 1500, 3), (245, 235, 205), np.uint8)
    for baseline, text, scale in INVOICE:
        cv2.putText(
            page, text, (170, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, (60, 55, 70), 4, cv2.LINE_AA
        )
    light = np.outer(np.linspace(1, 0.7, 1060), np.linspace(0.55, 1, 1500))
    return Image.fromarray((page * light[..., None]).astype(np.uint8))


def swapped_profile() -> bytes:
    """sRGB with its red and blue primaries exchanged, so that the conversion is plain to see."""
    srgb: Any = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile: bytes = srgb.tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


def inspected(photo: Image.Image) -> dict[str, Image.Image]:
    """The photograph as an inspection camera might see it, and the parts to compare that with."""
    pixels = np.array(photo)
    y, x = np.indices(pixels.shape[:2])
    light = 1 - 0.8 * np.hypot(x - 70, y - 50) / 210
    centres = [(40, 45), (80, 55), (62, 92), (150, 40), (188, 52), (135, 118), (175, 115), (210, 128)]
    arrays = {
        "golden.png": pixels,
        "scratched.png": cv2.line(pixels.copy(), (30, 130), (110, 95), (255, 255, 255), 2),
        "moved.png": np.array(photo.rotate(4, Image.Resampling.BICUBIC, translate=(14, -9))),
        "cells.png": 255 * np.any([np.hypot(x - cx, y - cy) < 24 for cx, cy in centres], 0),
        "flat.png": 255 * light,
        "shaded.png": pixels * light[..., None],
        "region.png": 255 * (np.hypot(x - 115, y - 65) < 60),
        "basis.png": np.array([[0, 1, 2], [1, 1, 1], [3, 1, 0]]),
        "mosaic.png": pixels[y, x, x % 2 + y % 2],
    }
    return {name: Image.fromarray(array.astype(np.uint8)) for name, array in arrays.items()}


def write(folder: Path) -> None:
    coffee = Image.fromarray(skimage.data.coffee())
    photo = coffee.resize((240, 160), Image.Resampling.LANCZOS)
    images = {
        "photo.png": photo,
        "cutout.png": cut_out(photo),
        "faded.png": ImageEnhance.Contrast(photo).enhance(0.4),
        "product.png": cut_out(coffee.resize((1800, 1200))),
        "part.bmp": Image.fromarray(skimage.data.coins()),
        "scan.jpg": scan(),
        "logo.png": logo(),
        "askew.png": scan().reduce(5).rotate(6, Image.Resampling.BICUBIC, fillcolor="white"),
        **inspected(photo),
    }
    for name, image in images.items():
        image.save(folder / name)
    Image.merge("RGB", photo.split()[::-1]).save(folder / "swapped.png", icc_profile=swapped_profile())
