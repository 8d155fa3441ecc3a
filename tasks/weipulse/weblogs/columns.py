"""Move between numpy columns and Arrow, and between times and local days."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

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
    days = range(int(times.min()) // _DAY - 1, int(times.max()) // _DAY + 2)
    edges = np.array([midnight(day, zone) for day in days])
    if (times[1:] >= times[:-1]).all():
        order, starts = None, np.searchsorted(times, edges)
    else:
        index = (np.searchsorted(edges, times, "right") - 1).astype(np.uint16)
        order = np.argsort(index, kind="stable")
        starts = np.searchsorted(index[order], np.arange(len(edges), dtype=np.uint16))
    for day, start, end in zip(days, starts, [*starts[1:], len(times)], strict=True):
        if start < end:
            yield day, slice(start, end) if order is None else order[start:end]


def as_arrow(values: np.ndarray, kind: pa.DataType | None = None) -> pa.Array:
    """Unlike `pa.array`, this does not import pandas, which takes a quarter of a second."""
    length, kind = len(values), kind or pa.from_numpy_dtype(values.dtype)
    if values.dtype == np.bool_:
        values = np.packbits(values, bitorder="little")
    return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(np.ascontiguousarray(values))])


def as_batch(columns: dict[str, pa.Array]) -> pa.RecordBatch:
    """Parquet is quicker to write and read when it knows that there are no nulls."""
    fields = [pa.field(name, column.type, nullable=False) for name, column in columns.items()]
    return pa.RecordBatch.from_arrays(list(columns.values()), schema=pa.schema(fields))


def as_numpy(array: pa.Array) -> np.ndarray:
    """Of signed integers or times, with no nulls."""
    kind = np.dtype(f"i{array.type.byte_width}")
    return np.frombuffer(array.buffers()[1] or b"", kind, len(array), array.offset * kind.itemsize)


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
