# mypy: disable-error-code="import"
"""Runs the Dockerfile's CPU target without a container engine, on the committed tree. Needs root.

Each stage is a chroot, and a minimal debootstrap root stands in for the Debian image. The result must
pass its health check as its USER, answer the README's first example, and stop cleanly on SIGTERM.
"""

import json
import shlex
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BASE_IMAGE, BASE_SUITE = "debian:12-slim", "bookworm"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


@dataclass
class Stage:
    root: Path
    env: dict[str, str] = field(default_factory=lambda: {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    workdir: str = "/"
    user: str = "0:0"
    entrypoint: str = ""
    healthcheck: str = ""

    def inside(self, script: str) -> list[str]:
        """The command that runs a shell script in this stage."""
        variables = [f"{name}={value}" for name, value in self.env.items()]
        chroot = ["chroot", f"--userspec={self.user}", str(self.root)]
        return [*chroot, "env", "-i", "-C", self.workdir, *variables, "sh", "-c", script]


class Builder:
    def __init__(self, work: Path) -> None:
        self.work, self.context = work, work / "context"
        run("git", "clone", "-q", ROOT, self.context)
        run("debootstrap", "--variant=minbase", BASE_SUITE, work / "base")
        self.built = {BASE_IMAGE: Stage(work / "base")}
        self.recipes: dict[str, tuple[str, list[str]]] = {}
        for line in (self.context / "docker/Dockerfile").read_text().replace("\\\n", "").splitlines():
            if line.startswith("FROM "):
                _, parent, _, name = line.split()
                self.recipes[name] = (parent, [])
            elif line and not line.startswith("#"):
                self.recipes[name][1].append(line)

    def build(self, name: str) -> Stage:
        if name not in self.built:
            parent_name, lines = self.recipes[name]
            parent = self.build(parent_name)
            stage = replace(parent, root=self.work / name, env=dict(parent.env))
            run("cp", "-a", parent.root, stage.root)
            for line in lines:
                print(f"[{name}] {line}", flush=True)
                self.apply(stage, *line.split(maxsplit=1))
            self.built[name] = stage
        return self.built[name]

    def apply(self, stage: Stage, instruction: str, argument: str) -> None:
        match instruction, argument.split():
            case "RUN", _:
                run(*stage.inside(argument))
            case "COPY", [".", "."]:
                run("cp", "-aT", self.context, f"{stage.root}{stage.workdir}")
            case "COPY", [origin, pattern, target]:
                sources = self.build(origin.removeprefix("--from=")).root.glob(pattern.lstrip("/"))
                run("cp", "-a", *sources, f"{stage.root}{target}")
            case "WORKDIR", [folder]:
                stage.workdir = folder
                Path(f"{stage.root}{folder}").mkdir(exist_ok=True)
            case "ENV", pairs:
                stage.env.update(pair.partition("=")[::2] for pair in pairs)
            case "USER", [user]:
                stage.user = user
            case "ENTRYPOINT", _:
                stage.entrypoint = shlex.join(json.loads(argument))
            case "HEALTHCHECK", _:
                stage.healthcheck = argument.partition(" CMD ")[2]
            case "EXPOSE", _:
                pass
            case _:
                raise SystemExit(f"This script cannot follow: {instruction} {argument}")


def try_image(image: Stage, work: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    image.env.update(FILTERD_HOST="127.0.0.1", FILTERD_PORT=str(port))  # A chroot shares the host's network.
    assert subprocess.run(image.inside(image.healthcheck)).returncode, "healthy with no server"
    Image.radial_gradient("L").convert("RGB").save(work / "photo.jpg")
    with subprocess.Popen(image.inside("exec " + image.entrypoint)) as server:
        try:
            deadline = time.monotonic() + 60
            while subprocess.run(image.inside(image.healthcheck)).returncode:
                assert server.poll() is None and time.monotonic() < deadline, "never became healthy"
                time.sleep(0.5)
            assert Path(f"/proc/{server.pid}").stat().st_uid != 0, "running as root"
            url = f"localhost:{port}/v1/filter/blur:2/sobel"
            run("curl", "-fsS", "--data-binary", f"@{work}/photo.jpg", "-o", work / "out.png", url)
            answer = Image.open(work / "out.png")
            assert (answer.mode, answer.size) == ("L", (256, 256)) and answer.getbbox(), "wrong answer"
        finally:
            server.terminate()
    assert server.returncode == 0, f"exit status {server.returncode} after SIGTERM"


def try_purge(image: Stage) -> None:
    link = image.root / "etc/systemd/system/multi-user.target.wants/filterd.service"
    assert link.is_symlink(), "the package did not enable its service"
    run(*replace(image, user="0:0").inside("dpkg --purge filterd"))
    assert not link.is_symlink(), "purging left the service enabled"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cpu = Builder(Path(folder)).build("cpu")
        try_image(cpu, Path(folder))
        try_purge(cpu)
    print("The cpu target builds, is healthy without root, filters an image and stops cleanly.")
