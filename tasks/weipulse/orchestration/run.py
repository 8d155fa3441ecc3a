"""One DAG run, as the step inside a task sees it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from weipulse.errors import InputError
from weipulse.orchestration.days import day_of_run
from weipulse.window import Window

if TYPE_CHECKING:
    from airflow.sdk import Context

    from weipulse.settings import Settings
    from weipulse.workspace import Workspace

# A task that fails leaves a `Failure`'s scope and cause in XCom under this key.
FAILURE_KEY = "failure"


@dataclass(frozen=True)
class Failure:
    task_id: str
    scope: str | None = None
    cause: str = "It was stopped from outside. See its log."

    def __str__(self) -> str:
        where = f" for {self.scope}" if self.scope else ""
        return f"{self.task_id}{where} failed: {self.cause}"


@dataclass
class Run:
    """`scope` is the group or site that the task is for."""

    context: "Context"
    scope: str | None = None

    @cached_property
    def form(self) -> Mapping[str, Any]:
        """A field that was left empty is None, and the settings apply."""
        return {name: None if v == "" else v for name, v in self.context["params"].items()}

    @cached_property
    def settings(self) -> "Settings":
        from weipulse.settings import load_settings

        return load_settings(engine=self.form["engine"])

    @cached_property
    def workspace(self) -> "Workspace":
        from weipulse.workspace import Workspace

        return Workspace(self.settings)

    @property
    def dag_id(self) -> str:
        return self.context["dag_run"].dag_id

    @property
    def run_id(self) -> str:
        return self.context["dag_run"].run_id

    @property
    def day(self) -> date:
        dag_run = self.context["dag_run"]
        if self.form["day"] and dag_run.run_type == "backfill":
            raise InputError("A backfill takes its days from its range. Leave Day empty.")
        started_for = dag_run.logical_date or dag_run.run_after
        return day_of_run(self.form["day"], started_for, self.settings.zone)

    def window(self, default_days: int = 1) -> Window:
        return self.workspace.days_ending_on(self.day, self.form["window"] or default_days)

    def chosen(self, field: str, known: Collection[str]) -> list[str]:
        """The one group or site that the form names, or all of them."""
        name = self.form[field]
        if name is None:
            return list(known)
        if name not in known:
            others = f"Choose from: {', '.join(known)}." if known else "Add it to weipulse.toml."
            raise InputError(f"There is no {field} named {name!r}. {others}")
        return [name]

    def results_of(self, task_id: str) -> list[Any]:
        """What a task returned for each group or site where it succeeded."""
        return [value for value in self.context["ti"].xcom_pull([task_id]) if value is not None]

    def failures(self) -> list[Failure]:
        """The tasks of this run that have failed for good so far."""
        ti = self.context["ti"]
        failures = []
        for ended in ti.get_task_breadcrumbs(self.dag_id, self.run_id):  # type: ignore[attr-defined]
            if ended["state"] == "failed":
                task_id, index = ended["task_id"], ended["map_index"]
                told = ti.xcom_pull(task_id, key=FAILURE_KEY, map_indexes=index)
                failures.append(Failure(task_id, **told or {}))
        return failures
