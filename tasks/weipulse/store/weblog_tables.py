"""The tables that log preprocessing fills, and that pattern mining reads.

Each is filed under the day on which the session began.
"""

import polars as pl

from weipulse.store.table import Table

# A transaction's pages are distinct, in the order of their first visit.
TRANSACTIONS = Table(
    "transactions", keys=("site", "day"), schema={"session": pl.Int64, "pages": pl.List(pl.String)}
)

# Moves from one page to the next, without reloads and inferred moves back. `linked` counts those
# whose referrer shows a link. A pair may have several rows in a day, which add up.
STEPS = Table(
    "steps",
    keys=("site", "day"),
    schema={"source": pl.String, "target": pl.String, "count": pl.Int64, "linked": pl.Int64},
)
