"""Number the distinct texts of a field, so that each is cleaned only once."""

import numpy as np
import pyarrow as pa

from weipulse.engine.kernels import inlined, kernel, prefetch
from weipulse.engine.lines import PADDING
from weipulse.weblogs.parsing.fields import Field
from weipulse.weblogs.parsing.memory import byte_at, find, hash_bytes, is_blank, padded

_QUESTION_MARK = ord("?")
_FIRST_CAPACITY = 1 << 10
_EMPTY = -1


class Interner:
    """Texts are told apart by a 64-bit hash, whose seed whoever wrote them does not know."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._count = 0
        # Open addressing: a hash and then its number, side by side.
        self._slots = np.full(4 * _FIRST_CAPACITY, _EMPTY, np.int64)
        self._offsets = np.zeros(_FIRST_CAPACITY + 1, np.int64)
        self._text = np.empty(0, np.uint8)

    @property
    def bytes(self) -> int:
        return int(self._offsets[self._count])

    def add(
        self,
        spans: np.ndarray,
        rows: np.ndarray,
        field: Field,
        most_bytes: int,
        numbers: np.ndarray,
    ) -> None:
        """Fill in each row's number. A target gets its query back, where that is logged apart."""
        self._reserve(self._count + len(rows), self.bytes + most_bytes + len(rows) + PADDING)
        state = self._seed, self._count, self._slots, self._offsets, self._text
        self._count = _intern(spans, rows, int(field), *state, numbers)

    def texts(self) -> tuple[np.ndarray, np.ndarray]:
        """Offsets, and the bytes that they cut."""
        return self._offsets[: self._count + 1], self._text

    def _reserve(self, count: int, text_bytes: int) -> None:
        if text_bytes > len(self._text):
            self._text = enlarged(self._text[: self.bytes], 2 * text_bytes)
        if count >= len(self._offsets):
            capacity = 1 << count.bit_length()
            self._offsets = enlarged(self._offsets, capacity + 1)
            old, self._slots = self._slots, np.full(4 * capacity, _EMPTY, np.int64)
            _move_slots(old, self._slots)


def enlarged(array: np.ndarray, length: int) -> np.ndarray:
    larger = np.empty(length, array.dtype)
    larger[: len(array)] = array
    return larger


@inlined
def _slot_for(slots: np.ndarray, text_hash: int) -> int:
    slot = text_hash & (len(slots) - 2)
    while slots[slot] != text_hash and slots[slot + 1] != _EMPTY:
        slot = (slot + 2) & (len(slots) - 2)
    return slot


@kernel
def _move_slots(old: np.ndarray, new: np.ndarray) -> None:
    for place in range(0, len(old), 2):
        if old[place + 1] != _EMPTY:
            slot = _slot_for(new, old[place])
            new[slot], new[slot + 1] = old[place], old[place + 1]


@inlined
def _parts(spans: np.ndarray, row: int, field: int) -> tuple[int, int, int, int]:
    query, query_end = spans[row, Field.QUERY, 0], spans[row, Field.QUERY, 1]
    if field != Field.TARGET or is_blank(query, query_end):
        query = query_end
    return spans[row, field, 0], spans[row, field, 1], query, query_end


@kernel
def _intern(
    spans: np.ndarray,
    rows: np.ndarray,
    field: int,
    seed: int,
    count: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    text: np.ndarray,
    numbers: np.ndarray,
) -> int:
    hashes = np.empty(len(rows), np.int64)
    for index in range(len(rows)):
        start, end, query, query_end = _parts(spans, rows[index], field)
        text_hash = hash_bytes(start, end, seed) if start else 0
        hashes[index] = hash_bytes(query, query_end, text_hash) if query < query_end else text_hash
        prefetch(slots, hashes[index] & (len(slots) - 2))
    for index in range(len(rows)):
        slot = _slot_for(slots, hashes[index])
        if slots[slot + 1] == _EMPTY:
            start, end, query, query_end = _parts(spans, rows[index], field)
            size = _append(text, offsets[count], start, end)
            if query < query_end and find(start, end, _QUESTION_MARK) == end:
                text[size] = _QUESTION_MARK
                size = _append(text, size + 1, query + (byte_at(query) == text[size]), query_end)
            slots[slot], slots[slot + 1], offsets[count + 1] = hashes[index], count, size
            count += 1
        numbers[index] = slots[slot + 1]
    return count


@inlined
def _append(text: np.ndarray, size: int, start: int, end: int) -> int:
    for index in range(end - start):
        text[size + index] = byte_at(start + index)
    return size + end - start


def hash_texts(texts: pa.Array) -> np.ndarray:
    """A hash of each string that is the same everywhere and for ever."""
    return _hash_each(*text_buffers(texts))


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Strings in the form that `Interner.texts` gives."""
    texts = texts.cast(pa.large_string())
    _, offsets, text = texts.buffers()
    edges = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return edges.copy(), padded(text or b"")


@kernel
def _hash_each(offsets: np.ndarray, text: np.ndarray) -> np.ndarray:
    hashes, base = np.empty(len(offsets) - 1, np.int64), np.int64(text.ctypes.data)
    for index in range(len(hashes)):
        hashes[index] = hash_bytes(base + offsets[index], base + offsets[index + 1], 0)
    return hashes
