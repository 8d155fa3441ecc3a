"""The exact filter of ids that have been seen."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

import numpy as np
from pyroaring import BitMap64

# One bitmap grown in place takes twice the memory: its blocks keep spare room, and leave holes
# where they move. A segment is small enough to be built anew, at its exact size.
_SEGMENT_BITS = 26
_WORTH_REBUILDING = 1 << 15
_LARGE_BATCH = 1 << 14


class SeenIds:
    """Segments of Roaring bitmap: about two bytes an id, and any unsigned 64-bit value fits."""

    def __init__(self, saved: bytes | None = None) -> None:
        self._segments: dict[int, BitMap64] = defaultdict(BitMap64)
        if saved:
            self.add_new(BitMap64.deserialize(saved).to_array())

    def __len__(self) -> int:
        return sum(map(len, self._segments.values()))

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._segments[key] for key in sorted(self._segments))

    def __contains__(self, id_: object) -> bool:
        return isinstance(id_, int) and id_ in self._segments.get(id_ >> _SEGMENT_BITS, ())

    def add_new(self, ids: Collection[int] | np.ndarray) -> Sequence[int]:
        """Remember the ids, and give those that were not known yet, in rising order."""
        if len(ids) >= _LARGE_BATCH:
            return self._add_many(ids)
        new = []
        for id_ in sorted(map(int, ids)):
            segment = self._segments[id_ >> _SEGMENT_BITS]
            if id_ not in segment:
                segment.add(id_)
                new.append(id_)
        return new

    def _add_many(self, ids: Collection[int] | np.ndarray) -> Sequence[int]:
        new = array("Q")
        for key, batch in _by_segment(ids):
            known = self._segments[key]
            unknown = batch - known
            unknown_ids = unknown.to_array()
            new += unknown_ids
            if len(known) + len(unknown) < _WORTH_REBUILDING:
                known.update(unknown_ids)
            else:
                self._segments[key] = known | unknown
        return new

    def discard(self, id_: int) -> None:
        self._segments[id_ >> _SEGMENT_BITS].discard(id_)

    def to_bytes(self) -> bytes:
        """In Roaring's portable 64-bit format."""
        whole = BitMap64()
        for segment in self._segments.values():
            whole.update(segment.to_array())
        return whole.serialize()


def _by_segment(ids: Collection[int] | np.ndarray) -> Iterator[tuple[int, BitMap64]]:
    ordered = ids.astype(np.uint64) if isinstance(ids, np.ndarray) else np.fromiter(ids, np.uint64)
    ordered.sort()
    start = 0
    while start < len(ordered):
        key = int(ordered[start]) >> _SEGMENT_BITS
        last_of_segment = np.uint64((key + 1 << _SEGMENT_BITS) - 1)
        end = int(ordered.searchsorted(last_of_segment, "right"))
        yield key, BitMap64(array("Q", ordered[start:end].tobytes()))
        start = end
