"""Count events by user in an open-addressing table, fetching slots ahead of their use.

A table is a flat array of slots. A slot is a uid and then its counts; a first count of zero
marks a free slot. Millions of users do not fit in the CPU's cache, so the time goes on waiting
for memory: small slots and prefetching matter more than anything else here.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from weipulse.engine.kernels import inlined, kernel, prefetch

Int64s = NDArray[np.int64]

# A mapper's slot packs the counts of the three kinds into one word.
_FIELD_BITS = 21
_FIELD_MASK = (1 << _FIELD_BITS) - 1
_FIELD_HALF = 1 << (_FIELD_BITS - 1)
_NEARLY_FULL = sum(_FIELD_HALF << (_FIELD_BITS * kind) for kind in range(3))
_LOOK_AHEAD = 24
_MOST_LOAD = 0.7
_PARTITION_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _home(uid: int, multiplier: np.uint64, bits: int) -> int:
    mixed = np.uint64(uid) * multiplier
    mixed = (mixed ^ (mixed >> np.uint64(32))) * multiplier
    return np.int64(mixed >> np.uint64(64 - bits))  # type: ignore[return-value]


@inlined
def _find(table: Int64s, width: int, uid: int, home: int) -> int:
    """The offset of the user's slot, or of the free one that the user should take."""
    at = home * width
    while table[at] != uid and table[at + 1] != 0:
        at = (at + width) & (table.size - 1)
    return at


@kernel
def _add_events(
    table: Int64s,
    multiplier: np.uint64,
    bits: int,
    uids: Int64s,
    kinds: NDArray[np.int8],
    overflow: Int64s,
) -> tuple[int, int]:
    """Give the number of new users, and of rows moved to `overflow` before a field filled."""
    new = moved = 0
    for row in range(uids.size):
        if row + _LOOK_AHEAD < uids.size:
            prefetch(table, 2 * _home(uids[row + _LOOK_AHEAD], multiplier, bits))
        uid = uids[row]
        at = _find(table, 2, uid, _home(uid, multiplier, bits))
        packed = table[at + 1]
        new += packed == 0
        if packed & _NEARLY_FULL:
            overflow[moved, 0], overflow[moved, 1] = uid, packed
            moved += 1
            packed = 0
        table[at] = uid
        table[at + 1] = packed + (1 << (_FIELD_BITS * kinds[row]))
    return new, moved


@kernel
def _add_packed(
    table: Int64s, multiplier: np.uint64, bits: int, uids: Int64s, packed: Int64s
) -> tuple[int, int]:
    """Give the number of new users, and of events."""
    new = events = 0
    for row in range(uids.size):
        if row + _LOOK_AHEAD < uids.size:
            prefetch(table, 4 * _home(uids[row + _LOOK_AHEAD], multiplier, bits))
        uid = uids[row]
        at = _find(table, 4, uid, _home(uid, multiplier, bits))
        reposts = (packed[row] >> _FIELD_BITS) & _FIELD_MASK
        comments = packed[row] >> (2 * _FIELD_BITS)
        total = (packed[row] & _FIELD_MASK) + reposts + comments
        new += table[at + 1] == 0
        events += total
        table[at] = uid
        table[at + 1] += total
        table[at + 2] += reposts
        table[at + 3] += comments
    return new, events


@kernel
def _move_slots(old: Int64s, table: Int64s, width: int, multiplier: np.uint64, bits: int) -> None:
    for source in range(0, old.size, width):
        if old[source + 1]:
            at = _find(table, width, old[source], _home(old[source], multiplier, bits))
            for word in range(width):
                table[at + word] = old[source + word]


@inlined
def _partition_of(uid: int, partitions: int) -> int:
    high = (np.uint64(uid) * _PARTITION_MULTIPLIER) >> np.uint64(32)
    return np.int64((high * np.uint64(partitions)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def deal(slots: Int64s, partitions: int) -> tuple[Int64s, Int64s, Int64s]:
    """The uids and packed counts of the slots in use, by partition, and where each one starts."""
    # Free slots go to a partition past the last, which spares a branch that cannot be predicted.
    edges = np.zeros(partitions + 2, np.int64)
    for row in range(len(slots)):
        partition = _partition_of(slots[row, 0], partitions)
        edges[(partition if slots[row, 1] else partitions) + 1] += 1
    edges = np.cumsum(edges)
    used = edges[partitions]
    uids, packed = np.empty(used + 1, np.int64), np.empty(used + 1, np.int64)
    next_row = edges.copy()
    for row in range(len(slots)):
        in_use = slots[row, 1] != 0
        partition = _partition_of(slots[row, 0], partitions) if in_use else partitions
        at = next_row[partition]
        uids[at], packed[at] = slots[row, 0], slots[row, 1]
        next_row[partition] = at + in_use
    return uids[:used], packed[:used], edges[: partitions + 1]


class _Table:
    width: int

    def __init__(self) -> None:
        self.users = 0
        self._bits = 8
        self._table = np.zeros(self.width << self._bits, np.int64)
        # Rows that arrive in another table's order would pile up if both hashed alike.
        self._multiplier = np.uint64(secrets.randbits(64) | 1 << 63 | 1)

    @property
    def slots(self) -> Int64s:
        return self._table.reshape(-1, self.width)

    def _make_room(self, rows: int) -> None:
        bits = self._bits
        while self.users + rows > _MOST_LOAD * (1 << bits):
            bits += 1
        if bits > self._bits:
            table = np.zeros(self.width << bits, np.int64)
            _move_slots(self._table, table, self.width, self._multiplier, bits)
            self._table, self._bits = table, bits


class PartialCounts(_Table):
    """A mapper's counts: slots of a uid and packed counts. A busy user may have several."""

    width = 2

    def __init__(self) -> None:
        super().__init__()
        self.overflow: list[Int64s] = []

    def add(self, uids: Int64s, kinds: NDArray[np.int8]) -> None:
        self._make_room(len(uids))
        overflow = np.empty((len(uids), 2), np.int64)
        new, moved = _add_events(self._table, self._multiplier, self._bits, uids, kinds, overflow)
        self.users += new
        if moved:
            self.overflow.append(overflow[:moved].copy())


class TotalCounts(_Table):
    """A reducer's counts: slots of uid, total, reposts and comments."""

    width = 4
    events = 0

    def add(self, uids: Int64s, packed: Int64s) -> None:
        self._make_room(len(uids))
        new, events = _add_packed(self._table, self._multiplier, self._bits, uids, packed)
        self.users += new
        self.events += events
