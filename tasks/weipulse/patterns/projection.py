"""Project weighted rows on one item: gather its rows, count their items, and keep the frequent.

Rows are short, so a loop over one ends in a mispredicted branch that costs more than the loop.
Each pass here therefore runs over all the gathered items at once.
"""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import prefetch
from weipulse.patterns.compiled import lean, signed
from weipulse.patterns.index import Index
from weipulse.patterns.rows import DROPPED, Rows, room_for_rows
from weipulse.patterns.vectors import BLOCK, copy_block

_LOOK_AHEAD = 8


class Projection(NamedTuple):
    """Room that every projection uses in turn.

    Between them `tallies` is all zero, and `numbers` is all `DROPPED`.
    """

    rows: Rows
    tallies: Array
    frequent: Array
    numbers: Array
    kept_before: Array


def room_to_project(rows: Rows, distinct: int) -> Projection:
    return Projection(
        room_for_rows(len(rows.weights), len(rows.items)),
        np.zeros(distinct, np.uint32),
        np.empty(distinct, np.uint32),
        np.full(distinct, DROPPED, np.uint32),
        room(len(rows.items) + 1, np.uint32),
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
