"""The soak's good requests, each with an answer worked out by numpy or Pillow."""

import io
import json
from dataclasses import dataclass

import numpy as np
import skimage.data
from harness import encode, form
from PIL import Image, ImageFilter

REFERENCES = {
    "": lambda pixels: pixels,
    "invert": lambda pixels: 255 - pixels,
    "flip:h/crop:3,2,20,17": lambda pixels: pixels[2:19, ::-1][:, 3:23],
    "rotate:90/invert": lambda pixels: 255 - np.rot90(pixels, -1),
    "median:3": lambda pixels: np.array(Image.fromarray(pixels).filter(ImageFilter.MedianFilter(3))),
    "dilate:5": lambda pixels: np.array(Image.fromarray(pixels).filter(ImageFilter.MaxFilter(5))),
}
FORMATS = ["JPEG", "PNG", "BMP", "JPEG", "PPM", "TIFF", "GIF"]
LOSSY_QUERIES = [
    "format=jpeg&quality=95",
    "format=jpeg&quality=95&effort=best",
    "format=webp&quality=95",
    "format=webp&quality=95&effort=best",
    "format=avif&quality=90",
    "format=avif&quality=90&effort=best",
    "format=gif",
    "colors=256",
]
LOSSY_MEAN_ERROR = 6


@dataclass
class Case:
    path: str
    file: bytes
    want: np.ndarray
    weight: float
    is_form: bool = False
    first_answer: bytes = b""

    def body(self):
        """The body and any header that it needs."""
        if not self.is_form:
            return self.file, ""
        body, headers = form(note="soak", image=self.file)
        return body, f"Content-Type: {headers['Content-Type']}\r\n"

    def ask_first(self, server):
        """Keeps the answer that every later one must equal byte for byte, and says whether it is right."""
        answer = self.first_answer = server.send(self.path, self.file).body
        if self.path.startswith("/v1/stats"):
            return np.allclose(json.loads(answer)["mean"], self.want.mean((0, 1)), rtol=1e-7)
        if "format=avif" in self.path:  # Pillow cannot read it; the server does so with libavif.
            answer = server.send("/v1/filter", answer).body
        got = np.array(Image.open(io.BytesIO(answer)).convert("L" if self.want.ndim == 2 else "RGB"))
        if "?" in self.path:
            return (
                got.shape == self.want.shape and np.abs(got - self.want.astype(int)).mean() < LOSSY_MEAN_ERROR
            )
        return np.array_equal(got, self.want)


def make_case(rng, size, kind, steps, weight, route="filter", query="", **options):
    corner = rng.integers(0, 200, 2)
    mode = "L" if rng.random() < 0.25 else "RGB"
    photo = (
        Image.fromarray(skimage.data.astronaut()).crop((*corner, *(corner + 300))).resize(size).convert(mode)
    )
    file = encode(photo, kind, quality=90, **options) if kind == "JPEG" else encode(photo, kind)
    pixels = np.array(Image.open(io.BytesIO(file)).convert(mode))
    return Case(f"/v1/{route}/{steps}{query}", file, REFERENCES[steps](pixels), weight, rng.random() < 0.2)


def make_cases(seed):
    """Mostly small images, so that many requests fit in a minute, and a few slow or large ones."""
    rng = np.random.default_rng(seed)

    def small():
        return tuple(int(side) for side in rng.integers(24, 200, 2))

    cases = [make_case(rng, small(), kind, steps, 1) for kind in FORMATS for steps in REFERENCES]
    cases += [make_case(rng, small(), "PNG", "invert", 1, "stats") for _ in range(3)]
    cases += [
        make_case(rng, tuple(rng.integers(100, 200, 2)), kind, "invert", 1, query="?" + query)
        for query in LOSSY_QUERIES
        for kind in ("BMP", "JPEG")
    ]
    cases += [make_case(rng, (320, 240), "JPEG", "invert", 1, progressive=True)]
    cases += [make_case(rng, (640, 480), "JPEG", steps, 1) for steps in ("", "invert", "median:3")]
    cases += [make_case(rng, (1920, 1080), kind, "invert", 0.1) for kind in ("JPEG", "PNG")]
    return [*cases, make_case(rng, (2400, 1800), "JPEG", "flip:h/crop:3,2,20,17", 0.1)]
