"""A call's arguments, as the path, body and headers of a request."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal
from urllib.parse import quote, urlencode

import urllib3

from . import sources
from .sources import Source

# "blur:2/sobel", or [{"op": "blur", "sigma": 2}, {"op": "sobel"}]
Steps = str | Sequence[Mapping[str, object]]
# {"small.jpg": "fit:320x320"}, or [{"name": "small.jpg", "steps": "fit:320x320", "quality": 70}]
Outputs = Mapping[str, Steps] | Sequence[Mapping[str, object]]
# Further images that steps name, such as the logo of overlay:logo.
Parts = Mapping[str, Source]
Format = Literal["png", "jpeg", "webp", "avif", "gif", "tiff", "npy", "same", "auto"]
Axes = Literal["hwc", "chw"]
Depth = Literal[8, 16, "float"]
Dtype = Literal["float32", "float16"]
PerChannel = float | Sequence[float]
Range = tuple[float, float] | str  # or "auto"
Subsampling = Literal[420, 444, "420", "444"]
Effort = Literal["fast", "best"]
Metadata = Literal["none", "credit"]
Headers = Mapping[str, str]


def prepare(
    route: str,
    image: Source,
    steps: Steps = "",
    outputs: Outputs = (),
    parts: Parts | None = None,
    headers: Headers | None = None,
    request_id: str | None = None,
    **options: object,
) -> tuple[str, bytes, Headers]:
    path = f"{route}/{_quote_steps(steps) if isinstance(steps, str) else ''}"
    if given := {name: _spell(value) for name, value in options.items() if value is not None}:
        path += "?" + urlencode(given)
    lists = {"pipeline": () if isinstance(steps, str) else steps, "outputs": _listed(outputs)}
    as_stored = given.get("depth") in ("16", "float") or "range" in given or "axes" in given
    if "raw" in given:
        data = sources.read_raw(image)
    else:
        data = sources.read(image, allow_bands=_may_read_bands(route, steps), as_stored=as_stored)
    files = {name: sources.read(part, as_stored=as_stored) for name, part in (parts or {}).items()}
    body, content_type = _body(data, lists, files)
    own = {"Content-Type": content_type, "Accept": "*/*"}  # Results are read from a tar file, not a form.
    return path, body, {**(headers or {}), **own, **({"X-Request-Id": request_id} if request_id else {})}


def _may_read_bands(route: str, steps: Steps) -> bool:
    first = steps.lstrip("/").split(":")[0] if isinstance(steps, str) else steps and steps[0].get("op")
    return route in ("stats", "info", "multi") or first in ("bands", "project")


def _spell(option: object) -> str:
    if hasattr(option, "tolist"):
        option = option.tolist()
    if isinstance(option, bool):
        return "yes" if option else "no"
    if isinstance(option, tuple | list):
        return ",".join(map(str, option))
    return str(option)


def _quote_steps(steps: str) -> str:
    # urllib3 would resolve these, and so drop a step or leave the route.
    if {".", ".."} & set(steps.split("/")):
        raise ValueError(f'"." and ".." are not steps: {steps}')
    return quote(steps, safe="/:,=")


def _listed(outputs: Outputs) -> Sequence[Mapping[str, object]]:
    if isinstance(outputs, Mapping):
        return [{"name": name, "steps": steps} for name, steps in outputs.items()]
    return outputs


def _plain(value: object) -> object:
    """numpy's numbers and arrays, and any mapping or sequence, as the types that `json` knows."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a step takes numbers, text and lists of numbers, not {type(value).__name__}")


def _body(image: bytes, lists: Mapping[str, object], parts: Mapping[str, bytes]) -> tuple[bytes, str]:
    form: dict[str, Any] = {name: (name, part) for name, part in parts.items()}
    form |= {name: json.dumps(items, default=_plain) for name, items in lists.items() if items}
    if not form:
        return image, "application/octet-stream"
    encode: Callable[..., tuple[bytes, str]] = urllib3.encode_multipart_formdata
    return encode(form | {"image": ("image", image)})
