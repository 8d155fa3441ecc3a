"""Lists as a flat column, and where each list starts in it."""

import numpy as np
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow, as_numpy


def as_lists(starts: Array, values: pa.Array) -> pa.LargeListArray:
    return pa.LargeListArray.from_arrays(as_arrow(starts), values)


def starts_of(lists: pa.Array) -> Array:
    """Where each list starts in `lists.flatten()`, and where the last one ends."""
    offsets = as_numpy(lists.offsets)
    if offsets[0] or offsets.dtype != np.int64:
        offsets = np.subtract(offsets, offsets[0], dtype=np.int64)
        offsets.flags.writeable = False
    return offsets


def starts_from(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
