"""The local runner's shuffle: in memory up to a budget, and on disk above it."""

import os
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa


def pack(batch: pa.RecordBatch, compression: str | None = None) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def unpack(packed: bytes | pa.Buffer) -> pa.RecordBatch:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(packed, options=options).read_next_batch()


class Shuffle:
    def __init__(self, partitions: int, memory_budget: int, spill_folder: Path | None) -> None:
        # A spilled batch is held as its offset and length in the spill file.
        self._held: list[deque[pa.RecordBatch | tuple[int, int]]] = [
            deque() for _ in range(partitions)
        ]
        self._memory_left = memory_budget
        self._spill_folder = spill_folder
        self._spill: IO[bytes] | None = None
        self._lock = threading.Lock()

    def add(self, partition: int, batch: pa.RecordBatch) -> None:
        if not 0 <= partition < len(self._held):
            raise IndexError(f"partition {partition} is not among {len(self._held)}")
        if not batch.num_rows:
            return
        size = batch.nbytes
        with self._lock:
            self._memory_left -= size
            fits = self._memory_left >= 0
        self._held[partition].append(batch if fits else self._write(pack(batch)))

    def filled_partitions(self) -> list[int]:
        return [partition for partition, held in enumerate(self._held) if held]

    def take(self, partition: int) -> Iterator[pa.RecordBatch]:
        held = self._held[partition]
        while held:
            item = held.popleft()
            if isinstance(item, tuple) and self._spill:
                offset, length = item
                yield unpack(os.pread(self._spill.fileno(), length, offset))
            else:
                yield item

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def _write(self, packed: pa.Buffer) -> tuple[int, int]:
        with self._lock:
            if self._spill is None:
                if self._spill_folder:
                    self._spill_folder.mkdir(parents=True, exist_ok=True)
                # A file with no name leaves nothing behind after a kill.
                self._spill = tempfile.TemporaryFile(dir=self._spill_folder)  # noqa: SIM115
            offset = self._spill.tell()
            self._spill.write(packed)
            self._spill.flush()
        return offset, packed.size
