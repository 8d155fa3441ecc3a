"""Where a reducer's tables go, and how the next step finds them."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from weipulse.store.files import file_system
from weipulse.store.parquet import ROW_GROUP_ROWS, parquet_writer, read_parquet


def write_outputs(folder: str, partition: int, tables: Iterable[tuple[str, pa.Table]]) -> None:
    """One file for each output that has rows: `folder/NAME/part-NNNNN.parquet`."""
    writers: dict[str, pq.ParquetWriter] = {}
    with ExitStack() as open_files:
        for name, table in tables:
            if not table.num_rows:
                continue
            if name not in writers:
                path = f"{folder}/{name}/part-{partition:05}.parquet"
                writers[name] = open_files.enter_context(parquet_writer(path, table.schema))
            writers[name].write_table(table, ROW_GROUP_ROWS)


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
        return pa.concat_tables([table.cast(schema) for table in tables] or [schema.empty_table()])
