"""Pass columns between Arrow and the kernels without copying them."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


def room(length: int, dtype: DTypeLike) -> Array:
    """Like `np.empty`, but from Arrow's pool, which keeps its pages between calls."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def view(column: pa.Array, dtype: DTypeLike) -> Array:
    """Numbers without nulls. Always read-only, or each kernel would be compiled twice."""
    size = np.dtype(dtype).itemsize
    values = np.frombuffer(column.buffers()[1] or b"", dtype, len(column), column.offset * size)
    values.flags.writeable = False
    return values


def as_column(values: Array) -> pa.Array:
    """`pa.array` would import pandas."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def as_lists(starts: Array, values: pa.Array) -> pa.LargeListArray:
    return pa.LargeListArray.from_arrays(as_column(starts), values)


def starts_of(lists: pa.Array) -> Array:
    """Where each list starts in `lists.flatten()`, and where the last one ends."""
    offsets = view(lists.offsets, np.int64 if pa.types.is_large_list(lists.type) else np.int32)
    return np.subtract(offsets, offsets[0], dtype=np.int64)


def starts_from(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
