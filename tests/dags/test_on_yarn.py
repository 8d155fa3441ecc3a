"""What Airflow shows of a job on YARN, and that stopping its task stops it."""

import re
import sys
from datetime import date

import psutil
import pytest

from tests.airflow_fixtures import served_airflow, wait_for
from tests.dags import scenario
from tests.engine.hadoop.support import report_of
from weipulse.workspace import Workspace

pytestmark = [pytest.mark.airflow, pytest.mark.hadoop, pytest.mark.drill, pytest.mark.timeout(2400)]

DAY = date(2024, 3, 20)
TASK = "count_and_heap"
# A task parses its DAG as it starts, so each try takes the time-out that the file then holds.
POLICY = f"""{scenario.POLICY}
    if task.task_id == "classify":
        task.step = lambda run: {{"jumps": []}}  # Its job would take the cluster's other half.
    if task.task_id == "{TASK}":
        with open(__file__ + ".seconds") as file:
            task.execution_timeout = timedelta(seconds=int(file.read()))
"""


def live_application(run, attempt):
    """The application that the task's link leads to, while that try is running."""

    def linked():
        task = run.task(TASK, 0)
        if (task["state"], task.get("try_number")) != ("running", attempt):
            return None
        links = run.airflow.api(f"{run.path}/taskInstances/{TASK}/links?map_index=0")
        found = re.search(r"application_\d+_\d+", links["extra_links"]["YARN application"] or "")
        return found and found[0] in run.log(TASK, 0, attempt) and found[0]

    return wait_for(linked, f"the link of try {attempt}")


def test_a_clear_a_time_out_and_a_sigkill_each_leave_no_application(hadoop_cluster, home):
    # Until `go` exists, the workers' Python does not start, so a job stays alive.
    slow_python, go = home / "python", home / "go"
    slow_python.write_text(
        f'#!/bin/sh\nuntil [ -e {go} ]; do sleep 1; done\nexec {sys.executable} "$@"\n'
    )
    slow_python.chmod(0o755)
    (home / "weipulse.toml").write_text(f'[hadoop]\npython = "{slow_python}"')
    scenario.write_policy(home, POLICY)
    seconds = home / "airflow" / "config" / "airflow_local_settings.py.seconds"
    seconds.write_text("3600")
    posts = scenario.write_posts(home / "inbox" / "posts.csv", DAY, days=1)

    def expect_killed(application):
        wait_for(lambda: report_of(hadoop_cluster, application)["finishedTime"], application)
        assert report_of(hadoop_cluster, application)["finalStatus"] == "KILLED"

    with served_airflow(home, **hadoop_cluster.environment) as airflow:
        run = airflow.trigger("weibo_daily", day=str(DAY), engine="hadoop")
        cleared = live_application(run, attempt=1)
        seconds.write_text("45")
        which = {"dag_run_id": run.run_id, "task_ids": [[TASK, 0]], "only_failed": False}
        airflow.api("dags/weibo_daily/clearTaskInstances", "POST", dry_run=False, **which)
        expect_killed(cleared)

        timed_out = live_application(run, attempt=2)
        seconds.write_text("3600")
        expect_killed(timed_out)
        wait_for(lambda: "AirflowTaskTimeout" in run.log(TASK, 0, attempt=2), "the time-out")

        orphaned = live_application(run, attempt=3)
        psutil.Process(run.task(TASK, 0)["pid"]).kill()
        last = live_application(run, attempt=4)
        expect_killed(orphaned)

        go.touch()
        run.expect_success()
        log = run.log(TASK, 0, attempt=4)

    assert report_of(hadoop_cluster, last)["finalStatus"] == "SUCCEEDED"
    assert "map 100%, reduce 100%" in log
    assert f"'active_events': {len(posts)}" in log
    expected = scenario.most_active(posts, DAY, DAY, top=10)
    assert scenario.published_ranking(Workspace.open().store, DAY) == expected
