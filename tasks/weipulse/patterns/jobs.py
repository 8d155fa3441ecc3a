"""The two jobs of parallel FP-growth (PFP).

The first counts items. The second sends each transaction's prefixes to the groups that need them,
and each group mines the itemsets whose rarest item it owns. Every itemset has one owner, which
sees every transaction that holds it, so the union is exact.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import repeat
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weipulse.engine import Job, Split, Task
from weipulse.engine.arrays import Array, as_arrow, as_numpy, room
from weipulse.patterns.arrays import as_lists, starts_of
from weipulse.patterns.baskets import Batch, places_in, read_batches
from weipulse.patterns.counting import count_codes
from weipulse.patterns.groups import deal
from weipulse.patterns.merging import merge_equal, merged_as_lists, merged_as_words
from weipulse.patterns.miner import Goal, mine_group
from weipulse.patterns.rows import (
    DROPPED,
    WORD_BITS,
    Rows,
    renumbered,
    room_for_rows,
    shard,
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
# A row for each search that passed the budget, with the count that it raised its minimum to.
RAISED = pa.schema({"min_count": pa.int64()})


@dataclass(frozen=True)
class CountItems(Job):
    """Output `items`: how many baskets hold each item, and the sum of those baskets' lengths."""

    column: str
    longest: int | None = None

    split_bytes: ClassVar[int] = 32 << 20
    least_split_bytes: ClassVar[int] = 1 << 20

    @property
    def partitions(self) -> int:
        return 1

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in read_batches(split, self.column, self.longest):
            task.count("transactions", batch.size)
            if batch.kept is not None:
                task.count("too long", len(batch.kept) - batch.size)
            counts, company = count_codes(batch.starts, batch.codes, len(batch.names))
            # Files and tables may hold strings in different layouts.
            kind = pa.int64() if pa.types.is_integer(batch.names.type) else pa.large_string()
            names = batch.names if batch.names.type == kind else batch.names.cast(kind)
            columns = [names, as_arrow(counts), as_arrow(company)]
            yield 0, pa.RecordBatch.from_arrays(columns, ["item", "count", "company"])

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        names, (counts, company) = _added_up(list(batches))
        by_name = as_numpy(pc.array_sort_indices(names), np.int64)
        keys = -counts[by_name] << 32 | np.arange(len(by_name))
        keys.sort()
        ranking = by_name[keys[: np.count_nonzero(counts)] & 0xFFFFFFFF]
        columns = [
            names.take(as_arrow(ranking)),
            as_arrow(counts[ranking]),
            as_arrow(company[ranking]),
        ]
        yield "items", pa.Table.from_arrays(columns, ["item", "count", "company"])


def _added_up(batches: list[pa.RecordBatch]) -> tuple[pa.Array, list[Array]]:
    """Each name once, and its sums. The batches of one table in memory all have the same names."""
    names = batches[0].column(0)
    numbers = ([as_numpy(batch.column(place), np.int64) for batch in batches] for place in (1, 2))
    if all(batch.column(0).equals(names) for batch in batches[1:]):
        return names, [reduce(np.add, parts) for parts in numbers]
    coded = pa.concat_arrays([batch.column(0) for batch in batches]).dictionary_encode()
    which = as_numpy(coded.indices, np.int32)
    sums = (np.bincount(which, np.concatenate(parts)).astype(np.int64) for parts in numbers)
    return coded.dictionary, list(sums)


@dataclass(frozen=True)
class MineGroups(Job):
    """Outputs `families` and `raised`. `frequent` has each `item`, `count`, `load` and `code`."""

    column: str
    longest: int | None
    frequent: pa.RecordBatch
    # The fields of a `Goal`.
    goal: tuple[int, int, int, int, bool]
    groups: int | None = None

    split_bytes: ClassVar[int] = 32 << 20
    partition_bytes: ClassVar[int] = 32 << 20
    reduces_on_threads: ClassVar[bool] = True

    @property
    def partitions(self) -> int | None:
        return self.groups

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        group_of = deal(self._numbers("load"), task.partitions)
        groups = range(min(task.partitions, self.frequent.num_rows))
        # Whether a set is closed or maximal depends on rarer items too.
        whole = Goal(*self.goal).kind != ALL
        for batch in read_batches(split, self.column, self.longest):
            rows = _merged(batch, self.frequent["item"])
            if task.partitions <= 2:
                # Each group needs nearly all of it, so cutting would cost more than it saves.
                yield from zip(groups, repeat(_as_batch(rows)))
                continue
            scratch = room_for_rows(len(rows.weights), len(rows.items))
            for group in groups:
                needed = shard(rows, group_of == group, whole, scratch)
                yield group, _as_batch(needed if whole else merge_equal(needed))

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        goal, owned = Goal(*self.goal), deal(self._numbers("load"), task.partitions) == partition
        codes, counts = self._numbers("code"), self._numbers("count")
        for searcher in mine_group(goal, _joined(batches), codes, counts, owned, task):
            starts, codes, *columns = searcher.families
            arrays = [as_lists(starts, as_arrow(codes)), *map(as_arrow, columns)]
            yield "families", pa.Table.from_arrays(arrays, schema=FAMILIES)
            if searcher.min_count > goal.min_count:
                raised = as_arrow(np.array([searcher.min_count]))
                yield "raised", pa.Table.from_arrays([raised], schema=RAISED)

    def _numbers(self, name: str) -> Array:
        return as_numpy(self.frequent[name], np.int64)


def ranked(batch: Batch, frequent: pa.Array) -> Rows:
    """A row for each basket, of its frequent items' ranks."""
    ranks = places_in(frequent, batch.names, int(DROPPED))
    return renumbered(batch.starts, batch.codes, ranks, room_for_rows(batch.size, len(batch.codes)))


def _merged(batch: Batch, frequent: pa.Array) -> Rows:
    """The distinct rows among those of `ranked`, each sorted."""
    ranks = places_in(frequent, batch.names, int(DROPPED))
    rows = room_for_rows(batch.size, len(batch.codes))
    if len(frequent) > WORD_BITS:
        return merged_as_lists(batch.starts, batch.codes, ranks, len(frequent), rows)
    return merged_as_words(batch.starts, batch.codes, ranks, rows)


def _as_batch(rows: Rows) -> pa.RecordBatch:
    """A copy, since `rows` lie in room that is larger, or is used again."""
    starts, ranks, weights = (
        np.concatenate([array], out=room(len(array), array.dtype)) for array in rows
    )
    columns = [as_lists(starts, as_arrow(ranks)), as_arrow(weights)]
    return pa.RecordBatch.from_arrays(columns, ["ranks", "weight"])


def _joined(batches: Iterable[pa.RecordBatch]) -> Rows:
    lengths, ranks, weights = [], [], []
    for batch in batches:
        lengths.append(np.diff(starts_of(batch.column(0))))
        ranks.append(as_numpy(batch.column(0).values, np.uint32))
        weights.append(as_numpy(batch.column(1), np.int64))
    rows = room_for_rows(sum(map(len, weights)), sum(map(len, ranks)))
    np.cumsum(np.concatenate(lengths), out=rows.starts[1:])
    np.concatenate(ranks, out=rows.items)
    np.concatenate(weights, out=rows.weights)
    # Mappers have merged their own rows, so a few batches have little left to gain.
    return merge_equal(rows) if len(weights) > 2 else rows
