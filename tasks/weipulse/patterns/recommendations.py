"""Recommend the remaining page of the patterns that a visitor has otherwise seen."""

from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

import polars as pl

from weipulse.patterns.tables import RECOMMENDATIONS

# Longer patterns make the table much larger and the recommendations no better.
_LONGEST_PATTERN = 4
_PAGES_PER_PATTERN = 30
_POPULAR_PAGES = 100


def recommendation_table(
    itemsets: pl.DataFrame, items: pl.DataFrame, transactions: int
) -> pl.DataFrame:
    """A score is the confidence of `seen` -> `page`, had one more visitor gone elsewhere.

    That puts 40 of 41 above 3 of 3. `items` has each `item` and `count`, most frequent first.
    """
    popular = items.head(_POPULAR_PAGES).select(
        pl.lit([], RECOMMENDATIONS.schema["seen"]).alias("seen"),
        pl.col("item").alias("page"),
        (pl.col("count") / transactions).alias("score"),
        "count",
    )
    patterns = pl.concat(
        _completions(itemsets, length, missing)
        for length in range(2, _LONGEST_PATTERN + 1)
        for missing in range(length)
    )
    best = (
        patterns.sort("pattern", "count", "page", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("pattern") < _PAGES_PER_PATTERN)
        .select(popular.columns)
    )
    return pl.concat([popular, best.collect()])


def _completions(itemsets: pl.DataFrame, length: int, missing: int) -> pl.LazyFrame:
    """Each itemset of a length, as its page at place `missing` and the others."""
    numbered, pages = itemsets.lazy().with_row_index("pattern"), pl.col("items").list
    rest = [place for place in range(length) if place != missing]
    keys = {f"key{place}": pages.get(place) for place in range(length - 1)}
    seen = numbered.filter(pages.len() == length - 1).select(
        "pattern", seen="items", visitors="count", **keys
    )
    whole = numbered.filter(pages.len() == length).select(
        "count", page=pages.get(missing), **dict(zip(keys, map(pages.get, rest), strict=True))
    )
    return whole.join(seen, on=list(keys)).select(
        "pattern", "seen", "page", "count", score=pl.col("count") / (pl.col("visitors") + 1)
    )


def recommend(table: pl.DataFrame, pages: Sequence[str], top: int) -> pl.DataFrame:
    """The best `top` pages with their `score`, the pages that they follow from, and the `basis`."""
    visited = pl.lit(pl.Series([*pages, *map(as_logged, pages)], dtype=pl.String)).implode()
    seen = pl.col("seen").list
    is_pattern = seen.len() > 0
    return (
        # Testing one page first leaves few rows for the slower test of all.
        table.filter(seen.last().is_in(visited) | ~is_pattern)
        .lazy()
        .filter(~pl.col("page").is_in(visited), seen.eval(pl.element().is_in(visited)).list.all())
        .sort(is_pattern, "score", "count", descending=True, maintain_order=True)
        .unique("page", keep="first", maintain_order=True)
        .head(top)
        .select(
            "page",
            "score",
            because="seen",
            basis=pl.when(is_pattern).then(pl.lit("pattern")).otherwise(pl.lit("popular")),
        )
        .collect()
    )


def as_logged(page: str) -> str:
    """The stored form of an address that was copied from a browser."""
    try:
        address = urlsplit(page.strip())
    except ValueError:
        return page
    path = "/" + address.path.removeprefix("/")
    return unquote(f"{path}?{address.query}" if address.query else path)
