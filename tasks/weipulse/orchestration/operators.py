"""The operators that run weipulse's steps as Airflow tasks."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator, BaseOperatorLink
from airflow.sdk.exceptions import AirflowRescheduleException
from airflow.sdk.log import redact

from weipulse.errors import WeipulseError
from weipulse.orchestration.run import FAILURE_KEY, Run

if TYPE_CHECKING:
    from airflow.sdk import Context
    from airflow.sdk.types import TaskInstanceKey

    from weipulse.engine import Runner


class TaskStopped(BaseException):
    """Like KeyboardInterrupt, it is not an Exception, so no step takes it for its own failure."""


class StepOperator(BaseOperator):
    """Calls `step(run, *inputs)`. The task is named after the step, and shows its docstring.

    :param step: Returns a small value for XCom, and is safe to run again.
    :param inputs: Outputs of earlier tasks. (templated)
    :param scope: The group or site that the task is for. (templated)
    """

    template_fields = ("inputs", "scope")

    def __init__(
        self, *, step: Callable[..., Any], inputs: Any = (), scope: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.step = step
        self.inputs = inputs
        self.scope = scope
        self.working = False

    def execute(self, context: "Context") -> Any:
        self.working = True
        try:
            return self.work(Run(context, self.scope))
        except AirflowRescheduleException:
            raise
        except BaseException as error:
            context["ti"].xcom_push(FAILURE_KEY, {"scope": self.scope, "cause": describe(error)})
            raise
        finally:
            self.working = False

    def work(self, run: Run) -> Any:
        return self.step(run, *self.inputs)

    def on_kill(self) -> None:
        # After SIGTERM, Airflow lets `execute` go on, and records a success if it returns.
        if self.working:
            raise TaskStopped("The task was told to stop.")


class YarnLink(BaseOperatorLink):
    name = "YARN application"

    def get_link(self, operator: BaseOperator, *, ti_key: "TaskInstanceKey") -> str:
        return operator.tracking_url if isinstance(operator, JobOperator) else ""


class JobOperator(StepOperator):
    """A step that runs one MapReduce job. Stopping the task stops the job, on YARN too."""

    operator_extra_links = (YarnLink(),)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tracking_url = ""
        self._runner: Runner | None = None

    def work(self, run: Run) -> Any:
        self._runner = runner = run.workspace.runner
        if run.settings.engine == "hadoop":
            runner.tag = application_tag(run)  # type: ignore[attr-defined]
            runner.on_application = partial(self._show_link, run)  # type: ignore[attr-defined]
        return super().work(run)

    def on_kill(self) -> None:
        if self._runner:
            self._runner.cancel()
        super().on_kill()

    def _show_link(self, run: Run, application_id: str, tracking_url: str) -> None:
        """Airflow asks for links when a task ends; pushing it now shows it while the job runs."""
        self.tracking_url = tracking_url
        run.context["ti"].xcom_push(YarnLink().xcom_key, tracking_url)


def application_tag(run: Run) -> str:
    """The same for every try of a task, so a retry finds what a killed try left running."""
    task = (run.settings.home, run.dag_id, run.run_id, run.context["ti"].task_id, run.scope)
    return "weipulse-" + hashlib.sha256(repr(task).encode()).hexdigest()[:32]


def describe(error: BaseException) -> str:
    """The error for a person, with secrets masked: Airflow masks logs, but not XCom or mail."""
    meant_for_users = isinstance(error, WeipulseError | OSError | TaskStopped)
    return str(redact(str(error) if meant_for_users else f"{type(error).__name__}: {error}"))
