"""Words are known by a 64-bit hash, and looked up in flat open-addressed tables.

Stored models hold these hashes, so `extend` must never change.
"""

import numpy as np

from weipulse.engine.kernels import inlined, kernel, prefetch

EMPTY_HASH = np.uint64(0x243F6A8885A308D3)
ABSENT = -1
# A slot holds a hash's upper 40 bits and a 24-bit value, so a look-up reads memory once.
_VALUE_BITS = np.uint64((1 << 24) - 1)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@inlined
def extend(hashed: np.uint64, code: int) -> np.uint64:
    mixed = (hashed ^ np.uint64(code)) * _MULTIPLIER
    return mixed ^ mixed >> np.uint64(29)


@inlined
def hash_span(characters: np.ndarray, start: int, end: int) -> np.uint64:
    hashed = EMPTY_HASH
    for at in range(start, end):
        hashed = extend(hashed, characters[at])
    return hashed


def new_table(entries: int) -> np.ndarray:
    return np.zeros(1 << int(2 * entries + 1).bit_length(), np.uint64)


@inlined
def _slot(table: np.ndarray, hashed: np.uint64) -> np.uint64:
    last = np.uint64(len(table) - 1)
    slot = hashed & last
    while table[slot] and table[slot] ^ hashed > _VALUE_BITS:
        slot = (slot + np.uint64(1)) & last
    return slot


@inlined
def fetch(table: np.ndarray, hashed: np.uint64) -> None:
    prefetch(table, np.int64(hashed) & len(table) - 1)


@inlined
def get(table: np.ndarray, hashed: np.uint64) -> int:
    return int(np.int64(table[_slot(table, hashed)] & _VALUE_BITS)) - 1


@inlined
def put(table: np.ndarray, hashed: np.uint64, value: int) -> None:
    table[_slot(table, hashed)] = hashed & ~_VALUE_BITS | np.uint64(value + 1)


@kernel
def put_positions(table: np.ndarray, hashes: np.ndarray) -> None:
    for position in range(len(hashes)):
        put(table, hashes[position], position)
