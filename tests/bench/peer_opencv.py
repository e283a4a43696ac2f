# mypy: disable-error-code="import"
"""The OpenCV peer: a thread per connection. OpenCV releases the interpreter lock, so all cores work."""

import argparse
import contextlib
import io
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import board
import cv2
import numpy as np


def blur(image: Any) -> Any:
    return cv2.GaussianBlur(image, (0, 0), 2, borderType=cv2.BORDER_REPLICATE)


def sobel(image: Any) -> Any:
    gx, gy = (cv2.Sobel(image, cv2.CV_32F, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return cv2.convertScaleAbs(cv2.magnitude(gx, gy))


def scaled(image: Any, factor: float) -> Any:
    # INTER_AREA is OpenCV's only anti-aliased reduction.
    size = [int(side * factor + 0.5) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def thumbnail(image: Any) -> Any:
    small = scaled(image, 640 / image.shape[1])
    return cv2.addWeighted(small, 2, cv2.GaussianBlur(small, (0, 0), 1), -1, 0)


def coarse_levels(image: Any) -> list[Any]:
    """At a 32nd and a 16th of the size. The second is the coarsest that gives the motion within 0.1 pixel."""
    for _ in range(4):
        image = cv2.pyrDown(image)
    return [cv2.pyrDown(image).astype(np.float32), image.astype(np.float32)]


GOLDEN_LEVELS = coarse_levels(board.golden())


def defects(image: Any) -> Any:
    golden, levels = board.golden(), coarse_levels(image)
    (dx, dy), _ = cv2.phaseCorrelate(GOLDEN_LEVELS[0], levels[0])
    motion = np.array([[1, 0, dx], [0, 1, dy]], np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3
    for wanted, level, growth in zip(GOLDEN_LEVELS, levels, (2, 16), strict=True):
        motion = cv2.findTransformECC(wanted, level, motion, cv2.MOTION_EUCLIDEAN, until, None, 1)[1]
        motion[:, 2] *= growth
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(image, motion, board.SIZE, golden.copy(), flags, cv2.BORDER_TRANSPARENT)
    return cv2.threshold(cv2.absdiff(moved, golden), 40, 255, cv2.THRESH_BINARY)[1]


def classifier_input(image: Any) -> Any:
    """Of a picture in landscape."""
    width = 256 * image.shape[1] // image.shape[0]
    left = round((width - 224) / 2)
    return cv2.resize(image, (width, 256), interpolation=cv2.INTER_AREA)[16:240, left : left + 224]


def tensor(image: Any) -> bytes:
    planes = cv2.dnn.blobFromImage(image, 1 / 255, mean=(123.675, 116.28, 103.53), swapRB=True)[0]
    planes /= np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
    file = io.BytesIO()
    np.save(file, planes)
    return file.getvalue()


PIPELINES: dict[str, Callable[[Any], Any]] = {
    "blur:2": blur,
    "sobel": sobel,
    "shorter:256/centercrop:224x224": classifier_input,
    board.STEPS: defects,
    "median:3": lambda image: cv2.medianBlur(image, 3),
    "resize:640x/sharpen:1": thumbnail,
    "fit:1200x1200": lambda image: scaled(image, min(1, 1200 / max(image.shape))),
}
# With no parameters the PNG writer takes its fastest path: level 1, run matches, one row filter.
FORMATS: dict[str, tuple[str, list[int]]] = {
    "": (".png", []),
    "mask": (".png", [cv2.IMWRITE_PNG_BILEVEL, 1]),
    "depth=16": (".png", []),
    "format=jpeg": (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 85]),
    "format=webp": (".webp", [cv2.IMWRITE_WEBP_QUALITY, 85]),
}


def encode(image: Any, query: str) -> bytes:
    if query.startswith("format=npy"):
        return tensor(image)
    suffix, parameters = FORMATS[query]
    return bytes(cv2.imencode(suffix, image, parameters)[1])


def four_sizes(image: Any, query: str) -> bytes:
    largest = scaled(image, 1920 / image.shape[1])
    sizes = [largest, *(scaled(largest, width / 1920) for width in (1280, 640, 320))]
    return b"".join(encode(each, query) for each in sizes)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # wrk hangs up mid-request when its time is over.
            super().handle()

    def answer(self, body: bytes) -> None:
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.answer(f"{cv2.__version__}, a thread per connection, default PNG setting".encode())

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionError
        # Only the first way keeps alpha, and only the second turns a photograph upright.
        way = (
            cv2.IMREAD_UNCHANGED if body.startswith(b"\x89PNG") else cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        )
        image = cv2.imdecode(np.frombuffer(body, np.uint8), way)
        if self.path.startswith("/v1/multi/"):
            self.answer(four_sizes(image, "format=webp" if ".webp" in self.path else "format=jpeg"))
        else:
            steps, _, query = self.path.removeprefix("/v1/filter/").partition("?")
            self.answer(encode(PIPELINES[steps](image), "mask" if steps == board.STEPS else query))


class PeerServer(ThreadingHTTPServer):
    request_queue_size = 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    cv2.setNumThreads(1)  # The connections already fill the cores.
    PeerServer(("127.0.0.1", parser.parse_args().port), Handler).serve_forever()
