"""A home's record of the files that it has uploaded, and of those that running jobs read."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from weipulse.engine.hadoop.folders import UNUSED_SECONDS
from weipulse.store.files import LocalDisk, hidden_name


class Ledger:
    """Paths are absolute. Every method needs the ledger to be `locked`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._file = folder / "last-used.json"

    @contextmanager
    def locked(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        lock = FileLock(self._folder / "lock")
        while not lock.is_locked:
            while_waiting()
            with suppress(Timeout):
                lock.acquire(timeout=0.5)
        try:
            yield
        finally:
            lock.release()

    def note_used(self, paths: Iterable[str]) -> None:
        self._write(self._read() | dict.fromkeys(paths, time.time()))

    def note_unwanted(self, paths: Iterable[str]) -> None:
        self._write(self._read() | dict.fromkeys(paths, 0.0))

    def unwanted(self) -> set[str]:
        """The files that are discarded, gone or long unused."""
        oldest = time.time() - UNUSED_SECONDS
        return {path for path, used in self._read().items() if used < oldest or not _exists(path)}

    def forget(self, paths: set[str]) -> None:
        self._write({path: used for path, used in self._read().items() if path not in paths})

    def reserve(self, paths: Iterable[str]) -> FileLock:
        """They count as `being_read` until the lock is released, or its process dies."""
        listing = self._folder / f"{uuid.uuid4().hex}.reading"
        lock = FileLock(listing.with_suffix(".lock"))
        lock.acquire()
        listing.write_text(json.dumps(list(paths)))
        return lock

    def being_read(self) -> set[str]:
        paths: set[str] = set()
        for listing in self._folder.glob("*.reading"):
            try:
                with FileLock(listing.with_suffix(".lock"), timeout=0):
                    listing.unlink()
                listing.with_suffix(".lock").unlink(missing_ok=True)
            except Timeout:
                paths.update(json.loads(listing.read_text()))
        return paths

    def _read(self) -> dict[str, float]:
        return json.loads(self._file.read_text()) if self._file.exists() else {}

    def _write(self, last_used: dict[str, float]) -> None:
        with LocalDisk().create(f"{self._file}.new") as file:
            file.write(json.dumps(last_used).encode())
        os.replace(f"{self._file}.new", self._file)


def _exists(path: str) -> bool:
    return any(map(os.path.exists, (path, hidden_name(path), path)))
