"""Starts the real binary on a free loopback port and talks to it."""

import contextlib
import http.client
import io
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SEED = int(os.environ.get("SEED", "1"))
LEFT_OUT = "left to make test-all"


def built(variant, program):
    """A program's path. `make test` makes no checking build, so a test that needs one is a slow test."""
    if variant:
        leave_if_quick()
    return BUILD / variant / program


def leave_if_quick():
    if os.environ.get("QUICK"):
        raise unittest.SkipTest(LEFT_OUT)


def find_server_program(name):
    """An installed one, else the copy that `make` unpacked, else None."""
    unpacked = BUILD / "servers/usr"
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:{unpacked}/bin:{unpacked}/sbin")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)

    def image(self):
        assert self.status == 200, self.body[:400]
        return Image.open(io.BytesIO(self.body))

    def pixels(self):
        """Height x width for grey (1-bit masks too), else height x width x channels."""
        image = self.image()
        return np.array(image.convert("L") if image.mode == "1" else image)

    def array(self):
        assert self.status == 200, self.body[:400]
        return np.load(io.BytesIO(self.body))

    @property
    def timing(self):
        return json.loads(self.headers["X-Timing"])

    def problem(self, status):
        """The body of an error, after checking its form."""
        assert self.status == status, (self.status, self.body[:400])
        assert self.headers.get_content_type() == "application/problem+json"
        problem = self.json()
        assert problem["status"] == status and problem["code"] and problem["title"] and problem["detail"]
        return problem


class Server:
    """A context manager. `variant` is "" for the release build, or asan, tsan or emulated."""

    def __init__(self, *flags, backend="cpu", variant="", env=None, port=None, under=()):
        program = built(variant, "filterd")
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.output = tempfile.TemporaryFile()  # noqa: SIM115 - closed in __exit__
        command = [
            *under,
            program,
            "--port",
            str(self.port),
            "--backend",
            backend,
            *flags,
        ]
        environment = {**os.environ, **(env or {})}
        self.process = subprocess.Popen(command, stdout=self.output, stderr=self.output, env=environment)

    def __enter__(self):
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and self.process.poll() is None:
            with contextlib.suppress(OSError):
                if self.get("/readyz").status == 200:
                    return self
            time.sleep(0.02)
        log = self.log()
        self.__exit__()
        raise RuntimeError(f"filterd never became ready:\n{log}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.output.close()

    def log(self):
        # The server shares the file's offset: a seek here would make it write over its earlier lines.
        descriptor = self.output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def send(self, path, body=None, headers=None, method="POST"):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as link:
            try:
                link.request(method, path, body, headers or {})
                reply = link.getresponse()
                return Reply(reply.status, reply.headers, reply.read())
            except (OSError, http.client.HTTPException) as error:
                if self.process.poll() is not None:
                    raise RuntimeError(f"filterd died:\n{self.log()[-4000:]}") from error
                raise

    def get(self, path, headers=None):
        return self.send(path, headers=headers, method="GET")

    def filter(self, steps, source, headers=None):
        """`source` is a file's bytes, or an array or Pillow image to send as PNG."""
        return self.send("/v1/filter/" + steps, encode(source), headers)


def encode(source, kind="PNG", **options):
    if isinstance(source, bytes):
        return source
    out = io.BytesIO()
    (Image.fromarray(source) if isinstance(source, np.ndarray) else source).save(out, kind, **options)
    return out.getvalue()


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def form(**parts):
    """A multipart body and its headers; bytes become files and strings plain fields."""
    body = b""
    for name, data in parts.items():
        file_name = f'; filename="{name}"' if isinstance(data, bytes) else ""
        body += f'--boundary\r\nContent-Disposition: form-data; name="{name}"{file_name}\r\n\r\n'.encode()
        body += (data if isinstance(data, bytes) else data.encode()) + b"\r\n"
    return body + b"--boundary--\r\n", {"Content-Type": "multipart/form-data; boundary=boundary"}
