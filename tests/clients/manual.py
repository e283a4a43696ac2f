"""Reads the project's Markdown, and runs its shell examples."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from client_support import TOKEN, environment
from harness import ROOT, free_port
from PIL import Image

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
STARTS_A_SERVER = re.compile(r"^(make run|(build/)?filterd )", re.M)


def project_files():
    for folder, subfolders, names in os.walk(ROOT):
        subfolders[:] = set(subfolders) - {"build", "node_modules"} - set(filter(is_hidden, subfolders))
        yield from (str(Path(folder, name).relative_to(ROOT)) for name in names)


def is_hidden(name):
    return name.startswith(".") and name != ".ci"


FILES = sorted(project_files())
# The template is read as the page that it becomes.
PAGES = {
    file: (ROOT / file).read_text()
    for file in FILES
    if file.endswith(".md") and file != "docs/reference/template.md"
}


@dataclass
class Block:
    page: str
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"


BLOCKS = [
    Block(page, text.count("\n", 0, match.start()) + 1, match[1], match[2])
    for page, text in PAGES.items()
    for match in FENCED.finditer(text)
]


def blocks(language):
    return [block for block in BLOCKS if block.language == language]


def prose(page):
    return FENCED.sub("", PAGES[page])


def aimed_at(port, code):
    return re.sub(r"(localhost|127\.0\.0\.1):8080", f"127.0.0.1:{port}", code)


def check_images(folder):
    """Each file that is named as an image is a whole one, of that format."""
    for suffix, kind in {"png": "PNG", "jpg": "JPEG", "webp": "WEBP"}.items():
        for path in folder.rglob(f"*.{suffix}"):
            with Image.open(path) as image:
                image.load()
                assert image.format == kind, path.name


@dataclass
class ShellRun:
    status: int
    stdout: str
    stderr: str
    only_checked: list[str]


def run_shell(code, folder, server, programs=None):
    """Runs code under manual_shell.sh, in `folder` as if that were the checkout. Code that starts no server
    of its own talks to `server`. `programs` is a folder to look in before the PATH."""
    for name in ("clients", "docker"):
        skipped = shutil.ignore_patterns("node_modules")
        shutil.copytree(ROOT / name, folder / name, ignore=skipped, dirs_exist_ok=True)
    has_own_server = STARTS_A_SERVER.search(code)
    port = free_port() if has_own_server else server.port
    notes = folder / "notes"
    notes.write_text("")
    variables = {
        "ROOT": str(ROOT),
        "NOTES": str(notes),
        "PATH": f"{programs}:{os.environ['PATH']}" if programs else os.environ["PATH"],
        "PORT": str(free_port()),
        "FILTERD_PORT": str(port),
        "FILTERD_URL": f"http://127.0.0.1:{port}",
        "FILTERD_TOKEN": "" if has_own_server else TOKEN,
    }
    script = f'. "$ROOT/tests/clients/manual_shell.sh"\n{aimed_at(port, code)}\nfinish'
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        ["bash", "-c", script], cwd=folder, env=environment(variables), start_new_session=True, **pipes
    ) as bash:
        try:
            stdout, stderr = (text.decode(errors="replace") for text in bash.communicate(timeout=600))
        finally:
            with suppress(ProcessLookupError):  # Ends the servers that it started.
                os.killpg(bash.pid, signal.SIGKILL)
    return ShellRun(bash.returncode, stdout, stderr, notes.read_text().splitlines())
