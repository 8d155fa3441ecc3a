"""The rankings that daily runs publish."""

import polars as pl

from weipulse.store.table import Table

EVERYONE = "_all"

# `day` is the window's last day and `days` its length. `board` is `active`, or `noticed` for
# the reposts and comments that a user received.
RANKINGS = Table(
    "rankings",
    keys=("group", "days", "day"),
    schema={
        "board": pl.String,
        "rank": pl.Int64,
        "uid": pl.Int64,
        "name": pl.String,
        "total": pl.Int64,
        "posts": pl.Int64,
        "reposts": pl.Int64,
        "comments": pl.Int64,
        "score": pl.Float64,
        "relative": pl.Float64,
        "previous_rank": pl.Int64,
        "change": pl.Int64,
        "coverage": pl.String,
    },
)
