"""Mine one group's shard."""

from collections.abc import Iterator

import numpy as np

from weipulse.engine.arrays import Array, room
from weipulse.patterns.bitsets import room_for_bitsets
from weipulse.patterns.growth import Database, Room, fill_root_if_short, grow
from weipulse.patterns.projection import OCCURRENCE, index_rows, room_to_project
from weipulse.patterns.rows import Rows
from weipulse.patterns.search import ALL, STATE, Families, Search, room_for_path

_FIRST_FAMILIES, _FIRST_CODES = 1 << 20, 1 << 24
# The kernel returns after about this much work, so that a run can be stopped.
_ALLOWANCE = 1 << 22


class GroupMiner:
    """`codes` and `counts` describe every frequent item by rank; `owned` marks the group's."""

    def __init__(self, rows: Rows, kind: int, codes: Array, counts: Array, owned: Array) -> None:
        by_item = index_rows(rows, owned, kind != ALL, room(len(rows.items) + 1, OCCURRENCE))
        self._rows = rows
        self._root = Database(by_item, codes, counts, 0, 0, 0)
        self._owners = np.flatnonzero(owned)
        self._state = np.zeros(1, STATE)[0]
        self._state["kind"] = kind
        self._found = _room_for(_FIRST_FAMILIES, _FIRST_CODES)

    def run(self, min_count: int, max_length: int, budget: int, gives_up: bool) -> Iterator[None]:
        """Yields now and then while it works."""
        state, owners = self._state, self._owners
        state["min_count"] = min_count
        state["max_length"], state["budget"], state["gives_up"] = max_length, budget, gives_up
        path = room_for_path(len(self._root.by_item.items), len(self._root.codes))
        histogram = np.zeros(self._root.counts[owners[0]] + 1, np.int64)
        kept_items = np.empty((3, len(self._root.codes)), np.int64)
        scratch = Room(room_to_project(self._root.by_item), room_for_bitsets(), *kept_items)
        width = fill_root_if_short(state["kind"], self._rows, len(self._root.codes), scratch)
        while len(owners):
            search = Search(state, path, histogram, self._found)
            owners = owners[grow(search, self._root, width, owners, scratch, _ALLOWANCE) :]
            if state["is_full"]:
                state["is_full"] = False
                self._enlarge()
            yield

    @property
    def min_count(self) -> int:
        """Higher than was asked for if the budget was passed."""
        return int(self._state["min_count"])

    @property
    def families(self) -> Families:
        """All that reach `min_count`, and perhaps some that no longer do."""
        size = int(self._state["families"])
        starts, codes, *columns = self._found
        return Families(starts[: size + 1], codes[: starts[size]], *(c[:size] for c in columns))

    def _enlarge(self) -> None:
        kept = self.families
        self._found = _room_for(3 * len(self._found.counts), 3 * len(self._found.codes))
        for target, source in zip(self._found, kept, strict=True):
            target[: len(source)] = source


def _room_for(families: int, codes: int) -> Families:
    starts = room(families + 1, np.int64)
    starts[0] = 0
    return Families(starts, room(codes, np.uint32), *(room(families, np.uint32) for _ in range(3)))
