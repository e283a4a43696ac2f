"""Which files of a folder to filter, where their results go, and which are finished or superseded."""

import contextlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from PIL.PngImagePlugin import PngImageFile

from .ledger import MARKER, Ledger
from .results import FORMAT_OF_SUFFIX

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".bmp", ".dib", ".gif", ".webp", ".tif", ".tiff"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".tga", ".heic", ".heif", ".hif", ".avif"),
}
RESULT_SUFFIXES = {
    "png": ".png",
    "jpeg": ".jpg",
    "webp": ".webp",
    "avif": ".avif",
    "gif": ".gif",
    "tiff": ".tif",
    "npy": ".npy",
}


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


@dataclass
class Survey:
    jobs: list[Job] = field(default_factory=list)
    finished: int = 0
    others: int = 0
    other_results: list[Path] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)
    warnings: dict[Path, list[str]] = field(default_factory=dict)
    removed: list[Path] = field(default_factory=list)

    def note_warnings(self, source: Path, warnings: list[str]) -> None:
        if warnings:
            self.warnings[source] = warnings


def survey(
    source: Path, target: Path, wanted: Collection[str], suffix_for: Callable[[Path], str], ledger: Ledger
) -> Survey:
    """Also removes the results that earlier runs gave these files under other names."""
    found = Survey()
    earlier = defaultdict(list)  # by their paths without the suffix
    for result in ledger.results():
        earlier[result.parent / result.stem].append(result)
    for folder, names in _walk(source, target, found):
        images = [name for name in names if Path(name).suffix.lower() in wanted]
        found.others += len(names) - len(images)
        place = target / folder.relative_to(source)
        jobs = [
            Job(folder / name, place / (stem + suffix_for(folder / name)))
            for name, stem in _result_stems(images).items()
        ]
        for job in jobs:
            for result in earlier[place / job.source.stem] + earlier[place / job.source.name]:
                if result != job.target:
                    _remove(job.source, result, ledger, found)
        for job in jobs:
            if not ledger.is_finished(job.source, job.target):
                found.jobs.append(job)
                continue
            found.finished += 1
            found.note_warnings(job.source, ledger.warnings(job.target))
    return found


def _remove(source: Path, result: Path, ledger: Ledger, found: Survey) -> None:
    try:
        if ledger.remove(source, result):
            found.removed.append(result)
    except OSError as error:
        found.failures[result] = str(error)


def _walk(source: Path, target: Path, found: Survey) -> Iterator[tuple[Path, list[str]]]:
    """Follows links. Leaves out hidden files and folders, folders of results, and links that lead back."""

    def note(error: OSError) -> None:
        found.failures[Path(error.filename)] = str(error.strerror)

    def is_wanted(folder: Path) -> bool:
        real = folder.resolve()
        way_here = (source / parent for parent in folder.relative_to(source).parents)
        if real.is_relative_to(results) or any(step.resolve().is_relative_to(real) for step in way_here):
            return False
        if os.path.exists(folder / MARKER):
            found.other_results.append(folder)
            return False
        return True

    results = target.resolve()
    for folder, subfolders, names in os.walk(source, onerror=note, followlinks=True):
        subfolders[:] = [s for s in sorted(subfolders) if s[0] != "." and is_wanted(Path(folder, s))]
        yield Path(folder), sorted(name for name in names if name[0] != ".")


def result_suffix(image: Path, format: str, takes_every_frame: bool) -> str:
    """For "same", the server's rule, applied to the format that the name promises."""
    if format != "same":
        return RESULT_SUFFIXES[format]
    if takes_every_frame and _is_animated_png_or_avif(image):
        return ".webp"
    if FORMAT_OF_SUFFIX.get(image.suffix.lower()) in RESULT_SUFFIXES:
        return image.suffix
    return ".jpg" if image.suffix.lower() in (".heic", ".heif", ".hif") else ".png"


def _is_animated_png_or_avif(image: Path) -> bool:
    """A file that cannot be read fails later, with its cause."""
    with contextlib.suppress(OSError, SyntaxError, ValueError), open(image, "rb") as file:
        if file.read(12)[4:] == b"ftypavis":
            return True
        file.seek(0)
        return bool(PngImageFile(file).is_animated)
    return False


def _result_stems(names: list[str]) -> dict[str, str]:
    """a.jpg gives a, unless another name (a.png, A.gif, a.jpg.png) could claim the same result."""
    claims = Counter(claim.casefold() for name in names for claim in (Path(name).stem, name))
    return {name: Path(name).stem if claims[Path(name).stem.casefold()] == 1 else name for name in names}
