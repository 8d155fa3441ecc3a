"""From log lines to sessions, and how visitors move between pages."""

import polars as pl

from weipulse.report import charts
from weipulse.report.content import Listing, Panel, View
from weipulse.report.selection import Selection
from weipulse.report.views.days import missing_days, nothing_stored
from weipulse.weblogs import results
from weipulse.weblogs.tables import SESSIONS

HOW_TO_COLLECT = "Run `weblog_daily`, or add logs with `weipulse import logs PATH`."


def build(selection: Selection) -> View:
    snapshot, site, window = asked = selection.snapshot, selection.site, selection.window
    summary, entries, exits = results.overview(*asked)
    if not summary["lines"]:
        every = snapshot.partitions(SESSIONS, site=site)
        return View(if_empty=nothing_stored(selection, every, "log lines", HOW_TO_COLLECT))
    stored, steps = snapshot.partitions(SESSIONS, window, site=site), results.steps(*asked)
    view = View(
        freshness=_freshness(selection),
        warnings=missing_days(selection, stored, "log lines") + results.caveats(*asked),
        figures={
            "log lines": summary["lines"],
            "page views": summary["kept"],
            "visitors": summary["users"],
            "sessions": summary["sessions"],
        },
    )
    view.blocks += [
        Listing("funnel", "Where the lines went", _funnel(summary), bar="share", half_width=True),
        Listing(
            "days",
            "By day",
            results.by_day(*asked).reverse(),
            shown_columns=["day", "lines", "kept", "sessions"],
            shown_rows=10,
            bar="sessions",
            half_width=True,
        ),
    ]
    if len(steps):
        explanation = "The commonest steps, from a page on the left to the next on the right."
        view.blocks.append(Panel("flow", "Page flows", charts.flow(steps), explanation))
    linked = "Linked counts the steps whose referrer shows that a link was followed."
    view.blocks += [
        Listing("steps", "Steps", steps, linked, "No visitor saw a second page.", bar="count"),
        Listing("entries", "Entry pages", entries, bar="sessions", half_width=True),
        Listing("exits", "Exit pages", exits, bar="sessions", half_width=True),
    ]
    return view


def _freshness(selection: Selection) -> str:
    fresh = results.freshness(selection.snapshot, selection.site)
    if not fresh:
        return "No line has parsed yet. `weipulse sessions --unparsed` lists them."
    updated = f"Sessions were last updated on {selection.local_time(fresh['published'])}."
    if fresh["last_day"] > selection.last_day:
        return f"{updated} The logs go on past these days."
    return f"{updated} The logs end on {fresh['last_day']}, so that day may not be whole."


def _funnel(summary: dict) -> pl.DataFrame:
    fates = {"kept as page views": summary["kept"]} | {
        f"dropped: {reason.replace('_', ' ')}": lines
        for reason, lines in summary["dropped"].items()
    }
    frame = pl.DataFrame({"fate": list(fates), "lines": list(fates.values())})
    return frame.with_columns(share=pl.col("lines") / summary["lines"])
