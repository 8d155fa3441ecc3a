"""Search a small conditional database as one bitset of rows for each item.

Each word has a shift, and its bits count for 2**shift transactions. A row of weight 5 can so be
one bit in a word of shift 0 and one in a word of shift 2, and merged rows stay merged.
"""

from typing import Any, NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.patterns.compiled import lean, popcount, signed
from weipulse.patterns.rows import Rows, row_of
from weipulse.patterns.search import (
    ALL,
    MAXIMAL,
    Search,
    add_item,
    add_perfect_item,
    step_down,
    visit,
)
from weipulse.patterns.vectors import LANES, intersect_lanes

_DIGITS = 32
_ENTRY = np.dtype([("code", np.int64), ("count", np.int64), ("bitset", np.int64)])
# One itemset's extensions are the entries from `first` to `end`. Those before `candidates` belong
# to other branches, and only show that a set is not closed or not maximal.
_FRAME = np.dtype(
    [(name, np.int64) for name in ("first", "candidates", "next", "end", "start", "length")]
)
_WORDS, _ENTRIES, _FRAMES = 1 << 21, 1 << 18, 1 << 10
_WORDS_FOR_EACH_ITEM = 4


class Bitsets(NamedTuple):
    """Room that one thread's searches use in turn."""

    words: Array
    shifts: Array
    entries: Array
    frames: Array
    # For each binary digit of the weights: how many rows have it, then the next free bit.
    digits: Array


