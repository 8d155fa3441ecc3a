"""What the first job gives the second."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from weipulse.engine import JobResult
from weipulse.engine.arrays import Array, as_numpy, no_rows
from weipulse.store.parquet import read_parquet

_NO_ITEMS = pa.schema({"item": pa.large_string(), "count": pa.int64(), "company": pa.int64()})


@dataclass(frozen=True)
class ItemCounts:
    """Every `item` with its `count` and `company`, most frequent first."""

    table: pa.Table
    transactions: int

    @classmethod
    def from_job(cls, result: JobResult) -> "ItemCounts":
        parts = [read_parquet(p) if isinstance(p, str) else p for p in result.parts("items")]
        table = pa.concat_tables(parts or [no_rows(_NO_ITEMS)])
        return cls(table, result.counters.get("transactions", 0))

    @property
    def highest(self) -> int:
        return self.table["count"][0].as_py() if self.table.num_rows else 0

    def frequent(self, min_count: int) -> tuple[pa.Array, Array, Array]:
        """The three columns of the F-list."""
        names, *columns = (column.combine_chunks() for column in self.table.columns)
        counts, company = (as_numpy(column, np.int64) for column in columns)
        size = np.count_nonzero(counts >= min_count)
        return names[:size], counts[:size], company[:size]
