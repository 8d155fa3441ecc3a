"""Number the distinct texts of a field, so that each is cleaned only once."""

import numpy as np
import pyarrow as pa

from weipulse.engine.kernels import kernel
from weipulse.engine.lines import PADDING
from weipulse.weblogs.parsing.fields import Field
from weipulse.weblogs.parsing.memory import byte_at, find, hash_bytes, is_blank, padded

_QUESTION_MARK = ord("?")
_FIRST_CAPACITY = 1 << 10


class Interner:
    """Texts are told apart by a 64-bit hash, whose seed whoever wrote them does not know."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._count = 0
        self._slots = np.full(2 * _FIRST_CAPACITY, -1, np.int32)
        self._hashes = np.empty(_FIRST_CAPACITY, np.int64)
        self._offsets = np.zeros(_FIRST_CAPACITY + 1, np.int64)
        self._text = np.empty(0, np.uint8)

    @property
    def bytes(self) -> int:
        return int(self._offsets[self._count])

    def add(self, spans: np.ndarray, rows: np.ndarray, field: Field, most_bytes: int) -> np.ndarray:
        """Each row's number. A target gets its query back, where that is logged apart."""
        self._reserve(self._count + len(rows), self.bytes + most_bytes + len(rows) + PADDING)
        numbers, self._count = _intern(
            spans,
            rows,
            int(field),
            self._seed,
            self._count,
            self._slots,
            self._hashes,
            self._offsets,
            self._text,
        )
        return numbers

    def texts(self) -> tuple[np.ndarray, np.ndarray]:
        """Offsets, and the bytes that they cut."""
        return self._offsets[: self._count + 1], self._text

    def _reserve(self, count: int, text_bytes: int) -> None:
        if text_bytes > len(self._text):
            self._text = _enlarged(self._text[: self.bytes], 2 * text_bytes)
        if count > len(self._hashes):
            capacity = 1 << count.bit_length()
            self._hashes = _enlarged(self._hashes, capacity)
            self._offsets = _enlarged(self._offsets, capacity + 1)
            self._slots = _fill_slots(self._hashes[: self._count], 2 * capacity)


def _enlarged(array: np.ndarray, length: int) -> np.ndarray:
    larger = np.empty(length, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _fill_slots(hashes: np.ndarray, size: int) -> np.ndarray:
    slots = np.full(size, -1, np.int32)
    for number in range(len(hashes)):
        slot = hashes[number] & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = number
    return slots


@kernel
def _intern(
    spans: np.ndarray,
    rows: np.ndarray,
    field: int,
    seed: int,
    count: int,
    slots: np.ndarray,
    hashes: np.ndarray,
    offsets: np.ndarray,
    text: np.ndarray,
) -> tuple[np.ndarray, int]:
    numbers = np.empty(len(rows), np.int32)
    for index in range(len(rows)):
        row = rows[index]
        start, end = spans[row, field, 0], spans[row, field, 1]
        query, query_end = spans[row, Field.QUERY, 0], spans[row, Field.QUERY, 1]
        has_query = field == Field.TARGET and not is_blank(query, query_end)
        text_hash = hash_bytes(start, end, seed) if start else 0
        if has_query:
            text_hash = hash_bytes(query, query_end, text_hash)
        slot = text_hash & (len(slots) - 1)
        while slots[slot] >= 0 and hashes[slots[slot]] != text_hash:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            size = offsets[count]
            for at in range(start, end):
                text[size], size = byte_at(at), size + 1
            if has_query and find(start, end, _QUESTION_MARK) == end:
                text[size], size = _QUESTION_MARK, size + 1
                for at in range(query + (byte_at(query) == _QUESTION_MARK), query_end):
                    text[size], size = byte_at(at), size + 1
            slots[slot], hashes[count], offsets[count + 1] = count, text_hash, size
            count += 1
        numbers[index] = slots[slot]
    return numbers, count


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
