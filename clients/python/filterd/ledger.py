"""What was written into a folder of results, and from what.

The record is a file of JSON lines that a run only appends to. A result is claimed, by its digest, before it
is written, and declared finished afterwards. Wherever a run is killed, the file in place is therefore known
as ours, and counts as finished only if it is. Every release reads the lines of earlier ones, so a new member
of an entry needs a default.
"""

import contextlib
import hashlib
import json
import os
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from .results import Result, write_atomically

MARKER = ".filterd-batch"


@dataclass(frozen=True)
class Entry:
    result: str  # relative to the folder
    digests: list[str]  # of the contents that we may have left there
    origin: str | None = None  # the settings and the source's identity, once it is finished
    state: str | None = None  # of the finished result
    warnings: list[str] = field(default_factory=list)

    def line(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"

    def may_be_from(self, source: Path) -> bool:
        """False only if it is known to be another file's. The source's folder may have been moved since."""
        if self.origin is None:
            return True
        recorded, real = self.origin.split(" ", 4)[-1], os.path.realpath(source)
        return recorded == real or (Path(recorded).name == Path(real).name and not os.path.exists(recorded))


class Ledger:
    """For the run that holds the folder. Threads may share it, each working on a different result."""

    def __init__(self, folder: Path, settings: str, *, force: bool, overwrite: bool) -> None:
        self._folder, self._settings = folder, _digest(settings.encode())
        self._overwrite = overwrite
        self._lock = threading.Lock()
        entries = {entry.result: entry for entry in _read(folder / MARKER)}
        # With `force` nothing counts as finished, even if this run is cut short.
        self._entries = {
            name: replace(entry, state=None) if force else entry
            for name, entry in entries.items()
            if entry.digests
        }
        write_atomically(folder / MARKER, b"".join(entry.line() for entry in self._entries.values()))

    def results(self) -> list[Path]:
        return [self._folder / name for name in self._entries]

    def origin(self, source: Path) -> str:
        """The inode tells apart files of one size and date, as a camera or an archive gives them."""
        return f"{self._settings} {source.stat().st_ino} {_state(source)} {source.resolve()}"

    def is_finished(self, source: Path, target: Path) -> bool:
        try:
            return self._is_current(source, target) and self._entry(target).state == _state(target)
        except OSError:
            return False

    def warnings(self, target: Path) -> list[str]:
        return self._entry(target).warnings

    def save(self, result: Result, target: Path, origin: str) -> None:
        """Raises FileExistsError rather than replace a file that is not ours."""
        entry, digest = self._entry(target), _digest(result.data)
        if not self._may_change(target):
            raise FileExistsError(f"{target} was not written by filterd-batch; --overwrite replaces it")
        target.parent.mkdir(parents=True, exist_ok=True)
        self._append(Entry(entry.result, sorted({*entry.digests, digest})))
        result.save(target)
        self._append(Entry(entry.result, [digest], origin, _state(target), result.warnings))

    def remove(self, source: Path, target: Path) -> bool:
        """Whether `target` was a result of `source`, and is now gone. Raises rather than lose an edit."""
        entry = self._entry(target)
        if not (entry.digests and entry.may_be_from(source) and os.path.lexists(target)):
            return False
        if not self._may_change(target):
            raise FileExistsError(f"{target} is out of date, but has been edited; --overwrite removes it")
        target.unlink()
        self._append(Entry(entry.result, []))
        return True

    def remove_if_outdated(self, source: Path, target: Path) -> bool:
        return not self._is_current(source, target) and self.remove(source, target)

    def _is_current(self, source: Path, target: Path) -> bool:
        return os.path.exists(source) and self._entry(target).origin == self.origin(source)

    def _may_change(self, target: Path) -> bool:
        if self._overwrite or not os.path.lexists(target):
            return True
        return target.is_file() and _digest(target.read_bytes()) in self._entry(target).digests

    def _entry(self, target: Path) -> Entry:
        name = target.relative_to(self._folder).as_posix()
        return self._entries.get(name, Entry(name, []))

    def _append(self, entry: Entry) -> None:
        with self._lock, open(self._folder / MARKER, "ab") as lines:
            lines.write(entry.line())
            self._entries[entry.result] = entry


def _read(path: Path) -> Iterator[Entry]:
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError, TypeError):  # A kill may cut a line short.
                yield Entry(**json.loads(line))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _state(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
