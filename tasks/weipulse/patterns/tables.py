"""The tables of published patterns. All five are published together."""

import polars as pl

from weipulse.store.table import Table

# `day` is the window's last. A command keeps its latest result apart from the DAG's audited ones.
_KEYS = ("site", "day", "origin")
BY_DAG, BY_COMMAND = "dag", "command"
_PAGES = pl.List(pl.String)

ITEMSETS = Table("itemsets", _KEYS, {"items": _PAGES, "count": pl.Int64, "support": pl.Float64})

# Its note holds the facts of the whole result.
RULES = Table(
    "rules",
    _KEYS,
    {
        "antecedent": _PAGES,
        "consequent": _PAGES,
        "count": pl.Int64,
        "support": pl.Float64,
        "confidence": pl.Float64,
        "lift": pl.Float64,
        "leverage": pl.Float64,
        "conviction": pl.Float64,
    },
)

# The most popular pages have nothing in `seen`.
RECOMMENDATIONS = Table(
    "recommendations",
    _KEYS,
    {"seen": _PAGES, "page": pl.String, "score": pl.Float64, "count": pl.Int64},
)

LINKS = Table(
    "link_suggestions",
    _KEYS,
    {
        "source": pl.String,
        "target": pl.String,
        "together": pl.Int64,
        "followed": pl.Int64,
        "confidence": pl.Float64,
        "lift": pl.Float64,
        "moves": pl.Int64,
        "via": pl.String,
    },
)

SECTIONS = Table(
    "section_associations",
    _KEYS,
    {
        "section": pl.String,
        "other": pl.String,
        "together": pl.Int64,
        "confidence": pl.Float64,
        "lift": pl.Float64,
    },
)

PUBLISHED = (ITEMSETS, RULES, RECOMMENDATIONS, LINKS, SECTIONS)
