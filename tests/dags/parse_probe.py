"""Parse a folder of DAGs and describe them as JSON, in a process that has loaded nothing else."""

import json
import sys
from datetime import UTC
from pathlib import Path

from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.serialization.serialized_objects import DagSerialization
from airflow.timetables.base import TimeRestriction

from weipulse.errors import InputError, JobError, PermanentError


def retry_action(task, error):
    return task.retry_policy.evaluate(error, try_number=1, max_tries=3).action.value


def describe_task(task):
    return {
        "operator": task.task_type,
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": task.trigger_rule,
        "retries": task.retries,
        "backoff": task.retry_exponential_backoff,
        "timeout": task.execution_timeout and task.execution_timeout.total_seconds(),
        "on_error": {
            kind.__name__: retry_action(task, kind())
            for kind in (InputError, PermanentError, JobError, OSError)
        },
        "doc": task.doc_md,
    }


def describe_dag(dag):
    DagSerialization.to_dict(dag)
    first = coerce_to_core_timetable(dag.timetable).next_dagrun_info(
        last_automated_data_interval=None,
        restriction=TimeRestriction(dag.start_date, dag.end_date, dag.catchup),
    )
    return {
        "doc": dag.doc_md,
        "form": dag.params.dump(),
        "first_run": first and first.run_after.astimezone(UTC).isoformat(),
        "tasks": {task.task_id: describe_task(task) for task in dag.tasks},
    }


def main(folder, target):
    touched = []

    def note(event, arguments):
        if event in ("open", "socket.connect", "subprocess.Popen", "os.listdir", "os.scandir"):
            touched.append([event, str(arguments[0])])

    sys.addaudithook(note)
    before = set(sys.modules)
    bag = DagBag(folder)
    described = {
        "touched": list(touched),
        "imported": sorted(set(sys.modules) - before),
        "errors": bag.import_errors,
        "dags": {dag_id: describe_dag(dag) for dag_id, dag in bag.dags.items()},
    }
    Path(target).write_text(json.dumps(described))


if __name__ == "__main__":
    main(*sys.argv[1:])
