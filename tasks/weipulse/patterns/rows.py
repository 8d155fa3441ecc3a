"""Weighted transactions as three arrays, and the kernels that reshape them."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import kernel
from weipulse.patterns.compiled import BLOCK, lean, lowest_bit, pasted

# The number given to an item that is to be left out.
DROPPED = np.uint32(0xFFFFFFFF)
WORD_BITS = 64
_MIX = np.uint64(0x9E3779B97F4A7C15)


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
def count_codes(starts: Array, codes: Array, distinct: int) -> tuple[Array, Array]:
    """For each code: the baskets that hold it, and the sum of their lengths."""
    tallies = np.zeros((distinct, 3), np.int64)
    for row in range(1, len(starts)):
        basket = codes[starts[row - 1] : starts[row]]
        for place in range(len(basket)):
            code = basket[place]
            if tallies[code, 0] != row:
                tallies[code, 0] = row
                tallies[code, 1] += 1
                tallies[code, 2] += len(basket)
    return tallies[:, 1], tallies[:, 2]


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


@kernel
def sort_items(rows: Rows, distinct: int) -> Rows:
    """Put each row's items in order, in place and without repeats. Empty rows are left out."""
    seen = np.zeros(distinct // 64 + 1, np.uint64)
    used = np.zeros(distinct // 4096 + 1, np.uint64)
    kept = start = end = 0
    for row in range(len(rows.weights)):
        items = rows.items[start : rows.starts[row + 1]]
        start += len(items)
        if len(items):
            end += _sort_into(rows.items[end:], items, seen, used)
            rows.weights[kept] = rows.weights[row]
            kept += 1
            rows.starts[kept] = end
    return first_rows(rows, kept)


@lean
def _sort_into(ordered: Array, items: Array, seen: Array, used: Array) -> int:
    """Sort by setting a bit for each item. `used` marks the words of `seen` that have any."""
    one, low_bits = np.uint64(1), np.uint64(63)
    if len(seen) == 1:
        word = np.uint64(0)
        for place in range(len(items)):
            word |= one << np.uint64(items[place])
        return _write_bits(ordered, 0, word, 0)
    for place in range(len(items)):
        item = np.uint64(items[place])
        seen[item >> np.uint64(6)] |= one << (item & low_bits)
        used[item >> np.uint64(12)] |= one << (item >> np.uint64(6) & low_bits)
    written = 0
    for block in range(len(used)):
        words, used[block] = used[block], 0
        while words:
            index = block * 64 + lowest_bit(words)
            written = _write_bits(ordered, written, seen[index], index * 64)
            seen[index] = 0
            words &= words - one
    return written


@lean
def _write_bits(ordered: Array, written: int, word: np.uint64, base: int) -> int:
    while word:
        ordered[np.uint64(written)] = base + lowest_bit(word)
        written += 1
        word &= word - np.uint64(1)
    return written


@kernel
def merge_equal(rows: Rows) -> Rows:
    """Add up equal rows, in place. This is the sharing that an FP-tree gets from its paths."""
    bits = _bits_of_slots(len(rows.weights))
    slots = np.full(1 << bits, -1, np.int32)
    digests = np.empty(len(rows.weights), np.uint64)
    kept = start = 0
    for row in range(len(rows.weights)):
        items = rows.items[start : rows.starts[row + 1]]
        start += len(items)
        digest = _digest(items)
        slot = np.int64(digest >> np.uint64(64 - bits))
        while slots[slot] >= 0:
            other = slots[slot]
            if digests[other] == digest and _equal(row_of(rows, other), items):
                rows.weights[other] += rows.weights[row]
                break
            slot = (slot + 1) & (len(slots) - 1)
        else:
            slots[slot], digests[kept] = kept, digest
            _put(rows, kept, items, rows.weights[row])
            kept += 1
    return first_rows(rows, kept)


@kernel
def merged_as_words(starts: Array, codes: Array, numbers: Array, rows: Rows) -> Rows:
    """Renumber, sort and merge in one pass, where a word has a bit for each of the `numbers`."""
    masks = np.zeros(len(numbers), np.uint64)
    for code in np.flatnonzero(numbers != DROPPED):
        masks[code] = np.uint64(1) << np.uint64(numbers[code])
    bits = _bits_of_slots(len(starts))
    slots, words, kept = np.full(1 << bits, -1, np.int32), np.empty(len(starts), np.uint64), 0
    for row in range(len(starts) - 1):
        word = np.uint64(0)
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            word |= masks[codes[place]]
        slot = np.int64(_mixed(word) >> np.uint64(64 - bits))
        while slots[slot] >= 0 and words[slots[slot]] != word:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] >= 0:
            rows.weights[slots[slot]] += 1
        elif word:
            slots[slot], words[kept], rows.weights[kept] = kept, word, 1
            rows.starts[kept + 1] = _write_bits(rows.items, rows.starts[kept], word, 0)
            kept += 1
    return first_rows(rows, kept)


@lean
def _bits_of_slots(rows: int) -> int:
    bits = 4
    while 1 << bits < 2 * rows:
        bits += 1
    return bits


@lean
def _digest(items: Array) -> np.uint64:
    digest = _MIX
    for place in range(len(items)):
        digest = (digest << np.uint64(13) | digest >> np.uint64(51)) + np.uint64(items[place])
    return _mixed(digest)


@lean
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ word >> np.uint64(32)) * _MIX
    return (word ^ word >> np.uint64(32)) * _MIX


@lean
def _equal(first: Array, second: Array) -> bool:
    if len(first) != len(second):
        return False
    different = 0
    for place in range(len(first)):
        different |= first[place] ^ second[place]
    return different == 0


@lean
def _put(rows: Rows, row: int, items: Array, weight: int) -> None:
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
            _put(needed, kept, items if whole else items[:length], rows.weights[row])
            kept += 1
    return first_rows(needed, kept)
