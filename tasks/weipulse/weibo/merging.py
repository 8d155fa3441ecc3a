"""Make one row of the copies of a record, with a result that does not depend on their order."""

import polars as pl

from weipulse.weibo.identity import is_repeated, stand_in_ids
from weipulse.weibo.ids import seconds_in_id

_TEXTS = ("text", "target_text")
_MINUTE, _DAY, _BEIJING_OFFSET = 60 * 10**6, 86400 * 10**6, 8 * 3600 * 10**6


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
    copies = events.filter(repeated).with_columns(
        # A pseudonym yields to the uid. Two uids with one id stay two records.
        pl.when(pl.col("uid") < 0)
        .then(pl.col("uid").max().over("id"))
        .otherwise("uid")
        .alias("uid"),
        # Behind its rank, the best value is simply the largest.
        pl.col("time").dt.epoch("us") + _exactness() * 2**56,
        *(
            pl.col(name).str.len_bytes().cast(pl.String).str.zfill(10) + pl.col(name)
            for name in _TEXTS
        ),
    )
    merged = (
        copies.group_by("id", "uid")
        .max()
        .with_columns(
            (pl.col("time") % 2**56).cast(events.schema["time"]), pl.col(_TEXTS).str.slice(10)
        )
    )
    return pl.concat([events.filter(~repeated), merged.select(events.columns)])


def _exactness() -> pl.Expr:
    """A stated second beats one read from the id, which beats a minute, which beats a day."""
    time = pl.col("time").dt.epoch("us")
    return (
        pl.when(time == seconds_in_id(pl.col("id")) * 10**6)
        .then(2)
        .when(time % _MINUTE != 0)
        .then(3)
        .otherwise(((time + _BEIJING_OFFSET) % _DAY != 0).cast(pl.Int8))
        .cast(pl.Int64)
    )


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
