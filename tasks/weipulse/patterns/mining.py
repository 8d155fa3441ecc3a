"""Run PFP's two jobs, for the Python interface, the command and the DAG alike."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine import JobResult, Runner
from weipulse.errors import InputError
from weipulse.patterns import search
from weipulse.patterns.arrays import Array, view
from weipulse.patterns.baskets import Baskets, read_batches
from weipulse.patterns.families import Found
from weipulse.patterns.groups import estimate_loads
from weipulse.patterns.jobs import FAMILIES, RAISED, CountItems, MineGroups, ranked
from weipulse.patterns.request import Request
from weipulse.patterns.rows import sort_items
from weipulse.patterns.thresholds import (
    support_for,
)
from weipulse.store.parquet import read_parquet

# A support that weipulse chooses gives no more itemsets than this.
CHOSEN_ITEMSETS = 50_000
_KINDS = {"all": search.ALL, "closed": search.CLOSED, "maximal": search.MAXIMAL}
_BASKETS_NAMED = 5
_NO_ITEMS = pa.schema({"item": pa.large_string(), "count": pa.int64(), "company": pa.int64()})


class TooManyItemsetsError(InputError):
    """The output budget was passed. `min_count` is one that fits."""

    def __init__(self, message: str, min_count: int = 0) -> None:
        super().__init__(message)
        self.min_count = min_count


@dataclass(frozen=True)
class ItemCounts:
    """The first job's result: every `item` with its `count` and `company`, most frequent first."""

    table: pa.Table
    transactions: int

    @classmethod
    def from_job(cls, result: JobResult) -> "ItemCounts":
        parts = [read_parquet(p) if isinstance(p, str) else p for p in result.parts("items")]
        table = pa.concat_tables(parts or [_NO_ITEMS.empty_table()])
        return cls(table, result.counters.get("transactions", 0))

    @property
    def highest(self) -> int:
        return self.table["count"][0].as_py() if self.table.num_rows else 0

    def frequent(self, min_count: int) -> tuple[pa.Array, Array, Array]:
        """The three columns of the F-list."""
        names, *columns = (column.combine_chunks() for column in self.table.columns)
        counts, company = (view(column, np.int64) for column in columns)
        size = np.count_nonzero(counts >= min_count)
        return names[:size], counts[:size], company[:size]


@dataclass(frozen=True)
class Mined:
    """`itemsets` has `items`, `count` and `support`."""

    itemsets: pl.DataFrame
    transactions: int
    min_count: int
    notes: list[str]


def mine(runner: Runner, baskets: Baskets, request: Request, threads: int | None = None) -> Mined:
    counted = runner.run(CountItems(baskets.column, baskets.longest), baskets.inputs)
    return mine_counted(runner, baskets, ItemCounts.from_job(counted), request, threads)


def mine_counted(
    runner: Runner, baskets: Baskets, counts: ItemCounts, request: Request, threads: int | None
) -> Mined:
    """One job, except that a count for maximal sets is first found among the closed ones."""
    if counts.transactions >= search.UNREACHABLE:
        raise InputError(f"At most {search.UNREACHABLE - 1:,} transactions can be mined at once.")
    lowest = request.lowest_count(counts.transactions)
    budget = request.max_itemsets
    if request.chooses_support:
        budget = min(budget, CHOSEN_ITEMSETS)

    def count_that_fits_closed_sets() -> int:
        return _run(
            runner, baskets, counts, replace(request, kind="closed"), lowest, budget
        ).min_count

    if request.chooses_support and request.kind == "maximal":
        lowest = count_that_fits_closed_sets()
    found = _run(runner, baskets, counts, request, lowest, budget)
    if found.min_count > lowest and (request.kind == "maximal" or not request.chooses_support):
        fitting = count_that_fits_closed_sets() if request.kind == "maximal" else found.min_count
        raise _too_many(baskets, counts, request, lowest, max(fitting, lowest + 1))
    names, _, _ = counts.frequent(lowest)
    itemsets = found.itemsets(names.sort(), counts.transactions, threads)
    notes = _notes(baskets, counts, request, found.min_count, itemsets.height)
    return Mined(itemsets, counts.transactions, found.min_count, notes)


def groups_job(
    baskets: Baskets, counts: ItemCounts, request: Request, min_count: int, budget: int
) -> MineGroups:
    items, supports, company = counts.frequent(min_count)
    loads = estimate_loads(supports, company, min_count)
    return MineGroups(
        baskets.column,
        baskets.longest,
        tuple(items.to_pylist()),
        tuple(supports.tolist()),
        tuple(loads.tolist()),
        _KINDS[request.kind],
        min_count,
        request.max_length or search.UNREACHABLE,
        budget,
        request.groups,
    )


def _run(
    runner: Runner, baskets: Baskets, counts: ItemCounts, request: Request, lowest: int, budget: int
) -> Found:
    job = groups_job(baskets, counts, request, lowest, budget)
    result = runner.run(job, baskets.inputs) if job.items else JobResult({})
    if result.parts("raised"):
        lowest = max(result.read("raised", RAISED).column(0).to_pylist())
    return Found(result.read("families", FAMILIES), lowest, job.max_length, budget)


def _notes(
    baskets: Baskets, counts: ItemCounts, request: Request, min_count: int, found: int
) -> list[str]:
    total, plural = counts.transactions, f"{baskets.noun}s"
    if not total:
        return [f"There are no {plural} to mine."]
    best = counts.highest
    if best < min_count and (best < request.lowest_count(total) or not request.chooses_support):
        return [
            f"No itemset is frequent: {min_count:,} of the {total:,} {plural} were needed, "
            f"and the most frequent item is in {best:,}."
        ]
    notes = []
    if request.chooses_support:
        notes.append(
            f"No support was given, so {support_for(min_count, total)} was chosen: "
            f"at least {min_count:,} of the {total:,} {plural}."
        )
    if not found and best < min_count:
        notes.append("Any lower support gives too many itemsets. Ask for closed or shorter ones.")
    return notes


def _too_many(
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
        f"A count of {asked:,} passes the budget of {request.max_itemsets:,} itemsets, so nothing "
        f"was kept. {mend} The most frequent items are together in {culprits}. You can also ask "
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
