"""The codes that stand for frequent items in a search. They are even, and in the items' order."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weipulse.engine.arrays import Array, as_numpy

_OWN_CODES_BELOW = 1 << 30


class Coding(NamedTuple):
    """Half of a code is a place in `names` or, without those, the item itself."""

    codes: Array
    names: pa.Array | None
    # Of the items in the result.
    kind: pa.DataType


def code_items(items: pa.Array, number_type: pa.DataType | None) -> Coding:
    kind = pa.string_view()
    if pa.types.is_integer(items.type):
        kind, values = number_type or items.type, as_numpy(items)
        # Read as unsigned, a negative number is too high.
        if values.view(np.uint64).max(initial=0) < _OWN_CODES_BELOW:
            return Coding(2 * values, None, kind)
    by_name, codes = pc.array_sort_indices(items), np.empty(len(items), np.int64)
    codes[as_numpy(by_name)] = np.arange(0, 2 * len(items), 2)
    return Coding(codes, items.take(by_name).cast(kind), kind)
