"""Pattern growth: project the transactions on an item, and go on in what is left.

A conditional database is kept as merged rows while it is large and sparse, and is searched as
bitsets once that is cheaper. Both forms visit the same itemsets in the same order.
"""

from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import kernel
from weipulse.patterns import bitsets
from weipulse.patterns.arrays import Array
from weipulse.patterns.bitsets import Bitsets
from weipulse.patterns.compiled import lean
from weipulse.patterns.rows import (
    DROPPED,
    Rows,
    empty_rows,
    first_rows,
    merge_equal,
    occurrences,
    row_of,
    sort_items,
)
from weipulse.patterns.search import (
    ALL,
    Search,
    add_item,
    add_perfect_item,
    forget_unfinished,
    go_back,
    visit,
)

_FEWEST_ROWS_TO_MERGE = 512
# What one step on a row costs, and the fixed cost of an intersection, in words intersected.
_ROW_STEP_COST, _INTERSECTION_COST = 12, 4
_ID_BITS = 31
_ID_MASK = (1 << _ID_BITS) - 1
_OTHER_BRANCH = 1 << 62


class Database(NamedTuple):
    """Items are numbered from the most frequent, and sorted within each row.

    Only the items before one can extend it. Those after it belong to other branches, and are
    looked at only to tell whether a set is closed or maximal.
    """

    rows: Rows
    codes: Array
    counts: Array
    firsts: Array
    holders: Array
    # Of the itemset whose transactions these are: its items, and those that were searched on.
    length: int
    depth: int


class _Room(NamedTuple):
    """Arrays that every projection uses in turn. `tallies` is all zero between them."""

    tallies: Array
    touched: Array
    numbers: Array
    keys: Array
    codes: Array
    counts: Array
    rows: Rows
    sets: Bitsets


@kernel
def grow(search: Search, root: Database, owners: Array, allowance: int) -> int:
    """Find the itemsets of each owner in turn, and give how many owners are done.

    It stops early when `search.found` is full, or after about `allowance` rows and families.
    """
    items = len(root.codes)
    room = _Room(
        np.zeros(items, np.int64),
        np.empty(items + 1, np.uint32),
        np.empty(items, np.uint32),
        np.empty(items, np.int64),
        np.empty(items, np.int64),
        np.empty(items, np.int64),
        empty_rows(len(root.rows.weights), len(root.rows.items)),
        bitsets.new_bitsets(),
    )
    state = search.state
    allowance += state.families
    for done, owner in enumerate(owners):
        state.owner, state.steps = owner, 0
        _grow_from(search, root, owner, room)
        if state.is_full:
            forget_unfinished(search)
            return done
        allowance -= root.firsts[owner + 1] - root.firsts[owner]
        if allowance < state.families:
            return done + 1
    return len(owners)


@kernel
def _grow_from(search: Search, root: Database, owner: int, room: _Room) -> None:
    # Each database on the way down, with the next item to project it on and the last.
    stack = [(root, owner, owner)]
    while stack and not search.state.is_full:
        parent, item, last = stack.pop()
        if parent.counts[item] < search.state.min_count:
            continue
        if item < last:
            stack.append((parent, item + 1, last))
        depth = parent.depth + 1
        candidates, kept = _extend(search, parent, item, depth, room)
        if not candidates:
            continue
        rows = first_rows(room.rows, _project(parent, item, _horizon(search, parent, item), room))
        if len(rows.weights) >= _FEWEST_ROWS_TO_MERGE:
            rows = merge_equal(rows)
        if not _search_as_bitsets(search, rows, candidates, kept, depth, room):
            rows = sort_items(
                Rows(rows.starts.copy(), rows.items.copy(), rows.weights.copy()), kept
            )
            firsts, holders = occurrences(rows, np.ones(kept, np.bool_))
            codes, counts = room.codes[:kept].copy(), room.counts[:kept].copy()
            child = Database(rows, codes, counts, firsts, holders, search.state.length, depth)
            stack.append((child, 0, candidates - 1))


@lean
def _horizon(search: Search, parent: Database, item: int) -> int:
    """The first item that a projection need not look at."""
    return item if search.state.kind == ALL else len(parent.codes)


