"""Pass columns between Arrow and the kernels without copying them.

Arrow's own converters import pandas, which takes a third of a short command.
"""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

# Asking the pool hands the interpreter to another thread, which small arrays are not worth.
_LEAST_POOLED_BYTES = 64 << 10


def room(length: int, dtype: DTypeLike) -> Array:
    """Like `np.empty`, but from Arrow's pool, which keeps its pages between calls."""
    size = length * np.dtype(dtype).itemsize
    if size < _LEAST_POOLED_BYTES:
        return np.empty(length, dtype)
    return np.frombuffer(pa.allocate_buffer(size), dtype)


def as_numpy(column: pa.Array, dtype: DTypeLike | None = None) -> Array:
    """Numbers or times without nulls, as signed integers unless `dtype` is given.

    Always read-only, or each kernel would be compiled twice.
    """
    kind = np.dtype(dtype or f"i{column.type.byte_width}")
    buffer = column.buffers()[1] or b""
    values = np.frombuffer(buffer, kind, len(column), column.offset * kind.itemsize)
    values.flags.writeable = False
    return values


def as_arrow(values: Array, kind: pa.DataType | None = None) -> pa.Array:
    length, kind = len(values), kind or pa.from_numpy_dtype(values.dtype)
    if values.dtype == np.bool_:
        values = np.packbits(values, bitorder="little")
    return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(np.ascontiguousarray(values))])


def no_rows(schema: pa.Schema) -> pa.Table:
    return pa.Table.from_batches([], schema)
