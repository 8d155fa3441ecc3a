"""Suggest links: pairs of pages that are strongly associated, with no link seen between them."""

from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.patterns.recommendations import as_logged
from weipulse.patterns.tables import LINKS
from weipulse.tabular.read import LINE, read_table

_MOST_SUGGESTIONS = 1000
_LEAST_CONFIDENCE = 0.1
_LEAST_LIFT = 1.5
_Z_OF_95_PERCENT = 1.96
_PAIR = ["source", "target"]


def suggest_links(
    itemsets: pl.DataFrame, transactions: int, steps: pl.DataFrame, known: pl.DataFrame
) -> pl.DataFrame:
    """`steps` are the stored moves, and `known` any links that the site lists.

    A pair is ranked by the visitors that it surely has beyond chance, as a share of its source's.
    """
    moves = steps.group_by(_PAIR).agg(pl.col("count").sum().alias("moves"), pl.col("linked").sum())
    seen = moves.filter(pl.col("linked") > 0) if has_referrers(steps) else moves
    links = pl.concat([seen.select(_PAIR), known.select(_PAIR)])
    both_ways = pl.concat([links, links.select(source="target", target="source")])
    surely = _lower_bound(pl.col("confidence"), pl.col("sources"))
    best = (
        _pairs(itemsets, transactions)
        .join(both_ways, on=_PAIR, how="anti")
        .with_columns(gain=surely - pl.col("targets") / transactions)
        .filter(
            pl.col("confidence") >= _LEAST_CONFIDENCE,
            pl.col("lift") >= _LEAST_LIFT,
            pl.col("gain") > 0,
        )
        .sort("gain", *_PAIR, descending=[True, False, False])
        .head(_MOST_SUGGESTIONS)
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
    """Each frequent pair, from its rarer page, which is the more confident way round."""
    pages = pl.col("items").list
    singles = itemsets.filter(pages.len() == 1).select(page=pages.first(), visitors="count")
    pairs = itemsets.filter(pages.len() == 2)
    directed = pl.concat(
        pairs.select(source=pages.get(end), target=pages.get(1 - end), together="count")
        for end in (0, 1)
    )
    sources, targets = pl.col("sources"), pl.col("targets")
    return (
        directed.join(singles.select(source="page", sources="visitors"), on="source")
        .join(singles.select(target="page", targets="visitors"), on="target")
        .filter(
            (sources < targets) | ((sources == targets) & (pl.col("source") < pl.col("target")))
        )
        .with_columns(
            confidence=pl.col("together") / sources,
            lift=pl.col("together") * transactions / (sources * targets),
        )
    )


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
