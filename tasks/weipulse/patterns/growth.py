"""Pattern growth: project the transactions on an item, and go on in what is left.

A conditional database is kept as merged rows while it is large and sparse, and is searched as
bitsets once that is cheaper. Both forms visit the same itemsets in the same order.
"""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel
from weipulse.patterns import bitsets
from weipulse.patterns.bitsets import Bitsets
from weipulse.patterns.compiled import borrowed, lean, signed, take_ticket
from weipulse.patterns.index import Index, index_rows
from weipulse.patterns.merging import merge_equal, merge_heads
from weipulse.patterns.projection import (
    Projection,
    clear_tallies,
    gather,
    renumber,
    tally,
)
from weipulse.patterns.rows import (
    DROPPED,
    WORD_BITS,
    Rows,
    empty_rows,
    first_rows,
    shard,
)
from weipulse.patterns.search import (
    ALL,
    CLOSED,
    MAXIMAL,
    Search,
    add_perfect_item,
    forget,
    step_down,
    visit,
)
from weipulse.patterns.sorting import sort_distinct, sort_items

# Intersecting so few words costs no more than the rest of a step, so nothing is gained by first
# merging their rows, or by projecting them to fewer.
_SHORT_BITSET, _ANY_WIDTH = 128, 1 << 31
# Closed sets intersect other branches' items too, so merging pays sooner.
_FEW_ROWS_FOR_CLOSED = 1024
# Costs in words intersected: of one step along a row, of starting a row, of starting a projection
# and of starting an intersection.
_STEP_COST, _ROW_COST, _PROJECTION_COST, _INTERSECTION_COST = 8, 100, 1200, 4
# An item's sort key is, from the top: whether another branch has it, its rarity, and its number.
_NUMBER_BITS = 31
_LOW_BITS = (1 << _NUMBER_BITS) - 1
_OTHER_BRANCH = 1 << 62


class Database(NamedTuple):
    """Items are numbered from the most frequent, and sorted within each row.

    Only the items before one can extend it. Those after it belong to other branches, and are
    looked at only to tell whether a set is closed or maximal.
    """

    by_item: Index
    codes: Array
    counts: Array
    # Of the itemset whose transactions these are: its place on the path, and the items searched on.
    start: int
    length: int
    depth: int


class Room(NamedTuple):
    """`keys`, `codes` and `counts` describe the items that the latest projection kept."""

    projection: Projection
    sets: Bitsets
    keys: Array
    codes: Array
    counts: Array


class Owners(NamedTuple):
    """The items that a group owns. Its threads take them in turn, counting in `taken[0]`."""

    items: Array
    taken: Array


@kernel
def fill_root_if_short(kind: int, rows: Rows, items: int, room: Room) -> int:
    """Give the width of bitsets that serve every owner, or 0 if each should be projected."""
    if kind == MAXIMAL or len(rows.weights) > _SHORT_BITSET * WORD_BITS:
        return 0
    return _fill_bitsets_if_cheaper(room, rows, items, _SHORT_BITSET)


@kernel
def grow(
    search: Search, root: Database, width: int, owners: Owners, room: Room, allowance: int
) -> bool:
    """Find the itemsets of one owner after another, and tell whether any owner may be left.

    `width` is from `fill_root_if_short`. It returns after about `allowance` rows and families, or
    when `search.found` is full. The owner that filled it starts afresh in the next call.
    """
    search, root, room = borrowed((search, root, room))
    state = search.state
    allowance += state.families
    while allowance >= state.families:
        if not state.is_full:
            place = take_ticket(owners.taken)
            if place >= len(owners.items):
                return False
            state.owner = owners.items[place]
        owner, state.steps, state.is_full = state.owner, 0, False
        if width:
            bitsets.search_one_item(search, room.sets, width, root.codes, root.counts, owner)
        else:
            _grow_from(search, root, owner, room)
        if state.is_full:
            forget(search, owner)
            break
        allowance -= root.counts[owner]
    return True


