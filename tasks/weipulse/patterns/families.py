"""The frame of itemsets that the groups' families stand for, most frequent first."""

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow, as_numpy, room
from weipulse.engine.threads import available_cores, in_threads
from weipulse.patterns.arrays import as_lists
from weipulse.patterns.codes import Coding
from weipulse.patterns.compiled import lean_kernel
from weipulse.patterns.expansion import room_to_expand, write_families
from weipulse.patterns.miner import Goal
from weipulse.patterns.ordering import FAMILIES, ITEMS, SETS, even_cuts, in_order
from weipulse.patterns.search import Families

# Arrow's view of a string is 16 bytes, which are copied as if they were one number.
_STRING_VIEW = np.complex128
# The time that a family, a set and an item take to write, and how much is worth a thread.
_COSTS, _WORTH_A_THREAD = np.array([24, 8, 1]), 1_000_000
_PIECES_FOR_EACH_THREAD = 4


class Found:
    """The groups' families, of which only those with at least `min_count` are complete."""

    def __init__(
        self, table: pa.Table, goal: Goal, coding: Coding, highest_count: int, threads: int | None
    ) -> None:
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
        families, of_stretch, edges, largest = self._ordered
        edges = edges[: np.count_nonzero(of_stretch >= self.min_count) + 1]
        _, set_count, item_count = edges[-1].tolist()
        kind, names = self._coding.kind, self._coding.names
        labels = (
            None
            if names is None
            else as_numpy(names, _STRING_VIEW if kind == pa.string_view() else None)
        )
        starts = room(set_count + 1, np.int64)
        items = room(item_count, f"i{kind.byte_width}" if labels is None else labels.dtype)
        counts, supports = room(set_count, np.int64), room(set_count, np.float64)
        starts[-1], costs = item_count, edges[1:].dot(_COSTS)
        threads = min(self._threads, 1 + int(edges[-1].dot(_COSTS)) // _WORTH_A_THREAD)
        cuts = even_cuts(costs, 1 if threads == 1 else _PIECES_FOR_EACH_THREAD * threads).tolist()

        def write(piece: int) -> None:
            first, last = cuts[piece : piece + 2]
            part = list(map(slice, edges[first].tolist(), edges[last].tolist()))
            numbers = target = items[part[ITEMS]]
            if labels is not None:
                numbers = room(len(target), np.int32)
            scratch = room_to_expand(len(self._coding.codes), min(largest, set_count))
            write_families(
                families[part[FAMILIES]], self._max_length, starts[part[SETS]], numbers, scratch
            )
            _finish(
                edges[first : last + 1],
                of_stretch[first:last],
                transactions,
                starts,
                counts,
                supports,
            )
            if labels is not None:
                _look_up(labels, numbers, target)

        in_threads(write, range(len(cuts) - 1), threads)
        buffers = [None, pa.py_buffer(items), *(() if names is None else names.buffers()[2:])]
        lists = as_lists(starts, pa.Array.from_buffers(kind, item_count, buffers))
        columns = [lists, as_arrow(counts), as_arrow(supports)]
        return pl.DataFrame(pa.RecordBatch.from_arrays(columns, ["items", "count", "support"]))


def _as_families(batch: pa.RecordBatch) -> Families:
    lists, *columns = batch.columns
    starts, codes = as_numpy(lists.offsets, np.int64), as_numpy(lists.values, np.uint32)
    return Families(starts, codes, *(as_numpy(column, np.uint32) for column in columns))


@lean_kernel
def _finish(
    edges: Array,
    of_stretch: Array,
    transactions: int,
    starts: Array,
    counts: Array,
    supports: Array,
) -> None:
    base = edges[0, ITEMS]
    for stretch, count in enumerate(of_stretch):
        for itemset in range(np.uint64(edges[stretch, SETS]), np.uint64(edges[stretch + 1, SETS])):
            counts[itemset], supports[itemset] = count, count / transactions
            starts[itemset] += base


@lean_kernel
def _look_up(labels: Array, numbers: Array, items: Array) -> None:
    for place in range(len(numbers)):
        items[place] = labels[np.uint32(numbers[place])]
