"""Copy one local file to HDFS: checked, resumable, and never visible in part."""

import hashlib
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa

from weipulse.errors import JobError
from weipulse.store.files import Entry
from weipulse.store.hdfs import hdfs_at

_CHUNK_BYTES = 4 << 20
_DRAFT = ".partial-"
# Waiting for a killed writer's lease pays only if it is quicker than sending the bytes again.
_SLOW_BYTES_PER_SECOND = 20 << 20
_LEASE_SECONDS = 75


class Transfer:
    """Writes the first `size` bytes of `source` into `folder`.

    `on_chunk` hears of the bytes sent, and stops the transfer by raising.
    """

    def __init__(
        self, source: pa.NativeFile, size: int, folder: str, on_chunk: Callable[[int], None]
    ) -> None:
        self._source = source
        self._size = size
        self._on_chunk = on_chunk
        self._files = hdfs_at(folder)
        self._draft = f"{folder}/{_DRAFT}{uuid.uuid4().hex}"
        self._kept = 0
        self._kept_hash = hashlib.sha256()

    def build_on(self, earlier: Entry) -> None:
        """Keep an interrupted copy, or that of a file that has since grown, if it still agrees."""
        name = earlier.path.rpartition("/")[2]
        if name.startswith(_DRAFT):
            self._files.move(earlier.path, self._draft)
            if not self._take_over_draft(earlier.size):
                return
            length = self._files.stat(self._draft).size
            digest = self._read_back(hashlib.sha256(), 0).hexdigest()
        else:
            length, digest = earlier.size, name.rpartition("-")[2]
        if not 0 < length <= self._size:
            return
        prefix = self._hashed(self._source, hashlib.sha256(), 0, length)
        if prefix.hexdigest() == digest:
            if not name.startswith(_DRAFT):
                self._files.move(earlier.path, self._draft)
                if not self._take_over_draft(0):
                    return
            self._kept, self._kept_hash = length, prefix

    def finish(self, name_for: Callable[[str], str]) -> str:
        """Send the rest, read it back, and only then name the copy, given its SHA-256."""
        sent = self._kept_hash.copy()
        if not self._kept:
            self._files.remove(self._draft)
        opened = self._files.append if self._kept else self._files.create
        with opened(self._draft) as file:
            for chunk in _chunks(self._source, self._kept, self._size):
                sent.update(chunk)
                file.write(chunk)
                self._on_chunk(len(chunk))
        if self._read_back(self._kept_hash.copy(), self._kept).digest() != sent.digest():
            self._files.remove(self._draft)
            raise JobError(f"{self._draft} did not read back as it was written.")
        target = name_for(sent.hexdigest())
        try:
            self._files.move(self._draft, target)
        except FileExistsError:
            self._files.remove(self._draft)
        return target

    def _take_over_draft(self, known_bytes: int) -> bool:
        deadline = time.monotonic() + min(_LEASE_SECONDS, known_bytes / _SLOW_BYTES_PER_SECOND)
        # The first try after a lease has run out only starts its recovery.
        for attempt in range(_LEASE_SECONDS):
            try:
                self._files.append(self._draft).close()
            except JobError:
                if attempt and time.monotonic() > deadline:
                    break
                self._on_chunk(0)
                time.sleep(2)
            else:
                return True
        return False

    def _read_back(self, hashed: Any, start: int) -> Any:
        with closing(self._files.open(self._draft)) as copy:
            return self._hashed(copy, hashed, start, copy.size())

    def _hashed(self, file: pa.NativeFile, hashed: Any, start: int, end: int) -> Any:
        for chunk in _chunks(file, start, end):
            hashed.update(chunk)
            self._on_chunk(0)
        return hashed


def _chunks(file: pa.NativeFile, start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while start < end:
        chunk = file.read(min(_CHUNK_BYTES, end - start))
        if not chunk:
            raise JobError("The file was cut short while it was being uploaded.")
        start += len(chunk)
        yield chunk
