"""A set of changes to any tables, which readers see all at once or not at all."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeAlias

import polars as pl
import pyarrow as pa

from weipulse.store.files import copy_file, file_system, hidden_name
from weipulse.store.manifest import Manifest, PartitionRecord
from weipulse.store.parquet import write_parquet
from weipulse.store.table import Keys, Table

# Rows, or finished files. Files in the store's scratch folder are moved, and others copied.
Content: TypeAlias = pl.DataFrame | pa.Table | Sequence[str]


@dataclass
class _Change:
    table: str
    folder: str
    keeps_old_files: bool
    # None drops the partition.
    files: list[str] | None
    note: dict[str, Any] = field(default_factory=dict)


class Publication:
    """Made by `Store.publish`. Several threads may add changes to different partitions."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._changes: list[_Change] = []
        self._staged: list[str] = []

    def replace(
        self, table: Table, keys: Keys, content: Content, note: dict[str, Any] | None = None
    ) -> None:
        """`note` is a little JSON kept in the manifest: parameters and counts, never user data."""
        folder = table.folder(keys)
        files = self._stage(table, folder, content)
        self._changes.append(_Change(table.name, folder, False, files, note or {}))

    def append(
        self, table: Table, keys: Keys, content: Content, note: dict[str, Any] | None = None
    ) -> None:
        """`note` is merged over the partition's own."""
        folder = table.folder(keys)
        files = self._stage(table, folder, content)
        self._changes.append(_Change(table.name, folder, True, files, note or {}))

    def drop(self, table: Table, keys: Keys) -> None:
        self._changes.append(_Change(table.name, table.folder(keys), False, None))

    @property
    def is_empty(self) -> bool:
        return not self._changes

    def discard(self) -> None:
        for path in self._staged:
            file_system(path).remove(hidden_name(path))

    def apply_to(self, manifest: Manifest) -> None:
        now = datetime.now(UTC)
        added: list[str] = []
        retired: list[str] = []
        for change in self._changes:
            records = manifest.tables.setdefault(change.table, {})
            old = records.pop(change.folder, PartitionRecord(files=[], published="", note={}))
            if not change.keeps_old_files:
                retired += [f"{change.folder}/{name}" for name in old["files"]]
                old = PartitionRecord(files=[], published="", note={})
            if change.files is not None:
                added += [f"{change.folder}/{name}" for name in change.files]
                records[change.folder] = PartitionRecord(
                    files=old["files"] + change.files,
                    published=now.isoformat(timespec="seconds"),
                    note=old["note"] | change.note,
                )
        manifest.version += 1
        manifest.added = sorted(set(added) - set(retired))
        manifest.newly_retired = retired
        manifest.retired |= dict.fromkeys(retired, now.timestamp())

    def _stage(self, table: Table, folder: str, content: Content) -> list[str]:
        if isinstance(content, pl.DataFrame):
            content = content.select(
                pl.col(name).cast(kind) for name, kind in table.schema.items()
            ).to_arrow()
        if isinstance(content, pa.Table):
            if not content.num_rows:
                return []
            name, target = self._new_file(folder, ".parquet")
            write_parquet(target, content)
            return [name]
        return [self._adopt(source, folder) for source in content]

    def _adopt(self, source: str, folder: str) -> str:
        name, target = self._new_file(folder, os.path.splitext(source)[1])
        if source.startswith(f"{self._root}/_scratch/"):
            file_system(target).move(source, target)
        else:
            copy_file(source, target)
        return name

    def _new_file(self, folder: str, suffix: str) -> tuple[str, str]:
        # A name is never used twice, so a file's path identifies its content.
        name = uuid.uuid4().hex[:20] + suffix
        path = f"{self._root}/{folder}/{name}"
        self._staged.append(path)
        return name, hidden_name(path)
