"""What tests of stored files share: a folder of pictures, an origin on loopback, and links to them."""

import base64
import contextlib
import hashlib
import hmac
import http.server
import os
import subprocess
import threading
from urllib.parse import unquote

from harness import BUILD

ODD_KEY = "odd one/R&D + 100% é?#;=(1)*'.png"
TOKEN = "sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def base64url(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def signed(address, expires):
    address += f"{'&' if '?' in address else '?'}expires={expires}"
    digest = hmac.new(TOKEN.encode(), unquote(address).encode(), hashlib.sha256)
    return f"{address}&signature={digest.hexdigest()}"


def fill(folder, files):
    for key, data in files.items():
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(data)
    return folder


def refusal_to_start(*flags, env=None):
    command = [BUILD / "filterd", "--port", "0", "--backend", "cpu", *flags]
    environment = {**os.environ, **(env or {})}
    ended = subprocess.run(command, capture_output=True, text=True, timeout=30, env=environment)
    assert ended.returncode == 2, ended.stderr
    return ended.stderr


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append(self)
        self.server.asked.append((self.command, self.path))
        answer = self.server.files.get(unquote(self.path).removeprefix("/base/"))
        with contextlib.suppress(OSError):
            if callable(answer):
                answer(self)
            elif answer:
                self.answer(200, answer)
            else:
                self.answer(404, b"no such file")

    do_HEAD = do_GET

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


class Origin(http.server.ThreadingHTTPServer):
    """A context manager. `files` maps a key to bytes, or to a function that answers through the Handler."""

    request_queue_size = 64

    def __init__(self, files, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.seen, self.asked = files, [], []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.root + "/base"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """filterd hangs up on what it refuses."""
