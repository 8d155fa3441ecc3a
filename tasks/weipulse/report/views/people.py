"""Who was most active, and who was most reposted and commented on."""

from weipulse.activity.ranking import Ranking
from weipulse.activity.results import ranking
from weipulse.report.content import Listing, View
from weipulse.report.selection import Selection
from weipulse.report.views.days import missing_days, nothing_stored
from weipulse.store.weibo_tables import EVENTS
from weipulse.weibo.crawl.results import counted, gap_notes

EVENT_NOUNS = "posts, reposts or comments"
HOW_TO_COLLECT = (
    "Run `weibo_daily` for these days, or add exports with `weipulse import weibo PATH`."
)


def build(selection: Selection) -> View:
    snapshot, window = selection.snapshot, selection.window
    found = ranking(selection.workspace, window, selection.group, selection.top)
    view = View(warnings=gap_notes(snapshot, window, selection.group))
    if found.events:
        stored = snapshot.partitions(EVENTS, window)
        collected = selection.local_time(max(part.published for part in stored))
        view.freshness = f"Last added to on {collected}. {_completeness(found)}"
        view.warnings += missing_days(selection, stored, EVENT_NOUNS)
        view.figures = {
            "posts, reposts and comments": found.events,
            "active users": found.active_users,
            f"of it by the top {len(found.users)}": int(found.users["total"].sum()) / found.events,
        }
        view.blocks += [_most_active(found), _most_noticed(found)]
    else:
        nouns = EVENT_NOUNS + (f" of the group {selection.group}" if selection.group else "")
        view.if_empty = nothing_stored(
            selection, snapshot.partitions(EVENTS), nouns, HOW_TO_COLLECT
        )
    if len(found.unsure):
        view.freshness += (
            f" Counts are only lower bounds for {counted(len(found.unsure), 'user')}, "
            "who could rank higher."
        )
        explanation = "Their activity is unknown, which is not the same as none."
        view.blocks.append(
            Listing("not-seen-whole", "Not seen whole", found.unsure, explanation, half_width=True)
        )
    return view


def _completeness(found: Ranking) -> str:
    whole = (found.users["coverage"] == "complete").sum()
    if not whole and found.unsure.is_empty():
        return "No crawl vouches for these days, so counts are of what was imported."
    return f"The timelines of {whole} of the {len(found.users)} ranked users were seen whole."


def _most_active(found: Ranking) -> Listing:
    users = found.users
    weighted = ["score"] if (users["score"] != users["total"]).any() else []
    counts = ["total", "posts", "reposts", "comments", *weighted]
    change = ["change"] if users["change"].is_not_null().any() else []
    return Listing(
        "users",
        "Most active",
        users,
        "Relative is to the first user."
        + " Change is against the same number of days just before." * len(change),
        shown_columns=["rank", *change, "name", "uid", *counts, "relative", "coverage"],
        shown_rows=1000,
        bar="relative",
    )


def _most_noticed(found: Ranking) -> Listing:
    return Listing(
        "noticed",
        "Most reposted and commented on",
        found.noticed,
        "Counted from the reposts and comments that are stored.",
        if_empty="No stored repost or comment names the user whom it answers.",
        shown_columns=["rank", "name", "uid", "total", "reposts", "comments"],
        shown_rows=1000,
        bar="total",
        half_width=not found.unsure.is_empty(),
    )
