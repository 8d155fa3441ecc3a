"""Deal the frequent items into groups of about equal work."""

import numpy as np

from weipulse.engine.kernels import kernel
from weipulse.patterns.arrays import Array


def estimate_loads(counts: Array, company: Array, transactions: int, min_count: int) -> Array:
    """The work of mining each item's itemsets. Items come by rank."""
    earlier = np.cumsum(counts) / counts.sum()
    prefix = company / counts * earlier
    return counts * (1 + prefix)


@kernel
def deal(loads: Array, heaviest_first: Array, groups: int) -> Array:
    """Each item in turn goes to the lightest group."""
    totals = np.zeros(groups, np.int64)
    group_of = np.empty(len(loads), np.int64)
    for item in heaviest_first:
        group_of[item] = totals.argmin()
        totals[group_of[item]] += loads[item]
    return group_of
