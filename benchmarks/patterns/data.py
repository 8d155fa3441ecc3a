"""The public itemset benchmarks, and the counts that they are mined at."""

import lzma
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.harness import SHARED_DATA

# The main count, a higher one that was also profiled, and two that never were: one between those
# and one below.
COUNTS = {
    "bms-webview-1": (36, 39, 38, 35),
    "bms-webview-2": (16, 26, 21, 14),
    "msweb": (5, 9, 7, 2),
    "retail": (10, 21, 15, 6),
    "chess": (1600, 1950, 1775, 1500),
    "mushroom": (813, 1250, 1000, 600),
    "connect": (54000, 57500, 55750, 51000),
}
QUICK_COUNTS = {"msweb": (60, 100, 80)}


def read_baskets(name: str, item: Callable[[str], Any] = int) -> list[list[Any]]:
    with lzma.open(SHARED_DATA / "fim" / f"{name}.dat.xz", "rt") as lines:
        return [list(map(item, line.split())) for line in lines]


def one_hot(baskets: list[list[int]]) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The matrix, and each column's item."""
    items, columns = np.unique(np.concatenate(baskets), return_inverse=True)
    starts = np.cumsum([0, *map(len, baskets)])
    return sparse.csr_matrix((np.ones(len(columns), np.uint8), columns, starts)), items


def support_of(count: int, baskets: int) -> float:
    """Half a basket less, so that rounding up in floats gives the count."""
    return (count - 0.5) / baskets


def digest(items: np.ndarray, lengths: np.ndarray, counts: np.ndarray) -> tuple[int, int]:
    """Equal for the same itemsets and counts in any order."""
    keys = pl.Series(items, dtype=pl.Int64).hash().to_numpy()
    sets = np.add.reduceat(keys, np.cumsum(lengths, dtype=np.int64) - lengths.astype(np.int64))
    return len(counts), int(pl.Series(sets + counts.astype(np.uint64)).hash().to_numpy().sum())


def digest_of_lists(lists: pl.Series, counts: np.ndarray) -> tuple[int, int]:
    return digest(lists.explode().cast(pl.Int64).to_numpy(), lists.list.len().to_numpy(), counts)
