"""The tables of web logs, besides those that pattern mining reads."""

from typing import Any

import polars as pl

from weipulse.store.table import Table
from weipulse.store.times import TIME

_DAILY = ("site", "day")
# `line` is a keyed hash of the line's text, and `source` the log that it came from.
_LINE: dict[str, Any] = {"time": TIME, "line": pl.Int64, "source": pl.Int32, "verdict": pl.String}

# Every log ever read, known by its content. It has no days, so it outlives retention.
SOURCES = Table(
    "log_sources",
    keys=("site",),
    schema={
        "source": pl.Int32,
        "path": pl.String,
        "length": pl.Int64,
        "lines": pl.Int64,
        "parsed": pl.Int64,
        "unparsed": pl.Int64,
        "copies": pl.Int64,
        "head": pl.String,
        "tail": pl.String,
        "tail_length": pl.Int64,
        "first_lines": pl.List(pl.Int64),
        "last_lines": pl.List(pl.Int64),
        "header": pl.String,
        "last_day": pl.String,
        "overlaps": pl.List(pl.Int32),
        "files": pl.List(pl.String),
        "fault": pl.String,
    },
)

# Requests for a page or for robots.txt. `referrer` is a hash of the page that it names.
HITS = Table(
    "log_hits",
    keys=_DAILY,
    schema=_LINE | {"user": pl.Int64, "page": pl.String, "referrer": pl.Int64, "origin": pl.Int16},
)

# All other requests. Its note counts the whole day's verdicts, those of HITS too.
DROPS = Table("log_drops", keys=_DAILY, schema=_LINE)

# Filed under the last day that its log had reached. The text is not kept: it could hold anything.
UNPARSED = Table("log_unparsed", keys=_DAILY, schema=_LINE | {"number": pl.Int64})

# Hits dropped for how their visitor behaved that day.
BOT_HITS = Table(
    "bot_hits", keys=_DAILY, schema={"time": TIME, "user": pl.Int64, "reason": pl.String}
)

# This and PAGE_VIEWS are filed under the day on which the session began.
SESSIONS = Table(
    "sessions",
    keys=_DAILY,
    schema={
        "session": pl.Int64,
        "user": pl.Int64,
        "start": TIME,
        "end": TIME,
        "views": pl.Int32,
        "entry": pl.String,
        "exit": pl.String,
    },
)

PAGE_VIEWS = Table(
    "page_views",
    keys=_DAILY,
    schema={
        "session": pl.Int64,
        "step": pl.Int32,
        "time": TIME,
        "page": pl.String,
        "inferred": pl.Boolean,
    },
)
