"""Where a reducer's tables go, and how the next step finds them."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from weipulse.engine.arrays import no_rows
from weipulse.store.files import file_system
from weipulse.store.parquet import ROW_GROUP_ROWS, parquet_writer, read_parquet

# A year of days would otherwise pass the usual limit of 1,024 open files.
_MOST_OPEN_FILES = 16
_CLOSING_THREADS = 8


@contextmanager
def closing_beside() -> Iterator[Callable[[ExitStack], None]]:
    """Close files on other threads, since that waits for the disk. All are closed at the end."""
    places = threading.Semaphore(4 * _MOST_OPEN_FILES)
    closings: list[Future[None]] = []

    def close(file: ExitStack) -> None:
        places.acquire()
        closings.append(closing := pool.submit(file.close))
        closing.add_done_callback(lambda _: places.release())

    with ThreadPoolExecutor(_CLOSING_THREADS) as pool:
        yield close
    for closing in closings:
        closing.result()


def write_outputs(
    folder: str,
    partition: int,
    tables: Iterable[tuple[str, pa.Table]],
    close: Callable[[ExitStack], None] = ExitStack.close,
) -> None:
    """Each output that has rows gets `folder/NAME/part-NNNNN.parquet`.

    One that comes again after its file had to be closed goes on in `part-NNNNN_0001.parquet`.
    """
    latest_last: dict[str, tuple[ExitStack, pq.ParquetWriter]] = {}
    files: Counter[str] = Counter()

    def open_next(name: str, schema: pa.Schema) -> tuple[ExitStack, pq.ParquetWriter]:
        sequel = f"_{files[name]:04}" if files[name] else ""
        files[name] += 1
        file, path = ExitStack(), f"{folder}/{name}/part-{partition:05}{sequel}.parquet"
        return file, file.enter_context(parquet_writer(path, schema))

    try:
        for name, table in tables:
            if table.num_rows:
                is_open = name in latest_last
                latest_last[name] = (
                    latest_last.pop(name) if is_open else open_next(name, table.schema)
                )
                latest_last[name][1].write_table(table, ROW_GROUP_ROWS)
                if len(latest_last) > _MOST_OPEN_FILES:
                    close(latest_last.pop(next(iter(latest_last)))[0])
    finally:
        for file, _ in latest_last.values():
            close(file)


@dataclass(frozen=True)
class JobResult:
    """Each output's files or, for a job run without an output folder, its tables."""

    outputs: dict[str, list[str]] | dict[str, list[pa.Table]]
    counters: dict[str, int] = field(default_factory=dict)

    @classmethod
    def in_folder(cls, folder: str, counters: dict[str, int] | None = None) -> "JobResult":
        outputs: dict[str, list[str]] = {}
        waiting = [(folder, "")]
        while waiting:
            path, name = waiting.pop()
            for entry in file_system(folder).entries(path):
                child = entry.path.rpartition("/")[2]
                if child.startswith(("_", ".")):
                    continue
                if entry.is_folder:
                    waiting.append((entry.path, f"{name}/{child}".lstrip("/")))
                else:
                    outputs.setdefault(name, []).append(entry.path)
        return cls(dict(sorted(outputs.items())), counters or {})

    def parts(self, name: str) -> list[str] | list[pa.Table]:
        """An output as the next job's input, or as a publication's content."""
        return self.outputs.get(name, [])

    def read(self, name: str, schema: pa.Schema) -> pa.Table:
        """An output's rows, in the order of the partitions."""
        tables = [read_parquet(p) if isinstance(p, str) else p for p in self.parts(name)]
        alike = [table if table.schema == schema else table.cast(schema) for table in tables]
        return pa.concat_tables(alike or [no_rows(schema)])
