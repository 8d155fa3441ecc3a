"""Lay out the itemsets that the groups' families stand for, most frequent first.

The families are cut into shares, in the order of their owners. Each share learns how much it has
of each count, and so where to write it; nothing has to be sorted.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow, as_numpy, room
from weipulse.engine.kernels import kernel
from weipulse.engine.threads import available_cores, in_threads
from weipulse.patterns.arrays import as_lists
from weipulse.patterns.compiled import lean, lean_kernel, signed
from weipulse.patterns.expansion import PLACE, Target, room_to_expand, write_family
from weipulse.patterns.search import Families, family_size

# Arrow's view of a string is 16 bytes, which are copied as if they were one number.
_STRING_VIEW = np.complex128
_FAMILIES_WORTH_A_THREAD, _ITEMS_WORTH_A_THREAD = 20_000, 200_000
_SHARES_FOR_EACH_THREAD = 4
# Starting a family takes about as long as writing so many items.
_FAMILY_COST = 20


class _Levels(NamedTuple):
    """The counts that occur, highest first, and each one's place among them."""

    counts: Array
    of_count: Array


class Found:
    """The groups' families, of which only those with at least `min_count` are complete."""

    def __init__(
        self, table: pa.Table, min_count: int, max_length: int, budget: int, threads: int | None
    ) -> None:
        lists, *columns = (column.combine_chunks() for column in table.columns)
        starts, codes = as_numpy(lists.offsets, np.int64), as_numpy(lists.values, np.uint32)
        families = Families(starts, codes, *(as_numpy(c, np.uint32) for c in columns))
        self._families, self._max_length = families, max_length
        self._threads = threads or available_cores()
        self._levels = levels = _levels_of(families.counts)
        self._shares = shares = _shares_of(families.owners, self._threads)
        self._sets, self._items = sets, items = np.zeros((2, len(shares), len(levels.counts)), int)
        self._largest = in_threads(
            lambda s: _add_up(families, shares[s], levels, max_length, budget, sets[s], items[s]),
            range(len(shares)),
            min(self._threads, 1 + table.num_rows // _FAMILIES_WORTH_A_THREAD),
        )
        too_low = levels.counts[np.cumsum(sets.sum(axis=0)) > budget]
        # The lowest count whose itemsets are all here, and within the budget.
        self.min_count = max(min_count, int(too_low.max(initial=0)) + 1)

    def itemsets(self, names: pa.Array, transactions: int) -> pl.DataFrame:
        """`names` are the frequent items in their own order. Ties go by owner, then as found."""
        families, shares, levels = self._families, self._shares, self._levels
        kept = np.count_nonzero(levels.counts >= self.min_count)
        sets, items = self._sets[:, :kept], self._items[:, :kept]
        places = np.empty(sets.shape, PLACE)
        set_count, item_count = _plan(sets, items, places)
        is_text = not pa.types.is_integer(names.type)
        column = names.cast(pa.string_view()) if is_text else names
        labels = as_numpy(column, _STRING_VIEW if is_text else None)
        target = Target(room(set_count + 1, np.int64), room(item_count, labels.dtype), labels)
        target.starts[-1] = item_count
        counts, supports = room(set_count, np.int64), room(set_count, np.float64)

        def write(share: int) -> None:
            _fill(levels.counts, places[share], sets[share], transactions, counts, supports)
            scratch = room_to_expand(len(labels), min(self._largest[share], set_count))
            _write(
                families, shares[share], levels, places[share], self._max_length, target, scratch
            )

        costs = items.sum(axis=1) + [_FAMILY_COST * np.diff(runs).sum() for runs in shares]
        threads = min(self._threads, 1 + item_count // _ITEMS_WORTH_A_THREAD)
        in_threads(write, np.argsort(-costs).tolist(), threads)
        buffers = [None, pa.py_buffer(target.items), *column.buffers()[2:]]
        lists = as_lists(target.starts, pa.Array.from_buffers(column.type, item_count, buffers))
        columns = [lists, as_arrow(counts), as_arrow(supports)]
        return pl.DataFrame(pa.RecordBatch.from_arrays(columns, ["items", "count", "support"]))


@kernel
def _levels_of(counts: Array) -> _Levels:
    highest = 0
    for family in range(len(counts)):
        highest = max(highest, counts[family])
    of_count = np.zeros(highest + 1, np.uint32)
    for family in range(len(counts)):
        of_count[counts[family]] = 1
    present = np.flatnonzero(of_count)[::-1].copy()
    for level, count in enumerate(present):
        of_count[count] = level
    return _Levels(present, of_count)


def _shares_of(owners: Array, threads: int) -> list[Array]:
    """Each share has a row for each of its owners: where their families start and end."""
    if not len(owners):
        return [np.empty((0, 2), np.int64)]
    edges = np.concatenate([[0], np.flatnonzero(owners[1:] != owners[:-1]) + 1, [len(owners)]])
    by_owner = np.argsort(owners[edges[:-1]])
    runs = np.column_stack([edges[by_owner], edges[by_owner + 1]])
    shares = min(_SHARES_FOR_EACH_THREAD * threads, len(runs))
    even = np.arange(1, shares) * len(owners) // shares
    cuts = np.searchsorted(np.cumsum(runs[:, 1] - runs[:, 0]), even).tolist()
    return [runs[a:b] for a, b in zip([0, *cuts], [*cuts, len(runs)], strict=True) if a < b]


@lean
def _measure(families: Families, family: int, max_length: int, ceiling: int) -> tuple[int, int]:
    """A family's itemsets, and the items in all of them."""
    required = signed(families.required[family])
    optional = families.starts[family + 1] - families.starts[family] - required
    spare = max_length - required
    sets = family_size(optional, spare, ceiling)
    if optional <= spare:
        return sets, sets * required + (sets * optional >> 1)
    holding_each = family_size(optional - 1, spare - 1, ceiling) if spare else 0
    return sets, sets * required + optional * holding_each


@lean_kernel
def _add_up(
    families: Families,
    runs: Array,
    levels: _Levels,
    max_length: int,
    budget: int,
    sets: Array,
    items: Array,
) -> int:
    """Add to each level's `sets` and `items`, and give the most sets that one family has."""
    largest = 0
    for run in range(len(runs)):
        for family in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
            more_sets, more_items = _measure(families, signed(family), max_length, budget + 1)
            level = levels.of_count[families.counts[family]]
            sets[level] += more_sets
            items[level] += more_items
            largest = max(largest, more_sets)
    return largest


def _plan(sets: Array, items: Array, places: Array) -> tuple[int, int]:
    """Within a level the shares follow each other. Gives the sets and the items in all."""
    set_ends, item_ends = (sizes.T.cumsum().reshape(sizes.T.shape).T for sizes in (sets, items))
    places["set"], places["item"], places["limit"] = set_ends - sets, item_ends - items, item_ends
    return int(sets.sum()), int(items.sum())


@lean_kernel
def _fill(
    of_level: Array, places: Array, sets: Array, transactions: int, counts: Array, supports: Array
) -> None:
    for level in range(len(places)):
        count, first = of_level[level], places[level].set
        for itemset in range(np.uint64(first), np.uint64(first + sets[level])):
            counts[itemset], supports[itemset] = count, count / transactions


@lean_kernel
def _write(
    families: Families,
    runs: Array,
    levels: _Levels,
    places: Array,
    max_length: int,
    target: Target,
    scratch: tuple[Array, Array],
) -> None:
    for run in range(len(runs)):
        for family in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
            level = levels.of_count[families.counts[family]]
            if level < len(places):
                write_family(families, signed(family), max_length, places[level], target, scratch)
