"""Put the searches' families in order: by count from the highest, then by owner, then as found.

It is a counting sort. The families are cut into shares in the order of their owners, and each share
learns how much it has of each count, and so where to put it. A family's codes stay where they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernels import kernel, prefetch
from weipulse.engine.threads import in_threads
from weipulse.patterns.compiled import lean, lean_kernel, read_at, signed
from weipulse.patterns.cuts import even_cuts
from weipulse.patterns.search import Families, family_size

# `codes` is an address, which holds for as long as the families are kept.
_FAMILY = np.dtype([("codes", np.int64), ("length", np.uint32), ("required", np.uint32)])
# A row for some of one owner's families: how many, and the addresses of their columns.
_OWNER, _SIZE, _STARTS, _CODES, _COUNTS, _REQUIRED = range(6)
FAMILIES, SETS, ITEMS = range(3)
_FAMILIES_WORTH_A_THREAD = 40_000
_SHARES_FOR_EACH_THREAD = 2
_FAMILIES_IN_A_LINE = 4


class Ordered(NamedTuple):
    """Stretch s has one of the `counts`, and reaches from row s of `edges` to the next row.

    An edge is the `FAMILIES`, `SETS` and `ITEMS` before it.
    """

    families: Array
    counts: Array
    edges: Array
    # The most sets that one family has.
    largest: int


def in_order(
    parts: Sequence[Families], highest_count: int, max_length: int, ceiling: int, threads: int
) -> Ordered:
    """A family of more than `ceiling` sets is taken to have that many."""
    total = sum(len(part.counts) for part in parts)
    threads = min(threads, 1 + total // _FAMILIES_WORTH_A_THREAD)
    is_seen = np.zeros(highest_count + 1, np.bool_)
    found = in_threads(lambda part: _survey(part, is_seen), parts, threads)
    runs = np.concatenate(found or [np.empty((0, 6), np.int64)])
    runs = runs[runs[:, _OWNER].argsort(kind="stable")]
    shares = range(1 if threads == 1 else _SHARES_FOR_EACH_THREAD * threads)
    cuts = even_cuts(runs[:, _SIZE].cumsum(), len(shares))
    counts, level_of = is_seen.nonzero()[0][::-1], np.empty(len(is_seen), np.uint32)
    level_of[counts] = np.arange(len(counts))
    sizes, families = np.zeros((len(shares), len(counts), 3), np.int64), room(total, _FAMILY)

    def add_up(s: int) -> int:
        return _add_up(runs[cuts[s] : cuts[s + 1]], level_of, max_length, ceiling, sizes[s])

    def place(s: int) -> None:
        _place(runs[cuts[s] : cuts[s + 1]], level_of, sizes[s], families)

    largest = max(in_threads(add_up, shares, threads))
    edges = _accumulate(sizes)
    in_threads(place, shares, threads)
    return Ordered(families, counts.repeat(len(shares)), edges, largest)


@kernel
def _survey(families: Families, is_seen: Array) -> Array:
    """Mark the counts that occur, and give the runs."""
    owners, changes = families.owners, 0
    for family in range(len(owners) - 1):
        changes += owners[family] != owners[family + 1]
    runs, found, first = np.empty((changes + 1, 6), np.int64), 0, 0
    while first < len(owners):
        owner, end = owners[first], np.uint64(first)
        while end < len(owners) and owners[end] == owner:
            # Threads that only read a shared line do not take it from each other.
            if not is_seen[families.counts[end]]:
                is_seen[families.counts[end]] = True
            end += np.uint64(1)
        run, found = runs[found], found + 1
        run[_OWNER], run[_SIZE], run[_CODES] = (
            owner,
            signed(end) - first,
            families.codes.ctypes.data,
        )
        run[_STARTS] = families.starts[first:].ctypes.data
        run[_COUNTS] = families.counts[first:].ctypes.data
        run[_REQUIRED] = families.required[first:].ctypes.data
        first = signed(end)
    return runs[:found]


@lean
def measure(length: int, required: int, max_length: int, ceiling: int) -> tuple[int, int]:
    """A family's itemsets, and the items in all of them."""
    optional, spare = length - required, max_length - required
    sets = family_size(optional, spare, ceiling)
    if optional <= spare:
        return sets, sets * required + (sets * optional >> 1)
    holding_each = family_size(optional - 1, spare - 1, ceiling) if spare else 0
    return sets, sets * required + optional * holding_each


@lean_kernel
def _add_up(runs: Array, level_of: Array, max_length: int, ceiling: int, sizes: Array) -> int:
    largest = 0
    for run in range(len(runs)):
        _, size, starts, _, counts, required = runs[run]
        for family in range(size):
            length = read_at(np.int64, starts, family + 1) - read_at(np.int64, starts, family)
            fixed = signed(read_at(np.uint32, required, family))
            sets, items = measure(length, fixed, max_length, ceiling)
            level = level_of[read_at(np.uint32, counts, family)]
            sizes[level, FAMILIES] += 1
            sizes[level, SETS] += sets
            sizes[level, ITEMS] += items
            largest = max(largest, sets)
    return largest


@kernel
def _accumulate(sizes: Array) -> Array:
    """Give the edges, and leave in `sizes` where each stretch's families start."""
    shares, levels, columns = sizes.shape
    edges = np.zeros((levels * shares + 1, columns), np.int64)
    for level in range(levels):
        for share in range(shares):
            stretch = level * shares + share
            for column in range(columns):
                edges[stretch + 1, column] = edges[stretch, column] + sizes[share, level, column]
            sizes[share, level, FAMILIES] = edges[stretch, FAMILIES]
    return edges


@lean_kernel
def _place(runs: Array, level_of: Array, free: Array, ordered: Array) -> None:
    for run in range(len(runs)):
        _, size, starts, codes, counts, required = runs[run]
        for family in range(size):
            level, start = (
                level_of[read_at(np.uint32, counts, family)],
                read_at(np.int64, starts, family),
            )
            placed = ordered[np.uint64(free[level, FAMILIES])]
            free[level, FAMILIES] += 1
            prefetch(ordered, free[level, FAMILIES] + _FAMILIES_IN_A_LINE)
            placed.codes, placed.required = codes + 4 * start, read_at(np.uint32, required, family)
            placed.length = read_at(np.int64, starts, family + 1) - start
