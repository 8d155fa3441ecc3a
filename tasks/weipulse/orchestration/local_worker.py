"""The process in which `local_run` runs DAGs. It tells what happens as JSON lines on a pipe."""

import json
import logging
import os
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress
from copy import copy
from datetime import timedelta
from pathlib import Path
from typing import Any, TextIO

from airflow.dag_processing.dagbag import DagBag
from airflow.listeners import hookimpl
from airflow.sdk import DAG
from airflow.sdk.exceptions import ParamValidationError
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance
from airflow.sdk.listener import get_listener_manager
from airflow.sdk.log import redact
from airflow.utils.db import initdb

from weipulse.errors import InputError, JobError, PermanentError, WeipulseError
from weipulse.garbage import collect_seldom
from weipulse.orchestration.airflow_home import AirflowHome, bundled
from weipulse.orchestration.operators import StepOperator, describe
from weipulse.orchestration.run import Failure
from weipulse.settings import load_settings

_ERROR_KINDS = (InputError, PermanentError, JobError)


class Recorder(logging.Handler):
    """Listens to Airflow for how tasks end, and to weipulse's log for warnings."""

    def __init__(self, events: TextIO) -> None:
        super().__init__(logging.WARNING)
        self._events = events
        self.task: Any = None
        self.results: list[dict[str, Any]] = []
        self.failures: list[dict[str, str]] = []

    def tell(self, **event: Any) -> None:
        with suppress(BrokenPipeError):
            print(json.dumps(event), file=self._events, flush=True)

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(notice=redact(record.getMessage()))

    @hookimpl
    def on_task_instance_running(self, task_instance: RuntimeTaskInstance) -> None:
        self.task = task_instance.task
        self.tell(started=f"{task_instance.dag_id}: {task_instance.task_id}")

    @hookimpl
    def on_task_instance_success(self, task_instance: RuntimeTaskInstance) -> None:
        task = task_instance.task
        assert isinstance(task, StepOperator)
        value = task_instance.xcom_pull(task.task_id, map_indexes=task_instance.map_index)
        self.results.append({"task_id": task.task_id, "scope": task.scope, "value": value})

    @hookimpl
    def on_task_instance_failed(
        self, task_instance: RuntimeTaskInstance, error: BaseException
    ) -> None:
        task = task_instance.task
        only_sums_up = self.failures and not task.downstream_task_ids
        if task_instance.state == "failed" and not only_sums_up:
            failure = Failure(task.task_id, getattr(task, "scope", None), describe(error))
            kind = next((kind for kind in _ERROR_KINDS if isinstance(error, kind)), WeipulseError)
            self.failures.append(
                {"text": str(failure), "cause": failure.cause, "kind": kind.__name__}
            )


def create_database(home: AirflowHome, database: Path) -> None:
    """An empty database, with the connections that were typed into `weipulse up`."""
    initdb()
    if home.database.exists():
        with closing(sqlite3.connect(database)) as own, own:
            own.execute("ATTACH ? AS served", [str(home.database)])
            described = own.execute("PRAGMA served.table_info(connection)")
            if columns := ", ".join(f'"{name}"' for _, name, *_ in described):
                own.execute(f"INSERT INTO connection ({columns}) SELECT * FROM served.connection")


def check_form(dag: DAG, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if name not in dag.params:
            raise InputError(f"{dag.dag_id} takes no {name}. It takes: {', '.join(dag.params)}.")
        try:
            copy(dag.params.get_param(name)).resolve(value)
        except ParamValidationError as error:
            raise InputError(f"Bad {name}: {str(error).splitlines()[0]}.") from None


def run_dag(dag: DAG, values: dict[str, Any], recorder: Recorder) -> dict[str, Any]:
    for task in dag.tasks:
        # Someone is waiting at a terminal, and can try again later themselves.
        task.retries = 1
        task.retry_delay = task.max_retry_delay = timedelta(seconds=1)
    recorder.results, recorder.failures = [], []
    dag_run = dag.test(run_conf=values)
    if dag_run.state != "success" and not recorder.failures:
        cause = f"{dag.dag_id} failed outside its tasks."
        recorder.failures = [{"text": cause, "cause": cause, "kind": WeipulseError.__name__}]
    return {
        "dag_id": dag.dag_id,
        "run_id": dag_run.run_id,
        "form": values,
        "results": recorder.results,
        "failures": recorder.failures,
    }


def stop_with_parent(recorder: Recorder) -> None:
    """`dag.test` would take a signal for one task's failure, and go on to retry it."""
    os.read(sys.stdin.fileno(), 1)
    task = recorder.task
    if task and task.working:
        os.kill(os.getpid(), signal.SIGTERM)
        while task.working:
            time.sleep(0.05)
    os._exit(1)


def leave_sigsegv_alone() -> None:
    """Airflow takes SIGSEGV over whenever it reads a DAG file, as each `dag.test` does.

    HDFS's JVM, started here by an earlier run, raises it in normal work and would spin for ever.
    """
    install = signal.signal

    def install_any_other(number: int, handler: Any) -> Any:
        return None if number == signal.SIGSEGV else install(number, handler)

    signal.signal = install_any_other  # type: ignore[assignment]


def main(order: dict[str, Any]) -> None:
    collect_seldom()
    leave_sigsegv_alone()
    recorder = Recorder(os.fdopen(order["events"], "w"))
    threading.Thread(target=stop_with_parent, args=[recorder], daemon=True).start()
    create_database(AirflowHome(load_settings()), Path(order["database"]))
    dags = DagBag(bundled("dags")).dags
    try:
        for dag_id, values in order["runs"]:
            check_form(dags[dag_id], values)
    except InputError as error:
        recorder.tell(refused=str(error))
        return
    get_listener_manager().add_listener(recorder)
    logging.getLogger("weipulse").addHandler(recorder)
    for dag_id, values in order["runs"]:
        recorder.tell(**run_dag(dags[dag_id], values, recorder))
        if recorder.failures:
            return


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
