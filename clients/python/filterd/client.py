"""A method for each route. Keywords that a method does not explain are the route's query options."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal, cast

import urllib3

from .call import (
    Axes,
    Depth,
    Dtype,
    Effort,
    Format,
    Headers,
    Metadata,
    Outputs,
    Parts,
    PerChannel,
    Range,
    Steps,
    Subsampling,
    prepare,
)
from .results import Blobs, Hog, Info, Result, Stats, read_result, read_results
from .sources import Source, is_array
from .transport import Transport

DEFAULT_URL = "http://127.0.0.1:8080"


class Client:
    """Keeps up to `connections` connections alive, and may be shared between threads.

    A 503 is tried again up to `retries` times, waiting as Retry-After says. `timeout` is in seconds.
    `headers` go with every request, and a call's own override them.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        token: str | None = None,
        headers: Headers | None = None,
        timeout: float = 120,
        retries: int = 5,
        connections: int = 32,
    ) -> None:
        self.url = url.rstrip("/")
        own = {"Authorization": f"Bearer {token}"} if token else {}
        self._transport = Transport({**own, **(headers or {})}, timeout, retries, connections)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def filter(
        self,
        image: Source,
        steps: Steps = "",
        *,
        parts: Parts | None = None,
        depth: Depth | None = None,
        range: Range | None = None,
        raw: str | None = None,
        axes: Axes | None = None,
        page: int | None = None,
        format: Format | None = None,
        frames: Literal["all"] | None = None,
        quality: int | None = None,
        subsampling: Subsampling | None = None,
        progressive: bool | None = None,
        lossless: bool | None = None,
        colors: int | None = None,
        dither: bool | None = None,
        effort: Effort | None = None,
        metadata: Metadata | None = None,
        layout: Axes | None = None,
        dtype: Dtype | None = None,
        mean: PerChannel | None = None,
        std: PerChannel | None = None,
        headers: Headers | None = None,
        request_id: str | None = None,
    ) -> Result:
        """The image after the steps, as PNG unless `format` says otherwise. A tensor, and an array at
        depth 16 or float, come back as an array, since Pillow cannot hold them."""
        if format is None and (
            any(option is not None for option in (layout, dtype, mean, std))
            or (depth in (16, "float") and is_array(image))
        ):
            format = "npy"
        reply = self._post("filter", locals())
        return read_result(reply.data, reply.headers)

    def multi(
        self,
        image: Source,
        outputs: Outputs,
        steps: Steps = "",
        *,
        parts: Parts | None = None,
        depth: Depth | None = None,
        range: Range | None = None,
        raw: str | None = None,
        axes: Axes | None = None,
        page: int | None = None,
        quality: int | None = None,
        subsampling: Subsampling | None = None,
        progressive: bool | None = None,
        lossless: bool | None = None,
        colors: int | None = None,
        dither: bool | None = None,
        effort: Effort | None = None,
        metadata: Metadata | None = None,
        layout: Axes | None = None,
        dtype: Dtype | None = None,
        mean: PerChannel | None = None,
        std: PerChannel | None = None,
        min_area: int | None = None,
        max_area: int | None = None,
        limit: int | None = None,
        labels: bool | None = None,
        headers: Headers | None = None,
        request_id: str | None = None,
    ) -> dict[str, Result]:
        """Several results by name, from one upload. `steps` run once, before each result's own."""
        reply = self._post("multi", locals())
        return read_results(reply.data, reply.headers)

    def stats(
        self,
        image: Source,
        steps: Steps = "",
        *,
        parts: Parts | None = None,
        depth: Depth | None = None,
        range: Range | None = None,
        raw: str | None = None,
        axes: Axes | None = None,
        page: int | None = None,
        headers: Headers | None = None,
        request_id: str | None = None,
    ) -> Stats:
        """Range, mean and histogram of each channel, and their covariance."""
        return cast(Stats, json.loads(self._post("stats", locals()).data))

    def blobs(
        self,
        image: Source,
        steps: Steps = "",
        *,
        parts: Parts | None = None,
        depth: Depth | None = None,
        range: Range | None = None,
        raw: str | None = None,
        axes: Axes | None = None,
        page: int | None = None,
        min_area: int | None = None,
        max_area: int | None = None,
        limit: int | None = None,
        labels: bool | None = None,
        headers: Headers | None = None,
        request_id: str | None = None,
    ) -> Blobs:
        """The connected non-zero regions, or with `labels` the pixels of each value, largest first."""
        return cast(Blobs, json.loads(self._post("blobs", locals()).data))

    def hog(
        self,
        image: Source,
        steps: Steps = "",
        *,
        parts: Parts | None = None,
        depth: Depth | None = None,
        range: Range | None = None,
        raw: str | None = None,
        axes: Axes | None = None,
        page: int | None = None,
        headers: Headers | None = None,
        request_id: str | None = None,
    ) -> Hog:
        """The histogram of oriented gradients."""
        return cast(Hog, json.loads(self._post("hog", locals()).data))

    def info(self, image: Source, *, headers: Headers | None = None, request_id: str | None = None) -> Info:
        """What the file's header says. The server decodes nothing."""
        return cast(Info, json.loads(self._post("info", locals()).data))

    def ops(self) -> list[dict[str, Any]]:
        """Every step, with its parameters."""
        return list(json.loads(self._transport.send("GET", self.url, "ops", None, {}).data)["ops"])

    def _post(self, route: str, arguments: Mapping[str, Any]) -> urllib3.HTTPResponse:
        """`arguments` are a method's `locals()`, taken before it has any variable of its own."""
        named = {name: value for name, value in arguments.items() if name != "self"}
        return self._transport.send("POST", self.url, *prepare(route, **named))
