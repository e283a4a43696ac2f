"""Holding a folder of results for one run."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .ledger import MARKER
from .results import PARTIAL_NAME

if sys.platform != "win32":
    import fcntl


@contextlib.contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Keeps other runs out, and clears away what a killed one left half written."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = _lock(folder)
    except (BlockingIOError, FileExistsError):
        raise OSError(f"another run is under way in {folder}") from None
    try:
        _remove_partial_files(folder)
        yield
    finally:
        os.close(lock)


def _lock(folder: Path) -> int:
    """The system releases it when the process ends, however that happens."""
    if sys.platform == "win32":
        return os.open(folder / f"{MARKER}.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    with contextlib.ExitStack() as on_failure:
        lock = os.open(folder, os.O_RDONLY)
        on_failure.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        on_failure.pop_all()
    return lock


def _remove_partial_files(folder: Path) -> None:
    """A subfolder with a ledger of its own may have a run under way."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not os.path.exists(Path(parent, name, MARKER))]
        for name in filter(PARTIAL_NAME.fullmatch, names):
            Path(parent, name).unlink(missing_ok=True)
