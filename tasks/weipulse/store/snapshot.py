"""Read the store as it stood at one moment."""

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from weipulse.store.files import open_file
from weipulse.store.manifest import Manifest, PartitionRecord
from weipulse.store.table import Table, keys_of
from weipulse.window import Window


@dataclass(frozen=True)
class Partition:
    """A partition with no files is a published result that is empty."""

    keys: dict[str, str]
    files: tuple[str, ...]
    published: datetime
    note: dict[str, Any]

    @property
    def day(self) -> date:
        return date.fromisoformat(self.keys["day"])


class Snapshot:
    """`window` selects whole partitions by their `day` key; other keys must match exactly."""

    def __init__(self, root: str, manifest: Manifest) -> None:
        self._root = root
        self._tables = manifest.tables
        self.version = manifest.version

    def table_names(self) -> list[str]:
        return sorted(self._tables)

    def partitions(
        self, table: Table, window: Window | None = None, **keys: str | int | date
    ) -> list[Partition]:
        window = window or Window()
        first, last = str(window.first_day or "0"), str(window.last_day or "A")
        wanted = {name: str(value) for name, value in keys.items()}.items()
        records = self._tables.get(table.name, {})
        found = ((folder, keys_of(folder)) for folder in sorted(records))
        return [
            self._partition(folder, records[folder])
            for folder, held in found
            if wanted <= held.items() and first <= held.get("day", first) <= last
        ]

    def partition(self, table: Table, **keys: str | int | date) -> Partition | None:
        folder = table.folder(keys)
        record = self._tables.get(table.name, {}).get(folder)
        return None if record is None else self._partition(folder, record)

    def files(
        self, table: Table, window: Window | None = None, **keys: str | int | date
    ) -> list[str]:
        return [path for part in self.partitions(table, window, **keys) for path in part.files]

    def read(
        self,
        table: Table,
        window: Window | None = None,
        columns: Sequence[str] | None = None,
        **keys: str | int | date,
    ) -> pl.DataFrame:
        """`columns` may name keys too: `day` comes as a date, and the others as strings."""
        return read_partitions(table, self.partitions(table, window, **keys), columns)

    def _partition(self, folder: str, record: PartitionRecord) -> Partition:
        paths = tuple(f"{self._root}/{folder}/{name}" for name in record["files"])
        published = datetime.fromisoformat(record["published"])
        return Partition(keys_of(folder), paths, published, record["note"])


def read_partitions(
    table: Table, partitions: Sequence[Partition], columns: Sequence[str] | None = None
) -> pl.DataFrame:
    types = {key: pl.Date if key == "day" else pl.String for key in table.keys} | {**table.schema}
    schema = {name: types[name] for name in columns or table.schema}
    stored = [name for name in schema if name in table.schema] or list(table.schema)[:1]

    held = pl.Schema({name: table.schema[name] for name in stored})

    def read_one(path: str) -> pl.DataFrame:
        with open_file(path) as file:
            frame = pl.read_parquet(file.read(), columns=stored)
        return frame if frame.schema == held else frame.select(stored).cast(held)

    located = [(partition, path) for partition in partitions for path in partition.files]
    if not located:
        return pl.DataFrame(schema=schema)
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(read_one, [path for _, path in located]))
    # Keys are added once, because a year of small files would otherwise be mostly overhead.
    file_of_row = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    keys = [
        pl.Series(key, [part.keys[key] for part, _ in located]).gather(file_of_row)
        for key in table.keys
        if key in schema
    ]
    keys = [key.str.to_date("%Y-%m-%d") if key.name == "day" else key for key in keys]
    return pl.concat(frames).with_columns(keys).select(list(schema))


def files_mark(paths: Iterable[str]) -> str:
    """Changes whenever the stored content does, since a file's name is never used twice."""
    names = "\n".join(path.rpartition("/")[2] for path in paths)
    return hashlib.sha256(names.encode()).hexdigest()[:20]


def within(column: str, window: Window) -> pl.Expr:
    return pl.col(column).dt.epoch("us").is_between(*window.microseconds, closed="left")
