"""What the crawler stores beside the tables that it shares with the importers."""

import polars as pl

from weipulse.store import Table

# Lists other than timelines that were not seen in full. `list` is follows, members, super_topic,
# comments, reposts or full_text. `group` is set where the gap arose in finding a group's members.
GAPS = Table(
    "crawl_gaps",
    keys=("day",),
    schema={
        "group": pl.String,
        "uid": pl.Int64,
        "list": pl.String,
        "post_id": pl.Int64,
        "status": pl.String,
        "reason": pl.String,
    },
)
