"""Copies on HDFS of the local files that jobs read.

Each file has a folder, named by a hash of its path, that holds a copy named by its version.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from weipulse import progress
from weipulse.engine.hadoop.folders import WorkingFolder, short_hash
from weipulse.engine.hadoop.ledger import Ledger
from weipulse.engine.hadoop.transfer import Transfer
from weipulse.engine.threads import in_threads
from weipulse.errors import JobError
from weipulse.store.files import file_size, open_file
from weipulse.store.hdfs import hdfs_at

log = logging.getLogger(__name__)

# Small files wait for the NameNode far longer than they use a core.
_THREADS = 4
# About a minute and a half of waiting: enough for a NameNode to fail over or restart.
_ATTEMPTS = 25


@dataclass(frozen=True)
class Uploaded:
    copies: dict[str, str]
    sent_files: int
    sent_bytes: int


class Uploads:
    """`check` is called often, and raises to stop the work."""

    def __init__(self, working: WorkingFolder, home: Path, check: Callable[[], None]) -> None:
        self._working = working
        self._name = short_hash(str(home))
        self._ledger = Ledger(home / "uploads" / short_hash(working.path))
        self._check = check

    @contextmanager
    def held(self, paths: Sequence[str]) -> Iterator[Uploaded]:
        """Upload what is new. Until the block ends, no process changes or deletes these copies."""
        sources = {path: os.path.abspath(path) for path in paths}
        with ExitStack() as reservation:
            with self._ledger.locked(self._check):
                self._ledger.note_used(sources.values())
                busy = self._ledger.being_read()
                copies, sent = self._sync(sorted(set(sources.values())), self._tidied(busy), busy)
                reservation.callback(self._ledger.reserve(sources.values()).release)
            if sent:
                log.info("Uploaded %d bytes in %d files.", sum(sent.values()), len(sent))
            located = {path: copies[source] for path, source in sources.items()}
            yield Uploaded(located, len(sent), sum(sent.values()))

    def discard(self, paths: Sequence[str]) -> None:
        """A copy that a running job reads goes at the next upload after that job."""
        with self._ledger.locked(self._check):
            self._ledger.note_unwanted(map(os.path.abspath, paths))
            self._tidied(self._ledger.being_read())

    def _tidied(self, busy: set[str]) -> str:
        """This home's folder of copies, with none that is unwanted."""
        folder = self._working.claim("uploads", self._name)
        if unwanted := self._ledger.unwanted() - busy:
            for source in unwanted:
                self._working.files.remove(f"{folder}/{short_hash(source)}")
            self._ledger.forget(unwanted)
        return folder

    def _sync(
        self, sources: list[str], folder: str, busy: set[str]
    ) -> tuple[dict[str, str], dict[str, int]]:
        """Each file's copy, and the bytes sent for those that needed any."""
        sent: dict[str, int] = {}
        failed = threading.Event()

        def sync_one(source: str) -> str:
            def on_chunk(count: int) -> None:
                if count:
                    sent[source] = sent.get(source, 0) + count
                    advance(count)
                self._check()
                if failed.is_set():
                    raise JobError("Another file's upload failed.")

            copy = Retrying(
                retry=retry_if_exception_type(JobError),
                wait=wait_exponential(max=4),
                stop=stop_after_attempt(_ATTEMPTS),
                before_sleep=lambda state: on_chunk(0),
                reraise=True,
            )(_sync_file, source, f"{folder}/{short_hash(source)}", source in busy, on_chunk)
            advance(max(0, sizes[source] - sent.get(source, 0)))
            return copy

        sizes = {source: file_size(source) for source in sources}
        with progress.track("Uploading", sum(sizes.values())) as advance:
            copies = in_threads(sync_one, sources, _THREADS, failed.set)
        return dict(zip(sources, copies, strict=True)), sent


def _sync_file(source: str, place: str, is_busy: bool, on_chunk: Callable[[int], None]) -> str:
    """Earlier copies are built on and replaced, unless a running job may be reading them."""
    files = hdfs_at(place)
    with open_file(source) as file:
        status = os.fstat(file.fileno())
        version = f"{place}/{status.st_size}-{status.st_ino:x}-{status.st_mtime_ns:x}"
        held = files.entries(place)
        same = (e for e in held if e.path.rpartition("-")[0] == version)
        current = next((entry.path for entry in same if entry.size == status.st_size), None)
        earlier = [] if is_busy else [entry for entry in held if entry.path != current]
        transfer = Transfer(file, status.st_size, place, on_chunk)
        if earlier and not current:
            transfer.build_on(max(earlier, key=lambda entry: entry.size))
        for entry in earlier:
            files.remove(entry.path)
        return current or transfer.finish(lambda digest: f"{version}-{digest}")
