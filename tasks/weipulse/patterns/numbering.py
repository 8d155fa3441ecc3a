"""Number the items of an Arrow column. Small whole numbers need no hashing."""

import numpy as np
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow, as_numpy, room
from weipulse.engine.kernels import kernel

# Numbers below a sixteenth of the column's length are their own codes: few can be unused.
_ITEMS_FOR_EACH_CODE = 16
_TABLE_PLACES_FOR_EACH_ITEM = 4


def as_dictionary(items: pa.Array) -> pa.DictionaryArray:
    """`items` has no nulls. The dictionary may hold numbers that do not occur."""
    if items.type not in (pa.int32(), pa.int64()) or not len(items):
        return items.dictionary_encode()
    values = as_numpy(items)
    # Read as unsigned, a negative number is too high.
    high = int(values.view(f"u{values.itemsize}").max())
    if high < len(values) // _ITEMS_FOR_EACH_CODE:
        names = as_arrow(np.arange(high + 1, dtype=values.dtype))
        codes = items if items.type == pa.int32() else items.cast(pa.int32(), safe=False)
        return pa.DictionaryArray.from_arrays(codes, names, safe=False)
    low, limit = 0, _TABLE_PLACES_FOR_EACH_ITEM * len(values)
    if high >= limit:
        low, high = int(values.min()), int(values.max())
    if high - low >= limit:
        return items.dictionary_encode()
    table, codes = room(high - low + 1, np.int32), room(len(values), np.int32)
    names = as_arrow(_number_by_table(values, low, table, codes))
    return pa.DictionaryArray.from_arrays(as_arrow(codes), names, safe=False)


@kernel
def _number_by_table(values: Array, low: int, table: Array, codes: Array) -> Array:
    """Fill in `codes`, and give the value of each."""
    table[:] = -1
    names, found = np.empty(min(len(table), len(values)), values.dtype), 0
    for place in range(len(values)):
        slot = np.uint64(values[place] - low)
        if table[slot] < 0:
            table[slot], names[found] = found, values[place]
            found += 1
        codes[place] = table[slot]
    return names[:found]
