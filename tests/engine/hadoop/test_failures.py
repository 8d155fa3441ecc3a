"""However a job goes wrong, it fails, says why, and leaves nothing running."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.engine.hadoop.jobs import CountWords
from tests.engine.hadoop.support import (
    ONE_ATTEMPT,
    ONE_WORD,
    contents,
    eventually,
    master_of,
    report_of,
    waiting_tasks,
)
from tests.support import CHECKOUT
from weipulse.engine import LocalRunner
from weipulse.errors import InputError, JobError, PermanentError

pytestmark = pytest.mark.hadoop

WAITING_RUN = """
import sys
import pyarrow as pa
from tests.engine.hadoop.jobs import CountWords
from weipulse.workspace import Workspace

runner = Workspace.open(engine="hadoop").runner
runner.tag = "a task"
runner.on_application = lambda application, url: print(application, flush=True)
runner.run(CountWords(faults=(("map", "wait"),), meeting=sys.argv[1]), [pa.table({"word": ["a"]})])
"""


@pytest.fixture
def waiting_run(on_yarn, meeting):
    """Another process, whose job has a task under way; and the application's id."""
    command = [sys.executable, "-c", WAITING_RUN, meeting]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as process:
        try:
            application = process.stdout.readline().strip()
            assert application
            eventually(lambda: waiting_tasks(meeting))
            yield process, application
        finally:
            process.terminate()


def test_an_error_after_the_last_output_fails_the_job_with_its_traceback(on_yarn, tmp_path, caplog):
    runner = on_yarn(properties=ONE_ATTEMPT)
    with pytest.raises(JobError) as raised:
        runner.run(CountWords(faults=(("after reduce", "bug"),)), ONE_WORD, str(tmp_path / "out"))
    for text in (str(raised.value), caplog.text):
        assert "ZeroDivisionError: a bug after reduce" in text
        assert 'self._reach("after reduce")' in text
    assert f"({runner.last_application.id}) failed" in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_bad_input_is_named_by_its_own_path_and_not_tried_again(on_yarn, hadoop_cluster, tmp_path):
    path = str(tmp_path / "events.parquet")
    pq.write_table(pa.table({"other": [1]}), path)
    runner = on_yarn(properties={"mapreduce.map.maxattempts": 99})
    with pytest.raises(InputError) as locally:
        LocalRunner().run(CountWords(), [path])
    with pytest.raises(InputError) as raised:
        runner.run(CountWords(), [path])
    assert str(raised.value) == str(locally.value)
    assert report_of(hadoop_cluster, runner.last_application.id)["finalStatus"] == "KILLED"


@pytest.mark.drill
@pytest.mark.parametrize(
    ("moment", "fault", "kind", "message"),
    [
        ("after map", "bug", JobError, "ZeroDivisionError"),
        ("after map", "exit", JobError, "SystemExit"),
        ("after reduce", "exit", JobError, "SystemExit"),
        ("map", "die once", JobError, "container_memory_mb"),
        ("after reduce", "permanent", PermanentError, "It cannot work: 不行"),
    ],
)
def test_no_fault_passes_for_success(on_yarn, moment, fault, kind, message):
    with pytest.raises(kind, match=message) as raised:
        on_yarn(properties=ONE_ATTEMPT).run(CountWords(faults=((moment, fault),)), ONE_WORD)
    assert raised.type is kind


def test_a_worker_without_python_says_so_instead_of_hanging(on_yarn):
    with pytest.raises(PermanentError, match=r"no Python.*hadoop\.python"):
        on_yarn(python="/no/such/python").run(CountWords(), ONE_WORD)


def test_killed_attempts_are_made_again_and_counted_once(on_yarn):
    """Both die when all of their output has been handed over."""
    faults = (("after map", "die once"), ("after reduce", "die once"))
    runner = on_yarn()
    result = runner.run(CountWords(faults=faults), ONE_WORD)
    assert contents(result) == contents(LocalRunner().run(CountWords(), ONE_WORD))
    counters = runner.last_application.counters
    assert (counters["Failed map tasks"], counters["Failed reduce tasks"]) == (1, 1)


def test_cancelling_kills_the_application(on_yarn, hadoop_cluster):
    runner = on_yarn()
    runner.on_application = lambda application, url: runner.cancel()
    with pytest.raises(JobError, match="stopped"):
        runner.run(CountWords(), ONE_WORD)
    assert report_of(hadoop_cluster, runner.last_application.id)["state"] == "KILLED"


def test_sigterm_kills_the_application_and_its_tasks(waiting_run, hadoop_cluster, meeting):
    process, application = waiting_run
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    assert report_of(hadoop_cluster, application)["state"] == "KILLED"
    eventually(lambda: not any(os.path.exists(f"/proc/{p}/cwd") for p in waiting_tasks(meeting)))


def test_a_retry_kills_what_a_killed_run_left(waiting_run, on_yarn, hadoop_cluster):
    process, application = waiting_run
    process.kill()
    process.wait()
    runner = on_yarn()
    for tag, state in (("another task", "RUNNING"), ("a task", "KILLED")):
        runner.tag = tag
        runner.run(CountWords(), [])
        assert report_of(hadoop_cluster, application)["state"] == state


@pytest.mark.drill
def test_the_resourcemanager_is_asked_when_the_client_is_lost(on_yarn, meeting):
    runner = on_yarn()
    job = CountWords(faults=(("map", "wait"),), meeting=str(meeting))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(runner.run, job, ONE_WORD)
        eventually(lambda: running.done() or waiting_tasks(meeting))
        runner.last_application._client.kill()
        (meeting / "go").touch()
    assert contents(running.result()) == contents(LocalRunner().run(CountWords(), ONE_WORD))


@pytest.mark.drill
def test_a_master_that_dies_for_good_fails_the_job_with_yarns_reason(on_yarn, meeting):
    runner = on_yarn(properties={"mapreduce.am.max-attempts": 1})
    job = CountWords(faults=(("map", "wait"),), meeting=str(meeting))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(runner.run, job, ONE_WORD)
        eventually(lambda: running.done() or waiting_tasks(meeting))
        master_of(runner.last_application.id).kill()
    with pytest.raises(JobError, match=r"AM Container.*exited"):
        running.result()


def test_a_cluster_out_of_reach_is_an_error(on_yarn, refusing_address, capfd):
    with pytest.raises(JobError, match=f"Cannot reach HDFS at hdfs://{refusing_address}.*refused"):
        on_yarn(folder=f"hdfs://{refusing_address}/work").run(CountWords(), ONE_WORD)
    assert "\tat " not in capfd.readouterr().err
    # With Hadoop's default patience, which the local cluster's settings shorten.
    properties = {
        "yarn.resourcemanager.address": refusing_address,
        "yarn.resourcemanager.connect.max-wait.ms": 900_000,
    }
    with pytest.raises(JobError, match="Cannot reach YARN"):
        on_yarn(properties=properties).run(CountWords(), ONE_WORD)


def test_an_unknown_queue_is_a_permanent_error(on_yarn):
    with pytest.raises(PermanentError, match="unknown queue: nowhere"):
        on_yarn(queue="nowhere").run(CountWords(), ONE_WORD)
