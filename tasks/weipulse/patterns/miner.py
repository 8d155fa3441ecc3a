"""Mine one group's shard. Its threads share the rows, and each has a search of its own."""

from functools import partial
from typing import NamedTuple

import numpy as np

from weipulse.engine import Task
from weipulse.engine.arrays import Array, room
from weipulse.engine.threads import in_threads
from weipulse.patterns.bitsets import room_for_bitsets
from weipulse.patterns.growth import Database, Owners, Room, fill_root_if_short, grow
from weipulse.patterns.index import index_on_threads
from weipulse.patterns.projection import room_to_project
from weipulse.patterns.rows import Rows, first_rows
from weipulse.patterns.search import ALL, STATE, Families, Search, room_for_path

_FIRST_FAMILIES, _FIRST_CODES = 1 << 20, 1 << 24
# The kernel returns after about this much work, so that a run can be stopped.
_ALLOWANCE = 1 << 22


class Goal(NamedTuple):
    """What a search's state starts with."""

    kind: int
    min_count: int
    max_length: int
    budget: int
    # Whether a search that passes the budget stops there, or goes on to find the count that fits.
    gives_up: bool


class Searcher:
    """One thread's search, and what it has found."""

    def __init__(self, goal: Goal, rows: Rows, items: int, highest_count: int) -> None:
        state = np.zeros(1, STATE)[0]
        for name, value in goal._asdict().items():
            state[name] = value
        path, histogram = room_for_path(len(rows.items), items), np.zeros(highest_count + 1, int)
        self._search = Search(state, path, histogram, _room_for(_FIRST_FAMILIES, _FIRST_CODES))
        kept_items = np.empty((3, items), np.int64)
        sets = room_for_bitsets(goal.kind, len(rows.items))
        self._room = Room(room_to_project(rows, items), sets, *kept_items)
        self.root_width = fill_root_if_short(goal.kind, rows, items, self._room)

    def run(self, root: Database, owners: Owners, task: Task) -> None:
        while grow(self._search, root, self.root_width, owners, self._room, _ALLOWANCE):
            task.check()
            if self._search.state["is_full"]:
                self._enlarge()

    @property
    def min_count(self) -> int:
        """Higher than was asked for if the budget was passed."""
        return int(self._search.state["min_count"])

    @property
    def families(self) -> Families:
        """All that reach `min_count`, and perhaps some that no longer do."""
        size = int(self._search.state["families"])
        starts, codes, *columns = self._search.found
        return Families(starts[: size + 1], codes[: starts[size]], *(c[:size] for c in columns))

    def _enlarge(self) -> None:
        full = self._search.found
        larger = _room_for(3 * len(full.counts), 3 * len(full.codes))
        for target, source in zip(larger, self.families, strict=True):
            target[: len(source)] = source
        self._search = self._search._replace(found=larger)


def mine_group(
    goal: Goal, rows: Rows, codes: Array, counts: Array, owned: Array, task: Task
) -> list[Searcher]:
    """`codes` and `counts` describe every frequent item by rank; `owned` marks the group's."""
    owners = Owners(owned.nonzero()[0], np.zeros(1, np.int64))
    new_searcher = partial(Searcher, goal, rows, len(codes), counts[owners.items[0]])
    searchers = [new_searcher()]
    projected = first_rows(rows, 0) if searchers[0].root_width else rows
    by_item = index_on_threads(projected, owned, goal.kind != ALL, task.threads)
    # The kernel needs every database to be of one type, and the others are writable.
    root = Database(by_item, codes.copy(), counts.copy(), 0, 0, 0)

    def search(thread: int) -> None:
        if not thread:
            searchers[0].run(root, owners, task)
        elif owners.taken[0] < len(owners.items):
            searchers.append(searcher := new_searcher())
            searcher.run(root, owners, task)

    def leave_the_rest() -> None:
        owners.taken[0] = len(owners.items)

    in_threads(search, range(min(task.threads, len(owners.items))), task.threads, leave_the_rest)
    return searchers


def _room_for(families: int, codes: int) -> Families:
    starts = room(families + 1, np.int64)
    starts[0] = 0
    return Families(starts, room(codes, np.uint32), *(room(families, np.uint32) for _ in range(3)))
