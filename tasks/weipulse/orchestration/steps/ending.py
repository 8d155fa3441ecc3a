"""How the runs end."""

from typing import Any

from weipulse.errors import PermanentError
from weipulse.orchestration.run import Run
from weipulse.window import Window, today_in


def write_report(run: Run, window: Window, **about: Any) -> dict[str, Any]:
    from weipulse.report import steps

    written = steps.write_report(run.workspace, window, dag=run.dag_id, run_id=run.run_id, **about)
    return {**written, "window": window.to_json()}


def apply_retention(run: Run) -> dict[str, Any]:
    """Delete stored days older than `retention_days`, if that is set."""
    from weipulse import upkeep

    return upkeep.apply_retention(run.workspace, today_in(run.settings.zone))


def check_run(run: Run) -> None:
    """Fail the run if any task failed, and list the causes in the log and in one notice."""
    if failures := run.failures():
        raise PermanentError("\n".join(["This run is incomplete.", *map(str, failures)]))
