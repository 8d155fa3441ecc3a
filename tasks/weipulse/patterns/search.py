"""The state of one search: the itemset in hand, what has been found, and the budget.

An item that occurs wherever the itemset does is a perfect extension. It is set aside as optional
and never searched on, so one recorded family stands for an itemset with any of its optional items.

When the itemsets pass the budget, the search raises its own minimum count until they fit. It
therefore always ends soon, and ends knowing the lowest count that would have done.
"""

from typing import Any, NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.patterns.compiled import lean, lean_kernel, signed
from weipulse.patterns.vectors import BLOCK, copy_block, insert_in_block

ALL, CLOSED, MAXIMAL = range(3)
# Added to an item's code if it is optional.
OPTIONAL = 1
# A minimum count that nothing reaches, and more transactions than can be mined.
UNREACHABLE = 1 << 31
# Few maximal sets can hide behind very many steps, so those have a budget too.
_STEPS_PER_MAXIMAL_SET = 10
_NO_OWNER = signed(-1)

STATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("kind", "min_count", "max_length", "budget", "gives_up"),
            *("owner", "start", "length", "steps"),
            *("itemsets", "families", "is_full"),
        )
    ]
)


class Families(NamedTuple):
    """`required` counts a family's items that are not optional; `owners` ranks its rarest one."""

    starts: Array
    codes: Array
    counts: Array
    required: Array
    owners: Array


class Search(NamedTuple):
    state: Any
    # The sorted codes of each set on the way down. The one in hand is at `state.start`.
    path: Array
    # How many of the itemsets found have each count.
    histogram: Array
    found: Families


def room_for_path(items_in_rows: int, frequent_items: int) -> Array:
    """Each step down leaves a row behind that holds the set above, so the rows bound the sets."""
    return room(items_in_rows + (BLOCK + 2) * (frequent_items + 2), np.uint32)


@lean
def step_down(search: Search, start: int, length: int, code: int) -> None:
    """Take in hand an earlier set with one more item, and keep that set to come back to."""
    _insert(search, start, length, start + (length + BLOCK - 1 & -BLOCK), code)


@lean
def add_item(search: Search, code: int) -> None:
    _insert(search, search.state.start, search.state.length, search.state.start, code)


@lean
def _insert(search: Search, start: int, length: int, to: int, code: int) -> None:
    before = done = 0
    while done <= length:
        before = insert_in_block(search.path, to + done, start + done, length - done, before, code)
        done += BLOCK
    search.state.start, search.state.length = to, length + 1


@lean
def add_perfect_item(search: Search, code: int) -> None:
    add_item(search, code + (OPTIONAL if search.state.kind == ALL else 0))


@lean
def required_length(search: Search, depth: int) -> int:
    """`depth` counts the items that were searched on."""
    return depth if search.state.kind == ALL else search.state.length


@lean
def family_size(optional: int, spare: int, ceiling: int) -> int:
    """The ways to choose at most `spare` optional items, or `ceiling` if that is less."""
    if optional <= spare:
        return min(1 << min(optional, 62), ceiling)
    total = ways = 1
    for chosen in range(spare):
        ways = ways * (optional - chosen) // (chosen + 1)
        total += ways
        if total >= ceiling:
            return ceiling
    return total


@lean
def visit(search: Search, depth: int, count: int, is_extendable: bool) -> bool:
    """Record the itemset in hand if it is wanted. False if no longer one can be."""
    state = search.state
    required = required_length(search, depth)
    if required > state.max_length:
        return False
    if state.kind != MAXIMAL or not is_extendable:
        _record(search, required, count)
    if state.kind == MAXIMAL:
        state.steps += 1
        # Other sets are maximal at a higher count, so raising it would not do.
        if state.steps > _STEPS_PER_MAXIMAL_SET * max(state.budget, 1 << 20):
            state.min_count = UNREACHABLE
    return required < state.max_length and count >= state.min_count


@lean
def _has_room(search: Search, times: int) -> bool:
    """For the families with the one in hand, so many times over."""
    families, found = search.state.families, search.found
    codes = found.starts[families] + search.state.length + BLOCK
    return times * (families + 1) <= len(found.counts) and times * codes <= len(found.codes)


@lean
def _record(search: Search, required: int, count: int) -> None:
    state, found = search.state, search.found
    if not _has_room(search, 1):
        forget(search, _NO_OWNER)
        state.is_full = not _has_room(search, 2)
        if state.is_full:
            return
    family, length = state.families, state.length
    start = found.starts[family]
    copied = 0
    while copied < length:
        copy_block(found.codes, start + copied, search.path, state.start + copied)
        copied += BLOCK
    found.starts[family + 1] = start + length
    found.counts[family] = count
    found.required[family] = required
    found.owners[family] = state.owner
    state.families = family + 1
    size = family_size(length - required, state.max_length - required, state.budget + 1)
    search.histogram[count] += size
    state.itemsets += size
    if state.itemsets > state.budget and (state.gives_up or state.kind == MAXIMAL):
        state.min_count = UNREACHABLE
        return
    while state.itemsets > state.budget:
        state.itemsets -= search.histogram[state.min_count]
        state.min_count += 1


@lean_kernel
def forget(search: Search, owner: int) -> None:
    """Drop the families that are now below the minimum count, and all of an unfinished owner's."""
    state, found = search.state, search.found
    kept = start = 0
    for family in range(state.families):
        codes = found.codes[start : found.starts[family + 1]]
        start += len(codes)
        count, required = found.counts[family], signed(found.required[family])
        if count < state.min_count:
            continue
        if found.owners[family] == owner:
            size = family_size(len(codes) - required, state.max_length - required, state.budget + 1)
            search.histogram[count] -= size
            state.itemsets -= size
            continue
        for place in range(len(codes)):
            found.codes[found.starts[kept] + place] = codes[place]
        found.starts[kept + 1] = found.starts[kept] + len(codes)
        found.counts[kept], found.required[kept] = count, required
        found.owners[kept] = found.owners[family]
        kept += 1
    state.families = kept
