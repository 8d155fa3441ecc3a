"""Put hits in one order, whatever files and splits they came in: by visitor, then by time."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weipulse.engine.arrays import as_numpy, room
from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.columns import take
from weipulse.weblogs.parsing.interning import hash_texts

NO_PAGE = -1
# More hits than this in one instant are not a person's, and stay in the order of their names.
_LONGEST_TIE = 32


@dataclass(frozen=True)
class Hits:
    """Pages and referrers are positions in `names`, which is sorted."""

    names: pa.Array
    user: np.ndarray
    time: np.ndarray
    day: np.ndarray
    page: np.ndarray
    referrer: np.ndarray
    origin: np.ndarray
    is_robots_txt: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        rows = rows.astype(np.int32, copy=False)
        columns = (each.name for each in fields(self) if each.name != "names")
        return replace(self, **{name: take(getattr(self, name), rows) for name in columns})


def ordered_hits(batches: list[pa.RecordBatch]) -> Hits:
    def column(name: str) -> np.ndarray:
        parts = [as_numpy(batch[name]) for batch in batches]
        return np.concatenate(parts, out=room(sum(map(len, parts)), parts[0].dtype))

    # Nearly sorted times are quick to sort.
    batches = sorted(batches, key=lambda batch: as_numpy(batch["time"])[0])
    names, page = _pages(batches)
    user, time = column("user"), column("time")
    referrer_hash, origin = column("referrer"), column("origin")
    referrer = positions_of(names, referrer_hash)
    order = _group_by_user(user, np.argsort(time, kind="stable"))
    # Within one instant a page follows its referrer, and otherwise names decide. A referrer's
    # position would not do, as it depends on which other visitors are in this partition.
    places, run = _ties(user, time, order)
    tied = order[places]
    tied = tied[np.lexsort((origin[tied], referrer_hash[tied], page[tied], run))]
    _put_referrers_first(page, referrer, run, tied)
    order[places] = tied
    is_robots_txt = column("is_robots_txt").view(np.bool_)
    return Hits(names, user, time, column("day"), page, referrer, origin, is_robots_txt).take(order)


def _pages(batches: list[pa.RecordBatch]) -> tuple[pa.Array, np.ndarray]:
    columns = [batch["page"] for batch in batches]
    merged = pa.concat_arrays([column.dictionary for column in columns]).dictionary_encode()
    order = pc.array_sort_indices(merged.dictionary)
    ranks = np.empty(len(order), np.int32)
    ranks[as_numpy(order)] = np.arange(len(order), dtype=np.int32)
    codes, starts = ranks[as_numpy(merged.indices)], np.cumsum([len(c.dictionary) for c in columns])
    pages = [
        take(part, as_numpy(column.indices))
        for part, column in zip(np.split(codes, starts[:-1]), columns, strict=True)
    ]
    return merged.dictionary.take(order), np.concatenate(pages)


def positions_of(names: pa.Array, hashes: np.ndarray) -> np.ndarray:
    """Where the names with these hashes stand; NO_PAGE for any other."""
    return _positions(hash_texts(names), hashes)


@inlined
def _empty_slots(count: int) -> np.ndarray:
    size = 2
    while size < 2 * count:
        size *= 2
    return np.full(size, -1, np.int32)


@kernel
def _positions(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    slots = _empty_slots(len(known))
    found, mask = np.empty(len(wanted), np.int32), len(slots) - 1
    for position in range(len(known)):
        slot = known[position] & mask
        while slots[slot] >= 0:
            slot = (slot + 1) & mask
        slots[slot] = position
    for row in range(len(wanted)):
        slot = wanted[row] & mask
        while slots[slot] >= 0 and known[slots[slot]] != wanted[row]:
            slot = (slot + 1) & mask
        found[row] = slots[slot]
    return found


@kernel
def _group_by_user(user: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A stable counting sort, with users in the order in which they appear."""
    slots = _empty_slots(len(user))
    users, number = np.empty(len(user), np.int64), np.empty(len(user), np.int32)
    count, mask = 0, len(slots) - 1
    for index in range(len(order)):
        # The lowest bits chose the partition, so they hardly differ here.
        slot = user[order[index]] >> 20 & mask
        while slots[slot] >= 0 and users[slots[slot]] != user[order[index]]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], users[count], count = count, user[order[index]], count + 1
        number[index] = slots[slot]
    return sort_by_number(order, number, count)


@kernel
def sort_by_number(rows: np.ndarray, number: np.ndarray, count: int) -> np.ndarray:
    """A stable sort of rows by their numbers, which lie below `count`."""
    starts, ordered = np.zeros(count + 1, np.int32), np.empty_like(rows)
    for index in range(len(rows)):
        starts[number[index] + 1] += 1
    for index in range(count):
        starts[index + 1] += starts[index]
    for index in range(len(rows)):
        ordered[starts[number[index]]] = rows[index]
        starts[number[index]] += 1
    return ordered


@kernel
def _ties(user: np.ndarray, time: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places that share a visitor and an instant, and the first place of each one's run."""
    places, run, count = np.empty(len(order), np.int32), np.empty(len(order), np.int32), 0
    for place in range(1, len(order)):
        row, before = order[place], order[place - 1]
        if time[row] == time[before] and user[row] == user[before]:
            if count == 0 or places[count - 1] != place - 1:
                places[count], run[count], count = place - 1, place - 1, count + 1
            places[count], run[count], count = place, run[count - 1], count + 1
    return places[:count], run[:count]


@kernel
def _put_referrers_first(
    page: np.ndarray, referrer: np.ndarray, run: np.ndarray, rows: np.ndarray
) -> None:
    end = 0
    for place in range(len(rows)):
        while end < len(rows) and run[end] == run[place]:
            end += 1
        if end - place > _LONGEST_TIE:
            continue
        for candidate in range(place, end):
            row, waits = rows[candidate], False
            for other in range(place, end):
                waits |= page[rows[other]] == referrer[row] != page[row]
            if not waits:
                for later in range(candidate, place, -1):
                    rows[later] = rows[later - 1]
                rows[place] = row
                break
