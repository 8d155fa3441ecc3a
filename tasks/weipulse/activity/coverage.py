"""Say whose counts are whole, and whose are only a lower bound."""

import polars as pl

from weipulse.store import Snapshot
from weipulse.store.weibo_tables import COVERAGE, EVENTS, STATUSES_WORST_FIRST
from weipulse.window import Window

COMPLETE = "complete"
# Crawled on some of the window's days and not on others.
PARTIAL = "partial"
# No crawl vouches for the count, as with imported data and people who only commented.
UNCHECKED = "unchecked"
_FAULTS = STATUSES_WORST_FIRST[:-1]


def coverage_marks(snapshot: Snapshot, window: Window) -> pl.DataFrame:
    """`uid` and `coverage`, for each user whom a crawl tried in the window."""
    partitions = snapshot.partitions(COVERAGE, window)
    if not partitions:
        return pl.DataFrame(schema={"uid": pl.Int64, "coverage": pl.String})
    days = [part.day for part in partitions + snapshot.partitions(EVENTS, window)]
    first, last = window.first_day or min(days), window.last_day or max(days)
    status = pl.col("status")
    mark = pl.coalesce(
        *(pl.when((status == name).any()).then(pl.lit(name)) for name in _FAULTS),
        pl.when((status == COMPLETE).sum() > (last - first).days).then(pl.lit(COMPLETE)),
        pl.lit(PARTIAL),
    )
    return snapshot.read(COVERAGE, window, ["uid", "status"]).group_by("uid").agg(coverage=mark)
