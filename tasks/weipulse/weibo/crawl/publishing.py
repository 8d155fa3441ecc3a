"""Move staged rows into the store. They are cleared last, and merging them twice does no harm."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from weipulse.store.times import TIME
from weipulse.store.weibo_tables import COVERAGE, EVENTS, FOLLOWS, USERS, WEIBO_LOCK
from weipulse.weibo.crawl.jobs import Days
from weipulse.weibo.crawl.members import ListGap
from weipulse.weibo.crawl.state import State
from weipulse.weibo.crawl.tables import GAPS
from weipulse.weibo.sources.records import Gap, User
from weipulse.weibo.storing import add_records, forgotten_uids
from weipulse.workspace import Workspace

_STAGED_EVENTS = {**EVENTS.schema, "time": pl.Int64, "truncated": pl.Boolean, "pinned": pl.Boolean}


def publish_staged(
    ws: Workspace, state: State, members: Mapping[str, Collection[int]], unread: pl.DataFrame
) -> int:
    """`unread` is the coverage of whoever has not been visited. Gives the count of new events."""
    coverage = _dated(state.staged("coverage"), COVERAGE.schema)
    # Gaps go first: a day that is stored as complete is never looked at again.
    _replace_gaps(ws, _dated(state.staged("gaps"), GAPS.schema), coverage.select("day", "uid"))
    added = add_records(
        ws,
        events=staged_events(state.staged("events")),
        users=staged_users(state.staged("users")),
        follows=_frame(state.staged("follows"), FOLLOWS.schema),
        members=members,
        replace_members=True,
        coverage=pl.concat([unread, coverage]),
    )
    state.clear_staged()
    return added["events"]


def staged_events(rows: list[Any]) -> pl.DataFrame:
    return _frame(rows, _STAGED_EVENTS).with_columns((pl.col("time") * 10**6).cast(TIME))


def staged_users(rows: list[Any]) -> pl.DataFrame:
    return _frame(rows, {name: USERS.schema[name] for name in User._fields})


def unread_coverage(uids: Collection[int], days: Days, gap: Gap) -> pl.DataFrame:
    everyone = pl.Series("uid", list(uids), pl.Int64).to_frame()
    rows = pl.Series("day", days.each()).to_frame().join(everyone, how="cross")
    return rows.with_columns(status=pl.lit(gap.status), reason=pl.lit(gap.reason))


def publish_group_gaps(ws: Workspace, group: str, days: Days, gaps: Collection[ListGap]) -> None:
    rows = _dated([(str(day), group, *gap) for day in days.each() for gap in gaps], GAPS.schema)
    _replace_gaps(ws, rows, pl.DataFrame({"day": days.each(), "group": group}))


def erase_gaps(ws: Workspace, uid: int) -> None:
    with ws.store.lock(WEIBO_LOCK), ws.store.publish() as publication:
        snapshot = ws.store.snapshot()
        stored = snapshot.read(GAPS, columns=["day", *GAPS.schema])
        for day in stored.filter(uid=uid)["day"].unique():
            kept = stored.filter(pl.col("uid").ne_missing(uid), day=day)
            publication.replace(GAPS, {"day": day}, kept)


def _replace_gaps(ws: Workspace, gaps: pl.DataFrame, looked_at: pl.DataFrame) -> None:
    """`looked_at` has each day with a member's uid, or with a group, whose old gaps now lapse."""
    if "group" not in looked_at.columns:
        looked_at = looked_at.with_columns(group=pl.lit(None, pl.String))
    keys = [name for name in looked_at.columns if name != "day"]
    with ws.store.lock(WEIBO_LOCK), ws.store.publish() as publication:
        snapshot = ws.store.snapshot()
        gaps = gaps.filter(~pl.col("uid").is_in(forgotten_uids(snapshot)).fill_null(False))
        for (day,), lapsed in looked_at.partition_by("day", as_dict=True).items():
            stored = snapshot.read(GAPS, day=day)
            kept = stored.join(lapsed, on=keys, how="anti", nulls_equal=True)
            rows = pl.concat([kept, gaps.filter(day=day).drop("day")]).unique().sort(pl.all())
            if not rows.equals(stored):
                publication.replace(GAPS, {"day": day}, rows)


def _frame(rows: list[Any], schema: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=dict(schema), orient="row")


def _dated(rows: list[Any], schema: Mapping[str, Any]) -> pl.DataFrame:
    return _frame(rows, {"day": pl.String, **schema}).with_columns(pl.col("day").str.to_date("%F"))
