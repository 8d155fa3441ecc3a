"""What the community talked about, and how far the classifier can be trusted."""

from datetime import timedelta
from typing import Any, Literal

import polars as pl

from weipulse.report import charts
from weipulse.report.content import Listing, Panel, View
from weipulse.report.selection import Selection
from weipulse.report.views.days import nothing_stored
from weipulse.report.views.people import HOW_TO_COLLECT
from weipulse.store.weibo_tables import EVENTS, USERS
from weipulse.topics import results
from weipulse.topics.tables import UNCLASSIFIED

# A single day is drawn beside the days before it, and a long range by week.
_FEWEST_DAYS_DRAWN = 14
_MOST_DAYS_DRAWN = 92


def build(selection: Selection) -> View:
    snapshot, window, group = selection.snapshot, selection.window, selection.group
    fresh, model = results.freshness(snapshot, window, group), results.model(snapshot)
    shares = results.shares(snapshot, window, group=group)
    view = View(warnings=list(fresh["notes"]))
    if fresh["published"]:
        view.freshness = f"Classified on {selection.local_time(fresh['published'])}. "
    view.freshness += model["description"] if model else ""
    if shares.is_empty():
        view.if_empty = _why_empty(selection, waiting=bool(fresh["missing"]))
    else:
        view.figures = {
            "texts": int(shares["posts"].sum()),
            "leading topic": shares["topic"][0],
            UNCLASSIFIED: float(shares.filter(topic=UNCLASSIFIED)["share"].sum()),
            "measured accuracy": model["quality"]["accuracy"]
            if model and model["quality"]
            else "none",
        }
        view.blocks += [_over_time(selection, shares), _shares(selection, shares)]
        view.blocks += [_jumps(selection), _examples(selection)]
    if model and model["quality"]:
        view.blocks += _quality(model)
    return view


def _why_empty(selection: Selection, *, waiting: bool) -> str:
    if waiting:
        return "These posts have no topics yet. Run `weibo_daily`, or `weipulse topics classify`."
    what = f"posts of the group {selection.group}" if selection.group else "posts"
    return nothing_stored(selection, selection.snapshot.partitions(EVENTS), what, HOW_TO_COLLECT)


def _over_time(selection: Selection, totals: pl.DataFrame) -> Panel:
    first = min(selection.first_day, selection.first_of(_FEWEST_DAYS_DRAWN))
    by: Literal["day", "week"] = (
        "week" if (selection.last_day - first).days >= _MOST_DAYS_DRAWN else "day"
    )
    window = selection.workspace.window(first, selection.last_day)
    shares = results.shares(selection.snapshot, window, group=selection.group, by=by)
    shares = shares.rename({by: "period"})
    step = timedelta(days=7 if by == "week" else 1)
    periods = pl.date_range(shares["period"][0], shares["period"][-1], step, eager=True)
    filled = periods.to_frame("period").join(shares, on="period", how="left", maintain_order="left")
    topics = dict.fromkeys([*totals["topic"], *sorted(shares["topic"].unique())])
    order = sorted(topics, key=lambda topic: topic == UNCLASSIFIED)
    return Panel("shares", f"Shares by {by}", charts.stacked_shares(filled, order))


def _shares(selection: Selection, shares: pl.DataFrame) -> Listing:
    words = results.words(selection.snapshot, selection.window, group=selection.group, top=8)
    listed = words.group_by("topic").agg(words="word")
    rows = shares.join(listed, on="topic", how="left", maintain_order="left")
    explanation = "The words are those that a topic's posts use most out of proportion."
    return Listing("shares", "Shares and words", rows, explanation, shown_rows=100, bar="share")


def _jumps(selection: Selection) -> Listing:
    return Listing(
        "jumps",
        "Jumps",
        results.jumps(selection.snapshot, selection.window, group=selection.group).reverse(),
        if_empty="No topic's share rose beyond its usual variation.",
        bar="share",
    )


def _examples(selection: Selection) -> Listing:
    posts = results.top_posts(selection.snapshot, selection.window, group=selection.group, top=2)
    names = selection.snapshot.read(USERS, columns=["uid", "name"])
    return Listing(
        "posts",
        "Most engaged posts",
        posts.join(names, on="uid", how="left", maintain_order="left"),
        "Engagement is likes, reposts and comments together.",
        shown_columns=["topic", "text", "name", "uid", "engagement"],
        shown_rows=40,
    )


def _quality(model: dict[str, Any]) -> list[Listing]:
    quality = model["quality"]
    classes = pl.DataFrame(quality["classes"])
    confusion = pl.DataFrame(
        quality["confusion"], [*classes["topic"], UNCLASSIFIED], orient="row"
    ).insert_column(0, classes["topic"].alias("true topic"))
    return [
        Listing(
            "quality",
            "The classifier's quality",
            classes,
            f"Measured on {quality['texts']:,} labelled texts, each held out from the model that "
            "classified it, beside naive Bayes.",
            shown_columns=["topic", "texts", "precision", "recall", "f1", "bayes_f1"],
            shown_rows=100,
            bar="f1",
            half_width=True,
        ),
        Listing(
            "confusion",
            "What it mistakes for what",
            confusion,
            "Each row is a true topic, and each column the topic that was given.",
            shown_rows=100,
            half_width=True,
        ),
    ]
