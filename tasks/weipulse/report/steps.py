"""Save the views as one HTML file that works offline."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from weipulse.patterns import results as patterns
from weipulse.report.content import View
from weipulse.report.files import report_path
from weipulse.report.render import render
from weipulse.report.runs import record_run, shortfalls
from weipulse.report.selection import Selection, select
from weipulse.report.views import TABS
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.tabular.export import write_whole
from weipulse.topics import results as topics
from weipulse.window import Window
from weipulse.workspace import Workspace


def write_report(
    workspace: Workspace,
    window: Window,
    *,
    dag: str | None = None,
    run_id: str | None = None,
    group: str | None = None,
    site: str | None = None,
    top: int | None = None,
    incomplete: Sequence[str] = (),
) -> dict[str, Any]:
    """A DAG's report: about a site if one is named, and about Weibo otherwise."""
    selection = select(
        workspace, window.first_day, window.last_day, group=group, site=site, top=top
    )
    views = _views(selection, about_site=site is not None)
    path = report_path(workspace.settings, window, dag, group, site)
    write_whole(path, render(selection, views, live=False, incomplete=incomplete).encode())
    if dag and run_id:
        record_run(selection, dag, run_id, site, incomplete)
    return {"path": str(path), "complete": not incomplete}


def write_whole_report(
    workspace: Workspace,
    since: date | str | None = None,
    until: date | str | None = None,
    *,
    group: str | None = None,
    site: str | None = None,
    top: int | None = None,
    path: Path | None = None,
) -> Path:
    """All four views. Topics and patterns that no run has brought up to date are made first."""
    views: dict[str, View] = {}
    incomplete = []
    choose = partial(select, workspace, since, until, group=group, site=site, top=top)
    for about_site in (False, True):
        (_mine_if_needed if about_site else _classify_if_needed)(choose(about_site=about_site))
        selection = choose(about_site=about_site)
        views |= _views(selection, about_site=about_site)
        incomplete += shortfalls(selection, about_site=about_site)
    selection = choose()
    path = path or report_path(workspace.settings, selection.window, "report", group, site)
    write_whole(path, render(selection, views, live=False, incomplete=incomplete).encode())
    return path


def _views(selection: Selection, *, about_site: bool) -> dict[str, View]:
    return {
        name: tab.build(selection) for name, tab in TABS.items() if tab.about_site == about_site
    }


def _classify_if_needed(selection: Selection) -> None:
    fresh = topics.freshness(selection.snapshot, selection.window, selection.group)
    if fresh["missing"] or fresh["stale"] or fresh["other_members"]:
        from weipulse.topics.steps import classify

        classify(selection.workspace, selection.window)


def _mine_if_needed(selection: Selection) -> None:
    snapshot, site, window = selection.snapshot, selection.site, selection.window
    found = patterns.latest(snapshot, site, window)
    if found and not found.is_stale and found.covers(window):
        return
    if snapshot.files(TRANSACTIONS, window, site=site):
        from weipulse.patterns.sessions import current

        current(selection.workspace, site, window)
