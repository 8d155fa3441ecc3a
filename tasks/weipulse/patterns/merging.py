"""Add up equal rows. This is the sharing that an FP-tree gets from its paths."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel
from weipulse.patterns.compiled import lean, signed
from weipulse.patterns.rows import DROPPED, Rows, empty_rows, first_rows, put_row
from weipulse.patterns.sorting import place_in_order, room_to_sort, sort_by_bits, write_bits
from weipulse.patterns.vectors import BLOCK, count_unequal

_MIX = np.uint64(0x9E3779B97F4A7C15)
# Placing each item among the others takes time that grows with the square of their number.
_MOST_ITEMS_TO_PLACE = 4 * BLOCK


class _Known(NamedTuple):
    """A hash table of the rows that have been kept, with 2**bits slots."""

    slots: Array
    digests: Array
    bits: int


@kernel
def merge_equal(rows: Rows) -> Rows:
    """In place. Equal rows must have their items in the same order."""
    return first_rows(rows, _merge_rows(rows, _none_known(len(rows.weights))))


@lean
def _merge_rows(rows: Rows, known: _Known) -> int:
    kept = start = 0
    for row in range(len(rows.weights)):
        items, end = rows.items[start : rows.starts[row + 1]], rows.starts[row + 1]
        other = _equal_row(known, rows, kept, start, len(items), _digest(items))
        if other < kept:
            rows.weights[other] += rows.weights[row]
        else:
            put_row(rows, kept, items, rows.weights[row])
            kept += 1
        start = end
    return kept


@kernel
def merge_heads(rows: Rows, candidates: int, items: int) -> Rows:
    """In place, for closed sets. A row's head is its items below `candidates`, which come first.

    Any other item matters only where all of a set's rows have it. So rows with equal heads become
    one, which keeps the other items that they share. Rows with no head are left out.
    """
    count = len(rows.weights)
    heads, spans = empty_rows(count, len(rows.items)), np.empty((count, 3), np.int64)
    kept = _merge_heads(rows, candidates, _none_known(count), heads, spans, np.full(items, -1))
    for row in range(kept):
        put_row(rows, row, rows.items[spans[row, 0] : spans[row, 2]], heads.weights[row])
    return first_rows(rows, kept)


@lean
def _merge_heads(
    rows: Rows, candidates: int, known: _Known, heads: Rows, spans: Array, last_row: Array
) -> int:
    """`spans` gets where the first row with each head starts, and where its head and it end."""
    kept = 0
    for row in range(len(rows.weights)):
        start, end, length = rows.starts[row], rows.starts[row + 1], 0
        while start + length < end and rows.items[np.uint64(start + length)] < candidates:
            length += 1
        if not length:
            continue
        head = rows.items[start : start + length]
        put_row(heads, kept, head, rows.weights[row])
        other = _equal_row(known, heads, kept, heads.starts[kept], length, _digest(head))
        if other == kept:
            spans[kept, 0], spans[kept, 1], spans[kept, 2] = start, start + length, end
            kept += 1
            continue
        heads.weights[other] += rows.weights[row]
        for place in range(np.uint64(start + length), np.uint64(end)):
            last_row[rows.items[place]] = row
        shared = spans[other, 1]
        for place in range(np.uint64(shared), np.uint64(spans[other, 2])):
            item = rows.items[np.uint64(shared)] = rows.items[place]
            shared += last_row[item] == row
        spans[other, 2] = shared
    return kept


@kernel
def merged_as_lists(starts: Array, codes: Array, numbers: Array, distinct: int, rows: Rows) -> Rows:
    """Renumber, sort and merge in one loop over each basket: each loop ends in a wrong branch."""
    given = np.empty(len(codes) + BLOCK, np.uint32)
    for place in range(len(codes)):
        given[place] = numbers[codes[place]]
    known, (seen, used) = _none_known(len(starts)), room_to_sort(distinct)
    return first_rows(rows, _merge_lists(starts, given, known, seen, used, rows))


@lean
def _merge_lists(
    starts: Array, given: Array, known: _Known, seen: Array, used: Array, rows: Rows
) -> int:
    kept = 0
    for row in range(len(starts) - 1):
        first, size, end = starts[row], starts[row + 1] - starts[row], rows.starts[kept]
        length, digest = _place_each(given, first, size, rows.items, end)
        if length < 0:
            wanted = given[first : first + _move_wanted_to_front(given[first : first + size])]
            length = sort_by_bits(rows.items[end:], wanted, seen, used)
            digest = _digest(rows.items[end : end + length])
        if not length:
            continue
        other = _equal_row(known, rows, kept, end, length, digest)
        if other < kept:
            rows.weights[other] += 1
        else:
            rows.weights[kept], rows.starts[kept + 1] = 1, end + length
            kept += 1
    return kept


@kernel
def merged_as_words(starts: Array, codes: Array, numbers: Array, rows: Rows) -> Rows:
    """The same, where a word has a bit for each of the `numbers`."""
    masks = np.zeros(len(numbers), np.uint64)
    for code in np.flatnonzero(numbers != DROPPED):
        masks[code] = np.uint64(1) << np.uint64(numbers[code])
    return first_rows(rows, _merge_words(starts, codes, masks, _none_known(len(starts)), rows))


@lean
def _merge_words(starts: Array, codes: Array, masks: Array, known: _Known, rows: Rows) -> int:
    (slots, words, bits), kept = known, 0
    for row in range(len(starts) - 1):
        word = np.uint64(0)
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            word |= masks[codes[place]]
            # An exit keeps the compiler from vector gathers, which are slower than plain loads.
            if not ~word:
                break
        slot = _first_slot(word, bits)
        while slots[slot] >= 0 and words[slots[slot]] != word:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] >= 0:
            rows.weights[slots[slot]] += 1
        elif word:
            slots[slot], words[kept], rows.weights[kept] = kept, word, 1
            rows.starts[kept + 1] = write_bits(rows.items, rows.starts[kept], word, 0)
            kept += 1
    return kept


@lean
def _place_each(
    given: Array, first: int, size: int, ordered: Array, start: int
) -> tuple[int, np.uint64]:
    """Sort a basket, and give its length and digest. The length is -1 if it is long or repeats."""
    digest, length, sum_of_places = np.uint64(0), 0, 0
    if size > _MOST_ITEMS_TO_PLACE:
        return -1, digest
    for at in range(size):
        item = given[np.uint64(first + at)]
        place, is_wanted = place_in_order(given, first, size, item), signed(item != DROPPED)
        ordered[np.uint64(start + place)] = item
        length, sum_of_places = length + is_wanted, sum_of_places + is_wanted * place
        digest += np.uint64(is_wanted) * _spread(item)
    # Equal items share the lowest of their places, so the sum falls short.
    return (length if 2 * sum_of_places == length * (length - 1) else -1), digest


@lean
def _move_wanted_to_front(items: Array) -> int:
    wanted = 0
    for place in range(len(items)):
        item = items[wanted] = items[place]
        wanted += item != DROPPED
    return wanted


@kernel
def _none_known(rows: int) -> _Known:
    bits = 4
    while 1 << bits < 2 * rows:
        bits += 1
    return _Known(np.full(1 << bits, -1, np.int32), np.empty(rows, np.uint64), bits)


@lean
def _equal_row(
    known: _Known, rows: Rows, kept: int, start: int, length: int, digest: np.uint64
) -> int:
    """The kept row that has the items at `start`. If none has, they become known as row `kept`."""
    slot = _first_slot(digest, known.bits)
    while known.slots[slot] >= 0:
        other = signed(known.slots[slot])
        if known.digests[other] == digest and _holds(rows, other, start, length):
            return other
        slot = (slot + 1) & (len(known.slots) - 1)
    known.slots[slot], known.digests[kept] = kept, digest
    return kept


@lean
def _holds(rows: Rows, row: int, start: int, length: int) -> bool:
    first, unequal, done = rows.starts[row], 0, 0
    if rows.starts[row + 1] - first != length:
        return False
    while done < length:
        unequal += count_unequal(rows.items, first + done, start + done, length - done)
        done += BLOCK
    return unequal == 0


@lean
def _digest(items: Array) -> np.uint64:
    digest = np.uint64(0)
    for place in range(len(items)):
        digest += _spread(items[place])
    return digest


@lean
def _spread(item: int) -> np.uint64:
    word = (np.uint64(item) + np.uint64(1)) * _MIX
    return word ^ word >> np.uint64(29)


@lean
def _first_slot(word: np.uint64, bits: int) -> int:
    word = (word ^ word >> np.uint64(32)) * _MIX
    return signed((word ^ word >> np.uint64(32)) * _MIX >> np.uint64(64 - bits))
