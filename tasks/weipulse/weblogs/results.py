"""Read what preprocessing has stored. Nothing here runs a job."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

import polars as pl

from weipulse.store import Snapshot, Table
from weipulse.store.snapshot import within
from weipulse.store.weblog_tables import STEPS, TRANSACTIONS
from weipulse.weblogs.rules import SessionRules
from weipulse.weblogs.tables import BOT_HITS, DROPS, HITS, PAGE_VIEWS, SESSIONS, SOURCES, UNPARSED
from weipulse.window import Window

_DAILY_COUNTS = ("kept", "sessions", "transactions", "inferred")


def sites(snapshot: Snapshot) -> list[str]:
    return [partition.keys["site"] for partition in snapshot.partitions(SOURCES)]


def overview(
    snapshot: Snapshot, site: str, window: Window
) -> tuple[dict[str, Any], pl.DataFrame, pl.DataFrame]:
    """`summary`, `entry_pages` and `exit_pages`, from one reading of the sessions."""
    found = _sessions(snapshot, site, window, ["user", "entry", "exit", "views"])
    return _summary(snapshot, site, window, found["user"]), _entries(found), _exits(found)


def summary(snapshot: Snapshot, site: str, window: Window) -> dict[str, Any]:
    """Lines are counted by their own time, and sessions by their start.

    An unparsed line has no time, and counts on the last day that its file had reached.
    """
    return _summary(snapshot, site, window, _sessions(snapshot, site, window, ["user"])["user"])


def _summary(snapshot: Snapshot, site: str, window: Window, users: pl.Series) -> dict[str, Any]:
    notes = [partition.note for partition in snapshot.partitions(SESSIONS, window, site=site)]
    if not window.cuts_a_day:
        dropped = sum((Counter(note["dropped"]) for note in notes), Counter())
        kept = sum(note["kept"] for note in notes)
    else:
        kept, dropped = _funnel_between_times(snapshot, site, window)
    for partition in snapshot.partitions(UNPARSED, window, site=site):
        verdicts = partition.note["verdicts"]
        dropped += Counter(unparsed=sum(verdicts.values()) - verdicts.get("copy", 0))
    return {
        "lines": kept + dropped.total(),
        "kept": kept,
        "dropped": dict(sorted(dropped.items(), key=lambda pair: (-pair[1], pair[0]))),
        "users": users.n_unique(),
        "sessions": len(users),
    }


def _funnel_between_times(snapshot: Snapshot, site: str, window: Window) -> tuple[int, Counter]:
    def count(table: Table, column: str) -> Counter[str]:
        rows = snapshot.read(table, window, ["time", column], site=site)
        return Counter(dict(rows.filter(within("time", window))[column].value_counts().iter_rows()))

    verdicts, bots = count(HITS, "verdict") + count(DROPS, "verdict"), count(BOT_HITS, "reason")
    del verdicts["copy"], bots["robots_txt"]
    return verdicts.pop("page", 0) - bots.total(), verdicts + bots


def _sessions(
    snapshot: Snapshot, site: str, window: Window, columns: list[str] | None = None
) -> pl.DataFrame:
    """Those that begin in the window."""
    if not window.cuts_a_day:
        return snapshot.read(SESSIONS, window, columns, site=site)
    found = snapshot.read(SESSIONS, window, site=site).filter(within("start", window))
    return found.select(columns or pl.all())


def visits(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    """One row for each session, earliest first."""
    return _sessions(snapshot, site, window).sort("start", "entry", "end", "exit", "session")


def page_views(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    return _in_session_order(snapshot, PAGE_VIEWS, site, window)


def transactions(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    return _in_session_order(snapshot, TRANSACTIONS, site, window)


def _in_session_order(snapshot: Snapshot, table: Table, site: str, window: Window) -> pl.DataFrame:
    rows = snapshot.read(table, window, site=site)
    order = visits(snapshot, site, window).select("session")
    return order.join(rows, on="session", maintain_order="left_right")


def by_day(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    """`day`, `lines` (parsed), `kept`, `sessions`, `transactions` and `inferred` page views."""
    rows = [
        {"day": part.day, "lines": part.note["kept"] + sum(part.note["dropped"].values())}
        | {name: part.note[name] for name in _DAILY_COUNTS}
        for part in snapshot.partitions(SESSIONS, window, site=site)
    ]
    return pl.DataFrame(rows, {"day": pl.Date} | dict.fromkeys(("lines", *_DAILY_COUNTS), pl.Int64))


def entry_pages(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    """`page`, the `sessions` that begin there, and the `bounces` among them, of one view."""
    return _entries(_sessions(snapshot, site, window, ["entry", "views"]))


def _entries(sessions: pl.DataFrame) -> pl.DataFrame:
    found = sessions.group_by(page="entry")
    counted = found.agg(sessions=pl.len(), bounces=(pl.col("views") == 1).sum())
    return counted.sort("sessions", "page", descending=[True, False])


def exit_pages(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    """`page`, and the `sessions` that end there."""
    return _exits(_sessions(snapshot, site, window, ["exit"]))


def _exits(sessions: pl.DataFrame) -> pl.DataFrame:
    counted = sessions.group_by(page="exit").len("sessions")
    return counted.sort("sessions", "page", descending=[True, False])


def steps(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    """`source`, `target`, `count` and `linked`, over the whole days that the window touches."""
    counted = snapshot.read(STEPS, window, site=site).group_by("source", "target").sum()
    return counted.sort("count", "source", "target", descending=[True, False, False])


def unparsed_lines(snapshot: Snapshot, site: str, window: Window) -> pl.DataFrame:
    """`file` as it was last seen, the `line` number and the `cause`."""
    paths = snapshot.read(SOURCES, columns=["source", "path"], site=site)
    lines = snapshot.read(UNPARSED, window, site=site).filter(pl.col("verdict") != "copy")
    listed = lines.join(paths, on="source").select(file="path", line="number", cause="verdict")
    return listed.sort("file", "line")


def freshness(snapshot: Snapshot, site: str) -> dict[str, Any] | None:
    """The `first_day` and `last_day` with lines, and when sessions were last `published`."""
    days = snapshot.partitions(SESSIONS, site=site)
    if not days:
        return None
    published = max(partition.published for partition in days)
    return {"first_day": days[0].day, "last_day": days[-1].day, "published": published}


def caveats(snapshot: Snapshot, site: str, window: Window, meaning: str | None = None) -> list[str]:
    """Sentences on whether the days can be compared. `meaning` is that of the present settings."""
    days = snapshot.partitions(SESSIONS, window, site=site)
    meanings = {each for day in days for each in day.note["meanings"]}
    if len(meanings | ({meaning} if meaning and days else set())) <= 1:
        return []
    return [
        "Some of these lines were read under other settings for hosts, proxies, cookies, "
        "parameters, static files or bots. `weipulse import logs --afresh` with all the logs "
        "reads them alike."
    ]


def stale_days(snapshot: Snapshot, site: str, rules: SessionRules) -> dict[date, int]:
    """The days whose sessions must be made again, each with the last import that bears on it."""
    imports = {part.day: part.note["import"] for part in snapshot.partitions(DROPS, site=site)}
    made = {part.day: part.note for part in snapshot.partitions(SESSIONS, site=site)}
    digest, stale = rules.digest, {}
    for day in imports:
        latest = max(imports.get(day + timedelta(days=step), 0) for step in (-1, 0, 1))
        if day not in made or made[day]["import"] < latest or made[day]["rules"] != digest:
            stale[day] = latest
    return stale
