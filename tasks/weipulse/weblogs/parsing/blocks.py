"""Read a block of split lines in one call, so threads seldom meet at the interpreter's lock."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.arrays import room
from weipulse.engine.kernels import kernel
from weipulse.weblogs.parsing.fields import Field, Verdict
from weipulse.weblogs.parsing.memory import hash_bytes
from weipulse.weblogs.parsing.referrers import read_referrers
from weipulse.weblogs.parsing.requests import judge_requests
from weipulse.weblogs.parsing.siphash import hash_pairs
from weipulse.weblogs.parsing.times import read_times
from weipulse.weblogs.parsing.visitors import COOKIE, LOGIN, identify


class Tables(NamedTuple):
    time_patterns: np.ndarray
    year: int
    month: int
    static_suffixes: np.ndarray
    own_hosts: np.ndarray
    knows_hosts: bool
    foreign_hosts: np.ndarray
    proxies: np.ndarray
    cookie_name: np.ndarray
    is_one_cookie: bool


class Columns(NamedTuple):
    """Room for every line that a scanner takes. Only what is filled takes memory."""

    time: np.ndarray
    has_offset: np.ndarray
    hash: np.ndarray
    verdict: np.ndarray
    # The rest have a row for each hit.
    row: np.ndarray
    client: np.ndarray
    is_anonymous: np.ndarray
    origin: np.ndarray
    page: np.ndarray
    referrer: np.ndarray
    agent: np.ndarray

    @classmethod
    def with_room(cls, rows: int) -> "Columns":
        kinds = ("i8", "?", "i8", "i1", "i8", "i8", "?", "i2", "i4", "i4", "i4")
        return cls(*(room(rows, kind) for kind in kinds))


@kernel
def read_block(
    tables: Tables,
    key: np.ndarray,
    spans: np.ndarray,
    verdicts: np.ndarray,
    columns: Columns,
    first_line: int,
    first_hit: int,
) -> tuple[np.ndarray, int]:
    """Fill the columns from these rows on. Gives the hits' rows, and how many were forwarded."""
    count, hits = len(verdicts), 0
    times, has_offset = columns.time[first_line:], columns.has_offset[first_line:]
    read_times(tables.time_patterns, tables.year, tables.month, spans, verdicts, times, has_offset)
    judge_requests(tables.static_suffixes, tables.own_hosts, tables.knows_hosts, spans, verdicts)
    hashes, rows = np.empty(count, np.int64), np.empty(count, np.int64)
    for row in range(count):
        hashes[row] = hash_bytes(spans[row, Field.LINE, 0], spans[row, Field.LINE, 1], 0)
        columns.verdict[first_line + row], rows[hits] = verdicts[row], row
        hits += (verdicts[row] == Verdict.PAGE) | (verdicts[row] == Verdict.ROBOTS_TXT)
    rows = rows[:hits]
    high, low, forwarded = identify(
        tables.proxies, tables.cookie_name, tables.is_one_cookie, spans, rows
    )
    origin = read_referrers(tables.own_hosts, tables.knows_hosts, tables.foreign_hosts, spans, rows)
    hash_pairs(key, hashes, hashes, columns.hash[first_line:])
    hash_pairs(key, high, low, columns.client[first_hit:])
    for hit in range(hits):
        columns.row[first_hit + hit] = first_line + rows[hit]
        columns.origin[first_hit + hit] = origin[hit]
        columns.is_anonymous[first_hit + hit] = high[hit] != LOGIN and high[hit] != COOKIE
    return rows, forwarded
