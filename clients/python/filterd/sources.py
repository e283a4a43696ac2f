"""Turns whatever the caller holds into the bytes of an image file, without loss."""

import inspect
import io
import os
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from PIL import Image, ImageOps


@runtime_checkable
class Array(Protocol):
    """A numpy array, described so that numpy need not be installed."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


@runtime_checkable
class File(Protocol):
    """Open for reading bytes. It is read from where it stands, and left open."""

    def read(self) -> bytes: ...


Source = bytes | bytearray | memoryview | str | os.PathLike[str] | File | Image.Image | Array

PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16"}


def is_array(source: Source) -> bool:
    """A Pillow image can pass for one."""
    return not isinstance(source, Image.Image) and isinstance(source, Array)


def read_raw(source: Source) -> bytes:
    """For the option `raw`: the samples of an array or a Pillow image as they are, with no header."""
    return source.tobytes() if hasattr(source, "tobytes") else read(source)


def read(source: Source, *, allow_bands: bool = False, as_stored: bool = False) -> bytes:
    """`as_stored` says that the request's depth, range or axes refer to an array as it is."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        return Path(source).read_bytes()
    if isinstance(source, Image.Image):
        return _encode(ImageOps.exif_transpose(source))
    if isinstance(source, Array):
        return _encode_array(source, allow_bands, as_stored)
    if isinstance(source, io.TextIOBase):
        raise TypeError('the file is open as text; open it with "rb"')
    if isinstance(source, File):
        return _read_file(source)
    raise TypeError(
        f"an image must be bytes, a path, a file, a Pillow image or an array, not {type(source).__name__}"
    )


def _read_file(file: File) -> bytes:
    if inspect.iscoroutinefunction(file.read):
        raise TypeError("the file's read() must be awaited; pass `await file.read()`")
    return file.read()


def _encode_array(array: Array, allow_bands: bool, as_stored: bool) -> bytes:
    import numpy

    samples = numpy.asarray(array)
    shape = samples.shape
    if (
        len(shape) not in (2, 3)
        or 0 in shape
        or (len(shape) == 3 and min(shape[0], shape[2]) > 4 and not allow_bands)
    ):
        raise ValueError(
            f"an array must be height x width, with any 1 to 4 channels first or last, not {shape}"
        )
    if samples.dtype.kind not in "biuf":
        raise ValueError(f"an array must hold bools, integers or floats, not {samples.dtype}; cast it")
    if samples.dtype.name == "uint16" and shape[2:] in ((), (1,)) and not as_stored:
        # To reach 8 bits the server cuts a PNG's samples but rounds an array's. Version 1.0 sent a PNG.
        return _encode(Image.fromarray(samples.reshape(shape[:2])))
    out = io.BytesIO()
    numpy.save(out, samples)
    return out.getvalue()


def _encode(image: Image.Image) -> bytes:
    if image.mode == "F":
        raise ValueError('a floating-point image has no fixed range: scale it to 0..255 and convert("L")')
    if image.mode in ("I", "I;16L", "I;16B"):
        image = image.convert("I").convert("I;16")
    elif image.mode not in PNG_MODES | {"CMYK"}:
        image = image.convert("RGBA" if image.mode in ("PA", "RGBa") else "RGB")

    kept = {key: image.info[key] for key in ("icc_profile", "dpi", "transparency") if key in image.info}
    out = io.BytesIO()
    if image.mode in ("L", "RGB") and not kept:
        image.save(out, "PPM")  # Bare rows: nothing to encode here or to decode there.
    elif image.mode == "CMYK":
        image.save(out, "TIFF", compression="raw", **kept)
    else:
        image.save(out, "PNG", compress_level=1, **kept)
    return out.getvalue()