def room_for_bitsets(kind: int, items_in_rows: int) -> Bitsets:
    # For maximal sets, rare items keep dense rows from merging, so only wide bitsets are quick.
    words = max(_WORDS, _WORDS_FOR_EACH_ITEM * items_in_rows * (kind == MAXIMAL))
    return Bitsets(
        room(words, np.uint64),
        room(words // 2, np.uint64),
        room(_ENTRIES, _ENTRY),
        np.empty(_FRAMES, _FRAME),
        np.empty(_DIGITS, np.int64),
    )


@lean
def plan_words(sets: Bitsets, weights: Array) -> tuple[int, int]:
    """The highest shift that makes bitsets shortest, and their width in words."""
    digits = sets.digits
    digits[:] = 0
    rest = odd = 0
    for row in range(len(weights)):
        weight, digit = weights[row], 0
        rest, odd = rest + weight, odd + (weight & 1)
        while weight > 1:
            weight, digit = weight >> 1, digit + 1
            digits[digit] += weight & 1
    digits[0] = odd
    top, width, below = 0, (rest + 63) // 64, 0
    for shift in range(1, _DIGITS):
        below += (digits[shift - 1] + 63) // 64
        rest = (rest - digits[shift - 1]) // 2
        if below >= width or not rest:
            break
        if below + (rest + 63) // 64 < width:
            top, width = shift, below + (rest + 63) // 64
    return top, width if width == 1 else width + LANES - 1 & -LANES


@lean
def has_room(sets: Bitsets, items: int, longest_row: int, width: int) -> bool:
    depth = longest_row + 2
    return depth <= _FRAMES and items * depth <= min(_ENTRIES, len(sets.words) // width)


@lean
def fill(sets: Bitsets, rows: Rows, items: int, top: int, width: int, steps: Array) -> None:
    """Set the bits of each item, in the layout that `plan_words` has just chosen.

    No row is empty. `steps` is room for a 32-bit number for each item in the rows.
    """
    free = sets.digits
    word = 0
    for shift in range(top + 1):
        words = (free[shift] + 63) // 64 if shift < top else width - word
        sets.shifts[word : word + words] = shift
        free[shift] = word * 64
        word += words
    for place in range(items * width):
        sets.words[np.uint64(place)] = 0
    for place in range(len(rows.items)):
        steps[place] = 0
    # One pass over all the items sets each row's last bit: a loop for each short row costs more.
    before = 0
    for row in range(len(rows.weights)):
        if rows.weights[row] == 1:
            bit = free[0]
            free[0] = bit + 1
        else:
            bit = _set_heavy_row(sets, rows, row, top, width)
        steps[np.uint64(rows.starts[row])], before = bit - before, bit
    at = np.uint32(0)
    for place in range(len(rows.items)):
        at = np.uint32(at + steps[place])
        index = np.uint64(rows.items[place] * width + signed(at >> 6))
        sets.words[index] |= np.uint64(1) << np.uint64(at & 63)


@lean
def _set_heavy_row(sets: Bitsets, rows: Rows, row: int, top: int, width: int) -> int:
    """Set all its bits but the last, and give that one."""
    free, weight, shift = sets.digits, rows.weights[row], 0
    while weight:
        copies = weight if shift == top else weight & 1
        weight = (weight - copies) >> 1
        _set_run(sets.words, width, row_of(rows, row), free[shift], copies - (weight == 0))
        free[shift] += copies
        shift += 1
    return free[shift - 1] - 1


@lean
def _set_run(words: Array, width: int, items: Array, bit: int, length: int) -> None:
    end = bit + length
    while bit < end:
        run = min(end - bit, 64 - (bit & 63))
        mask = ~np.uint64(0) >> np.uint64(64 - run) << np.uint64(bit & 63)
        for place in range(len(items)):
            words[np.uint64(items[place] * width + (bit >> 6))] |= mask
        bit += run


@lean
def _intersect(sets: Bitsets, width: int, first: int, second: int, target: int) -> int:
    words = sets.words
    left, right = np.uint64(first * width), np.uint64(second * width)
    out = np.uint64(target * width)
    if width == 1:
        words[out] = words[left] & words[right]
        return signed(popcount(words[out]) << sets.shifts[0])
    return intersect_lanes(words, sets.shifts, signed(left), signed(right), signed(out), width)


@lean
def _put(entry: Any, code: int, count: int, bitset: int) -> None:
    entry.code, entry.count, entry.bitset = code, count, bitset


@lean
def _gather_others(search: Search, sets: Bitsets, width: int, frame: Any, chosen: int) -> int:
    """Carry other branches' items on; give where they end, or -1 if one is perfect."""
    entries, end = sets.entries, frame.end
    parent = entries[chosen]
    for first, last in ((chosen + 1, frame.end), (frame.first, frame.candidates)):
        for other in range(first, last):
            count = _intersect(sets, width, parent.bitset, entries[other].bitset, end)
            if count == parent.count:
                return -1
            if count >= search.state.min_count:
                _put(entries[end], entries[other].code, count, end)
                end += 1
    return end


@lean
def _gather_candidates(
    search: Search, sets: Bitsets, width: int, frame: Any, chosen: int, start: int
) -> int:
    """List the frequent extensions from `start`, most frequent first; give where they end."""
    entries, end = sets.entries, start
    bitset, whole, min_count = entries[chosen].bitset, entries[chosen].count, search.state.min_count
    for other in range(frame.candidates, chosen):
        extension = entries[np.uint64(other)]
        count = _intersect(sets, width, bitset, extension.bitset, end)
        if count < min_count:
            continue
        if count == whole:
            add_perfect_item(search, extension.code)
            continue
        place = end
        while place > start and entries[np.uint64(place - 1)].count < count:
            before = entries[np.uint64(place - 1)]
            _put(entries[np.uint64(place)], before.code, before.count, before.bitset)
            place -= 1
        _put(entries[np.uint64(place)], extension.code, count, end)
        end += 1
    return end


@lean
def _takes_all_at_once(search: Search, sets: Bitsets, width: int, frame: Any) -> bool:
    """If all the candidates together are frequent, no smaller choice of them is maximal."""
    entries, union = sets.entries, frame.end
    so_far, count = entries[frame.end - 1].bitset, 0
    for other in range(frame.end - 1, frame.candidates - 1, -1):
        count = _intersect(sets, width, so_far, entries[other].bitset, union)
        so_far = union
        if count < search.state.min_count:
            return False
    for other in range(frame.first, frame.candidates):
        if _intersect(sets, width, union, entries[other].bitset, union + 1) >= (
            search.state.min_count
        ):
            return True
    for other in range(frame.candidates, frame.end):
        add_item(search, entries[other].code)
    visit(search, 0, count, False)
    return True


@lean
def _open(search: Search, frame: Any, first: int, candidates: int, end: int) -> None:
    frame.first, frame.candidates, frame.next, frame.end = first, candidates, candidates, end
    frame.start, frame.length = search.state.start, search.state.length


@lean
def search_bitsets(
    search: Search,
    sets: Bitsets,
    width: int,
    codes: Array,
    counts: Array,
    candidates: int,
    depth: int,
) -> None:
    """Extend the itemset in hand, depth first, by the first `candidates` of the filled items."""
    _open_filled(search, sets, codes, counts, candidates)
    _descend(search, sets, width, depth, len(codes))


@lean
def search_one_item(
    search: Search, sets: Bitsets, width: int, codes: Array, counts: Array, item: int
) -> None:
    """Find the itemsets in which `item` is the last of the filled items."""
    search.state.start = search.state.length = 0
    _open_filled(search, sets, codes, counts, len(codes))
    sets.frames[0].next = item
    _descend(search, sets, width, 0, item + 1)


@lean
def _open_filled(
    search: Search, sets: Bitsets, codes: Array, counts: Array, candidates: int
) -> None:
    others = len(codes) - candidates
    for item in range(len(codes)):
        place = item + others if item < candidates else item - candidates
        _put(sets.entries[place], codes[item], counts[item], item)
    _open(search, sets.frames[0], 0, others, len(codes))


@lean
def _descend(search: Search, sets: Bitsets, width: int, depth: int, stop: int) -> None:
    """Take the first frame's entries up to `stop`."""
    state, entries, frames = search.state, sets.entries, sets.frames
    top = 0
    while top >= 0 and not state.is_full:
        frame = frames[top]
        chosen = frame.next
        if (
            chosen == (frame.end if top else stop)
            or entries[chosen].count < state.min_count
            or (
                state.kind == MAXIMAL
                and chosen == frame.candidates
                and _takes_all_at_once(search, sets, width, frame)
            )
        ):
            top -= 1
            continue
        frame.next += 1
        is_all = state.kind == ALL
        start = frame.end if is_all else _gather_others(search, sets, width, frame, chosen)
        if start < 0:
            continue
        step_down(search, frame.start, frame.length, entries[chosen].code)
        reached, end = depth + top + 1, start
        if not is_all or reached < state.max_length:
            end = _gather_candidates(search, sets, width, frame, chosen, start)
        if visit(search, reached, entries[chosen].count, end > frame.end) and end > start:
            top += 1
            _open(search, frames[top], frame.end, start, end)
