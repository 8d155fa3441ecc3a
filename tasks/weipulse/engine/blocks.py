"""Rows that are read together: a Parquet row group, or a table in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from weipulse.engine.arrays import as_arrow
from weipulse.errors import InputError

BATCH_ROWS = 1 << 18


class Block(Protocol):
    @property
    def source(self) -> str:
        """What to call the input in a message."""

    @property
    def schema(self) -> pa.Schema: ...

    def bounds(self, column: str) -> pa.Array | None:
        """The least and greatest value, if known without reading and no value is missing."""

    def batches(
        self, columns: Sequence[str] | None, rows: int = BATCH_ROWS
    ) -> Iterator[pa.RecordBatch]: ...


@dataclass(frozen=True)
class TableBlock:
    table: pa.Table
    source: str = "the table"

    @property
    def schema(self) -> pa.Schema:
        return self.table.schema

    def bounds(self, column: str) -> pa.Array | None:
        return None

    def batches(
        self, columns: Sequence[str] | None, rows: int = BATCH_ROWS
    ) -> Iterator[pa.RecordBatch]:
        require_columns(self, columns or ())
        yield from (self.table.select(columns) if columns else self.table).to_batches(rows)


@dataclass(frozen=True)
class RowGroup:
    parquet: pq.ParquetFile
    index: int
    schema: pa.Schema
    source: str

    @property
    def first_byte(self) -> int:
        column = self.parquet.metadata.row_group(self.index).column(0)
        return column.dictionary_page_offset or column.data_page_offset

    def bounds(self, column: str) -> pa.Array | None:
        require_columns(self, [column])
        group = self.parquet.metadata.row_group(self.index)
        chunks = map(group.column, range(group.num_columns))
        found = next((c.statistics for c in chunks if c.path_in_schema == column), None)
        if not (found and found.has_min_max and found.has_null_count) or found.null_count:
            return None
        kind = self.schema.field(column).type
        # Parquet stores these as the very numbers that Arrow does.
        if not (pa.types.is_timestamp(kind) or kind in (pa.date32(), pa.int32(), pa.int64())):
            return None
        return as_arrow(np.array([found.min_raw, found.max_raw], f"i{kind.byte_width}"), kind)

    def batches(
        self, columns: Sequence[str] | None, rows: int = BATCH_ROWS
    ) -> Iterator[pa.RecordBatch]:
        require_columns(self, columns or ())
        yield from self.parquet.iter_batches(rows, [self.index], columns, use_threads=False)


def require_columns(block: Block, columns: Sequence[str]) -> None:
    if missing := [name for name in columns if name not in block.schema.names]:
        raise InputError(
            f"{block.source} has no column named {', '.join(missing)}. "
            f"Its columns are {', '.join(block.schema.names)}."
        )
