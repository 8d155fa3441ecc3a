"""Check PFP against mlxtend's serial FP-growth, on the most frequent pages."""

import numpy as np
import polars as pl

from weipulse.errors import PermanentError
from weipulse.patterns.baskets import Baskets, count_label_sets

AUDITED_PAGES = 12


def check_against_mlxtend(
    baskets: Baskets,
    pages: pl.Series,
    itemsets: pl.DataFrame,
    min_count: int,
    max_length: int | None,
) -> int:
    """Give the number of itemsets over `pages`, which both miners must agree on."""
    if pages.is_empty():
        return 0
    among_pages = pl.col("items").list.eval(pl.element().is_in(pages.to_list())).list.all()
    listed = itemsets.filter(among_pages).select("items", "count").rows()
    ours = {(tuple(sorted(items)), count) for items, count in listed}
    theirs = _serial_itemsets(baskets, pages, min_count, max_length)
    if ours != theirs or len(listed) != len(ours):
        raise PermanentError(
            f"The audit failed, so nothing was published: over the top {len(pages)} pages PFP "
            f"found {len(listed):,} itemsets and mlxtend {len(theirs):,}. Only PFP has "
            f"{sorted(ours - theirs)[:3]}, and only mlxtend {sorted(theirs - ours)[:3]}. "
            "This is a fault in weipulse or in the cluster; please report it."
        )
    return len(ours)


def _serial_itemsets(
    baskets: Baskets, pages: pl.Series, min_count: int, max_length: int | None
) -> set[tuple[tuple[str, ...], int]]:
    # `fpgrowth` is these two behind a one-hot frame, which has no weights and no exact count.
    # With weights the tree has at most 4,096 paths, however many sessions there are.
    from mlxtend.frequent_patterns.fpcommon import FPTree
    from mlxtend.frequent_patterns.fpgrowth import fpg_step

    held, weights = count_label_sets(baskets, pages.to_arrow(), np.arange(len(pages)))
    is_frequent = weights @ held >= min_count
    tree = FPTree()
    for row, weight in zip(held & is_frequent, weights.tolist(), strict=True):
        tree.insert_itemset(pages.filter(pl.Series(row)).to_list(), weight)
    found = fpg_step(tree, min_count, None, max_length, 0)
    return {(tuple(sorted(items)), count) for count, items in found}
