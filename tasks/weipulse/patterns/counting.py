"""Count the items of a batch of baskets."""

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel
from weipulse.patterns.compiled import lean

# A number of baskets and a number of items share a word: a batch has far fewer of both than fit.
_LENGTH_BITS = 40
_LENGTHS = (1 << _LENGTH_BITS) - 1
_SHORT_BASKET = 16
_ITEMS_AT_A_TIME = 2048


@kernel
def count_codes(starts: Array, codes: Array, distinct: int) -> tuple[Array, Array]:
    """For each code: the baskets that hold it, and the sum of their lengths."""
    tallies = np.zeros((distinct, 2), np.int64)
    if len(codes) < _SHORT_BASKET * len(starts):
        _count_in_one_loop(starts, codes, tallies, np.empty(_ITEMS_AT_A_TIME, np.int64))
    else:
        for row in range(len(starts) - 1):
            basket = _mark(starts, row)
            for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                _count(tallies, codes[place], basket)
    return tallies[:, 1] >> _LENGTH_BITS, tallies[:, 1] & _LENGTHS


@lean
def _count_in_one_loop(starts: Array, codes: Array, tallies: Array, steps: Array) -> None:
    """A loop for each short basket would end in a wrong branch. `steps` lead from mark to mark."""
    row = basket = before = 0
    for first in range(0, len(codes), len(steps)):
        size = min(len(steps), len(codes) - first)
        for place in range(size):
            steps[place] = 0
        while starts[np.uint64(row)] < first + size:
            mark = _mark(starts, row)
            steps[np.uint64(starts[np.uint64(row)] - first)] += mark - before
            row, before = row + 1, mark
        for place in range(size):
            basket += steps[place]
            _count(tallies, codes[np.uint64(first + place)], basket)


@lean
def _mark(starts: Array, row: int) -> int:
    """A basket's number from 1, and its length."""
    return row + 1 << _LENGTH_BITS | starts[np.uint64(row + 1)] - starts[np.uint64(row)]


@lean
def _count(tallies: Array, code: int, basket: int) -> None:
    """Column 0 has the last basket that held the code, so that a repeat counts once."""
    if tallies[code, 0] != basket:
        tallies[code, 0] = basket
        tallies[code, 1] += 1 << _LENGTH_BITS | basket & _LENGTHS
