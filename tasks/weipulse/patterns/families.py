"""The frame of itemsets that the groups' families stand for, most frequent first."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow, as_numpy, room
from weipulse.engine.threads import available_cores, in_threads
from weipulse.patterns.arrays import as_lists
from weipulse.patterns.codes import Coding
from weipulse.patterns.compiled import lean_kernel
from weipulse.patterns.cuts import even_cuts
from weipulse.patterns.expansion import room_to_expand, write_families
from weipulse.patterns.miner import Goal
from weipulse.patterns.ordering import FAMILIES, ITEMS, SETS, in_order
from weipulse.patterns.search import Families

# The time that a family, a set and an item take to write, and how much is worth a thread.
_COSTS, _WORTH_A_THREAD = np.array([24, 8, 1]), 1_000_000
_PIECES_FOR_EACH_THREAD = 4


class _Result(NamedTuple):
    starts: Array
    items: Array
    counts: Array
    supports: Array


class Found:
    """The groups' families, of which only those with at least `min_count` are complete."""

    def __init__(
        self, table: pa.Table, goal: Goal, coding: Coding, highest_count: int, threads: int | None
    ) -> None:
        # Kept, since the ordered families point into them.
        self._parts = list(map(_as_families, table.to_batches()))
        self._coding, self._max_length = coding, goal.max_length
        self._threads = threads or available_cores()
        self._ordered = _, counts, edges, _ = in_order(
            self._parts, highest_count, goal.max_length, goal.budget + 1, self._threads
        )
        too_low = counts[edges[1:, SETS].searchsorted(goal.budget, "right") :]
        # The lowest count whose itemsets are all here, and within the budget.
        self.min_count = max(goal.min_count, int(too_low[0]) + 1 if len(too_low) else 0)

    def itemsets(self, transactions: int) -> pl.DataFrame:
        edges = self._ordered.edges[: np.count_nonzero(self._ordered.counts >= self.min_count) + 1]
        _, sets, items = edges[-1].tolist()
        result = _Result(
            room(sets + 1, np.int64),
            room(items, self._coding.dtype),
            room(sets, np.int64),
            room(sets, np.float64),
        )
        result.starts[-1], costs = items, edges.dot(_COSTS)
        threads = min(self._threads, 1 + int(costs[-1]) // _WORTH_A_THREAD)
        cuts = even_cuts(costs[1:], 1 if threads == 1 else _PIECES_FOR_EACH_THREAD * threads)
        pieces = list(pairwise(cuts.tolist()))
        in_threads(lambda piece: self._write(*piece, transactions, result), pieces, threads)
        lists = as_lists(result.starts, self._coding.as_column(result.items))
        columns = [lists, as_arrow(result.counts), as_arrow(result.supports)]
        return pl.DataFrame(pa.RecordBatch.from_arrays(columns, ["items", "count", "support"]))

    def _write(self, first: int, end: int, transactions: int, result: _Result) -> None:
        """The stretches from `first` up to `end`."""
        (families, counts, edges, largest), labels = self._ordered, self._coding.labels
        part = list(map(slice, edges[first].tolist(), edges[end].tolist()))
        starts, items = result.starts[part[SETS]], result.items[part[ITEMS]]
        numbers = items if labels is None else room(len(items), np.int32)
        scratch = room_to_expand(len(self._coding.codes), min(largest, len(starts)))
        write_families(families[part[FAMILIES]], self._max_length, starts, numbers, scratch)
        columns = result.starts, result.counts, result.supports
        _finish_sets(edges[first : end + 1], counts[first:end], transactions, *columns)
        if labels is not None:
            _look_up(labels, numbers, items)


def _as_families(batch: pa.RecordBatch) -> Families:
    lists, *columns = batch.columns
    starts, codes = as_numpy(lists.offsets, np.int64), as_numpy(lists.values, np.uint32)
    return Families(starts, codes, *(as_numpy(column, np.uint32) for column in columns))


@lean_kernel
def _finish_sets(
    edges: Array,
    of_stretch: Array,
    transactions: int,
    starts: Array,
    counts: Array,
    supports: Array,
) -> None:
    """Fill in counts and supports, and make starts count from the first item of all."""
    base = edges[0, ITEMS]
    for stretch, count in enumerate(of_stretch):
        for itemset in range(np.uint64(edges[stretch, SETS]), np.uint64(edges[stretch + 1, SETS])):
            counts[itemset], supports[itemset] = count, count / transactions
            starts[itemset] += base


@lean_kernel
def _look_up(labels: Array, numbers: Array, items: Array) -> None:
    for place in range(len(numbers)):
        items[place] = labels[np.uint32(numbers[place])]
