"""Suggest links: pairs of pages that are strongly associated, with no link seen between them."""

from pathlib import Path

import numpy as np
import polars as pl

from weipulse.engine.arrays import Array
from weipulse.engine.kernels import kernel
from weipulse.errors import InputError
from weipulse.patterns.baskets import Baskets, places_in, read_batches
from weipulse.patterns.jobs import ranked
from weipulse.patterns.recommendations import as_logged
from weipulse.patterns.rows import Rows, row_of
from weipulse.patterns.tables import LINKS
from weipulse.tabular.read import LINE, read_table

_MOST_CANDIDATES = 3000
_LEAST_CONFIDENCE = 0.1
_LEAST_LIFT = 1.5
_Z_OF_95_PERCENT = 1.96
_PAIR = ["source", "target"]


def suggest_links(
    baskets: Baskets,
    itemsets: pl.DataFrame,
    transactions: int,
    steps: pl.DataFrame,
    known: pl.DataFrame,
) -> pl.DataFrame:
    """`steps` are the stored moves, and `known` any links that the site lists.

    A suggestion points the way that most visitors go. It is ranked by the visitors that surely go
    on from its source to its target, beyond those that chance would send there.
    """
    moves = steps.group_by(_PAIR).agg(pl.col("count").sum().alias("moves"), pl.col("linked").sum())
    seen = moves.filter(pl.col("linked") > 0) if has_referrers(steps) else moves
    links = pl.concat([seen.select(_PAIR), known.select(_PAIR)])
    both_ways = pl.concat([links, links.select(source="target", target="source")])
    unlinked = _pairs(itemsets, transactions).join(both_ways, on=_PAIR, how="anti")
    # No more visitors can go on to a page than see both, so this keeps the best candidates.
    candidates = _strongest(unlinked, "together", transactions)
    followed = _count_followers(baskets, candidates)
    most_go_this_way = 2 * pl.col("followed") + (pl.col("source") < pl.col("target")) > pl.col(
        "together"
    )
    best = _strongest(
        candidates.with_columns(followed).filter(most_go_this_way), "followed", transactions
    )
    return (
        best.join(moves, on=_PAIR, how="left", maintain_order="left")
        .join(_detours(best, moves), on=_PAIR, how="left", maintain_order="left")
        .with_columns(pl.col("moves").fill_null(0))
        .select(list(LINKS.schema))
    )


def listed_links(path: Path | None) -> pl.DataFrame:
    """The links in the site's own table of them, if it has one."""
    if path is None:
        return pl.DataFrame(schema=dict.fromkeys(_PAIR, pl.String))
    table = read_table(path, header=_PAIR).drop(LINE)
    if table.width < 2:
        raise InputError(f"{path} needs two columns, source and target, with a link in each row.")
    table = table.select(_PAIR if {*_PAIR} <= {*table.columns} else table.columns[:2]).drop_nulls()
    table.columns = _PAIR
    pages = {page: as_logged(page) for page in pl.concat(table.get_columns()).unique()}
    return table.select(pl.all().replace(pages))


def has_referrers(steps: pl.DataFrame) -> bool:
    """Without them, any move straight from page to page has to count as a link."""
    return bool(steps["linked"].sum())


def _pairs(itemsets: pl.DataFrame, transactions: int) -> pl.DataFrame:
    """Each frequent pair with enough lift, both ways round."""
    pages = pl.col("items").list
    singles = itemsets.filter(pages.len() == 1).select(page=pages.first(), visitors="count")
    pairs = itemsets.filter(pages.len() == 2)
    directed = pl.concat(
        pairs.select(source=pages.get(end), target=pages.get(1 - end), together="count")
        for end in (0, 1)
    )
    lift = pl.col("together") * transactions / (pl.col("sources") * pl.col("targets"))
    return (
        directed.join(singles.select(source="page", sources="visitors"), on="source")
        .join(singles.select(target="page", targets="visitors"), on="target")
        .with_columns(lift=lift)
        .filter(pl.col("lift") >= _LEAST_LIFT)
    )


def _strongest(pairs: pl.DataFrame, visitors: str, transactions: int) -> pl.DataFrame:
    confidence = pl.col(visitors) / pl.col("sources")
    surely = _lower_bound(confidence, pl.col("sources"))
    gain = (surely - pl.col("targets") / transactions) * pl.col("sources")
    return (
        pairs.with_columns(confidence=confidence, gain=gain)
        .filter(pl.col("confidence") >= _LEAST_CONFIDENCE, pl.col("gain") > 0)
        .sort("gain", *_PAIR, descending=[True, False, False])
        .head(_MOST_CANDIDATES)
    )


def _count_followers(baskets: Baskets, pairs: pl.DataFrame) -> pl.Series:
    """For each pair, the baskets in which the source comes before the target."""
    pages = pl.concat(pairs.select(_PAIR).get_columns()).unique().to_arrow()
    before = np.zeros((len(pages), len(pages)), np.uint32)
    for batch in read_batches(baskets.whole, baskets.column, baskets.longest) if len(pages) else ():
        count_in_order(ranked(batch, pages), before)
    sources, targets = (places_in(pages, pairs[end].to_arrow(), 0) for end in _PAIR)
    return pl.Series("followed", before[sources, targets], pl.Int64)


@kernel
def count_in_order(rows: Rows, before: Array) -> None:
    for row in range(len(rows.weights)):
        items = row_of(rows, row)
        for place, first in enumerate(items):
            for later in items[place + 1 :]:
                before[first, later] += 1


def _lower_bound(share: pl.Expr, trials: pl.Expr) -> pl.Expr:
    """Wilson's, so that 3 visitors of 3 weigh less than 80 of 100."""
    spread = _Z_OF_95_PERCENT**2 / trials
    margin = (spread * share * (1 - share) + spread**2 / 4).sqrt()
    return (share + spread / 2 - margin) / (1 + spread)


def _detours(pairs: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    """The page that could carry the most visitors from each source to its target."""
    leaving = moves.select("source", via="target", leaving="moves")
    arriving = moves.select("target", via="source", arriving="moves")
    return (
        pairs.select(_PAIR)
        .join(leaving, on="source")
        .join(arriving, on=["via", "target"])
        .sort(pl.min_horizontal("leaving", "arriving"), "via", descending=[True, False])
        .unique(_PAIR, keep="first")
        .select(*_PAIR, "via")
    )
