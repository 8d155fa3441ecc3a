"""The codes that stand for frequent items in a search. They are even, and in the items' order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weipulse.engine.arrays import Array, as_numpy

_OWN_CODES_BELOW = 1 << 30
# Arrow's view of a string is 16 bytes, which are copied as if they were one number.
_STRING_VIEW = np.dtype(np.complex128)


class Coding:
    """Half of one of the `codes` is a place in `labels` or, without those, the item itself."""

    def __init__(self, items: pa.Array, number_type: pa.DataType | None) -> None:
        """`items` are strings or 64-bit numbers. The result has them as `number_type` if given."""
        is_text = not pa.types.is_integer(items.type)
        self._kind = pa.string_view() if is_text else number_type or items.type
        self.dtype = _STRING_VIEW if is_text else np.dtype(f"i{self._kind.byte_width}")
        self.labels: Array | None = None
        self._texts: list[pa.Buffer] = []
        # Read as unsigned, a negative number is too high.
        if not is_text and as_numpy(items, np.uint64).max(initial=0) < _OWN_CODES_BELOW:
            self.codes = 2 * as_numpy(items)
            return
        by_name, self.codes = pc.array_sort_indices(items), np.empty(len(items), np.int64)
        self.codes[as_numpy(by_name)] = np.arange(0, 2 * len(items), 2)
        names = items.take(by_name).cast(self._kind)
        self.labels, self._texts = as_numpy(names, self.dtype), names.buffers()[2:]

    def as_column(self, items: Array) -> pa.Array:
        return pa.Array.from_buffers(
            self._kind, len(items), [None, pa.py_buffer(items), *self._texts]
        )
