# mypy: disable-error-code="import"
"""Generated files that take the place of those which the caller does not name."""

import io
import itertools
import random
import string
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps
from servers import BenchError


def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def photographs() -> list[Image.Image]:
    """Four of scikit-image's photographs, which no lossy coder has touched."""
    from skimage import data

    return [
        *map(Image.fromarray, (data.astronaut(), data.coffee(), data.chelsea(), data.stereo_motorcycle()[0]))
    ]


def cutout(photo: Image.Image) -> Image.Image:
    """An oval from the middle, with a smooth edge, on transparent black."""
    y, x = np.ogrid[-1 : 1 : photo.height * 1j, -1 : 1 : photo.width * 1j]  # type: ignore[misc]
    alpha = np.clip((0.8 - np.hypot(x, y)) * photo.height / 4, 0, 1)
    return Image.fromarray(
        np.dstack([np.asarray(photo) * (alpha > 0)[..., None], 255 * alpha]).astype(np.uint8)
    )


def banner() -> Image.Image:
    """Text that differs from its ground mostly in hue, which halved chroma smears."""
    sheet = np.full((240, 720, 3), (0, 96, 64), np.uint8)
    for text, y, size in (("New season", 110, 3.0), ("Free delivery until Sunday", 190, 1.4)):
        cv2.putText(sheet, text, (24, y), cv2.FONT_HERSHEY_TRIPLEX, size, (240, 60, 40), 3, cv2.LINE_AA)
    return Image.fromarray(sheet)


def pan(photo: Image.Image) -> bytes:
    """A GIF of 40 frames of 480x270, which pans over the photograph."""
    wide = ImageOps.fit(photo, (960, 540), Image.Resampling.LANCZOS).quantize(dither=Image.Dither.NONE)
    first, *rest = (wide.crop((12 * i, 6 * i, 12 * i + 480, 6 * i + 270)) for i in range(40))
    return saved(first, "GIF", save_all=True, append_images=rest, duration=50, loop=0)


def mosaic() -> bytes:
    """A 12.5-megapixel JPEG tiled from scikit-image's photographs, unscaled so that it keeps real detail."""
    import skimage.data

    names = ("astronaut", "coffee", "chelsea", "rocket")
    tiles = itertools.cycle([Image.fromarray(getattr(skimage.data, name)()) for name in names])
    canvas = Image.new("RGB", (4080, 3072))
    for corner in itertools.product(range(0, canvas.width, 450), range(0, canvas.height, 300)):
        canvas.paste(next(tiles), corner)
    return saved(canvas, "JPEG", quality=90)


def screenshot() -> bytes:
    """A 2560x1664 PNG of a window: a title bar, a side bar, and cards of anti-aliased text."""
    pick = random.Random(1)
    screen = np.full((1664, 2560, 3), 246, np.uint8)

    def write(x: int, y: int, words: int, colour: tuple[int, int, int]) -> None:
        text = " ".join(
            "".join(pick.choices(string.ascii_lowercase, k=pick.randint(2, 8))) for _ in range(words)
        )
        cv2.putText(screen, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.9, colour, 2, cv2.LINE_AA)

    screen[:, :440] = (226, 230, 238)
    screen[:96] = (36, 41, 47)
    write(40, 60, 6, (240, 240, 240))
    for y in range(170, 1100, 70):
        write(40, y, 2, (60, 66, 80))
    for x, y in itertools.product((490, 1520), range(140, 1400, 380)):
        screen[y : y + 340, x : x + 990] = 255
        write(x + 30, y + 56, 3, (9, 105, 218))
        for line in range(3):
            write(x + 30, y + 130 + 56 * line, 4, (31, 35, 40))
    return saved(Image.fromarray(screen), "PNG")


def heic(photo: Image.Image) -> bytes:
    """The photograph as one HEVC picture; a phone would cut it into tiles."""
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    import heif_files

    if not heif_files.can_write("HEIC"):
        raise BenchError("libheif has no HEVC encoder to make a stand-in with; name a file with HEIC=")
    return bytes(heif_files.heif(np.asarray(photo), "HEIC", quality=45))
