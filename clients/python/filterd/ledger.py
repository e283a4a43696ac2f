"""What was written into a folder of results, and from what.

The record is a file of JSON lines that a run only appends to. A result is claimed, by its digest, before it
is written, and declared finished afterwards. Wherever a run is killed, the file in place is therefore known
as ours, and counts as finished only if it is.
"""

import contextlib
import hashlib
import json
import os
import threading
from dataclasses import asdict, dataclass
from pathlib import Path

from .results import Result, write_atomically

MARKER = ".filterd-batch"


@dataclass(frozen=True)
class Entry:
    result: str  # relative to the folder
    digests: list[str]  # of the contents that we may have left there
    origin: str | None = None  # the source and the settings, once it is finished
    state: str | None = None  # of the finished result

    def line(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"


class Ledger:
    """Threads may share it, each working on a different result."""

    def __init__(self, folder: Path, settings: str, *, force: bool, overwrite: bool) -> None:
        self._folder, self._settings, self._overwrite = folder, _digest(settings.encode()), overwrite
        self._lock = threading.Lock()
        self._entries: dict[str, Entry] = {}
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError), open(folder / MARKER, "rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError, TypeError):  # A kill may cut a line short.
                    entry = Entry(**json.loads(line))
                    self._entries[entry.result] = Entry(entry.result, entry.digests) if force else entry
        write_atomically(folder / MARKER, b"".join(entry.line() for entry in self._entries.values()))

    def origin(self, source: Path) -> str:
        """The inode tells apart files of one size and date, as a camera or an archive gives them."""
        return f"{self._settings} {source.stat().st_ino} {_state(source)} {source.resolve()}"

    def is_finished(self, source: Path, target: Path) -> bool:
        entry = self._entry(target)
        try:
            return entry.origin == self.origin(source) and entry.state == _state(target)
        except OSError:
            return False

    def save(self, result: Result, target: Path, origin: str) -> None:
        """Raises FileExistsError rather than replace a file that is not ours."""
        entry, digest = self._entry(target), _digest(result.data)
        is_in_the_way = not self._overwrite and os.path.lexists(target)
        if is_in_the_way and not (target.is_file() and _digest(target.read_bytes()) in entry.digests):
            raise FileExistsError(f"{target} was not written by filterd-batch; --overwrite replaces it")
        target.parent.mkdir(parents=True, exist_ok=True)
        self._append(Entry(entry.result, sorted({*entry.digests, digest})))
        result.save(target)
        self._append(Entry(entry.result, [digest], origin, _state(target)))

    def _entry(self, target: Path) -> Entry:
        name = target.relative_to(self._folder).as_posix()
        return self._entries.get(name, Entry(name, []))

    def _append(self, entry: Entry) -> None:
        with self._lock, open(self._folder / MARKER, "ab") as lines:
            lines.write(entry.line())
            self._entries[entry.result] = entry


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _state(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
