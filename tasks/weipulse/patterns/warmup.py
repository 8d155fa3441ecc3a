"""Compile this package's kernels."""

from weipulse.patterns.api import association_rules, frequent_itemsets


def warm_up() -> None:
    for baskets in ([["a", "b"], ["a"]], [[1, 2], [1]]):
        association_rules(frequent_itemsets(baskets, min_count=1))
