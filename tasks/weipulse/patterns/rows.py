"""Weighted transactions as three arrays, and the kernels that cut them."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import kernel
from weipulse.patterns.compiled import lean, pasted
from weipulse.patterns.vectors import BLOCK

# The number given to an item that is to be left out.
DROPPED = np.uint32(0xFFFFFFFF)
WORD_BITS = 64


class Rows(NamedTuple):
    """Row r is `items[starts[r]:starts[r + 1]]`, and stands for `weights[r]` transactions.

    At least a `BLOCK` of spare places follows `items`, for loops that overshoot to save a branch.
    """

    starts: Array
    items: Array
    weights: Array


@pasted
def row_of(rows: Rows, row: int) -> Array:
    return rows.items[rows.starts[row] : rows.starts[row + 1]]


@kernel
def first_rows(rows: Rows, count: int) -> Rows:
    return Rows(rows.starts[: count + 1], rows.items[: rows.starts[count]], rows.weights[:count])


@kernel
def empty_rows(rows: int, items: int) -> Rows:
    starts = np.empty(rows + 1, np.int64)
    starts[0] = 0
    return Rows(starts, np.empty(items + BLOCK, np.uint32)[:items], np.empty(rows, np.int64))


def room_for_rows(rows: int, items: int) -> Rows:
    """`empty_rows`, from the pool."""
    starts = room(rows + 1, np.int64)
    starts[0] = 0
    return Rows(starts, room(items + BLOCK, np.uint32)[:items], room(rows, np.int64))


@kernel
def renumbered(starts: Array, codes: Array, numbers: Array, rows: Rows) -> Rows:
    """Fill `rows` with the baskets, each code replaced by its number or dropped."""
    end = 0
    for row in range(len(starts) - 1):
        basket = codes[starts[row] : starts[row + 1]]
        for place in range(len(basket)):
            number = numbers[basket[place]]
            rows.items[np.uint64(end)] = number
            end += number != DROPPED
        rows.starts[row + 1] = end
        rows.weights[row] = 1
    return first_rows(rows, len(starts) - 1)


@lean
def put_row(rows: Rows, row: int, items: Array, weight: int) -> None:
    target = rows.items[rows.starts[row] :]
    for place in range(len(items)):
        target[place] = items[place]
    rows.starts[row + 1] = rows.starts[row] + len(items)
    rows.weights[row] = weight


@kernel
def shard(rows: Rows, owned: Array, whole: bool, needed: Rows) -> Rows:
    """What one group needs: each row up to the last item that the group owns, or all of it."""
    kept = 0
    for row in range(len(rows.weights)):
        items = row_of(rows, row)
        length = len(items)
        while length and not owned[items[length - 1]]:
            length -= 1
        if length:
            put_row(needed, kept, items if whole else items[:length], rows.weights[row])
            kept += 1
    return first_rows(needed, kept)