@kernel
def _grow_from(search: Search, root: Database, owner: int, room: Room) -> None:
    # Each database on the way down, with the next item to project it on and the last.
    stack = [(root, owner, owner)]
    while stack and not search.state.is_full:
        parent, item, last = stack.pop()
        if parent.counts[item] < search.state.min_count:
            continue
        if item < last:
            stack.append((parent, item + 1, last))
        gathered, candidates, kept = _extend(search, parent, item, room)
        if not candidates:
            continue
        sort_distinct(room.keys[:kept], room.codes)
        rows = first_rows(room.projection.rows, _keep_sorted_items(parent, gathered, kept, room))
        if search.state.kind == CLOSED and len(rows.weights) > _FEW_ROWS_FOR_CLOSED:
            rows = merge_heads(rows, candidates, kept)
        elif len(rows.weights) > _SHORT_BITSET * WORD_BITS:
            rows = merge_equal(rows)
        codes, counts, depth = room.codes[:kept], room.counts[:kept], parent.depth + 1
        width = _fill_bitsets_if_cheaper(room, rows, kept, _ANY_WIDTH)
        if width:
            bitsets.search_bitsets(search, room.sets, width, codes, counts, candidates, depth)
            continue
        by_item = _indexed_copy(rows, kept, search.state.kind != ALL)
        start, length = search.state.start, search.state.length
        child = Database(by_item, codes.copy(), counts.copy(), start, length, depth)
        stack.append((child, 0, candidates - 1))


@kernel
def _indexed_copy(rows: Rows, items: int, whole: bool) -> Index:
    every_item = np.ones(items, np.bool_)
    copy = shard(rows, every_item, whole, empty_rows(len(rows.weights), len(rows.items)))
    return index_rows(sort_items(copy, items), every_item, whole)


@lean
def _extend(search: Search, parent: Database, item: int, room: Room) -> tuple[int, int, int]:
    """Add an item to the set in hand, and visit that set.

    Gives the rows gathered, the items that may follow, and those together with other branches'.
    """
    state, count, depth = search.state, parent.counts[item], parent.depth + 1
    at_limit = state.kind == ALL and depth == state.max_length
    gathered = 0 if at_limit else gather(parent.by_item, item, room.projection.rows)
    frequent = tally(room.projection, gathered, state.min_count)
    candidates, kept, perfect = _select(room, frequent, item, count)
    clear_tallies(room.projection, gathered)
    if perfect < 0:
        return 0, 0, 0
    step_down(search, parent.start, parent.length, parent.codes[item])
    for other in room.projection.frequent[:perfect]:
        add_perfect_item(search, parent.codes[other])
    return (gathered, candidates, kept) if visit(search, depth, count, kept > 0) else (0, 0, 0)


@lean
def _select(room: Room, frequent: int, item: int, whole: int) -> tuple[int, int, int]:
    """Move the perfect items to the front of the frequent ones, and give the others sort keys.

    Their number is -1 if one belongs to another branch, which then finds every closed set here.
    """
    listed = room.projection.frequent
    candidates = kept = perfect = 0
    for place in range(frequent):
        other = signed(listed[place])
        count = signed(room.projection.tallies[other])
        if count < whole:
            key = (_LOW_BITS - count) << _NUMBER_BITS | other
            room.keys[kept] = key if other < item else key | _OTHER_BRANCH
            candidates += other < item
            kept += 1
        elif other < item:
            listed[perfect] = other
            perfect += 1
        elif other > item:
            return 0, 0, -1
    return candidates, kept, perfect


@lean
def _keep_sorted_items(parent: Database, gathered: int, kept: int, room: Room) -> int:
    """Number the kept items in the order of their keys, and give how many rows have any."""
    numbers = room.projection.numbers
    for number, key in enumerate(room.keys[:kept]):
        numbers[key & _LOW_BITS] = number
        room.codes[number] = parent.codes[key & _LOW_BITS]
        room.counts[number] = _LOW_BITS - (key >> _NUMBER_BITS & _LOW_BITS)
    rows = renumber(room.projection, gathered)
    for key in room.keys[:kept]:
        numbers[key & _LOW_BITS] = DROPPED
    return rows


@lean
def _fill_bitsets_if_cheaper(room: Room, rows: Rows, items: int, widest: int) -> int:
    """Give the bitsets' width, or 0 if the rows are better projected once more."""
    longest, cost_as_rows = 0, _PROJECTION_COST * items
    for row in range(len(rows.weights)):
        length = rows.starts[row + 1] - rows.starts[row]
        longest = max(longest, length)
        cost_as_rows += length * (length * _STEP_COST + _ROW_COST)
    top, width = bitsets.plan_words(room.sets, rows.weights)
    cost_as_bitsets = items * items * (width + _INTERSECTION_COST)
    if (
        width > widest
        or cost_as_bitsets > cost_as_rows
        or not bitsets.has_room(room.sets, items, longest, width)
    ):
        return 0
    bitsets.fill(room.sets, rows, items, top, width, room.projection.kept_before)
    return width
