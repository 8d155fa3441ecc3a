"""Put a few numbers in order, without the wrong branches of comparing them one by one."""

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel
from weipulse.patterns.compiled import lean, lowest_bit
from weipulse.patterns.rows import Rows, first_rows
from weipulse.patterns.vectors import BLOCK, count_below

# Placing each key among the others takes time that grows with the square of their number.
_MOST_KEYS_TO_PLACE = 256


@kernel
def sort_distinct(keys: Array, spare: Array) -> None:
    """In place. `spare` is as long, and is overwritten."""
    if len(keys) > _MOST_KEYS_TO_PLACE:
        keys.sort()
        return
    for place in range(len(keys)):
        spare[place] = keys[place]
    for place in range(len(keys)):
        key, below = spare[place], 0
        for other in range(len(keys)):
            below += spare[other] < key
        keys[np.uint64(below)] = key


@kernel
def sort_items(rows: Rows, distinct: int) -> Rows:
    """Put each row's items in order, in place and without repeats. Empty rows are left out."""
    seen, used = room_to_sort(distinct)
    kept = start = end = 0
    for row in range(len(rows.weights)):
        items = rows.items[start : rows.starts[row + 1]]
        start += len(items)
        if len(items):
            end += sort_by_bits(rows.items[end:], items, seen, used)
            rows.weights[kept] = rows.weights[row]
            kept += 1
            rows.starts[kept] = end
    return first_rows(rows, kept)


@kernel
def room_to_sort(distinct: int) -> tuple[Array, Array]:
    return np.zeros(distinct // 64 + 1, np.uint64), np.zeros(distinct // 4096 + 1, np.uint64)


@lean
def sort_by_bits(ordered: Array, items: Array, seen: Array, used: Array) -> int:
    """Sort by setting a bit for each item. `used` marks the words of `seen` that have any."""
    one, low_bits = np.uint64(1), np.uint64(63)
    if len(seen) == 1:
        word = np.uint64(0)
        for place in range(len(items)):
            word |= one << np.uint64(items[place])
        return write_bits(ordered, 0, word, 0)
    for place in range(len(items)):
        item = np.uint64(items[place])
        seen[item >> np.uint64(6)] |= one << (item & low_bits)
        used[item >> np.uint64(12)] |= one << (item >> np.uint64(6) & low_bits)
    written = 0
    for block in range(len(used)):
        words, used[block] = used[block], 0
        while words:
            index = block * 64 + lowest_bit(words)
            written = write_bits(ordered, written, seen[index], index * 64)
            seen[index] = 0
            words &= words - one
    return written


@lean
def write_bits(ordered: Array, written: int, word: np.uint64, base: int) -> int:
    while word:
        ordered[np.uint64(written)] = base + lowest_bit(word)
        written += 1
        word &= word - np.uint64(1)
    return written


@lean
def place_in_order(items: Array, first: int, size: int, item: int) -> int:
    """How many of the `size` items from `first` are below this one. A block follows them."""
    place, done = count_below(items, first, size, item), BLOCK
    while done < size:
        place += count_below(items, first + done, size - done, item)
        done += BLOCK
    return place
