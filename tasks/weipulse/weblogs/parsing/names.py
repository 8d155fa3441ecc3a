"""Small fixed sets of names that kernels look up, ignoring case."""

from collections.abc import Iterable, Mapping

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.weblogs.parsing.memory import hash_ignoring_case, padded


def name_table(numbers: Mapping[str, int]) -> np.ndarray:
    """An open-addressing table of hashes and numbers, which are -1 in empty rows."""
    table = np.full((4 << len(numbers).bit_length(), 2), -1, np.int64)
    for name, number in numbers.items():
        _insert(table, padded(name.encode()), number)
    return table


def name_set(names: Iterable[str]) -> np.ndarray:
    return name_table(dict.fromkeys(names, 0))


@inlined
def _row_of(table: np.ndarray, name_hash: int) -> int:
    row = name_hash & (len(table) - 1)
    while table[row, 1] >= 0 and table[row, 0] != name_hash:
        row = (row + 1) & (len(table) - 1)
    return row


@kernel
def _insert(table: np.ndarray, name: np.ndarray, number: int) -> None:
    start = int(np.int64(name.ctypes.data))
    name_hash = hash_ignoring_case(start, start + len(name))
    row = _row_of(table, name_hash)
    table[row, 0], table[row, 1] = name_hash, number


@inlined
def number_of(table: np.ndarray, name_hash: int) -> int:
    return table[_row_of(table, name_hash), 1]
