"""Write out families: the required items of each, with every choice of its optional ones."""

from typing import Any

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.patterns.compiled import lean, lean_kernel, read_at, signed
from weipulse.patterns.ordering import measure
from weipulse.patterns.search import OPTIONAL, UNREACHABLE
from weipulse.patterns.vectors import (
    BLOCK,
    ROUGH_BYTES,
    copy_roughly,
    prefetch_block,
    write_subsets,
)

# An optional item, and how many required ones come before it.
_EXTRA = np.dtype([("number", np.uint32), ("gap", np.uint32)])
# A set that has been written, and may take more items.
_PARENT = np.dtype([("start", np.int64), ("length", np.int64)])
_FAMILIES_AHEAD = 24


def room_to_expand(items: int, sets_in_a_family: int) -> tuple[Array, Array]:
    return room(items + 1, _EXTRA), room(sets_in_a_family + 1, _PARENT)


@lean_kernel
def write_families(
    families: Array, max_length: int, starts: Array, items: Array, scratch: tuple[Array, Array]
) -> None:
    """Fill `items` with half of each code, and `starts` with where each set starts in them."""
    itemset = cursor = 0
    for place in range(len(families)):
        coming = families[np.uint64(min(place + _FAMILIES_AHEAD, len(families) - 1))]
        prefetch_block(coming.codes)
        family = families[place]
        length = signed(family.length)
        sets, size = measure(length, signed(family.required), max_length, UNREACHABLE)
        if length <= min(BLOCK, max_length) and cursor + size + BLOCK <= len(items):
            write_subsets(family.codes, length, items, cursor, starts, itemset)
        else:
            _write_by_copying(family, max_length, starts, itemset, items, cursor, scratch)
        itemset, cursor = itemset + sets, cursor + size


@lean
def _write_by_copying(
    family: Any,
    max_length: int,
    starts: Array,
    itemset: int,
    items: Array,
    cursor: int,
    scratch: tuple[Array, Array],
) -> None:
    """Each set is an earlier one with one more item. Their order is that of `write_subsets`."""
    (extras, parents), required, optional = scratch, signed(family.required), 0
    for at in range(signed(family.length)):
        code, gap = read_at(np.uint32, family.codes, at), at - optional
        extras[np.uint64(optional)].number, extras[np.uint64(optional)].gap = code >> 1, gap
        # The next required item takes an optional one's place.
        if gap < required:
            items[np.uint64(cursor + gap)] = code >> 1
        optional += signed(code & OPTIONAL)
    starts[itemset], parents[0].start, parents[0].length = cursor, cursor, required
    cursor, open_sets = cursor + required, signed(required < max_length)
    for extra in extras[:optional]:
        for parent in range(np.uint64(open_sets)):
            source, length = parents[parent].start, parents[parent].length
            gap, itemset = extra.gap + length - required, itemset + 1
            if cursor + 2 * length + ROUGH_BYTES < len(items):
                # Equal lengths keep branches predictable, and later sets cover the excess.
                copy_roughly(items, cursor, source, length)
                copy_roughly(items, cursor + gap + 1, source + gap, length)
            else:
                for at in range(length):
                    items[np.uint64(cursor + at + (at >= gap))] = items[np.uint64(source + at)]
            items[np.uint64(cursor + gap)], starts[np.uint64(itemset)] = extra.number, cursor
            child = parents[np.uint64(open_sets)]
            child.start, child.length = cursor, length + 1
            open_sets += length + 1 < max_length
            cursor += length + 1
