"""SipHash-1-3, the keyed hash that stands between an address or a line and the store.

hashlib would cost a Python call for each row.
"""

from typing import TypeAlias

import numpy as np

from weipulse.engine.kernels import inlined, kernel

_State: TypeAlias = tuple[np.uint64, np.uint64, np.uint64, np.uint64]
_INITIAL = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").astype(np.uint64)


def initial_state(key: bytes) -> np.ndarray:
    """From the key's first 16 bytes."""
    return _INITIAL ^ np.frombuffer(key[:16] * 2, "<u8")


def keyed_hashes(key: bytes, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(first), np.int64)
    hash_pairs(initial_state(key), first, second, hashes)
    return hashes


@kernel
def hash_pairs(initial: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    """The hash of each row's two 64-bit integers."""
    start = initial[0], initial[1], initial[2], initial[3]
    for row in range(len(first)):
        state = _absorb(_absorb(start, np.uint64(first[row])), np.uint64(second[row]))
        a, b, c, d = _absorb(state, np.uint64(16 << 56))
        a, b, c, d = _round(_round(_round((a, b, c ^ np.uint64(0xFF), d))))
        out[row] = a ^ b ^ c ^ d


@inlined
def _absorb(state: _State, word: np.uint64) -> _State:
    a, b, c, d = _round((state[0], state[1], state[2], state[3] ^ word))
    return a ^ word, b, c, d


@inlined
def _round(state: _State) -> _State:
    a, b, c, d = state
    a, c = a + b, c + d
    b, d = _rotate(b, 13) ^ a, _rotate(d, 16) ^ c
    a, c = _rotate(a, 32) + d, c + b
    b, d = _rotate(b, 17) ^ c, _rotate(d, 21) ^ a
    return a, b, _rotate(c, 32), d


@inlined
def _rotate(word: np.uint64, bits: int) -> np.uint64:
    return word << np.uint64(bits) | word >> np.uint64(64 - bits)
