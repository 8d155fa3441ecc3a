"""Compile this package's kernels."""

import numpy as np
import polars as pl

from weipulse.patterns.api import association_rules, frequent_itemsets
from weipulse.patterns.links import count_in_order
from weipulse.patterns.rows import WORD_BITS, room_for_rows


def warm_up() -> None:
    for baskets in ([["a", "b"], ["a"]], [[1, 2], [1]]):
        association_rules(frequent_itemsets(baskets, min_count=1))
    for kind in (pl.Int32, pl.Int64):
        frequent_itemsets(pl.Series([[1, 2], [1]], dtype=pl.List(kind)), min_count=1)
    frequent_itemsets([list(range(WORD_BITS + 1))], min_count=1, max_length=1, groups=3)
    count_in_order(room_for_rows(0, 0), np.zeros((0, 0), np.uint32))
