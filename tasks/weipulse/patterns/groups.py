"""Deal the frequent items into groups of about equal work."""

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel

_HEAVIEST = 1_000_000


@kernel
def estimate_loads(counts: Array, company: Array, min_count: int) -> Array:
    """The relative work of mining each item's itemsets. Items come by rank.

    It grows with the baskets that the item has to spare, and steeply with the number of more
    frequent items in each. `company` sums the lengths of those baskets.
    """
    share_before = (np.cumsum(counts) - counts) / max(1, counts.sum())
    prefix_length = company / counts * share_before
    loads = (counts - min_count + 1) * (1 + prefix_length) ** 4
    return np.ceil(loads / loads.max() * _HEAVIEST).astype(np.int64)


def deal(loads: Array, groups: int) -> Array:
    """Each item, from the heaviest, goes to the lightest group so far."""
    if groups == 1:
        return np.zeros(len(loads), np.int64)
    return _deal_in_turn(loads, np.argsort(-loads, kind="stable"), groups)


@kernel
def _deal_in_turn(loads: Array, order: Array, groups: int) -> Array:
    totals = np.zeros(groups, np.int64)
    group_of = np.empty(len(loads), np.int64)
    for item in order:
        group_of[item] = totals.argmin()
        totals[group_of[item]] += loads[item]
    return group_of
