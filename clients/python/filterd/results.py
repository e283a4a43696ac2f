"""What a call returns."""

from __future__ import annotations

import io
import json
import os
import uuid
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from PIL import Image

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray


@dataclass(frozen=True)
class StepTiming:
    op: str
    ms: float


@dataclass(frozen=True)
class Timing:
    """The server's own measurements. `device` and `stream` are None on the CPU."""

    queue_ms: float
    decode_ms: float
    h2d_ms: float
    filter_ms: float
    encode_ms: float
    d2h_ms: float
    total_ms: float
    steps: list[StepTiming]
    backend: str
    decoder: str
    encoder: str
    device: int | None
    stream: int | None

    @classmethod
    def parse(cls, header: str) -> Timing:
        values = json.loads(header)
        values["steps"] = [StepTiming(step["op"], step["ms"]) for step in values["steps"]]
        return cls(**{member.name: values.get(member.name) for member in fields(cls)})


@dataclass(frozen=True)
class Result:
    """A filtered image, as the bytes of a file."""

    data: bytes = field(repr=False)
    content_type: str
    timing: Timing
    request_id: str

    def image(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data))

    def array(self) -> NDArray[numpy.uint8]:
        """Height x width for grey, else height x width x channels. Masks hold 0 and 255."""
        import numpy

        image = self.image()
        return numpy.array(image.convert("L") if image.mode == "1" else image)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `data` as it is, atomically: readers see the whole file or none of it."""
        write_atomically(Path(path), self.data)


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


class Stats(TypedDict):
    width: int
    height: int
    channels: int
    min: list[int]
    max: list[int]
    mean: list[float]
    histogram: list[list[int]]
    covariance: list[list[float]]


class Blob(TypedDict):
    area: int
    x: int
    y: int
    width: int
    height: int
    cx: float
    cy: float


class Blobs(TypedDict):
    count: int
    blobs: list[Blob]


class Hog(TypedDict):
    shape: list[int]
    features: list[float]
