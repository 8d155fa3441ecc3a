"""The tables that log preprocessing fills, and that pattern mining reads."""

import polars as pl

from weipulse.store.table import Table

# Filed under the day on which the session began.
TRANSACTIONS = Table(
    "transactions", keys=("site", "day"), schema={"session": pl.Int64, "pages": pl.List(pl.String)}
)

# Moves from one page to the next. `linked` counts those whose referrer shows a link.
STEPS = Table(
    "steps",
    keys=("site", "day"),
    schema={"source": pl.String, "target": pl.String, "count": pl.Int64, "linked": pl.Int64},
)