@kernel
def _extend(
    search: Search, parent: Database, item: int, depth: int, room: _Room
) -> tuple[int, int]:
    """Add an item to the set and visit it. Give how many items may follow, and how many to keep."""
    state, count = search.state, parent.counts[item]
    at_limit = state.kind == ALL and depth == state.max_length
    touched = 0 if at_limit else _tally(parent, item, _horizon(search, parent, item), room)
    candidates, kept, perfect = _select(room, touched, item, count, state.min_count)
    if perfect < 0:
        return 0, 0
    go_back(search, parent.length)
    add_item(search, parent.codes[item])
    for other in room.touched[:perfect]:
        add_perfect_item(search, parent.codes[other])
    if not visit(search, depth, count, kept > 0):
        return 0, 0
    keys = room.keys[:kept]
    keys.sort()
    for number in range(kept):
        other = keys[number] & _ID_MASK
        room.numbers[other] = number
        room.codes[number] = parent.codes[other]
        room.counts[number] = _ID_MASK - (keys[number] >> _ID_BITS & _ID_MASK)
    return candidates, kept


@lean
def _tally(parent: Database, item: int, horizon: int, room: _Room) -> int:
    """Count the items that occur with `item`, and give how many there are."""
    tallies, touched = room.tallies, 0
    for row in parent.holders[parent.firsts[item] : parent.firsts[item + 1]]:
        items, weight = row_of(parent.rows, row), parent.rows.weights[row]
        for place in range(len(items)):
            other = items[place]
            if other >= horizon:
                break
            room.touched[np.uint64(touched)] = other
            touched += tallies[other] == 0
            tallies[other] += weight
    return touched


@lean
def _select(
    room: _Room, touched: int, item: int, whole: int, min_count: int
) -> tuple[int, int, int]:
    """Give the frequent items sort keys, and move the perfect ones to the front of `touched`.

    Their number is -1 if one belongs to another branch, which then finds every closed set here.
    """
    candidates = kept = perfect = 0
    is_repeat = False
    for place in range(touched):
        other = room.touched[place]
        count, room.tallies[other] = room.tallies[other], 0
        room.numbers[other] = DROPPED
        if count < min_count or other == item:
            continue
        if count == whole:
            room.touched[perfect] = other
            perfect += 1
            is_repeat |= other > item
        else:
            key = (_ID_MASK - count) << _ID_BITS | np.int64(other)
            room.keys[kept] = key if other < item else key | _OTHER_BRANCH
            candidates += other < item
            kept += 1
    return candidates, kept, -1 if is_repeat else perfect


@lean
def _project(parent: Database, item: int, horizon: int, room: _Room) -> int:
    """Copy the rows that hold `item`, with the kept items' new numbers, and give how many."""
    child, kept, end = room.rows, 0, 0
    for row in parent.holders[parent.firsts[item] : parent.firsts[item + 1]]:
        items, start = row_of(parent.rows, row), end
        for place in range(len(items)):
            if items[place] >= horizon:
                break
            number = room.numbers[items[place]]
            child.items[np.uint64(end)] = number
            end += number != DROPPED
        child.weights[kept] = parent.rows.weights[row]
        child.starts[kept + 1] = end
        kept += end > start
    return kept


@kernel
def _search_as_bitsets(
    search: Search, rows: Rows, candidates: int, kept: int, depth: int, room: _Room
) -> bool:
    """False, with nothing done, if the rows are better projected once more."""
    longest = pairs = 0
    for row in range(len(rows.weights)):
        length = rows.starts[row + 1] - rows.starts[row]
        longest = max(longest, length)
        pairs += length * (length + 8)
    top, width = bitsets.plan_words(room.sets, rows.weights)
    cost_as_rows = _ROW_STEP_COST * (pairs + 100 * kept)
    if not bitsets.has_room(kept, longest, width) or (
        kept * kept * (width + _INTERSECTION_COST) > cost_as_rows
    ):
        return False
    bitsets.fill(room.sets, rows, kept, top, width)
    codes, counts = room.codes[:kept], room.counts[:kept]
    bitsets.search_bitsets(search, room.sets, width, codes, counts, candidates, depth)
    return True
