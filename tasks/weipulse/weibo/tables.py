"""Tables that only collection reads."""

import polars as pl

from weipulse.store import Table

# Users removed on request, whom no crawl or import may bring back.
FORGOTTEN = Table("forgotten_users", schema={"uid": pl.Int64})

# The inbox's files as they were when they were last read. `modified` is in nanoseconds.
INBOX_FILES = Table(
    "inbox_files", schema={"path": pl.String, "size": pl.Int64, "modified": pl.Int64}
)
