"""Published topics, for the results page and the command line. Nothing here runs a job."""

from datetime import date, timedelta
from typing import Any, Literal

import polars as pl

from weipulse.store import Partition, Snapshot, Table
from weipulse.store.snapshot import files_mark, read_partitions, within
from weipulse.store.weibo_tables import EVENTS, MEMBERS
from weipulse.topics.jumps import BASELINE_DAYS, find_jumps
from weipulse.topics.stored import current_model
from weipulse.topics.tables import (
    EVERYONE,
    POST_TOPICS,
    TOP_POSTS,
    TOPIC_WORDS,
    UNCLASSIFIED,
    USER_TOPICS,
)
from weipulse.window import Window

__all__ = ["UNCLASSIFIED", "freshness", "jumps", "model", "shares", "top_posts", "words"]

_DAILY = pl.Schema({"day": pl.Date, "topic": pl.String, "posts": pl.Int64})


def shares(
    snapshot: Snapshot,
    window: Window,
    *,
    group: str | None = None,
    by: Literal["day", "week"] | None = None,
) -> pl.DataFrame:
    """`topic`, `posts` and `share`, after the `day` or the Monday of the `week` if asked."""
    daily = _daily_posts(snapshot, window, group).with_columns(week=pl.col("day").dt.truncate("1w"))
    period, posts = [by] if by else [], pl.col("posts")
    counted = daily.group_by(*period, "topic").agg(posts.sum())
    whole = posts.sum().over(period) if by else posts.sum()
    order = *period, pl.col("topic") == UNCLASSIFIED, -posts, "topic"
    return counted.with_columns(share=(posts / whole).round(12)).sort(order)


def words(
    snapshot: Snapshot, window: Window, *, group: str | None = None, top: int = 10
) -> pl.DataFrame:
    """Each topic's distinctive words. `lift` is how many times likelier a word is there."""
    rows = _of_group(snapshot, TOPIC_WORDS, window, group)
    summed = rows.group_by("topic", "word").agg(pl.sum("posts"), pl.sum("expected").round(6))
    ranked = _first_of_each_topic(summed.sort("topic", -distinctiveness(), "word"), top)
    return ranked.select("topic", "word", "posts", lift=pl.col("posts") / pl.col("expected"))


def top_posts(
    snapshot: Snapshot, window: Window, *, group: str | None = None, top: int = 3
) -> pl.DataFrame:
    """Each topic's posts with the most likes, reposts and comments; at most five from a day."""
    rows = _of_group(snapshot, TOP_POSTS, window, group).filter(within("time", window))
    return _first_of_each_topic(rows.sort("topic", -pl.col("engagement"), "id"), top)


def jumps(snapshot: Snapshot, window: Window, *, group: str | None = None) -> pl.DataFrame:
    """`day`, `topic`, `posts`, `share`, and the `usual` share of the four weeks before."""
    first = window.first_day
    since = first and max(first, date(100, 1, 1)) - timedelta(BASELINE_DAYS)
    wider = Window.between(since, window.last_day, window.zone)
    models = {part.day: part.note["model"] for part in snapshot.partitions(POST_TOPICS, wider)}
    found = find_jumps(_daily_posts(snapshot, wider, group), models)
    return found.filter(pl.col("day") >= (first or date.min), pl.col("topic") != UNCLASSIFIED)


def model(snapshot: Snapshot) -> dict[str, Any] | None:
    """`TopicModel.about` of the model in use, with a `description` for people."""
    current = current_model(snapshot)
    return current.note | {"description": describe(current.note)} if current else None


def describe(about: dict[str, Any]) -> str:
    method = "naive Bayes" if about["k"] is None else f"{about['method']} kNN"
    if about["kind"] == "keywords":
        return (
            f"A {method} model grown from keywords over {about['sources']['posts_seen']:,} "
            "unlabelled posts. Its accuracy has not been measured, so take its shares as rough; "
            "`weipulse topics review` improves and measures it."
        )
    measured = f"{about['quality']['accuracy']:.1%} right in cross-validation"
    if about["kind"] == "reviewed":
        return (
            f"A {method} model grown from keywords and {about['labelled']:,} reviewed posts: "
            f"{measured} on {about['quality']['texts']:,} of them."
        )
    return (
        f"A {method} model trained on {about['labelled']:,} labelled texts: {measured} on them. "
        "Expect less on posts that are unlike those texts."
    )


