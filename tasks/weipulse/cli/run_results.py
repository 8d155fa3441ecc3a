"""Print what a DAG run found."""

from pathlib import Path
from typing import Any

import polars as pl

from weipulse.cli.output import show
from weipulse.orchestration.local_run import Outcome
from weipulse.settings import Settings
from weipulse.window import Window
from weipulse.workspace import Workspace

_RULES_SHOWN = 10

Findings = tuple[dict[str, Any], dict[str, pl.DataFrame], list[str]]


def show_outcome(
    settings: Settings, outcome: Outcome, *, as_json: bool = False, out: Path | None = None
) -> None:
    describe = {"weibo_daily": _weibo, "weblog_daily": _weblogs, "topics_train": _model}
    facts, tables, notes = describe[outcome.dag_id](Workspace(settings), outcome)
    facts = {"dag": outcome.dag_id, "complete": outcome.error is None, **facts}
    if as_json:
        facts["reports"] = outcome.reports
    else:
        notes += [f"Report: {path}" for path in outcome.reports]
    show(facts, tables, as_json=as_json, out=out, notes=notes)


def _weibo(workspace: Workspace, outcome: Outcome) -> Findings:
    from weipulse.activity.results import ranking
    from weipulse.topics.results import shares

    window, top = _window(outcome), outcome.form.get("top")
    groups = sorted(outcome.of("report"), key=lambda group: group or "")
    rankings = {group or "everyone": ranking(workspace, window, group, top) for group in groups}
    columns = ("rank", "uid", "name", "total", "posts", "reposts", "comments", "coverage")
    users = {group: found.users.select(columns) for group, found in rankings.items()}
    widest = next(iter(rankings.values()))
    notes = [note for crawled in outcome.of("crawl").values() for note in crawled["notes"]]
    if not widest.events:
        notes.append(f"No posts, reposts or comments are stored for {window}.")
    facts = {"window": str(window), "events": widest.events, "active_users": widest.active_users}
    topics = shares(workspace.store.snapshot(), window, group=groups[0])
    return facts, {"users": _stacked("group", users), "topics": topics}, notes


def _weblogs(workspace: Workspace, outcome: Outcome) -> Findings:
    from weipulse.patterns.results import latest
    from weipulse.weblogs.results import summary

    window, snapshot = _window(outcome), workspace.store.snapshot()
    counts, rules, notes = {}, {}, []
    for site in sorted(map(str, outcome.of("report"))):
        funnel = summary(snapshot, site, window)
        counts[site] = {name: funnel[name] for name in ("lines", "kept", "users", "sessions")}
        if patterns := latest(snapshot, site, window):
            counts[site]["rules"] = patterns.facts["rules"]
            best = patterns.rules().head(_RULES_SHOWN)
            rules[site] = best.select("antecedent", "consequent", "support", "confidence", "lift")
            notes += patterns.notes
    return {"window": str(window), "sites": counts}, {"top_rules": _stacked("site", rules)}, notes


def _model(workspace: Workspace, outcome: Outcome) -> Findings:
    trained = outcome.of("evaluate")[None] | outcome.of("promote")[None]
    names = ("method", "kind", "accuracy", "macro_f1", "bayes_accuracy", "promoted", "reason")
    return {name: trained[name] for name in names}, {}, []


def _window(outcome: Outcome) -> Window:
    return Window.from_json(next(iter(outcome.of("report").values()))["window"])


def _stacked(label: str, frames: dict[str, pl.DataFrame]) -> pl.DataFrame:
    labelled = [rows.select(pl.lit(name).alias(label), pl.all()) for name, rows in frames.items()]
    return pl.concat(labelled) if labelled else pl.DataFrame()
