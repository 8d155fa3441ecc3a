"""For each item, the rows that hold it."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import kernel, prefetch
from weipulse.engine.threads import in_threads
from weipulse.patterns.compiled import lean_kernel, signed
from weipulse.patterns.cuts import even_cuts
from weipulse.patterns.rows import Rows

# The part of a row that a projection reads: up to the item or, where it is `whole`, all of it.
_OCCURRENCE = np.dtype([("start", np.int64), ("length", np.uint32), ("weight", np.uint32)])
_OCCURRENCES_IN_A_LINE = 4
_ITEMS_WORTH_A_THREAD = 50_000


class Index(NamedTuple):
    """The rows that hold an item are `occurrences[firsts[item]:firsts[item + 1]]`."""

    items: Array
    firsts: Array
    occurrences: Array


def index_on_threads(rows: Rows, wanted: Array, whole: bool, threads: int) -> Index:
    parts = min(threads, 1 + len(rows.items) // _ITEMS_WORTH_A_THREAD)
    cuts, firsts, ends = _plan(rows, wanted, parts)
    occurrences = room(firsts[-1] + parts, _OCCURRENCE)
    index = Index(rows.items, firsts, occurrences)
    in_threads(lambda p: _fill(index, rows, wanted, whole, cuts, ends, p), range(parts), parts)
    return index


@kernel
def index_rows(rows: Rows, wanted: Array, whole: bool) -> Index:
    cuts, firsts, ends = _plan(rows, wanted, 1)
    index = Index(rows.items, firsts, np.empty(firsts[-1] + 1, _OCCURRENCE))
    _fill(index, rows, wanted, whole, cuts, ends, 0)
    return index


@kernel
def _plan(rows: Rows, wanted: Array, parts: int) -> tuple[Array, Array, Array]:
    """Each part's first row, each item's first occurrence, and its `ends[part, item]`."""
    cuts = even_cuts(rows.starts[1:], parts)
    ends, firsts = np.zeros((parts, len(wanted)), np.int64), np.zeros(len(wanted) + 1, np.int64)
    for part in range(parts):
        held, items = ends[part], rows.items[rows.starts[cuts[part]] : rows.starts[cuts[part + 1]]]
        for place in range(len(items)):
            held[items[place]] += 1
    total = 0
    for item in range(len(wanted)):
        for part in range(parts):
            total += ends[part, item] * wanted[item]
            ends[part, item] = total
        firsts[item + 1] = total
    return cuts, firsts, ends


@lean_kernel
def _fill(
    index: Index, rows: Rows, wanted: Array, whole: bool, cuts: Array, ends: Array, part: int
) -> None:
    free, occurrences, unused = ends[part], index.occurrences, index.firsts[-1] + part
    for row in range(cuts[part + 1] - 1, cuts[part] - 1, -1):
        start, length = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
        weight = rows.weights[row]
        for place in range(length):
            item = rows.items[np.uint64(start + place)]
            at = free[item] = free[item] - wanted[item]
            # Unwanted items all go to one spare place, which is quicker than a branch.
            at += signed(wanted[item] == 0) * (unused - at)
            found = occurrences[np.uint64(at)]
            prefetch(occurrences, at - _OCCURRENCES_IN_A_LINE)
            found.start, found.weight = start, weight
            found.length = length if whole else place