def freshness(snapshot: Snapshot, window: Window, group: str | None = None) -> dict[str, Any]:
    """Which of the window's days the shares lack, or show as they no longer are."""
    events = {part.day: part for part in snapshot.partitions(EVENTS, window) if part.files}
    done = {part.day: part for part in snapshot.partitions(POST_TOPICS, window)}
    current = current_model(snapshot)
    members = members_marks(snapshot).get(group or "")
    days = {
        "missing": sorted(events.keys() - done.keys()),
        "stale": [
            d for d, part in done.items() if part.note["events"] != events_mark(events.get(d))
        ],
        "other_members": [
            day
            for day, part in done.items()
            if part.files and members and part.note["members"].get(group) != members
        ],
        "older_model": [
            day
            for day, part in done.items()
            if part.files and current and part.note["model"] != current.note["id"]
        ],
    }
    troubles = {
        "missing": "Posts have not been classified on",
        "stale": "Posts have changed since they were classified on",
        "other_members": "Words and top posts are not those of the group's present members on",
        "older_model": "An earlier model than the one in use made the topics of",
    }
    return days | {
        "published": max((part.published for part in done.values()), default=None),
        "last_day": max(done, default=None),
        "notes": [
            f"{troubles[name]} {_listed(found)}. `weipulse topics classify --since {found[0]} "
            f"--until {found[-1]}` mends that."
            for name, found in days.items()
            if found
        ],
    }


def events_mark(events: Partition | None) -> str:
    return files_mark(events.files if events else ())


def members_marks(snapshot: Snapshot) -> dict[str, str]:
    return {part.keys["group"]: files_mark(part.files) for part in snapshot.partitions(MEMBERS)}


def distinctiveness() -> pl.Expr:
    return pl.col("posts") * (pl.col("posts") / pl.col("expected")).log()


def _listed(days: list[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{len(days):,} days from {days[0]} to {days[-1]}"


def _of_group(snapshot: Snapshot, table: Table, window: Window, group: str | None) -> pl.DataFrame:
    rows = snapshot.read(table, window)
    is_wanted = (pl.col("group") == (group or EVERYONE)) & (pl.col("topic") != UNCLASSIFIED)
    return rows.filter(is_wanted).drop("group")


def _first_of_each_topic(rows: pl.DataFrame, top: int) -> pl.DataFrame:
    return rows.filter(pl.int_range(pl.len()).over("topic") < top)


def _daily_posts(snapshot: Snapshot, window: Window, group: str | None) -> pl.DataFrame:
    def is_cut(day: date) -> bool:
        start, end = Window.ending_on(day, 1, window.zone).microseconds
        return window.microseconds[0] > start or window.microseconds[1] < end

    cut_days = {day for day in (window.first_day, window.last_day) if day and is_cut(day)}
    parts = snapshot.partitions(POST_TOPICS, window)
    cut = [part for part in parts if part.day in cut_days]
    rows = read_partitions(POST_TOPICS, cut, ["day", "uid", "topic", "time"])
    rows = rows.filter(within("time", window)).select(
        "day", "uid", "topic", posts=pl.lit(1, pl.Int64)
    )
    if group is None:
        whole = (part for part in parts if part.day not in cut_days)
        noted = [(part.day, *counted) for part in whole for counted in part.note["posts"].items()]
        rows = pl.concat([rows.drop("uid"), pl.DataFrame(noted, _DAILY, orient="row")])
    else:
        by_user = [p for p in snapshot.partitions(USER_TOPICS, window) if p.day not in cut_days]
        rows = pl.concat([rows, read_partitions(USER_TOPICS, by_user, rows.columns)])
        rows = rows.filter(
            pl.col("uid").is_in(snapshot.read(MEMBERS, group=group)["uid"].implode())
        )
    return rows.group_by("day", "topic").agg(pl.sum("posts"))
