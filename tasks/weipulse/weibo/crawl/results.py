"""What crawls could not see, as rows and as sentences."""

from collections.abc import Sequence

import polars as pl

from weipulse.store import Snapshot
from weipulse.store.weibo_tables import COVERAGE, MEMBERS, STATUSES_WORST_FIRST
from weipulse.weibo.crawl.tables import GAPS
from weipulse.window import Window

_SENTENCES = {
    "members": "The group has more members than were crawled: {reason}.",
    "super_topic": "The super topic was not read in full: {reason}.",
    "follows": "Members may be missing: {count} not seen in full ({example}).",
    "comments": "Comment counts are lower bounds: {count} not seen in full ({example}).",
    "reposts": "Some reposts by outsiders are missing: {count} not seen in full ({example}).",
    "full_text": "Some text is cut short: {count} not seen in full ({example}).",
}
_NOUNS = {
    "follows": "follow list",
    "comments": "comment list",
    "reposts": "repost list",
    "full_text": "long post",
}


def member_coverage(snapshot: Snapshot, window: Window, group: str) -> pl.DataFrame:
    """`uid`, `status` and `reason` of each member's worst day in the window."""
    rows = snapshot.read(COVERAGE, window).join(snapshot.read(MEMBERS, group=group), on="uid")
    worst_first = rows.sort(pl.col("status").cast(pl.Enum(STATUSES_WORST_FIRST)), "reason")
    return worst_first.unique("uid", keep="first").sort("uid")


def list_gaps(snapshot: Snapshot, window: Window, group: str | None = None) -> pl.DataFrame:
    """One row for each list that was not seen in full."""
    gaps = snapshot.read(GAPS, window)
    if group:
        is_member = pl.col("uid").is_in(snapshot.read(MEMBERS, group=group)["uid"].implode())
        gaps = gaps.filter((pl.col("group") == group) | (pl.col("group").is_null() & is_member))
    key = ["list", "uid", "post_id"]
    return gaps.drop("group").unique(key, keep="last").sort(key)


def gap_notes(snapshot: Snapshot, window: Window, group: str | None = None) -> list[str]:
    gaps = list_gaps(snapshot, window, group)
    notes = []
    for kind, sentence in _SENTENCES.items():
        if rows := len(found := gaps.filter(list=kind)):
            reason = found["reason"][0]
            count = counted(rows, _NOUNS.get(kind, kind))
            example = reason if found["reason"].n_unique() == 1 else f"for one, {reason}"
            notes.append(sentence.format(count=count, reason=reason, example=example))
    return notes


def coverage_notes(coverage: pl.DataFrame) -> list[str]:
    tally = coverage.filter(pl.col("status") != "complete").group_by("status", "reason").len()
    return [
        f"Counts are lower bounds for {counted(users, 'member')} ({status}): {reason}."
        for status, reason, users in tally.sort("len", "reason", descending=[True, False]).rows()
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def everything_missing(snapshot: Snapshot, window: Window, groups: Sequence[str]) -> pl.DataFrame:
    """Timelines and other lists that were not seen in full, in the columns of the gaps table."""
    frames = []
    for group in groups:
        timelines = member_coverage(snapshot, window, group).filter(pl.col("status") != "complete")
        both = [timelines.with_columns(list=pl.lit("timeline")), list_gaps(snapshot, window, group)]
        frames.append(pl.concat(both, how="diagonal").with_columns(group=pl.lit(group)))
    return pl.concat(frames).select(*GAPS.schema)
