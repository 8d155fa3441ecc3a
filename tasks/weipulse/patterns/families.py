"""Write out the itemsets that the groups' families stand for, most frequent first."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.kernels import kernel
from weipulse.engine.threads import in_threads
from weipulse.patterns.arrays import Array, as_column, as_lists, room, starts_from, view
from weipulse.patterns.compiled import lean
from weipulse.patterns.search import OPTIONAL, Families, family_size

# Arrow's view of a string is 16 bytes, which are copied as if they were one number.
_STRING_VIEW = np.complex128
_ITEMS_WORTH_A_THREAD = 200_000


class Found:
    """The groups' families, of which only those with at least `min_count` are complete."""

    def __init__(self, table: pa.Table, min_count: int, max_length: int, budget: int) -> None:
        self._parts = [_as_families(batch) for batch in table.to_batches() if batch.num_rows]
        self._max_length = max_length
        highest = max((int(part.counts.max()) for part in self._parts), default=0)
        self._totals = np.zeros((highest + 1, 2), np.int64)
        for part in self._parts:
            _add_up(part, max_length, budget + 1, self._totals)
        too_many = np.flatnonzero(np.cumsum(self._totals[::-1, 0]) > budget)
        # The lowest count whose itemsets are all here, and within the budget.
        self.min_count = max(min_count, highest + 1 - int(too_many[0]) if len(too_many) else 0)

    def itemsets(self, names: pl.Series, threads: int | None) -> pl.DataFrame:
        """`names` are the frequent items in their own order. Ties go by owner, then as found."""
        totals = self._totals[self.min_count :][::-1]
        ends = np.cumsum(totals, axis=0)
        sets, items = ends[-1] if len(ends) else (0, 0)
        cursors = np.zeros_like(self._totals)
        cursors[self.min_count :] = (ends - totals)[::-1]
        places = self._places(cursors)

        is_text = names.dtype == pl.String
        column = names.to_arrow(compat_level=pl.CompatLevel.newest())
        labels = view(column, _STRING_VIEW if is_text else np.int64)
        starts, values = room(sets + 1, np.int64), room(items, labels.dtype)
        counts = room(sets, np.int64)
        starts[-1] = items

        def write(piece: tuple[Families, Array]) -> None:
            _write(*piece, self._max_length, labels, starts, values, counts)

        pieces = list(zip(self._parts, places, strict=True))
        in_threads(write, pieces, threads if items > _ITEMS_WORTH_A_THREAD else 1)
        buffers = [None, pa.py_buffer(values), *column.buffers()[2:]]
        lists = as_lists(starts, pa.Array.from_buffers(column.type, items, buffers))
        return pl.DataFrame([pl.Series("items", lists), pl.Series("count", as_column(counts))])

    def _places(self, cursors: Array) -> Sequence[Array]:
        """Where each family's first itemset and first item go."""
        if not self._parts:
            return []
        starts = starts_from(np.array([len(part.counts) for part in self._parts]))
        places = room(2 * starts[-1], np.int64).reshape(-1, 2)
        lengths, counts, required, owners = (
            np.concatenate(columns)
            for columns in zip(*((np.diff(p.starts), *p[2:]) for p in self._parts), strict=True)
        )
        runs = np.flatnonzero(np.r_[True, owners[1:] != owners[:-1], True])
        by_owner = np.argsort(owners[runs[:-1]], kind="stable")
        limits = self.min_count, self._max_length
        _place(lengths, counts, required, runs, by_owner, *limits, cursors, places)
        return np.split(places, starts[1:-1])


def _as_families(batch: pa.RecordBatch) -> Families:
    lists, *columns = batch.columns
    starts, codes = view(lists.offsets, np.int64), view(lists.values, np.uint32)
    return Families(starts, codes, *(view(column, np.uint32) for column in columns))


@lean
def _measure(length: int, required: int, max_length: int, ceiling: int) -> tuple[int, int]:
    """A family's itemsets, and the items in all of them."""
    optional, spare = length - required, max_length - required
    sets = family_size(optional, spare, ceiling)
    if not optional or not spare:
        return sets, required
    return sets, sets * required + optional * family_size(optional - 1, spare - 1, ceiling)


@kernel
def _add_up(families: Families, max_length: int, ceiling: int, totals: Array) -> None:
    for family, count in enumerate(families.counts):
        length = families.starts[family + 1] - families.starts[family]
        sets, items = _measure(length, np.int64(families.required[family]), max_length, ceiling)
        totals[count, 0] += sets
        totals[count, 1] += items


@kernel
def _place(
    lengths: Array,
    counts: Array,
    required: Array,
    runs: Array,
    by_owner: Array,
    min_count: int,
    max_length: int,
    cursors: Array,
    places: Array,
) -> None:
    for run in by_owner:
        for family in range(runs[run], runs[run + 1]):
            count = counts[family]
            if count < min_count:
                places[family, 0] = -1
                continue
            sets, items = _measure(lengths[family], np.int64(required[family]), max_length, 1 << 62)
            places[family, 0], places[family, 1] = cursors[count, 0], cursors[count, 1]
            cursors[count, 0] += sets
            cursors[count, 1] += items


@kernel
def _write(
    families: Families,
    places: Array,
    max_length: int,
    labels: Array,
    starts: Array,
    values: Array,
    counts: Array,
) -> None:
    # For each optional item: its place in `labels`, and how many required items come before it.
    extras = np.empty((len(labels) + 1, 2), np.int64)
    required = np.empty(len(labels) + 1, labels.dtype)
    for family in range(len(places)):
        if places[family, 0] >= 0:
            codes = families.codes[families.starts[family] : families.starts[family + 1]]
            length, optional = _separate(codes, labels, required, extras)
            first, start = places[family, 0], places[family, 1]
            for place in range(length):
                values[np.uint64(start + place)] = required[place]
            starts[first] = start
            spare = min(optional, max_length - length)
            end = _write_choices(
                extras[:optional], spare, length, first, labels, starts, values, counts
            )
            counts[first:end] = families.counts[family]


@lean
def _separate(codes: Array, labels: Array, required: Array, extras: Array) -> tuple[int, int]:
    length = optional = 0
    for place in range(len(codes)):
        label, is_optional = np.uint64(codes[place] >> 1), np.int64(codes[place] & OPTIONAL)
        required[np.uint64(length)] = labels[label]
        extras[np.uint64(optional), 0], extras[np.uint64(optional), 1] = label, length
        optional += is_optional
        length += 1 - is_optional
    return length, optional


@lean
def _write_choices(
    extras: Array,
    spare: int,
    required: int,
    first: int,
    labels: Array,
    starts: Array,
    values: Array,
    next_extra: Array,
) -> int:
    """After set `first`, write it with each choice of up to `spare` extras; give where they end.

    Each set is an earlier one with one more item. `next_extra` is scratch for these sets.
    """
    next_extra[first] = 0
    begin, end, cursor = first, first + 1, starts[first] + required
    for chosen in range(spare):
        length, parents_end = required + chosen, end
        for parent in range(begin, parents_end):
            source = starts[np.uint64(parent)]
            for extra in range(next_extra[np.uint64(parent)], len(extras)):
                gap = extras[np.uint64(extra), 1] + chosen
                for place in range(length):
                    target = np.uint64(cursor + place + (place >= gap))
                    values[target] = values[np.uint64(source + place)]
                values[np.uint64(cursor + gap)] = labels[np.uint64(extras[np.uint64(extra), 0])]
                starts[np.uint64(end)], next_extra[np.uint64(end)] = cursor, extra + 1
                cursor += length + 1
                end += 1
        begin = parents_end
    return end
