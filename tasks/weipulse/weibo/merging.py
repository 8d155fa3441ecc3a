"""Make one row of the copies of a record, with a result that does not depend on their order."""

import polars as pl

from weipulse.store.times import TIME
from weipulse.weibo.identity import is_repeated, stand_in_ids
from weipulse.weibo.ids import CLOCK_SLACK_SECONDS, seconds_in_id

_DAY, _MINUTE, _FROM_ID, _SECOND = range(4)
_BEIJING_MIDNIGHT = 16 * 3600
# More than any time in microseconds.
_RANK = 2**56
_LENGTH_DIGITS = 10


def merge_events(events: pl.DataFrame) -> pl.DataFrame:
    """The fullest texts and the most exact time win. Of any other column, the largest value does.

    So counts are the highest seen, and a known repost wins over a record taken for a post.
    """
    events = _merge_by_id(events)
    twins = _twins(events)
    if twins.is_empty():
        return events
    return _merge_by_id(events.with_columns(pl.col("id").replace(twins["stand_in"], twins["id"])))


def _merge_by_id(events: pl.DataFrame) -> pl.DataFrame:
    repeated = is_repeated(events["id"])
    if not repeated.any():
        return events
    uid = pl.col("uid")
    # With its rank put before it, the best value is simply the largest.
    ranked = events.filter(repeated).with_columns(
        _with_length("text"),
        _with_length("target_text"),
        time=_time_rank() * _RANK + pl.col("time").dt.epoch("us"),
        # A pseudonym yields to the uid. Two uids with one id stay two records.
        uid=pl.when(uid < 0).then(uid.max().over("id")).otherwise(uid),
    )
    best = ranked.group_by("id", "uid").max()
    merged = best.with_columns(
        pl.col("text", "target_text").str.slice(_LENGTH_DIGITS),
        time=(pl.col("time") % _RANK).cast(TIME),
    )
    # Most of an import's columns are all null, and need no copying.
    filled = [column.name for column in events if column.null_count() < len(column)]
    rows = pl.concat([events[filled].filter(~repeated), merged[filled]], rechunk=True)
    return events.head(len(rows)).with_columns(rows)


def _with_length(name: str) -> pl.Expr:
    return pl.col(name).str.len_bytes().cast(pl.String).str.zfill(_LENGTH_DIGITS) + pl.col(name)


def _time_rank() -> pl.Expr:
    """A time that agrees with the id beats one that does not; after that, the more exact wins."""
    time, by_id = pl.col("time").dt.epoch("s"), seconds_in_id(pl.col("id"))
    agrees = ((time - by_id).abs() <= 2 * CLOCK_SLACK_SECONDS).fill_null(False)
    exactness = (
        pl.when(time == by_id)
        .then(_FROM_ID)
        .when(time % 60 != 0)
        .then(_SECOND)
        .when(time % 86400 != _BEIJING_MIDNIGHT)
        .then(_MINUTE)
        .otherwise(_DAY)
    )
    return agrees.cast(pl.Int64) * (_SECOND + 1) + exactness


def _twins(events: pl.DataFrame) -> pl.DataFrame:
    """Stand-in ids among the events that a record with a real id would have got without it."""
    if (events["id"] < 0).sum() in (0, len(events)):
        return pl.DataFrame()
    stand_ins = events.select("id", "uid").filter(pl.col("id") < 0)
    real = events.filter(pl.col("id") > 0, pl.col("uid").is_in(stand_ins["uid"].implode()))
    if real.is_empty():
        return pl.DataFrame()
    real = real.sort("id")
    seen_as = [
        real.with_columns(time=time, target_id=target)
        for time in (pl.col("time"), pl.col("time").dt.truncate("1m"))
        for target in (pl.col("target_id"), pl.lit(None, pl.Int64))
    ]
    twins = pl.concat(real.select("id", stand_in=stand_in_ids(form)) for form in seen_as)
    present = twins.filter(pl.col("stand_in").is_in(stand_ins["id"].implode()))
    return present.unique("stand_in", keep="first")


def merge_users(users: pl.DataFrame) -> pl.DataFrame:
    """Each field is the crawler's latest; among imports, which carry no date, the largest."""
    imported = users.filter(pl.col("seen").is_null()).group_by("uid").max()
    crawled = users.filter(pl.col("seen").is_not_null()).sort("seen", maintain_order=True)
    if crawled.is_empty():
        return imported.sort("uid")
    both = pl.concat([imported.select(users.columns), crawled])
    return both.group_by("uid").agg(pl.all().last(ignore_nulls=True)).sort("uid")
