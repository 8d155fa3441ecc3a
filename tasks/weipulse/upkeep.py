"""Remove data across every subject: days past the retention, and one user's on request."""

from datetime import date, timedelta
from typing import Any

from weipulse.report.files import remove_reports
from weipulse.store import Snapshot, Table
from weipulse.window import parse_day
from weipulse.workspace import Workspace


def apply_retention(workspace: Workspace, today: date | str) -> dict[str, int]:
    """Keep `retention_days` whole days before `today`. Leftovers of killed runs go in any case."""
    store, days = workspace.store, workspace.settings.retention_days
    dropped = reports = 0
    if days:
        first_kept = parse_day(today) - timedelta(days=days)
        snapshot = store.snapshot()
        with store.publish() as publication:
            for name in snapshot.table_names():
                for part in snapshot.partitions(Table(name)):
                    if "day" in part.keys and part.day < first_kept:
                        publication.drop(Table(name, tuple(part.keys)), part.keys)
                        dropped += 1
        reports = remove_reports(workspace.settings, ending_before=first_kept)
        _discard_uploads(workspace, snapshot)
    store.sweep()
    return {"partitions_dropped": dropped, "reports_removed": reports}


def forget_user(workspace: Workspace, uid: int) -> dict[str, Any]:
    """Erase a user from the store, the crawler's state, saved reports and copies on HDFS."""
    from weipulse.activity import steps as activity
    from weipulse.topics import steps as topics
    from weipulse.weibo import storing
    from weipulse.weibo.crawl import steps as crawl
    from weipulse.weibo.ids import pseudonym_of

    before = workspace.store.snapshot()
    # Topics finds the user's results through the events, so those must still be there.
    aliases = {uid, pseudonym_of(uid)}
    for alias in aliases:
        topics.forget_user(workspace, alias)
    removed = storing.forget_user(workspace, uid)
    crawl.forget_user(workspace, uid)
    reports = 0
    for alias in aliases:
        activity.forget_user(workspace, alias)
        reports += remove_reports(workspace.settings, listing_user=alias)
    workspace.store.sweep(erase_replaced=True)
    _discard_uploads(workspace, before)
    return {**removed, "reports": reports}


def _discard_uploads(workspace: Workspace, before: Snapshot) -> None:
    gone = _every_file(before) - _every_file(workspace.store.snapshot())
    if gone:
        workspace.runner.discard_uploads(sorted(gone))


def _every_file(snapshot: Snapshot) -> set[str]:
    return {path for name in snapshot.table_names() for path in snapshot.files(Table(name))}
