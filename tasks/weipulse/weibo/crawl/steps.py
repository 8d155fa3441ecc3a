"""The crawl as the DAG and the command line call it."""

import logging
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock, Timeout

from weipulse.errors import InputError
from weipulse.settings import SETTINGS_FILE
from weipulse.settings.weibo import Group
from weipulse.weibo.crawl.database import database_path, open_database
from weipulse.weibo.crawl.fetcher import OutageError
from weipulse.weibo.crawl.jobs import Days
from weipulse.weibo.crawl.publishing import erase_gaps
from weipulse.weibo.crawl.results import coverage_notes, gap_notes, member_coverage
from weipulse.weibo.crawl.run import Run, WaitError
from weipulse.weibo.crawl.state import State
from weipulse.weibo.sources import SOURCES, Source
from weipulse.weibo.sources.failures import CaptchaError, LoggedOutError, StopError
from weipulse.weibo.sources.secret import read_secret
from weipulse.window import Window, today_in
from weipulse.workspace import Workspace

log = logging.getLogger(__name__)

MAX_DAYS = 1100
_BUSY_SECONDS = 120


def crawl(
    ws: Workspace,
    group: str,
    window: Window,
    *,
    secret: str | None = None,
    source: str | None = None,
    wait: bool = True,
    again: bool = False,
    max_users: int | None = None,
    max_requests: int | None = None,
) -> dict[str, Any]:
    """Collect what the store lacks of a group's days. Either cap makes it a trial run.

    Without `wait`, a spent budget ends the call with `resume_at`, the time to call again.
    """
    caps = {"max_users": max_users, "max_requests": max_requests}
    caps = {name: cap for name, cap in caps.items() if cap is not None}
    definition = _group_named(ws, group).model_copy(update=caps)
    interface = _source_named(source or ws.settings.weibo.source, definition)
    days = _days_of(window, ws.store.zone)
    credential = read_secret(secret, interface.variable, interface.host())
    if interface.caveat:
        log.warning(interface.caveat)
    run, resume_at = None, None
    with ExitStack() as stack:
        try:
            _take_turn(ws, stack, wait)
            db = stack.enter_context(open_database(ws.settings.home))
            run = Run(
                ws, db, group, definition, interface, wait=wait, again=again, trial=bool(caps)
            )
            run.crawl(days, credential)
        except WaitError as waiting:
            resume_at = waiting.resume_at
        except (StopError, OutageError) as stop:
            raise type(stop)(_what_to_do(stop, interface)) from None
    return _summary(ws, group, days, run, resume_at)


def forget_user(ws: Workspace, uid: int) -> None:
    """Erase a user from the crawl's saved position and from the table of gaps."""
    erase_gaps(ws, uid)
    if database_path(ws.settings.home).exists():
        with open_database(ws.settings.home) as db:
            State(db).forget(uid)


def _take_turn(ws: Workspace, stack: ExitStack, wait: bool) -> None:
    """Crawls of one home run one at a time, since together they would double the pace."""
    lock = FileLock(database_path(ws.settings.home).with_name("crawl.lock"))
    try:
        stack.enter_context(lock.acquire(timeout=0))
    except Timeout:
        if not wait:
            raise WaitError(time.time() + _BUSY_SECONDS) from None
        log.warning("Waiting for another crawl to finish.")
        stack.enter_context(lock.acquire())


def _group_named(ws: Workspace, name: str) -> Group:
    group = ws.settings.groups.get(name)
    if group is None or not group.is_crawled:
        known = [other for other, group in ws.settings.groups.items() if group.is_crawled]
        raise InputError(
            f"There is no group {name!r} to crawl. Give [groups.{name}] some seeds, uids or a "
            f"super_topic in {ws.settings.home / SETTINGS_FILE}"
            + (f", or choose one of: {', '.join(known)}." if known else ".")
        )
    return group


def _source_named(name: str, group: Group) -> type[Source]:
    source = SOURCES.get(name.lower())
    if source is None:
        raise InputError(f"{name!r} is not a source. Choose one of: {', '.join(SOURCES)}.")
    if group.super_topic and "super_topic" in source.lacks:
        raise InputError(f"The {name} source cannot read a super topic. Choose ajax or mobile.")
    return source


def _days_of(window: Window, zone: str) -> Days:
    today = today_in(zone)
    if window.first_day is None:
        raise InputError("A crawl needs a first day. Give one with --since.")
    if window.first_day > today:
        raise InputError(f"{window.first_day} has not begun in {zone}. Choose an earlier day.")
    days = Days(window.first_day, min(window.last_day or today, today), zone)
    if (days.last - days.first).days >= MAX_DAYS:
        raise InputError(f"One crawl covers at most {MAX_DAYS:,} days. Go a year at a time.")
    return days


def _what_to_do(stop: StopError | OutageError, source: type[Source]) -> str:
    site = source.host()
    if isinstance(stop, LoggedOutError):
        advice = (
            f"{site} does not accept the login ({stop}). {source.how_to_log_in()} into "
            f"{source.variable} or, in Airflow, the Weibo connection."
        )
    elif isinstance(stop, CaptchaError):
        advice = f"{site} asks for a captcha. Solve it in your browser, logged in as the same user."
    elif isinstance(stop, OutageError):
        advice = f"{site} is not answering as it should ({stop}). Check the network, or try later."
    else:
        advice = (
            f"{site} refuses more requests ({stop}). Leave it for a few hours, check in your "
            f"browser that the login is one for {site}, and lower weibo.account_budget."
        )
    return (
        f"{advice} What was collected is stored, and the next run resumes where this one stopped."
    )


def _summary(
    ws: Workspace, group: str, days: Days, run: Run | None, resume_at: float | None
) -> dict[str, Any]:
    snapshot = ws.store.snapshot()
    coverage = member_coverage(snapshot, days.window, group)
    notes = coverage_notes(coverage) + gap_notes(snapshot, days.window, group)
    if run and run.is_cut_short:
        notes.append("The limit of requests was reached. Run the same days again to resume.")
    summary = {
        "group": group,
        "days": str(days.window),
        "status": "waiting" if resume_at else "incomplete" if notes else "complete",
        "members": len(coverage),
        "requests": run.requests if run else 0,
        "added": run.added if run else 0,
        "coverage": dict(coverage.group_by("status").len().sort("status").rows()),
        "notes": notes,
    }
    if resume_at:
        summary["resume_at"] = datetime.fromtimestamp(resume_at, UTC).isoformat()
    return summary
