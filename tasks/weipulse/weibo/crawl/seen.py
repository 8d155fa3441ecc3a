"""The exact filter of ids that have been seen."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np
from pyroaring import BitMap64

# Below this, sorting and merging a batch costs more than it saves.
_LARGE_BATCH = 1 << 16


class SeenIds:
    """A Roaring bitmap: two bytes or less for each id, and any unsigned 64-bit value fits."""

    def __init__(self, saved: bytes | None = None) -> None:
        self._ids = BitMap64.deserialize(saved) if saved else BitMap64()

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[int]:
        return iter(self._ids)

    def __contains__(self, id_: int) -> bool:
        return id_ in self._ids

    def add_new(self, ids: Iterable[int] | np.ndarray) -> BitMap64:
        """Remember the ids, and give those that were not known yet, in rising order."""
        new = _bitmap(ids) - self._ids
        if len(new) < _LARGE_BATCH:
            self._ids.update(new.to_array())
        else:
            self._ids |= new
            self._ids.run_optimize()
            self._ids.shrink_to_fit()
        return new

    def discard(self, id_: int) -> None:
        self._ids.discard(id_)

    def to_bytes(self) -> bytes:
        """In Roaring's portable format."""
        return self._ids.serialize()


def _bitmap(ids: Iterable[int] | np.ndarray) -> BitMap64:
    if not isinstance(ids, np.ndarray):
        return BitMap64(ids)
    # In order, each id lands at the end of the block that the last one touched.
    ordered = array("Q")
    ordered.frombytes(np.sort(ids.astype(np.uint64, copy=False)).view(np.uint8).data)
    return BitMap64(ordered)
