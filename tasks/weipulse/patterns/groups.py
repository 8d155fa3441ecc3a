"""Deal the frequent items into groups of about equal work."""

import numpy as np

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel

_HEAVIEST = 1_000_000


def estimate_loads(counts: Array, company: Array, min_count: int) -> Array:
    """The relative work of mining each item's itemsets. Items come by rank.

    It grows with the baskets that the item has to spare, and steeply with the number of more
    frequent items in each. `company` sums the lengths of those baskets.
    """
    share_before = (np.cumsum(counts) - counts) / max(1, counts.sum())
    prefix_length = company / counts * share_before
    loads = (counts - min_count + 1) * (1 + prefix_length) ** 4
    return np.ceil(loads / loads.max(initial=1) * _HEAVIEST).astype(np.int64)


@kernel
def deal(loads: Array, heaviest_first: Array, groups: int) -> Array:
    """Each item in turn goes to the lightest group."""
    totals = np.zeros(groups, np.int64)
    group_of = np.empty(len(loads), np.int64)
    for item in heaviest_first:
        group_of[item] = totals.argmin()
        totals[group_of[item]] += loads[item]
    return group_of
