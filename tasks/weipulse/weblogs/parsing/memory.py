"""Search and hash bytes inside kernels, many at a time.

Text is named by raw addresses, `start` up to `end`, which spares numba its reference counts.
These functions may load up to 32 bytes past `end`, so all text lies in padded buffers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64

from weipulse.engine.kernels import inlined, intrinsic
from weipulse.engine.lines import PADDING

TAB, NEWLINE, RETURN, SPACE, QUOTE, BACKSLASH = b'\t\n\r "\\'
DASH, DOT, COMMA, COLON, SLASH, EQUALS, PERCENT, PLUS, ZERO = b"-.,:/=%+0"

_LOWER_A = ord("a")
_VECTOR_BYTES = 32
_BYTE, _WORD, _DOUBLE_WORD = ir.IntType(8), ir.IntType(64), ir.IntType(128)
# Digits of pi. Hashes are stored, so these and the functions that use them must never change.
_SALT_A, _SALT_B = 0x243F6A8885A308D3, 0x13198A2E03707344


def padded(text: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(bytearray().join([text, bytes(PADDING)]), np.uint8)[: len(text)]


def _on_integers(count: int, generate: Callable[..., ir.Value]) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return generate(builder, *arguments)

    return int64(*[int64] * count), lower


def _load(builder: ir.IRBuilder, address: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=1)


@intrinsic
def byte_at(context: Any, address: Any) -> Any:
    return _on_integers(1, lambda builder, at: builder.zext(_load(builder, at, _BYTE), _WORD))


@intrinsic
def _word_at(context: Any, address: Any) -> Any:
    return _on_integers(1, lambda builder, at: _load(builder, at, _WORD))


@intrinsic
def _distance_to(context: Any, address: Any, byte: Any) -> Any:
    """How far into the vector at `address` the byte first stands; its length if nowhere."""

    def generate(builder: ir.IRBuilder, at: ir.Value, wanted: ir.Value) -> ir.Value:
        vector, lane = ir.VectorType(_BYTE, _VECTOR_BYTES), ir.IntType(32)
        first = builder.insert_element(vector(None), builder.trunc(wanted, _BYTE), lane(0))
        everywhere = builder.shuffle_vector(first, first, ir.VectorType(lane, _VECTOR_BYTES)(None))
        equal = builder.icmp_unsigned("==", _load(builder, at, vector), everywhere)
        bits = builder.bitcast(equal, ir.IntType(_VECTOR_BYTES))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), _WORD)

    return _on_integers(2, generate)


@intrinsic
def _fold(context: Any, left: Any, right: Any) -> Any:
    """Both halves of the 128-bit product, combined."""

    def generate(builder: ir.IRBuilder, *factors: ir.Value) -> ir.Value:
        product = builder.mul(*(builder.zext(factor, _DOUBLE_WORD) for factor in factors))
        high = builder.lshr(product, _DOUBLE_WORD(64))
        return builder.trunc(builder.xor(product, high), _WORD)

    return _on_integers(2, generate)


@inlined
def find(start: int, end: int, byte: int) -> int:
    """The byte's first address, or `end`."""
    while start < end:
        distance = _distance_to(start, byte)
        if distance < min(_VECTOR_BYTES, end - start):
            return start + distance
        start += _VECTOR_BYTES
    return end


@inlined
def find_closing_quote(start: int, end: int) -> int:
    at = find(start, end, QUOTE)
    while at < end and byte_at(at - 1) == BACKSLASH:
        backslashes = 0
        while at - backslashes > start and byte_at(at - backslashes - 1) == BACKSLASH:
            backslashes += 1
        if backslashes % 2 == 0:
            break
        at = find(at + 1, end, QUOTE)
    return at


@inlined
def short_word(start: int, end: int) -> int:
    """Up to eight bytes as one number, the first in its lowest bits."""
    length = min(max(0, end - start), 8)
    # One shift by all 64 bits is not defined.
    return _word_at(start) & ~(-1 << 4 * length << 4 * length)


def as_word(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


@inlined
def starts_with(start: int, end: int, prefix: int, length: int) -> bool:
    if end - start < length:
        return False
    while length > 8:
        if _word_at(start) != _word_at(prefix):
            return False
        start, prefix, length = start + 8, prefix + 8, length - 8
    return short_word(start, start + length) == short_word(prefix, prefix + length)


@inlined
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= ZERO + 9


@inlined
def is_letter(byte: int) -> bool:
    return _LOWER_A <= byte | 32 < _LOWER_A + 26


@inlined
def hex_digit(byte: int) -> int:
    """-1 for any other byte."""
    if is_digit(byte):
        return byte - ZERO
    return (byte | 32) - _LOWER_A + 10 if _LOWER_A <= byte | 32 < _LOWER_A + 6 else -1


@inlined
def is_blank(start: int, end: int) -> bool:
    """Logs write a dash for a missing value."""
    return start == end or (end - start == 1 and byte_at(start) == DASH)


@inlined
def mix(left: int, right: int) -> int:
    return _fold(_fold(left ^ _SALT_A, right ^ _SALT_B) ^ left, _SALT_A) ^ right


@inlined
def hash_bytes(start: int, end: int, seed: int) -> int:
    state = _fold(seed ^ _SALT_B, (end - start) ^ _SALT_A)
    if end - start < 16:
        state = _fold(short_word(start, end) ^ _SALT_A, short_word(start + 8, end) ^ state)
        return _fold(state, _SALT_B)
    # Two products are under way at once. The last blocks overlap those before them.
    other = state ^ _SALT_A
    for at in range(start, end - 32, 32):
        state, other = _absorb(state, at), _absorb(other, at + 16)
    return _fold(_absorb(state, max(start, end - 32)), _absorb(other, end - 16))


@inlined
def _absorb(state: int, at: int) -> int:
    return _fold(_word_at(at) ^ _SALT_A, _word_at(at + 8) ^ state)


@inlined
def hash_ignoring_case(start: int, end: int) -> int:
    state = end - start
    for at in range(start, end, 8):
        state = _fold((short_word(at, end) | 0x2020202020202020) ^ _SALT_A, state ^ _SALT_B)
    return state
