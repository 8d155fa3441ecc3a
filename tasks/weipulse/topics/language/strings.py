"""Move text between Python, Polars and the flat arrays that kernels read."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.kernels import inlined, kernel
from weipulse.errors import InputError

# Far beyond any article. The rest of a longer text is not read.
LONGEST_TEXT = 100_000


def as_texts(texts: Iterable[Any]) -> pl.Series:
    """A missing text becomes an empty one, and a lone surrogate a question mark."""
    if isinstance(texts, str | bytes | pl.DataFrame):
        raise InputError("Give the texts as a list or a column, even if there is only one.")
    if isinstance(texts, pl.Series | pa.Array | pa.ChunkedArray):
        return pl.Series(texts).cast(pl.String).fill_null("").alias("text")
    listed = list(texts)
    try:
        column = pa.array(listed, pa.large_string(), from_pandas=True)
    except (UnicodeError, pa.ArrowException):
        column = pa.array(map(_encodable, listed), pa.large_string(), size=len(listed))
    return as_texts(column)


def _encodable(text: Any) -> bytes:
    is_missing = text is None or text != text
    return b"" if is_missing else str(text).encode(errors="replace")


def in_chunks(texts: pl.Series, chunk_bytes: int = 1 << 19) -> list[pl.Series]:
    """Pieces small enough for their working arrays to stay in the processor's cache."""
    # Even an empty text takes room, for its neighbours.
    filled = np.cumsum(texts.str.len_bytes().to_numpy().astype(np.int64) + 64) // chunk_bytes
    edges = [0, *(np.flatnonzero(np.diff(filled)) + 1).tolist(), len(texts)]
    return [texts.slice(start, end - start) for start, end in pairwise(edges)]


def to_bytes(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """UTF-8, and where each text starts and ends in it."""
    column = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = column.buffers()
    starts = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
    return np.frombuffer(data or b"", np.uint8).copy(), starts.copy()


def from_bytes(data: np.ndarray, starts: np.ndarray) -> pl.Series:
    buffers = pa.py_buffer(starts), pa.py_buffer(data)
    return pl.Series("text", pa.LargeStringArray.from_buffers(len(starts) - 1, *buffers))


def to_characters(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Code points, with a zero after each text, and where each text starts."""
    return _decode(*to_bytes(texts))


@inlined
def read_character(data: np.ndarray, at: int) -> tuple[int, int]:
    """The code point at a byte, and the byte after it."""
    first = int(np.int64(data[at]))
    if first < 0x80:
        return first, at + 1
    second = data[at + 1] & 0x3F
    if first < 0xE0:
        return (first & 0x1F) << 6 | second, at + 2
    third = data[at + 2] & 0x3F
    if first < 0xF0:
        return (first & 0x0F) << 12 | second << 6 | third, at + 3
    return (first & 0x07) << 18 | second << 12 | third << 6 | data[at + 3] & 0x3F, at + 4


@inlined
def write_character(data: np.ndarray, at: int, code: int) -> int:
    if code < 0x80:
        data[at] = code
        return at + 1
    if code < 0x800:
        data[at] = 0xC0 | code >> 6
        at += 1
    elif code < 0x10000:
        data[at] = 0xE0 | code >> 12
        data[at + 1] = 0x80 | code >> 6 & 0x3F
        at += 2
    else:
        data[at] = 0xF0 | code >> 18
        data[at + 1] = 0x80 | code >> 12 & 0x3F
        data[at + 2] = 0x80 | code >> 6 & 0x3F
        at += 3
    data[at] = 0x80 | code & 0x3F
    return at + 1


@kernel
def _decode(data: np.ndarray, byte_starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    characters = np.empty(len(data) + len(byte_starts), np.int32)
    starts = np.zeros(len(byte_starts), np.int64)
    filled = 0
    for text in range(len(byte_starts) - 1):
        at = byte_starts[text]
        while at < byte_starts[text + 1]:
            characters[filled], at = read_character(data, at)
            filled += 1
        characters[filled] = 0
        filled += 1
        starts[text + 1] = filled
    return characters[:filled], starts
