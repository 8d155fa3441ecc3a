"""Stored posts as texts: what a repost is about, and a sample to learn from."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import polars as pl

from weipulse.store import Partition, Snapshot
from weipulse.store.snapshot import read_partitions
from weipulse.store.weibo_tables import EVENTS, Kind

MOST_SAMPLED = 20_000
_MOST_FROM_A_DAY = 5000
# How far back a repost's original is looked for, when its text did not come with the repost.
_ORIGINAL_WITHIN = timedelta(days=7)
_CHAIN = r"(?s)//\s?[@＠].*"
_IS_POST = pl.col("kind") != Kind.COMMENT
_IS_REPOST = pl.col("kind") == Kind.REPOST


def text_to_classify() -> pl.Expr:
    """A repost is its own words and its original; without the original, its `//@` chain too."""
    text, original = pl.col("text").fill_null(""), pl.col("target_text")
    own_words = text.str.replace(_CHAIN, "").str.replace(
        r"(?i)^\s*(?:repost|转发|轉發|转|轉)\s*$", ""
    )
    return pl.when(_IS_REPOST & (original != "")).then(original + " " + own_words).otherwise(text)


def find_originals(snapshot: Snapshot, days: Sequence[Partition]) -> pl.DataFrame:
    """For reposts stored without their original's text: each one's `id` and `original`."""
    columns = ["day", "id", "kind", "target_id", "target_text"]
    lacks_text = _IS_REPOST & pl.col("target_text").is_null() & pl.col("target_id").is_not_null()
    wanted = _read_where(days, columns, lacks_text).select("day", "id", "target_id")
    near = {
        day - timedelta(n)
        for day in wanted["day"].unique()
        for n in range(_ORIGINAL_WITHIN.days + 1)
    }
    earlier = [part for part in snapshot.partitions(EVENTS) if part.day in near] if near else []
    is_wanted = pl.col("id").is_in(wanted["target_id"].implode())
    found = _read_where(earlier, ["day", "id", "text"], is_wanted)
    found = found.select(posted="day", target_id="id", original="text")
    is_near = (pl.col("day") - pl.col("posted")).is_between(timedelta(0), _ORIGINAL_WITHIN)
    return wanted.join(found, on="target_id").filter(is_near).select("id", "original")


def _read_where(days: Sequence[Partition], columns: list[str], wanted: pl.Expr) -> pl.DataFrame:
    # Few enough days at once that a long history need not fit in memory.
    starts = range(0, max(1, len(days)), 8)
    parts = (read_partitions(EVENTS, days[start : start + 8], columns) for start in starts)
    return pl.concat(part.filter(wanted) for part in parts)


def unlabelled_posts(snapshot: Snapshot, file: Path | None = None) -> pl.DataFrame:
    """Distinct texts with their authors' `uid`: from the file, or else the latest stored."""
    if file:
        from weipulse.topics.corpora.columns import read_texts

        texts = read_texts(file).select("text", uid=pl.lit(None, pl.Int64)).drop_nulls("text")
        distinct = texts.unique("text", maintain_order=True)
        return distinct.gather_every(-(-distinct.height // MOST_SAMPLED) or 1)
    sample = pl.DataFrame(schema={"text": pl.String, "uid": pl.Int64})
    for day in reversed(snapshot.partitions(EVENTS)):
        if sample.height >= MOST_SAMPLED:
            break
        sample = pl.concat([sample, _sample_day(day)])
    return sample.unique("text", keep="first", maintain_order=True).head(MOST_SAMPLED)


def _sample_day(day: Partition) -> pl.DataFrame:
    columns = ["id", "uid", "kind", "text", "target_uid", "target_text"]
    posts = read_partitions(EVENTS, [day], columns).filter(_IS_POST).sort("id")
    # Each text keeps its true author, so that forgetting a user can find it.
    own = posts.select(pl.col("text").str.replace(_CHAIN, ""), "uid")
    quoted = posts.select(text="target_text", uid="target_uid")
    texts = pl.concat([own, quoted]).drop_nulls().unique("text", keep="first", maintain_order=True)
    return texts.gather_every(-(-texts.height // _MOST_FROM_A_DAY) or 1)
