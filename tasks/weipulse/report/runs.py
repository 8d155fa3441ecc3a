"""What each DAG run covered, so that its tab can show it, and what it says is missing."""

import hashlib
from collections.abc import Sequence

import polars as pl

from weipulse.report.selection import Selection
from weipulse.store import Snapshot, Table

# `day` is the last day covered. One run has a `part` for each group or site.
RUNS = Table(
    "runs",
    keys=("day", "run", "part"),
    schema={
        "dag": pl.String,
        "run_id": pl.String,
        "first_day": pl.Date,
        "group": pl.String,
        "site": pl.String,
        "top": pl.Int64,
        "incomplete": pl.List(pl.String),
    },
)
_COLUMNS = ["day", *RUNS.schema]


def _digest(*names: str | None) -> str:
    return hashlib.sha256(repr(names).encode()).hexdigest()[:16]


def _run_key(dag: str, run_id: str) -> str:
    # A run id's + becomes a space when Airflow puts it in the tab's address.
    return _digest(dag, run_id.replace(" ", "+"))


def record_run(
    selection: Selection, dag: str, run_id: str, site: str | None, incomplete: Sequence[str]
) -> None:
    row = [dag, run_id, selection.first_day, selection.group, site, selection.top, list(incomplete)]
    keys = {
        "day": str(selection.last_day),
        "run": _run_key(dag, run_id),
        "part": _digest(selection.group, site),
    }
    with selection.workspace.store.publish() as publication:
        frame = pl.DataFrame([row], dict(RUNS.schema), orient="row")
        publication.replace(RUNS, keys, frame, {"incomplete": bool(incomplete)})


def find_run(snapshot: Snapshot, dag: str, run_id: str) -> dict | None:
    parts = snapshot.read(RUNS, None, _COLUMNS, run=_run_key(dag, run_id))
    return next(parts.sort("group", "site").iter_rows(named=True), None)


def shortfalls(selection: Selection, *, about_site: bool) -> list[str]:
    """What the latest run of each chosen day could not collect."""
    part = _digest(None, selection.site) if about_site else _digest(selection.group, None)
    runs = selection.snapshot.partitions(RUNS, selection.window, part=part)
    latest = {run.day: run for run in sorted(runs, key=lambda run: run.published)}
    return [
        f"{day}: {reason}"
        for day, run in sorted(latest.items())
        if run.note["incomplete"]
        for reason in selection.snapshot.read(RUNS, None, None, **run.keys)["incomplete"][0]
    ]
