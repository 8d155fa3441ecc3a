"""Explain a run that passed its budget of itemsets."""

import numpy as np
import polars as pl

from weipulse.errors import InputError
from weipulse.patterns.baskets import Baskets, read_batches
from weipulse.patterns.item_counts import ItemCounts
from weipulse.patterns.jobs import ranked
from weipulse.patterns.request import Request
from weipulse.patterns.sorting import sort_items
from weipulse.patterns.thresholds import support_for

_BASKETS_NAMED = 5


class TooManyItemsetsError(InputError):
    """The output budget was passed. `min_count` is one that fits."""

    def __init__(self, message: str, min_count: int = 0) -> None:
        super().__init__(message)
        self.min_count = min_count


def too_many(
    baskets: Baskets, counts: ItemCounts, request: Request, asked: int, fitting: int
) -> TooManyItemsetsError:
    total = counts.transactions
    if fitting > counts.highest:
        mend = f"No count that an item reaches would fit; from {fitting:,} there are none."
    else:
        mend = f"A count of {fitting:,} (support {support_for(fitting, total)}) would fit."
    culprits = ", ".join(
        f"{baskets.noun} {name} ({size:,})" for name, size in _fullest(baskets, counts, asked)
    )
    other_kinds = "closed or maximal sets, " if request.kind == "all" else ""
    return TooManyItemsetsError(
        f"A count of {asked:,} passes the budget of {request.budget:,} itemsets, so nothing "
        f"was kept. {mend} The frequent items are most numerous in {culprits}. You can also ask "
        f"for {other_kinds}a maximum length or a larger max_itemsets.",
        fitting,
    )


def _fullest(baskets: Baskets, counts: ItemCounts, min_count: int) -> list[tuple[object, int]]:
    """The baskets with the most frequent items, each with their number."""
    frequent, _, _ = counts.frequent(min_count)
    fullest, seen = [], 0
    whole = baskets.whole
    ids = whole.batches([baskets.id_column]) if baskets.id_column else None
    for batch in read_batches(whole, baskets.column, None):
        rows = ranked(batch, frequent)
        # Weights follow their rows, so they can carry each row's place.
        rows.weights[:] = np.arange(batch.size)
        rows = sort_items(rows, len(frequent))
        names = pl.Series(next(ids).column(0)) if ids else pl.Series(np.arange(batch.size) + seen)
        sizes = pl.DataFrame({"name": names.gather(rows.weights), "size": np.diff(rows.starts)})
        fullest.append(
            sizes.sort("size", descending=True, maintain_order=True).head(_BASKETS_NAMED)
        )
        seen += batch.size
    best = pl.concat(fullest).sort("size", descending=True, maintain_order=True)
    best = best.filter(2 * pl.col("size") >= pl.col("size").max())
    return list(best.head(_BASKETS_NAMED).iter_rows())
