"""Count events by user, one cache-sized bucket of users at a time.

One hash table of millions of users spends its time waiting for memory. So each batch is first
sorted into buckets by a hash of the uid, and then each bucket is summed across all the batches.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from weipulse.engine.arrays import room
from weipulse.engine.kernels import inlined, kernel

Int64s = NDArray[np.int64]

KINDS = 3
_BUCKET_BITS = 10
BUCKETS = 1 << _BUCKET_BITS
_WAITING_EVENTS = 24 << 20
_MOST_WAITING_BATCHES = 4096
_BUCKETS_MERGED_AT_ONCE = 32
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Counts(NamedTuple):
    """Users in bucket order, with a row of posts, reposts and comments for each."""

    uids: Int64s
    by_kind: NDArray[np.integer]


@inlined
def _hash(uid: int) -> np.uint64:
    mixed = np.uint64(uid) * _GOLDEN
    return (mixed ^ (mixed >> np.uint64(32))) * _GOLDEN


@inlined
def _bucket(uid: int) -> np.uint64:
    return _hash(uid) >> np.uint64(64 - _BUCKET_BITS)


@kernel
def bucket_edges(uids: Int64s) -> Int64s:
    """Where each bucket starts once the uids are in bucket order, and where the last one ends."""
    edges = np.zeros(BUCKETS + 1, np.int64)
    for uid in uids:
        edges[_bucket(uid) + np.uint64(1)] += 1
    return np.cumsum(edges)


@kernel
def _scatter(
    uids: Int64s,
    kinds: NDArray[np.int8],
    edges: Int64s,
    to_uids: Int64s,
    to_kinds: NDArray[np.int8],
) -> None:
    next_place = edges.astype(np.uint64)
    for row in range(uids.size):
        bucket = _bucket(uids[row])
        place = next_place[bucket]
        next_place[bucket] = place + np.uint64(1)
        to_uids[place], to_kinds[place] = uids[row], kinds[row]


@inlined
def _row_of(
    uid: int,
    index: NDArray[np.uint32],
    mask: np.uint64,
    uids: Int64s,
    first: np.uint64,
    free: np.uint64,
) -> np.uint64:
    """The user's row, which is `free` for a new user. Rows before `first` are earlier buckets'.

    Writing the uid to the free row beforehand lets new and known users share one branch.
    """
    uids[free] = uid
    slot = _hash(uid) >> np.uint64(24)
    while True:
        slot &= mask
        held = np.uint64(index[slot])
        row = held if held >= first else free
        if uids[row] == uid:
            index[slot] = row
            return row
        slot += np.uint64(1)


@kernel
def _sum_buckets(
    event_uids: Int64s,
    kinds: NDArray[np.int8],
    event_edges: Int64s,
    counted: Counts,
    counted_edges: Int64s,
    sums: Counts,
) -> int:
    """Sum single events and earlier counts into `sums`, from its row 1. Give the row after.

    Each column of an edges array holds the bucket edges of one run of rows.
    """
    uids, by_kind = sums
    sizes = np.diff(event_edges.sum(axis=1) + counted_edges.sum(axis=1))
    index = np.zeros(4 * sizes.max() + 4, np.uint32)
    free = np.uint64(1)
    for bucket in range(BUCKETS):
        first, mask = free, np.uint64(1)
        while mask < 2 * sizes[bucket]:
            mask = mask << np.uint64(1) | np.uint64(1)
        by_kind[first : first + np.uint64(sizes[bucket])] = 0
        for run in range(counted_edges.shape[1]):
            for at in range(counted_edges[bucket, run], counted_edges[bucket + 1, run]):
                row = _row_of(counted.uids[at], index, mask, uids, first, free)
                free += np.uint64(row == free)
                for kind in range(KINDS):
                    by_kind[row, kind] += counted.by_kind[at, kind]
        for run in range(event_edges.shape[1]):
            start, end = (
                np.uint64(event_edges[bucket, run]),
                np.uint64(event_edges[bucket + 1, run]),
            )
            for at in range(start, end):
                row = _row_of(event_uids[at], index, mask, uids, first, free)
                free += np.uint64(row == free)
                by_kind[row, np.uint8(kinds[at])] += 1
    return int(free)


def _empty_counts(rows: int, dtype: DTypeLike) -> Counts:
    return Counts(room(rows, np.int64), room(rows * KINDS, dtype).reshape(rows, KINDS))


def _as_columns(edges: list[Int64s]) -> Int64s:
    return np.ascontiguousarray(np.array(edges, np.int64).reshape(-1, BUCKETS + 1).T)


def _edges_of(uids: Int64s) -> Int64s:
    fixed = uids.view()
    fixed.flags.writeable = False
    return bucket_edges(fixed)


class Tally:
    """A mapper's counts. They are 32-bit, so take them before `events` passes 2**32."""

    def __init__(self) -> None:
        self.events = 0
        self._counts = _empty_counts(0, np.uint32)
        self._uids = room(_WAITING_EVENTS, np.int64)
        self._kinds = room(_WAITING_EVENTS, np.int8)
        self._waiting: list[Int64s] = []

    @property
    def users_so_far(self) -> int:
        return len(self._counts.uids)

    def add(self, uids: Int64s, kinds: NDArray[np.int8]) -> None:
        if (
            self._filled + len(uids) > len(self._uids)
            or len(self._waiting) >= _MOST_WAITING_BATCHES
        ):
            self.counts()
        edges = _edges_of(uids) + self._filled
        _scatter(uids, kinds, edges, self._uids, self._kinds)
        self._waiting.append(edges)
        self.events += len(uids)

    def counts(self) -> Counts:
        sums = _empty_counts(self.users_so_far + self._filled + 1, np.uint32)
        waiting, counted = _as_columns(self._waiting), _as_columns([_edges_of(self._counts.uids)])
        end = _sum_buckets(self._uids, self._kinds, waiting, self._counts, counted, sums)
        self._counts, self._waiting = Counts(sums.uids[1:end], sums.by_kind[1:end]), []
        return self._counts

    @property
    def _filled(self) -> int:
        return int(self._waiting[-1][-1]) if self._waiting else 0


def merged(runs: list[Counts]) -> Iterator[Counts]:
    """The 64-bit sums of several mappers' counts, a few buckets at a time to stay in the cache."""
    edges = [_edges_of(run.uids) for run in runs]
    step = _BUCKETS_MERGED_AT_ONCE if sum(each[-1] for each in edges) > 1 << 18 else BUCKETS
    for first in range(0, BUCKETS, step):
        pieces = [slice(each[first], each[first + step]) for each in edges]
        starts = np.cumsum([0, *(piece.stop - piece.start for piece in pieces)])
        joined, sums = _empty_counts(starts[-1], np.uint32), _empty_counts(starts[-1] + 1, np.int64)
        for run, piece, start, end in zip(runs, pieces, starts, starts[1:], strict=False):
            joined.uids[start:end], joined.by_kind[start:end] = run.uids[piece], run.by_kind[piece]
        joined_edges = [
            each.clip(piece.start, piece.stop) - piece.start + start
            for each, piece, start in zip(edges, pieces, starts, strict=False)
        ]
        no_events = np.empty(0, np.int64), np.empty(0, np.int8), _as_columns([])
        end = _sum_buckets(*no_events, joined, _as_columns(joined_edges), sums)
        yield Counts(sums.uids[1:end], sums.by_kind[1:end])
