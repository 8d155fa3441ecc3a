"""Compile this package's kernels."""

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.patterns.api import association_rules, frequent_itemsets
from weipulse.patterns.baskets import Baskets, read_batches
from weipulse.patterns.inputs import as_item_lists
from weipulse.patterns.jobs import ranked
from weipulse.patterns.links import count_in_order
from weipulse.patterns.rows import WORD_BITS
from weipulse.patterns.sorting import sort_items


def warm_up() -> None:
    for baskets in ([["a", "b"], ["a"]], [[1, 2], [1]]):
        association_rules(frequent_itemsets(baskets, min_count=1))
    for kind in (pl.Int32, pl.Int64):
        for item in (2, -2):
            frequent_itemsets(pl.Series([[1, item], [1]], dtype=pl.List(kind)), min_count=1)
    frequent_itemsets([list(range(WORD_BITS + 1))], min_count=1, max_length=1, groups=3)
    table = pa.Table.from_arrays([as_item_lists([["a"]])], ["items"])
    [batch] = read_batches(Baskets([table]).whole, "items", None)
    count_in_order(sort_items(ranked(batch, batch.names), 1), np.zeros((1, 1), np.uint32))
