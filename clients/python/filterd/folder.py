"""Which files of a folder to filter, where their results go, and which are finished."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".bmp", ".dib", ".gif", ".webp", ".tif", ".tiff"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".tga", ".heic", ".heif", ".hif", ".avif"),
}
STAMP = ".filterd-batch"


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


@dataclass
class Survey:
    jobs: list[Job] = field(default_factory=list)
    finished: int = 0
    others: int = 0
    failures: dict[Path, str] = field(default_factory=dict)


def stamp(target: Path, settings: str, force: bool) -> int:
    """Records the settings and returns since when they have held: older results were made with others."""
    path = target / STAMP
    target.mkdir(parents=True, exist_ok=True)
    if force or not path.exists() or path.read_bytes() != settings.encode():
        path.write_bytes(settings.encode())
    return path.stat().st_mtime_ns


def survey(source: Path, target: Path, suffix: str, since_ns: int) -> Survey:
    found = Survey()
    for folder, names in _walk(source, target, found.failures):
        images = [name for name in names if Path(name).suffix.lower() in IMAGE_SUFFIXES]
        found.others += len(names) - len(images)
        for name, stem in _result_stems(images).items():
            job = Job(folder / name, target / folder.relative_to(source) / (stem + suffix))
            if _is_finished(job, since_ns):
                found.finished += 1
            else:
                found.jobs.append(job)
    return found


def _walk(source: Path, target: Path, failures: dict[Path, str]) -> Iterator[tuple[Path, list[str]]]:
    """Leaves out hidden files and folders, and the results if they lie inside the source."""

    def note(error: OSError) -> None:
        failures[Path(error.filename)] = str(error.strerror)

    results = target.resolve()
    for folder, subfolders, names in os.walk(source, onerror=note):
        subfolders[:] = sorted(s for s in subfolders if s[0] != "." and Path(folder, s).resolve() != results)
        yield Path(folder), sorted(name for name in names if name[0] != ".")


def _result_stems(names: list[str]) -> dict[str, str]:
    """a.jpg gives a, unless another name (a.png, A.gif, a.jpg.png) could claim the same result."""
    claims = Counter(claim.casefold() for name in names for claim in (Path(name).stem, name))
    return {name: Path(name).stem if claims[Path(name).stem.casefold()] == 1 else name for name in names}


def _is_finished(job: Job, since_ns: int) -> bool:
    try:
        return job.target.stat().st_mtime_ns >= max(since_ns, job.source.stat().st_mtime_ns)
    except OSError:
        return False
