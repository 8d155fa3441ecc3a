"""Move between numpy columns and Arrow, and between times and local days."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from weipulse.engine.arrays import as_arrow, room
from weipulse.engine.kernels import kernel

_EPOCH = date(1970, 1, 1)
_DAY = 86_400_000_000


def day_named(number: int) -> date:
    return _EPOCH + timedelta(days=int(number))


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def midnight(day: int, zone: str) -> int:
    """When a day begins, in microseconds since 1970."""
    return int(datetime.combine(day_named(day), time(), ZoneInfo(zone)).timestamp()) * 1_000_000


def rows_by_day(times: np.ndarray, zone: str) -> Iterator[tuple[int, np.ndarray | slice]]:
    """Each local day's number and rows."""
    if not len(times):
        return
    days = range(int(times.min()) // _DAY - 1, int(times.max()) // _DAY + 3)
    edges = np.array([midnight(day, zone) for day in days])
    index, sizes, is_ordered = _place_in_days(times, edges)
    order = None if is_ordered else np.argsort(index, kind="stable")
    for day, size, end in zip(days, sizes, sizes.cumsum(), strict=True):
        if size:
            yield day, slice(end - size, end) if order is None else order[end - size : end]


@kernel
def _place_in_days(times: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each time's day, each day's size, and whether the days already come in order."""
    index, sizes = np.empty(len(times), np.uint16), np.zeros(len(edges), np.int64)
    row, day, is_ordered = 0, 0, True
    while row < len(times):
        first, earlier = row, day
        day = int(np.searchsorted(edges, times[row], "right")) - 1
        start, end = edges[day], edges[day + 1]
        while row < len(times) and start <= times[row] < end:
            row += 1
        index[first:row] = day
        sizes[day] += row - first
        is_ordered &= day >= earlier
    return index, sizes, is_ordered


def take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`values[rows]`, unchecked. numpy would widen the rows first, and fault in fresh memory."""
    taken, bits = room(len(rows), values.dtype), f"i{values.itemsize}"
    source = values.view(bits)
    source.flags.writeable = False
    places = np.ascontiguousarray(rows, np.int32).view(np.uint32)
    places.flags.writeable = False
    _take(source, places, taken.view(bits))
    return taken


@kernel
def _take(values: np.ndarray, rows: np.ndarray, taken: np.ndarray) -> None:
    for place in range(len(rows)):
        taken[place] = values[rows[place]]


def as_batch(columns: dict[str, pa.Array]) -> pa.RecordBatch:
    """Parquet is quicker to write and read when it knows that there are no nulls."""
    fields = [pa.field(name, column.type, nullable=False) for name, column in columns.items()]
    return pa.RecordBatch.from_arrays(list(columns.values()), schema=pa.schema(fields))


def as_times(microseconds: np.ndarray) -> pa.Array:
    return as_arrow(microseconds, pa.timestamp("us", "UTC"))


def as_names(codes: np.ndarray, names: pa.Array) -> pa.DictionaryArray:
    """With only the names in use, since Parquet and the shuffle carry a dictionary whole."""
    new_codes, used = _renumber(np.require(codes, np.int32, ["C", "W"]), len(names))
    return pa.DictionaryArray.from_arrays(
        as_arrow(new_codes), names.filter(as_arrow(used)), safe=False
    )


@kernel
def _renumber(codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    used, new_code = np.zeros(count, np.bool_), np.empty(count, np.int32)
    renumbered, next_code = np.empty(len(codes), np.int32), 0
    for code in codes:
        used[code] = True
    for code in range(count):
        new_code[code], next_code = next_code, next_code + used[code]
    for row in range(len(codes)):
        renumbered[row] = new_code[codes[row]]
    return renumbered, used
