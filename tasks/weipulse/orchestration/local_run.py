"""Run DAGs through Airflow with no server: `weipulse run` and the demo.

Airflow takes over a process's configuration, logging and signals as it is imported, so the runs
happen in one child, `local_worker`, whose flood of log lines goes to a file.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from pydantic_core import to_jsonable_python

from weipulse import errors, progress
from weipulse.errors import InputError, WeipulseError
from weipulse.orchestration.airflow_home import DAG_IDS, DATABASE_VARIABLE, AirflowHome
from weipulse.orchestration.processes import last_lines, start_module, stop_trees
from weipulse.settings import Settings, load_settings

Request = tuple[str, Mapping[str, Any]]

_STOP_SECONDS = 30
_LOGS_KEPT = 30


@dataclass(frozen=True)
class TaskResult:
    task_id: str
    # The group or site.
    scope: str | None
    value: Any


@dataclass(frozen=True)
class Outcome:
    dag_id: str
    run_id: str
    form: Mapping[str, Any]
    results: list[TaskResult]
    error: WeipulseError | None

    def of(self, task_id: str) -> dict[str | None, Any]:
        """What a task returned, for each group or site where it succeeded."""
        return {each.scope: each.value for each in self.results if each.task_id == task_id}

    @property
    def reports(self) -> list[str]:
        return [written["path"] for written in self.of("report").values()]


def run_dags(settings: Settings, runs: Sequence[Request], *, check: bool = True) -> list[Outcome]:
    """Run each `(dag_id, form values)` in turn, up to the first that fails.

    That one's error is raised, or with `check=False` left in the last outcome.
    """
    for dag_id, _ in runs:
        if dag_id not in DAG_IDS:
            raise InputError(
                f"There is no DAG named {dag_id!r}. Choose from: {', '.join(DAG_IDS)}."
            )
    home = AirflowHome(settings)
    home.prepare()
    log = _new_log(home.logs / "run")
    with _worker(home, runs, log) as events:
        outcomes = _follow(events, log)
    failure = outcomes[-1].error if outcomes else None
    if not failure and len(outcomes) < len(runs):
        raise WeipulseError(f"Airflow stopped early. {log} ends with:\n{last_lines(log)}")
    if failure and check:
        raise failure
    return outcomes


def _follow(events: Iterable[dict[str, Any]], log: Path) -> list[Outcome]:
    outcomes = []
    with ExitStack() as bar:
        bar.enter_context(progress.track("Starting Airflow"))
        for event in events:
            if "started" in event:
                bar.close()
                bar.enter_context(progress.track(event["started"]))
            elif "notice" in event:
                print(event["notice"], file=sys.stderr)
            elif "refused" in event:
                raise InputError(event["refused"])
            else:
                results = [TaskResult(**result) for result in event["results"]]
                error = _error(event["failures"], log)
                outcomes.append(
                    Outcome(event["dag_id"], event["run_id"], event["form"], results, error)
                )
    return outcomes


def _error(failures: Sequence[Mapping[str, str]], log: Path) -> WeipulseError | None:
    """One error for the run. Tasks that failed of the same cause are told of once."""
    if not failures:
        return None
    causes = {failure["cause"]: failure["text"] for failure in reversed(failures)}
    message = "\n".join(reversed(causes.values()))
    kinds = {failure["kind"] for failure in failures}
    kind = getattr(errors, kinds.pop()) if len(kinds) == 1 else WeipulseError
    return kind(message if kind is InputError else f"{message}\nThe full log is {log}")


@contextmanager
def _worker(
    home: AirflowHome, runs: Sequence[Request], log: Path
) -> Iterator[Iterator[dict[str, Any]]]:
    """Each worker has a database of its own, which no scheduler or other worker can touch."""
    reading, writing = os.pipe()
    with tempfile.TemporaryDirectory(prefix="weipulse-run-") as folder, open(reading) as events:
        environment = {
            **home.environment(),
            **_override_variables(home.settings),
            DATABASE_VARIABLE: f"sqlite:///{folder}/airflow.db",
        }
        environment.pop(f"{DATABASE_VARIABLE}_ASYNC", None)
        order = {"runs": runs, "events": writing, "database": f"{folder}/airflow.db"}
        worker = start_module(
            ["weipulse.orchestration.local_worker", json.dumps(order, default=str)],
            environment,
            log,
            stdin=subprocess.PIPE,
            pass_fds=[writing],
        )
        os.close(writing)
        try:
            yield map(json.loads, events)
        finally:
            # The worker stops its task when this pipe closes, as it does if this process is killed.
            worker.stdin.close()
            with suppress(psutil.TimeoutExpired):
                worker.wait(_STOP_SECONDS)
            stop_trees([worker], patience=0)


def _override_variables(settings: Settings) -> dict[str, str]:
    """Tasks load the settings anew, so what came from flags must reach them as variables."""
    changed = _difference(settings.model_dump(), load_settings(settings.home).model_dump())
    values = to_jsonable_python(changed)
    return {
        f"WEIPULSE_{name.upper()}": value if isinstance(value, str) else json.dumps(value)
        for name, value in values.items()
    }


def _difference(new: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _difference(value, old[name]) if isinstance(old.get(name), dict) else value
        for name, value in new.items()
        if name not in old or value != old[name]
    }


def _new_log(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for old in sorted(folder.glob("*.log"))[:-_LOGS_KEPT]:
        old.unlink(missing_ok=True)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
