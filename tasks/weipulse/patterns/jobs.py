"""The two jobs of parallel FP-growth (PFP).

The first counts items. The second sends each transaction's prefixes to the groups that need them,
and each group mines the itemsets whose rarest item it owns. Every itemset has one owner, which
sees every transaction that holds it, so the union is exact.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine import Job, Split, Task
from weipulse.patterns.arrays import Array, as_column, as_lists, starts_from, starts_of, view
from weipulse.patterns.baskets import places_in, read_batches
from weipulse.patterns.groups import deal
from weipulse.patterns.miner import GroupMiner
from weipulse.patterns.rows import (
    DROPPED,
    Rows,
    count_codes,
    merge_equal,
    renumbered,
    shard,
    sort_items,
)
from weipulse.patterns.search import ALL

FAMILIES = pa.schema(
    {
        "codes": pa.large_list(pa.uint32()),
        "count": pa.uint32(),
        "required": pa.uint32(),
        "owner": pa.uint32(),
    }
)
# A row for each group that passed the budget, with the count that it raised its minimum to.
RAISED = pa.schema({"min_count": pa.int64()})
_NO_ROWS = pa.schema({}).empty_table()


@dataclass(frozen=True)
class CountItems(Job):
    """Output `items`: how many baskets hold each item, and the sum of those baskets' lengths."""

    column: str
    longest: int | None = None

    split_bytes: ClassVar[int] = 32 << 20

    @property
    def partitions(self) -> int:
        return 1

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in read_batches(split, self.column, self.longest):
            task.count("transactions", batch.size)
            if batch.kept is not None:
                task.count("too long", len(batch.kept) - batch.size)
            counts, company = count_codes(batch.starts, batch.codes, len(batch.names))
            columns = [batch.names.to_arrow(), as_column(counts), as_column(company)]
            yield 0, pa.RecordBatch.from_arrays(columns, ["item", "count", "company"])

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        counted = pl.concat(pl.DataFrame(batch) for batch in batches).lazy()
        totals = counted.group_by("item").sum().filter(pl.col("count") > 0)
        ranked = totals.sort("count", "item", descending=[True, False])
        yield "items", ranked.collect(engine="in-memory").to_arrow()


@dataclass(frozen=True)
class MineGroups(Job):
    """Outputs `families` and `raised`. `items`, `counts` and `loads` are the F-list, by rank."""

    column: str
    longest: int | None
    items: tuple[str, ...] | tuple[int, ...]
    counts: tuple[int, ...]
    loads: tuple[int, ...]
    kind: int
    min_count: int
    max_length: int
    budget: int
    groups: int | None = None

    split_bytes: ClassVar[int] = 32 << 20
    partition_bytes: ClassVar[int] = 32 << 20

    @property
    def partitions(self) -> int | None:
        return self.groups

    @cached_property
    def names(self) -> pl.Series:
        return pl.Series(self.items)

    @cached_property
    def _loads(self) -> tuple[Array, Array]:
        loads = np.array(self.loads, np.int64)
        return loads, np.argsort(-loads, kind="stable")

    def group_of_items(self, groups: int) -> Array:
        return deal(*self._loads, groups)

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        group_of = self.group_of_items(task.partitions)
        # Whether a set is closed or maximal depends on rarer items too.
        whole = self.kind != ALL
        for batch in read_batches(split, self.column, self.longest):
            ranks = places_in(self.names, batch.names, int(DROPPED))
            rows = renumbered(batch.starts, batch.codes, ranks)
            rows = merge_equal(sort_items(rows, len(self.items)))
            for group in range(min(task.partitions, len(self.items))):
                needed = shard(rows, group_of == group, whole)
                if not whole and task.partitions > 2:
                    needed = merge_equal(needed)
                yield group, _as_batch(needed)

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        codes = np.empty(len(self.items), np.int64)
        codes[self.names.arg_sort().to_numpy()] = np.arange(0, 2 * len(codes), 2)
        owned = self.group_of_items(task.partitions) == partition
        miner = GroupMiner(_joined(batches), codes, np.array(self.counts, np.int64), owned)
        for _ in miner.run(self.kind, self.min_count, self.max_length, self.budget):
            yield "families", _NO_ROWS
        starts, codes, *columns = miner.families
        arrays = [as_lists(starts, as_column(codes)), *map(as_column, columns)]
        yield "families", pa.Table.from_arrays(arrays, schema=FAMILIES)
        if miner.min_count > self.min_count:
            raised = as_column(np.array([miner.min_count]))
            yield "raised", pa.Table.from_arrays([raised], schema=RAISED)


def _as_batch(rows: Rows) -> pa.RecordBatch:
    # Copies let go of the spare room behind the arrays, which the shuffle would not count.
    starts, ranks, weights = (array.copy() for array in rows)
    columns = [as_lists(starts, as_column(ranks)), as_column(weights)]
    return pa.RecordBatch.from_arrays(columns, ["ranks", "weight"])


def _joined(batches: Iterable[pa.RecordBatch]) -> Rows:
    lengths, ranks, weights = [], [], []
    for batch in batches:
        lengths.append(np.diff(starts_of(batch.column(0))))
        ranks.append(view(batch.column(0).values, np.uint32))
        weights.append(view(batch.column(1), np.int64))
    rows = Rows(
        starts_from(np.concatenate(lengths)), np.concatenate(ranks), np.concatenate(weights)
    )
    return merge_equal(rows) if len(weights) > 2 else rows
