"""What a call returns."""

from __future__ import annotations

import io
import json
import os
import re
import tarfile
import uuid
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from PIL import Image

if TYPE_CHECKING:
    from numpy.typing import NDArray

FORMAT_OF_SUFFIX = {
    **{f".{name}": name for name in ("png", "jpeg", "webp", "avif", "tiff", "npy", "gif", "bmp", "heic")},
    **{".jpg": "jpeg", ".jpe": "jpeg", ".jfif": "jpeg", ".tif": "tiff"},
}
PARTIAL_NAME = re.compile(r"\.[0-9a-f]{32}\.partial")  # of a file that write_atomically() has yet to finish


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


class SourceInfo(TypedDict):
    """An uploaded file. Its size is upright."""

    format: str
    width: int
    height: int
    channels: int
    depth: int
    frames: int


class Info(SourceInfo):
    orientation: int
    dpi: list[float] | None
    profile: str | None


@dataclass(frozen=True)
class Result:
    """The bytes of a file. From `format` on, the members are those of X-Image, if the server sent it."""

    data: bytes = field(repr=False)
    content_type: str
    timing: Timing
    request_id: str
    format: str | None = None
    width: int | None = None
    height: int | None = None
    channels: int | None = None
    depth: int | None = None
    frames: int | None = None
    source: SourceInfo | None = None
    warnings: list[str] = field(default_factory=list)
    parts: dict[str, list[str]] = field(default_factory=dict)  # the warnings of form parts and assets
    found: list[dict[str, Any]] = field(default_factory=list)

    def json(self) -> Any:
        """A measurement among the results of `multi`."""
        return json.loads(self.data)

    def image(self) -> Image.Image:
        if self.format == "npy":
            return Image.fromarray(self.array())
        return Image.open(io.BytesIO(self.data))

    def array(self) -> NDArray[Any]:
        """A tensor as it was asked for. Else height x width, and x channels unless grey: uint8, or uint16 at
        depth 16, or float32. Masks hold 0 and 255."""
        import numpy

        if self.format == "npy":
            return numpy.asarray(numpy.load(io.BytesIO(self.data)))
        if self.depth in (16, 32) and self.channels != 1:
            raise ValueError('Pillow reads colour only at 8 bits a sample; ask for format="npy"')
        image = self.image()
        kind = numpy.float32 if self.depth == 32 else numpy.uint16 if self.depth == 16 else numpy.uint8
        return numpy.array(image.convert("L") if image.mode == "1" else image, kind)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `data` as it is, atomically: readers see the whole file or none of it."""
        named = FORMAT_OF_SUFFIX.get(Path(path).suffix.lower())
        if named and _content_type(named) != self.content_type:
            advice = (
                f"{path} will hold {self.content_type}, as save() does not convert; pass format= to filter()"
            )
            warnings.warn(advice, stacklevel=2)
        write_atomically(Path(path), self.data)


def read_result(body: bytes, headers: Mapping[str, str]) -> Result:
    return _result(body, headers["Content-Type"], json.loads(headers.get("X-Image", "{}")), headers)


def read_results(body: bytes, headers: Mapping[str, str]) -> dict[str, Result]:
    """The files in an answer of /v1/multi."""
    with tarfile.open(fileobj=io.BytesIO(body), mode="r:") as archive:
        files = {file.name: body[file.offset_data : file.offset_data + file.size] for file in archive}
    return {
        about["name"]: _result(files[about["name"]], _content_type(about["format"]), about, headers)
        for about in json.loads(files["manifest.json"])["outputs"]
    }


def _content_type(format: str) -> str:
    return {"json": "application/json", "npy": "application/x-npy"}.get(format, f"image/{format}")


def _result(data: bytes, content_type: str, about: Mapping[str, Any], headers: Mapping[str, str]) -> Result:
    known = {member.name: about[member.name] for member in fields(Result) if member.name in about}
    return Result(data, content_type, Timing.parse(headers["X-Timing"]), headers["X-Request-Id"], **known)


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


class Measurement(TypedDict, total=False):
    warnings: list[str]  # left out when there are none


class Bins(TypedDict, total=False):
    """Only at 16 bits and for floats."""

    bin_start: float
    bin_width: float


class Stats(Measurement, Bins):
    width: int
    height: int
    channels: int
    min: list[float]
    max: list[float]
    mean: list[float]
    histogram: list[list[int]]
    covariance: list[list[float]]


class Labelled(TypedDict, total=False):
    label: int  # only with labels=True


class Blob(Labelled):
    area: int
    x: int
    y: int
    width: int
    height: int
    cx: float
    cy: float
    major: float
    minor: float
    angle: float
    edge: bool


class Blobs(Measurement):
    count: int
    blobs: list[Blob]


class Hog(Measurement):
    shape: list[int]
    features: list[float]
