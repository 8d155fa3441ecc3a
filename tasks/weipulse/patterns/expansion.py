"""Write out one family: its required items, with each choice of its optional ones."""

from typing import Any, NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import prefetch
from weipulse.patterns.compiled import lean, signed
from weipulse.patterns.search import OPTIONAL, Families
from weipulse.patterns.vectors import ROUGH_BYTES, copy_roughly

# The next free itemset and item of a stretch of the result. Items from `limit` on are another's.
PLACE = np.dtype([(name, np.int64) for name in ("set", "item", "limit")])
# An optional item, and how many required ones come before it.
_EXTRA = np.dtype([("label", np.uint32), ("gap", np.uint32)])
# A set that has been written, and may take more items.
_PARENT = np.dtype([("start", np.int64), ("length", np.int64)])
_ITEMS_AHEAD, _SETS_AHEAD = 32, 8
# Copying a set that has only just been written stalls, so a small family is written item by item.
_FEW_EXTRAS = 3


class Target(NamedTuple):
    """Itemset s is `items[starts[s]:starts[s + 1]]`, each item copied from `labels`."""

    starts: Array
    items: Array
    labels: Array


def room_to_expand(items: int, sets_in_a_family: int) -> tuple[Array, Array]:
    return room(items + 1, _EXTRA), room(sets_in_a_family + 1, _PARENT)


@lean
def write_family(
    families: Families,
    family: int,
    max_length: int,
    place: Any,
    target: Target,
    scratch: tuple[Array, Array],
) -> None:
    (starts, items, labels), (extras, parents) = target, scratch
    first, cursor = families.starts[np.uint64(family)], place.item
    length = families.starts[np.uint64(family + 1)] - first
    required, optional = signed(families.required[np.uint64(family)]), 0
    # The processor cannot follow a stretch for each count by itself.
    prefetch(items, cursor + _ITEMS_AHEAD)
    prefetch(starts, place.set + _SETS_AHEAD)
    if length - required <= _FEW_EXTRAS and length <= max_length:
        _write_each_afresh(families.codes, first, length, length - required, place, target)
        return
    starts[np.uint64(place.set)] = cursor
    place.set, place.item = place.set + 1, cursor + required
    for at in range(length):
        code = families.codes[np.uint64(first + at)]
        label, gap = np.uint64(code >> 1), at - optional
        extras[np.uint64(optional)].label, extras[np.uint64(optional)].gap = label, gap
        # The next required item takes an optional one's place.
        if gap < required:
            items[np.uint64(cursor + gap)] = labels[label]
        optional += signed(code & OPTIONAL)
    if optional and required < max_length:
        parents[0].start, parents[0].length = cursor, required
        _write_choices(extras, optional, parents, max_length, place, target)


@lean
def _write_each_afresh(
    codes: Array, first: int, length: int, optional: int, place: Any, target: Target
) -> None:
    """An item that is not chosen is written over by the next. The last set chooses them all."""
    starts, items, labels = target
    itemset, cursor = place.set, place.item
    for choice in range(1 << optional):
        starts[np.uint64(itemset + choice)] = cursor
        left_out = ~choice
        for at in range(np.uint64(first), np.uint64(first + length)):
            code = signed(codes[at])
            items[np.uint64(cursor)] = labels[np.uint64(code >> 1)]
            cursor += 1 - (code & left_out & OPTIONAL)
            left_out >>= code & OPTIONAL
    place.set, place.item = itemset + (1 << optional), cursor


@lean
def _write_choices(
    extras: Array, optional: int, parents: Array, max_length: int, place: Any, target: Target
) -> None:
    """Each set is an earlier one with one more item.

    The extras are taken from the last, so that none of those in a set shifts the next one's gap.
    """
    starts, items, labels = target
    itemset, cursor, limit, open_sets = place.set, place.item, place.limit, 1
    for extra in range(optional - 1, -1, -1):
        label, gap = labels[extras[np.uint64(extra)].label], signed(extras[np.uint64(extra)].gap)
        for parent in range(np.uint64(open_sets)):
            source, length = parents[parent].start, parents[parent].length
            if cursor + 2 * length + ROUGH_BYTES < limit:
                # Equal lengths keep branches predictable, and later sets cover the excess.
                copy_roughly(items, cursor, source, length)
                copy_roughly(items, cursor + gap + 1, source + gap, length)
            else:
                for at in range(length):
                    items[np.uint64(cursor + at + (at >= gap))] = items[np.uint64(source + at)]
            items[np.uint64(cursor + gap)] = label
            starts[np.uint64(itemset)] = cursor
            child = parents[np.uint64(open_sets)]
            child.start, child.length = cursor, length + 1
            open_sets += length + 1 < max_length
            itemset, cursor = itemset + 1, cursor + length + 1
    place.set, place.item = itemset, cursor
