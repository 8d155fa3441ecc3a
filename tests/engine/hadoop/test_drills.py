"""Parts of the cluster fail while a job runs, and its result is still the local runner's."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import psutil
import pytest

from tests.airflow_fixtures import served_airflow, wait_for
from tests.dags.scenario import most_active, write_policy, write_posts
from tests.engine.hadoop.jobs import CountWordsInSmallSplits
from tests.engine.hadoop.support import (
    contents,
    eventually,
    master_of,
    mixed_inputs,
    report_of,
    waiting_tasks,
)
from weipulse.activity.tables import RANKINGS
from weipulse.engine import LocalRunner
from weipulse.engine.hadoop.folders import WorkingFolder
from weipulse.engine.hadoop.uploads import Uploads
from weipulse.workspace import Workspace

pytestmark = pytest.mark.hadoop


@pytest.fixture
def cluster(hadoop_cluster):
    """Whatever a drill killed is started again for the tests after it."""
    assert hadoop_cluster.plan.workers == 2
    yield hadoop_cluster
    hadoop_cluster.start(*(daemon.name for daemon in hadoop_cluster.daemons))


@pytest.fixture
def inputs(tmp_path):
    return mixed_inputs(tmp_path)


def local_result(inputs):
    return contents(LocalRunner(partitions=1).run(CountWordsInSmallSplits(), inputs))


@contextmanager
def held_at(moment, runner, inputs, meeting):
    """The block runs while a task waits at `moment`. Afterwards the job must end as it should."""
    job = CountWordsInSmallSplits(faults=((moment, "wait"),), meeting=str(meeting))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(runner.run, job, inputs)
        try:
            eventually(lambda: running.done() or waiting_tasks(meeting))
            assert not running.done(), running.result()
            yield
        finally:
            (meeting / "go").touch()
    assert contents(running.result()) == local_result(inputs)


def kill(cluster, name):
    assert cluster.daemon(name).process(), f"{name} is not running"
    cluster.kill(name)
    assert not cluster.daemon(name).process()


def worker_of(folder):
    return next(part for part in Path(folder).parts if part.startswith("nodemanager-"))


@pytest.mark.drill
def test_a_speculative_attempt_overtakes_a_straggler(on_yarn, inputs, meeting):
    properties = {"mapreduce.map.speculative": True, "mapreduce.reduce.speculative": True}
    runner = on_yarn(properties=properties)
    job = CountWordsInSmallSplits(faults=(("after map", "straggle"),), meeting=str(meeting))
    assert contents(runner.run(job, inputs)) == local_result(inputs)
    assert waiting_tasks(meeting)
    assert runner.last_application.counters["Killed map tasks"] >= 1


@pytest.mark.drill
def test_a_datanode_is_killed(on_yarn, cluster, inputs, meeting):
    with held_at("map", on_yarn(), inputs, meeting):
        kill(cluster, "datanode-1")


@pytest.mark.drill
def test_a_nodemanager_is_killed_with_a_reducer_that_has_written(on_yarn, cluster, inputs, meeting):
    with held_at("after reduce", on_yarn(), inputs, meeting):
        [folder] = waiting_tasks(meeting).values()
        kill(cluster, worker_of(folder))
    assert len(waiting_tasks(meeting)) == 2


@pytest.mark.drill
def test_a_nodemanager_is_killed_with_the_application_master(on_yarn, cluster, inputs, meeting):
    runner = on_yarn()
    with held_at("after map", runner, inputs, meeting):
        kill(cluster, worker_of(master_of(runner.last_application.id).cwd()))
    assert "_02_" in report_of(cluster, runner.last_application.id)["amContainerLogs"]


@pytest.mark.drill
def test_the_namenode_is_away_during_an_upload(on_yarn, cluster, inputs, home, tmp_path):
    runner = on_yarn()
    runner.upload([])
    large = tmp_path / "large"
    large.write_bytes(random.Random(0).randbytes(40 << 20))
    checks, comeback = iter(range(10**9)), threading.Timer(3, cluster.start, ["namenode"])

    def kill_in_mid_file():
        if next(checks) == 4:
            kill(cluster, "namenode")
            comeback.start()

    working = WorkingFolder("weipulse")
    paths = [getattr(given, "path", given) for given in inputs[:-1]]
    with Uploads(working, home, kill_in_mid_file).held([str(large), *paths]) as uploaded:
        comeback.join()
        for path, copy in uploaded.copies.items():
            with working.files.open(copy) as file:
                assert file.read() == Path(path).read_bytes()
    assert runner.upload(paths)["bytes"] == 0
    assert contents(runner.run(CountWordsInSmallSplits(), inputs)) == local_result(inputs)


@pytest.mark.drill
@pytest.mark.airflow
def test_an_airflow_task_is_killed_and_retried(cluster, home):
    day = date(2024, 3, 31)
    posts = write_posts(home / "inbox" / "posts.csv", day, days=1)
    write_policy(home)
    with served_airflow(home, WEIPULSE_ENGINE="hadoop", **cluster.environment) as airflow:
        run = airflow.trigger("weibo_daily", day=str(day), window=1, top=5)

        def first_client():
            clients = (p for p in airflow.family() if "weipulse CountAndHeap" in _command(p))
            return next(clients, None)

        task = wait_for(first_client, "the job's submission").parent()
        link = wait_for(lambda: _link(run), "the link to the application")
        orphan = link.rstrip("/").rpartition("/")[2]
        # Stopped, the application cannot finish by itself before the retry finds it.
        master = eventually(lambda: master_of(orphan))
        master.suspend()
        task.kill()
        run.expect_success()
        assert f"Killing {orphan}" in run.log("count_and_heap", 0, attempt=2)
        assert "map 100%, reduce 100%" in run.log("count_and_heap", 0, attempt=2)
        assert _link(run) != link
    assert report_of(cluster, orphan)["state"] == "KILLED"
    published = Workspace.open().store.snapshot().read(RANKINGS).filter(board="active")
    assert published.select("uid", "posts").rows() == most_active(posts, day, day, 5)


def _command(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def _link(run):
    path = f"/api/v2/{run.path}/taskInstances/count_and_heap/links?map_index=0"
    return run.airflow.client.get(path).json().get("extra_links", {}).get("YARN application")
