"""What the DAG files share: the schedule, the retry rules and the making of tasks.

Airflow parses DAG files again and again, so nothing here reads a file or loads a numerical library.
"""

import inspect
from collections.abc import Callable
from datetime import time, timedelta
from typing import Any

from airflow.sdk import (
    DAG,
    CronTriggerTimetable,
    ExceptionRetryPolicy,
    Param,
    RetryAction,
    RetryRule,
    TriggerRule,
    XComArg,
    conf,
)

from weipulse.errors import PermanentError
from weipulse.orchestration.notices import notify_failure
from weipulse.orchestration.operators import JobOperator, StepOperator
from weipulse.orchestration.steps import ending
from weipulse.window import DEFAULT_ZONE

SHORT_TIMEOUT = timedelta(minutes=30)
LONG_TIMEOUT = timedelta(hours=6)
_SCOPE_LABEL = "{{ task.scope or 'everyone' }}"
_TASK_DEFAULTS = {
    "owner": "weipulse",
    "retries": 3,
    "retry_delay": timedelta(seconds=30),
    "retry_exponential_backoff": 4,
    "max_retry_delay": timedelta(minutes=30),
    "retry_policy": ExceptionRetryPolicy([RetryRule(PermanentError, RetryAction.FAIL)]),
    "execution_timeout": SHORT_TIMEOUT,
}


def every_day() -> CronTriggerTimetable:
    """Read from the `[weipulse]` section of Airflow's own configuration, which is in memory."""
    at = time.fromisoformat(conf.get("weipulse", "run_at", fallback="02:00"))
    # With a start date, or a long grace, switching a DAG on would run its latest tick at once,
    # beside the run that the user has just triggered.
    grace = conf.getint("weipulse", "first_run_grace_minutes", fallback=10)
    return CronTriggerTimetable(
        f"{at.minute} {at.hour} * * *",
        timezone=conf.get("weipulse", "zone", fallback=DEFAULT_ZONE),
        run_immediately=timedelta(minutes=grace),
    )


def weipulse_dag(
    dag_id: str, doc: str, schedule: CronTriggerTimetable | None, form: dict[str, Param]
) -> DAG:
    return DAG(
        dag_id,
        description=doc.splitlines()[0],
        doc_md=doc,
        schedule=schedule,
        catchup=False,
        params=form,
        default_args=_TASK_DEFAULTS,
        tags={"weipulse"},
    )


def step(function: Callable[..., Any], *inputs: XComArg, **options: Any) -> XComArg:
    return StepOperator(inputs=inputs, **_named_after(function, options)).output


def job(function: Callable[..., Any], *inputs: XComArg, **options: Any) -> XComArg:
    options = {"execution_timeout": LONG_TIMEOUT, **options}
    return JobOperator(inputs=inputs, **_named_after(function, options)).output


def step_for_each(scopes: XComArg, function: Callable[..., Any], **options: Any) -> XComArg:
    options = {"map_index_template": _SCOPE_LABEL, **options}
    return StepOperator.partial(**_named_after(function, options)).expand(scope=scopes).output


def apply_retention() -> XComArg:
    return step(ending.apply_retention, trigger_rule=TriggerRule.ALL_DONE)


def check_run() -> XComArg:
    """The one last task. Airflow takes a run's state from its last tasks alone."""
    return step(
        ending.check_run, trigger_rule=TriggerRule.ALL_DONE, on_failure_callback=notify_failure
    )


def _named_after(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    named = {"task_id": function.__name__, "doc_md": inspect.getdoc(function), "step": function}
    labelled = {"map_index_template": _SCOPE_LABEL} if "scope" in options else {}
    return named | labelled | options
