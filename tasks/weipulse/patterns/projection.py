"""Project weighted rows on one item: gather its rows, count their items, and keep the frequent.

Rows are short, so a loop over one ends in a mispredicted branch that costs more than the loop.
Each pass here therefore runs over all the gathered items at once.
"""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import kernel, prefetch
from weipulse.patterns.compiled import lean, signed
from weipulse.patterns.rows import DROPPED, Rows, room_for_rows
from weipulse.patterns.vectors import BLOCK, copy_block

# The part of a row that a projection reads.
OCCURRENCE = np.dtype([("start", np.int64), ("length", np.uint32), ("weight", np.uint32)])
_LOOK_AHEAD, _OCCURRENCES_IN_A_LINE = 8, 4


class Index(NamedTuple):
    """The rows that hold an item are `occurrences[firsts[item]:firsts[item + 1]]`."""

    items: Array
    firsts: Array
    occurrences: Array


class Projection(NamedTuple):
    """Room that every projection uses in turn.

    Between them `tallies` is all zero, and `numbers` is all `DROPPED`.
    """

    rows: Rows
    tallies: Array
    frequent: Array
    numbers: Array
    kept_before: Array


@kernel
def index_rows(rows: Rows, wanted: Array, whole: bool, occurrences: Array) -> Index:
    """An occurrence is its row up to the item, or all of it. Give room for one more than items."""
    firsts = np.zeros(len(wanted) + 1, np.int64)
    for place in range(len(rows.items)):
        firsts[rows.items[place]] += 1
    total = 0
    for item in range(len(wanted)):
        total += firsts[item] * wanted[item]
        firsts[item] = total
    firsts[-1] = total
    for row in range(len(rows.weights) - 1, -1, -1):
        start, length = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
        for place in range(length):
            item = rows.items[np.uint64(start + place)]
            firsts[item] -= wanted[item]
            # Unwanted items all go to one spare place, which is quicker than a branch.
            spare = signed(wanted[item] == 0) * (total - firsts[item])
            found = occurrences[np.uint64(firsts[item] + spare)]
            prefetch(occurrences, firsts[item] + spare - _OCCURRENCES_IN_A_LINE)
            found.start, found.weight = start, rows.weights[row]
            found.length = length if whole else place
    return Index(rows.items, firsts, occurrences)


def room_to_project(root: Index) -> Projection:
    distinct = len(root.firsts) - 1
    return Projection(
        room_for_rows(np.diff(root.firsts).max(), len(root.items)),
        np.zeros(distinct, np.uint32),
        np.empty(distinct, np.uint32),
        np.full(distinct, DROPPED, np.uint32),
        room(len(root.items) + 1, np.uint32),
    )


@lean
def gather(index: Index, item: int, rows: Rows) -> int:
    """Copy the item's occurrences into `rows`, and give their number."""
    first, end = index.firsts[item], 0
    count = index.firsts[item + 1] - first
    for row in range(count):
        coming = np.uint64(first + min(row + _LOOK_AHEAD, count - 1))
        prefetch(index.items, index.occurrences[coming].start)
        found = index.occurrences[np.uint64(first + row)]
        copy_block(rows.items, end, index.items, found.start)
        copied = BLOCK
        while copied < found.length:
            copy_block(rows.items, end + copied, index.items, found.start + copied)
            copied += BLOCK
        end += found.length
        rows.starts[row + 1], rows.weights[row] = end, found.weight
    return count


@lean
def tally(projection: Projection, gathered: int, min_count: int) -> int:
    """Count the gathered items, list those that reach `min_count`, and give how many do."""
    rows, tallies, frequent = projection.rows, projection.tallies, 0
    for place in range(rows.starts[gathered]):
        item = rows.items[place]
        tallies[item] += 1
        if tallies[item] == min_count:
            projection.frequent[frequent] = item
            frequent += 1
    for row in range(gathered):
        more = rows.weights[row] - 1
        if more:
            for place in range(rows.starts[row], rows.starts[row + 1]):
                item = rows.items[np.uint64(place)]
                if np.uint64(min_count - 1 - tallies[item]) < np.uint64(more):
                    projection.frequent[frequent] = item
                    frequent += 1
                tallies[item] += more
    return frequent


@lean
def clear_tallies(projection: Projection, gathered: int) -> None:
    rows, tallies = projection.rows, projection.tallies
    if len(tallies) < BLOCK * rows.starts[gathered]:
        for item in range(len(tallies)):
            tallies[item] = 0
    else:
        for place in range(rows.starts[gathered]):
            tallies[rows.items[place]] = 0


@lean
def renumber(projection: Projection, gathered: int) -> int:
    """Replace items by their `numbers`, in place, and give how many rows have any left."""
    rows, end = projection.rows, 0
    projection.kept_before[0] = 0
    for place in range(rows.starts[gathered]):
        number = projection.numbers[rows.items[place]]
        rows.items[np.uint64(end)] = number
        end += number != DROPPED
        projection.kept_before[place + 1] = end
    kept = start = 0
    for row in range(gathered):
        end = signed(projection.kept_before[np.uint64(rows.starts[row + 1])])
        rows.weights[np.uint64(kept)] = rows.weights[row]
        rows.starts[np.uint64(kept + 1)] = end
        kept += end > start
        start = end
    return kept
