"""What passes between the submitter and the tasks, and from task to task. Nothing is pickled."""

import json
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import pyarrow as pa

from weipulse.engine.shuffle import pack, unpack
from weipulse.engine.splits import FileRange, Split
from weipulse.store.files import file_system, open_file

# Folders that a reducer writes beside the job's own outputs.
COUNTERS = "_counters"
TABLES = "_tables"

_LENGTH = struct.Struct(">i")
# Hadoop holds a value in its heap several times over, so a batch travels in parts.
_PART_BYTES = 1 << 20
_PART, _LAST_PART, _COUNTS = b"p", b"l", b"c"


@dataclass(frozen=True)
class Assignment:
    """What every task of a job is told."""

    job: str
    partitions: int
    # Each side file's name in the container's folder.
    side_data: dict[str, str]
    # Parquet would change some column types, which a result held in memory must keep.
    keeps_tables: bool
    hdfs: str
    python: str


@dataclass(frozen=True)
class MapInput:
    """A map task's splits. A piece that is a string names a file of `write_tables`."""

    splits: Sequence[Sequence[FileRange | str]]
    hosts: Sequence[str] = ()

    def encode(self) -> bytes:
        """As pydoop's `OpaqueSplit`, whose first line tells YARN where the data is."""
        hosts = f"hosts={','.join(self.hosts)}" if self.hosts else ""
        return _sized(f"{hosts}\n{json.dumps(self.splits, default=asdict)}".encode())

    @classmethod
    def decode(cls, encoded: bytes) -> "MapInput":
        splits = json.loads(encoded[_LENGTH.size :].partition(b"\n")[2])
        return cls([[p if isinstance(p, str) else FileRange(**p) for p in s] for s in splits])

    def load(self) -> Iterator[Split]:
        for pieces in self.splits:
            yield Split(tuple(_table_in(p) if isinstance(p, str) else p for p in pieces))


def write_map_inputs(path: str, inputs: Sequence[MapInput]) -> None:
    with file_system(path).create(path) as file:
        file.write(_LENGTH.pack(len(inputs)))
        file.writelines(map_input.encode() for map_input in inputs)


def write_tables(path: str, tables: Iterable[tuple[str, pa.Table]]) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with file_system(path).create(path) as file:
        for name, table in tables:
            file.write(_sized(name.encode()))
            with pa.ipc.new_stream(file, table.schema, options=options) as writer:
                writer.write_table(table)


def read_tables(path: str) -> Iterator[tuple[str, pa.Table]]:
    with open_file(path) as file:
        data = pa.BufferReader(file.read())
    while length := data.read(_LENGTH.size):
        name = data.read(*_LENGTH.unpack(length)).decode()
        yield name, pa.ipc.open_stream(data).read_all()


def batch_values(batch: pa.RecordBatch) -> Iterator[bytes]:
    packed = memoryview(pack(batch, "lz4"))
    for start in range(0, len(packed), _PART_BYTES):
        end = start + _PART_BYTES
        yield (_PART if end < len(packed) else _LAST_PART) + packed[start:end]


def counters_value(counters: Mapping[str, int]) -> bytes:
    """Counters ride in the shuffle, which takes each task's exactly once and has no limits."""
    return _COUNTS + json.dumps(counters).encode()


def batches_in(values: Iterable[bytes], counters: Counter[str]) -> Iterator[pa.RecordBatch]:
    """Join the parts again, and add the mappers' counts to `counters` on the way."""
    parts = []
    for value in values:
        if value.startswith(_COUNTS):
            counters.update(json.loads(value[1:]))
            continue
        parts.append(memoryview(value)[1:])
        if value.startswith(_LAST_PART):
            yield unpack(b"".join(parts))
            parts.clear()


def _table_in(path: str) -> pa.Table:
    return next(read_tables(path))[1]


def _sized(data: bytes) -> bytes:
    return _LENGTH.pack(len(data)) + data
