"""Run PFP's two jobs, for the Python interface, the command and the DAG alike."""

from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from weipulse.engine import JobResult, Runner
from weipulse.engine.arrays import as_arrow
from weipulse.errors import InputError
from weipulse.patterns import search
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.budget import too_many
from weipulse.patterns.codes import Coding
from weipulse.patterns.families import Found
from weipulse.patterns.groups import estimate_loads
from weipulse.patterns.item_counts import ItemCounts
from weipulse.patterns.jobs import FAMILIES, RAISED, CountItems, MineGroups
from weipulse.patterns.miner import Goal
from weipulse.patterns.request import Request
from weipulse.patterns.thresholds import (
    support_for,
)

# A support that weipulse chooses gives no more itemsets than this.
CHOSEN_ITEMSETS = 50_000
# Closed sets are slower to find, so the search for a count that fits stops at this many.
_CLOSED_SETS_TRIED = 500_000
_KINDS = {"all": search.ALL, "closed": search.CLOSED, "maximal": search.MAXIMAL}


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
    """One job, unless a count has to be found for closed or maximal sets."""
    if counts.transactions >= search.UNREACHABLE:
        raise InputError(f"At most {search.UNREACHABLE - 1:,} transactions can be mined at once.")
    lowest = request.lowest_count(counts.transactions)
    budget = min(request.budget, CHOSEN_ITEMSETS if request.chooses_support else 1 << 62)

    def count_that_fits_closed_sets() -> int:
        """There are never more maximal sets than closed ones."""
        closed = Request(kind="closed", max_length=request.max_length, groups=request.groups)
        tried = min(budget, _CLOSED_SETS_TRIED)
        return _run(runner, baskets, counts, closed, lowest, tried, threads).min_count

    if request.chooses_support and request.kind == "maximal":
        lowest = count_that_fits_closed_sets()
    found = _run(runner, baskets, counts, request, lowest, budget, threads)
    if found.min_count > lowest and (request.kind == "maximal" or not request.chooses_support):
        fitting = found.min_count if request.kind == "all" else count_that_fits_closed_sets()
        raise too_many(baskets, counts, request, lowest, max(fitting, lowest + 1))
    itemsets = found.itemsets(counts.transactions)
    notes = _notes(baskets, counts, request, found.min_count, itemsets.height)
    return Mined(itemsets, counts.transactions, found.min_count, notes)


def _run(
    runner: Runner,
    baskets: Baskets,
    counts: ItemCounts,
    request: Request,
    lowest: int,
    budget: int,
    threads: int | None,
) -> Found:
    max_length = request.max_length or search.UNREACHABLE
    gives_up = request.kind != "all" and not request.chooses_support
    goal = Goal(_KINDS[request.kind], lowest, max_length, budget, gives_up)
    items, supports, company = counts.frequent(lowest)
    coding, result = Coding(items, baskets.item_type), JobResult({})
    if len(items):
        numbers = supports, estimate_loads(supports, company, lowest), coding.codes
        columns = [items, *map(as_arrow, numbers)]
        frequent = pa.RecordBatch.from_arrays(columns, ["item", "count", "load", "code"])
        job = MineGroups(baskets.column, baskets.longest, frequent, goal, request.groups)
        result = runner.run(job, baskets.inputs)
    if result.parts("raised"):
        goal = goal._replace(min_count=max(result.read("raised", RAISED).column(0).to_pylist()))
    return Found(result.read("families", FAMILIES), goal, coding, counts.highest, threads)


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
