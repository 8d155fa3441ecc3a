"""Write out the itemsets that the groups' families stand for, most frequent first."""

from bisect import bisect
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow, as_numpy, room
from weipulse.engine.kernels import kernel, prefetch
from weipulse.engine.threads import available_cores, in_threads
from weipulse.patterns.arrays import as_lists
from weipulse.patterns.compiled import ROUGH_BYTES, copy_roughly, lean, lean_kernel, signed
from weipulse.patterns.search import OPTIONAL, Families, family_size

# Arrow's view of a string is 16 bytes, which are copied as if they were one number.
_STRING_VIEW = np.complex128
_ITEMS_WORTH_A_THREAD = 200_000
_LOOK_AHEAD = 8
_TOTAL = np.dtype([(name, np.int64) for name in ("families", "sets", "items")])
# Where a family's codes are, and where its first itemset and first item go.
_ORDER = np.dtype(
    [(name, np.int64) for name in ("source", "set", "item")]
    + [("length", np.uint32), ("count", np.uint32)]
)


class _Itemsets(NamedTuple):
    starts: Array
    items: Array
    counts: Array
    supports: Array


class Found:
    """The groups' families, of which only those with at least `min_count` are complete."""

    def __init__(self, table: pa.Table, min_count: int, max_length: int, budget: int) -> None:
        lists, *columns = (column.combine_chunks() for column in table.columns)
        starts, codes = as_numpy(lists.offsets, np.int64), as_numpy(lists.values, np.uint32)
        self._families = Families(starts, codes, *(as_numpy(c, np.uint32) for c in columns))
        self._max_length = max_length
        self._totals = np.zeros(int(self._families.counts.max(initial=0)) + 1, _TOTAL)
        # The lowest count whose itemsets are all here, and within the budget.
        self.min_count = _add_up(self._families, min_count, max_length, budget, self._totals)

    def itemsets(self, names: pa.Array, transactions: int, threads: int | None) -> pl.DataFrame:
        """`names` are the frequent items in their own order. Ties go by owner, then as found."""
        owners, totals = self._families.owners, self._totals[self.min_count :]
        families, sets, items = (totals[name].sum() for name in ("families", "sets", "items"))
        runs = np.flatnonzero(np.concatenate([[True], owners[1:] != owners[:-1], [True]]))
        by_owner = np.argsort(owners[runs[:-1]] if families else owners[:0])
        order = room(families, _ORDER)
        _sort(
            self._families, runs, by_owner, self.min_count, self._max_length, totals.copy(), order
        )

        is_text = not pa.types.is_integer(names.type)
        column = names.cast(pa.string_view()) if is_text else names
        labels = as_numpy(column, _STRING_VIEW if is_text else None)
        out = _Itemsets(
            room(sets + 1, np.int64),
            room(items, labels.dtype),
            room(sets, np.int64),
            room(sets, np.float64),
        )
        out.starts[-1] = items
        shares = min(threads or available_cores(), 1 + items // _ITEMS_WORTH_A_THREAD)
        codes, max_length = self._families.codes, self._max_length

        def write(share: tuple[int, int]) -> None:
            extras = np.empty((len(labels) + 1, 2), np.int64)
            limit = order["item"][share[1]] if share[1] < families else items
            _write(
                codes, order[slice(*share)], max_length, transactions, labels, extras, out, limit
            )

        in_threads(write, list(pairwise([0, *_even_cuts(order, items, shares), families])), shares)
        buffers = [None, pa.py_buffer(out.items), *column.buffers()[2:]]
        lists = as_lists(out.starts, pa.Array.from_buffers(column.type, items, buffers))
        columns = [lists, as_arrow(out.counts), as_arrow(out.supports)]
        return pl.DataFrame(pa.Table.from_arrays(columns, ["items", "count", "support"]))


def _even_cuts(order: Array, items: int, shares: int) -> list[int]:
    """Starting a family takes about as long as writing 20 items."""
    places, firsts = range(len(order)), order["item"]
    share = (items + 20 * len(order)) / shares
    return [
        bisect(places, share * cut, key=lambda at: firsts[at] + 20 * at) for cut in range(1, shares)
    ]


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


@kernel
def _add_up(families: Families, min_count: int, max_length: int, budget: int, totals: Array) -> int:
    """Fill in the totals of each count, and give the lowest count that is within the budget."""
    for family in range(len(families.counts)):
        sets, items = _measure(families, family, max_length, budget + 1)
        total = totals[families.counts[family]]
        total.families += 1
        total.sets += sets
        total.items += items
    for count in range(len(totals) - 1, min_count - 1, -1):
        budget -= totals[count].sets
        if budget < 0:
            return count + 1
    return min_count


@kernel
def _sort(
    families: Families,
    runs: Array,
    by_owner: Array,
    min_count: int,
    max_length: int,
    totals: Array,
    order: Array,
) -> None:
    """A counting sort. `totals` start at `min_count`, and become each count's next free places."""
    family = sets = items = 0
    for total in totals[::-1]:
        total.families, family = family, family + total.families
        total.sets, sets = sets, sets + total.sets
        total.items, items = items, items + total.items
    for run in by_owner:
        for family in range(runs[run], runs[run + 1]):
            count = families.counts[family]
            if count >= min_count:
                free = totals[count - min_count]
                entry, source = order[free.families], families.starts[family]
                entry.source, entry.length = source, families.starts[family + 1] - source
                entry.set, entry.item, entry.count = free.sets, free.items, count
                sets, items = _measure(families, family, max_length, 1 << 62)
                free.families += 1
                free.sets += sets
                free.items += items


@lean_kernel
def _write(
    codes: Array,
    order: Array,
    max_length: int,
    transactions: int,
    labels: Array,
    extras: Array,
    out: _Itemsets,
    limit: int,
) -> None:
    """`extras` gets each optional item's label, and how many required items come before it.

    Items from `limit` on are another thread's.
    """
    for place in range(len(order)):
        prefetch(codes, order[min(place + _LOOK_AHEAD, len(order) - 1)].source)
        entry, required, optional = order[place], 0, 0
        for at in range(entry.length):
            code = codes[np.uint64(entry.source + at)]
            label, is_optional = np.uint64(code >> 1), signed(code & OPTIONAL)
            extras[np.uint64(optional), 0], extras[np.uint64(optional), 1] = label, required
            if not is_optional:
                out.items[np.uint64(entry.item + required)] = labels[label]
            optional += is_optional
            required += 1 - is_optional
        out.starts[np.uint64(entry.set)], end = entry.item, entry.set + 1
        if optional:
            spare = min(optional, max_length - required)
            end = _write_choices(extras[:optional], spare, required, entry.set, labels, out, limit)
        count, support = entry.count, entry.count / transactions
        for itemset in range(entry.set, end):
            out.counts[np.uint64(itemset)], out.supports[np.uint64(itemset)] = count, support


@lean
def _write_choices(
    extras: Array, spare: int, required: int, first: int, labels: Array, out: _Itemsets, limit: int
) -> int:
    """After set `first`, write it with each choice of up to `spare` extras; give where they end.

    Each set is an earlier one with one more item. Until they are done, their counts are used to
    hold the first extra that each may still take.
    """
    starts, items, next_extra, _ = out
    next_extra[first] = 0
    begin, end, cursor = first, first + 1, starts[first] + required
    for chosen in range(spare):
        length, parents_end = required + chosen, end
        for parent in range(begin, parents_end):
            source = starts[np.uint64(parent)]
            for extra in range(next_extra[np.uint64(parent)], len(extras)):
                gap = extras[np.uint64(extra), 1] + chosen
                if cursor + 2 * length + ROUGH_BYTES < limit:
                    # Equal lengths keep branches predictable, and later sets cover the excess.
                    copy_roughly(items, cursor, source, length)
                    copy_roughly(items, cursor + gap + 1, source + gap, length)
                else:
                    for place in range(length):
                        target = np.uint64(cursor + place + (place >= gap))
                        items[target] = items[np.uint64(source + place)]
                items[np.uint64(cursor + gap)] = labels[np.uint64(extras[np.uint64(extra), 0])]
                starts[np.uint64(end)], next_extra[np.uint64(end)] = cursor, extra + 1
                cursor += length + 1
                end += 1
        begin = parents_end
    return end
