"""Print what a DAG run found."""

from pathlib import Path

from weipulse.cli.output import show
from weipulse.orchestration.local_run import Outcome
from weipulse.settings import Settings


def show_outcome(
    settings: Settings, outcome: Outcome, *, as_json: bool = False, out: Path | None = None
) -> None:
    facts = {"dag": outcome.dag_id, "complete": not outcome.error, "reports": outcome.reports}
    show(facts, as_json=as_json, out=out)
