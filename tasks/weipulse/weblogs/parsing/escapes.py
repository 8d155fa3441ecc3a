"""Turn logged bytes into one spelling of valid UTF-8, with no control characters."""

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.memory import BACKSLASH, PERCENT, byte_at, hex_digit

_HEX = np.frombuffer(b"0123456789ABCDEF", np.uint8)
_UNRESERVED = np.array([chr(byte).isalnum() or chr(byte) in "-._~" for byte in range(128)])
_CONTROLS = np.array(
    [dict(zip(b"btnvfr", range(8, 14), strict=True)).get(b, b) for b in range(256)]
)
_X, _U = b"xu"
# Marks a byte that must be written as %XX.
_ENCODED = 256


def decode_texts(offsets: np.ndarray, text: np.ndarray) -> pl.Series:
    """Undo the server's escapes and percent-encoding, except where that would change a URL.

    Text that is not UTF-8 keeps all its high bytes percent-encoded.
    """
    edges, decoded = _decode_each(offsets, text)
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(decoded)]
    return pl.Series(pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers))


@kernel
def _decode_each(offsets: np.ndarray, text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    base, longest = np.int64(text.ctypes.data), 0
    for index in range(len(offsets) - 1):
        longest = max(longest, offsets[index + 1] - offsets[index])
    units = np.empty(longest, np.int16)
    edges, decoded, size = np.zeros(len(offsets), np.int64), np.empty(3 * offsets[-1], np.uint8), 0
    for index in range(len(offsets) - 1):
        count = _unescape(base + offsets[index], base + offsets[index + 1], units)
        highest = 255 if _is_utf8(units, count) else 126
        for position in range(count):
            unit = units[position]
            if 32 < unit <= highest and unit != 127:
                decoded[size], size = unit, size + 1
            else:
                decoded[size], decoded[size + 1] = PERCENT, _HEX[unit >> 4 & 15]
                decoded[size + 2], size = _HEX[unit & 15], size + 3
        edges[index + 1] = size
    return edges, decoded[:size]


@inlined
def _hex_number(start: int, digits: int, end: int) -> int:
    number = 0 if start + digits <= end else -1
    for at in range(start, start + digits):
        digit = hex_digit(byte_at(at))
        number = number << 4 | digit if number >= 0 and digit >= 0 else -1
    return number


@inlined
def _unescape(at: int, end: int, units: np.ndarray) -> int:
    count = 0
    while at < end:
        unit, at = byte_at(at), at + 1
        if unit == PERCENT and _hex_number(at, 2, end) >= 0:
            unit, at = _hex_number(at, 2, end), at + 2
            unit += 0 if unit >= 128 or _UNRESERVED[unit] else _ENCODED
        elif unit == BACKSLASH and byte_at(at) == _X and _hex_number(at + 1, 2, end) >= 0:
            unit, at = _hex_number(at + 1, 2, end), at + 3
        elif unit == BACKSLASH and byte_at(at) == _U and _hex_number(at + 1, 4, end) >= 0:
            point, at = _hex_number(at + 1, 4, end), at + 5
            if 0xD800 <= point < 0xDC00 and _hex_number(at + 2, 4, end) >= 0xDC00:
                point = 0x10000 + ((point & 0x3FF) << 10) + (_hex_number(at + 2, 4, end) & 0x3FF)
                at += 6
            count = _put_utf8(point, units, count)
            continue
        elif unit == BACKSLASH and at < end:
            unit, at = _CONTROLS[byte_at(at)], at + 1
        units[count], count = unit, count + 1
    return count


@inlined
def _put_utf8(point: int, units: np.ndarray, count: int) -> int:
    following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    lead = 0xFF80 >> following & 0xFF if following else 0
    units[count] = lead | point >> 6 * following
    for index in range(1, following + 1):
        units[count + index] = 0x80 | point >> 6 * (following - index) & 0x3F
    return count + following + 1


@inlined
def _is_utf8(units: np.ndarray, count: int) -> bool:
    """Also false for the control characters U+0080 to U+009F."""
    awaited, lowest, highest = 0, 0x80, 0xBF
    for position in range(count):
        unit = units[position]
        if awaited:
            if not lowest <= unit <= highest:
                return False
            awaited, lowest, highest = awaited - 1, 0x80, 0xBF
        elif 0x80 <= unit < _ENCODED:
            if not 0xC2 <= unit <= 0xF4:
                return False
            awaited = 1 + (unit >= 0xE0) + (unit >= 0xF0)
            lowest = 0xA0 if unit in (0xC2, 0xE0) else 0x90 if unit == 0xF0 else 0x80
            highest = 0x9F if unit == 0xED else 0x8F if unit == 0xF4 else 0xBF
    return awaited == 0
