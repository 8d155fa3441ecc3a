import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from weipulse.orchestration.airflow_home import DAG_IDS
from weipulse.orchestration.install import install

pytestmark = pytest.mark.airflow

ZONE = "America/New_York"
UPSTREAM = {
    "weibo_daily": {
        "choose_rankings": [],
        "choose_crawls": ["choose_rankings"],
        "crawl": ["choose_crawls"],
        "import_inbox": ["choose_rankings"],
        "upload": ["crawl", "import_inbox"],
        "count_and_heap": ["choose_rankings", "upload"],
        "merge_heaps": ["choose_rankings", "count_and_heap"],
        "classify": ["choose_rankings", "upload"],
        "notify_jumps": ["classify"],
        "report": ["choose_rankings", "classify", "merge_heaps"],
        "apply_retention": ["merge_heaps", "notify_jumps", "report"],
        "check_run": ["apply_retention"],
    },
    "topics_train": {
        "train": [],
        "evaluate": ["train"],
        "promote": ["evaluate"],
        "check_run": ["promote"],
    },
}
WEBLOG_ORDER = (
    "choose_sites collect_logs upload preprocess sessionise count_items mine_groups audit rules "
    "report apply_retention check_run"
)


def parse(folder, **variables):
    """As someone's own Airflow would: from copies, with nothing set but `variables`."""
    install(folder / "dags", folder / "plugins")
    variables |= {"AIRFLOW_HOME": str(folder), "WEIPULSE_HOME": str(folder / "weipulse-home")}
    probe = Path(__file__).with_name("parse_probe.py")
    command = [sys.executable, probe, folder / "dags", folder / "parsed.json"]
    subprocess.run(command, env=os.environ | variables, check=True)
    return json.loads((folder / "parsed.json").read_text())


@pytest.fixture(scope="module")
def last_tick():
    return (datetime.now(ZoneInfo(ZONE)) - timedelta(hours=2)).replace(second=0, microsecond=0)


@pytest.fixture(scope="module")
def schedule(last_tick):
    return {"AIRFLOW__WEIPULSE__ZONE": ZONE, "AIRFLOW__WEIPULSE__RUN_AT": f"{last_tick:%H:%M}"}


@pytest.fixture(scope="module")
def parsed(tmp_path_factory, schedule):
    return parse(tmp_path_factory.mktemp("airflow"), **schedule)


@pytest.fixture(scope="module")
def tasks(parsed):
    return {
        (dag_id, task_id): task
        for dag_id, dag in parsed["dags"].items()
        for task_id, task in dag["tasks"].items()
    }


def test_the_three_dags_load_without_errors(parsed):
    assert parsed["errors"] == {}
    assert sorted(parsed["dags"]) == ["topics_train", "weblog_daily", "weibo_daily"] == [*DAG_IDS]


def test_parsing_loads_no_numerical_library_and_no_settings(parsed):
    heavy = {"numpy", "polars", "pyarrow", "numba", "pandas", "scipy", "sklearn", "pydoop", "jieba"}
    assert "weipulse.orchestration.wiring" in parsed["imported"]
    assert not heavy & {name.partition(".")[0] for name in parsed["imported"]}
    assert "weipulse.settings" not in parsed["imported"]


def test_parsing_reads_no_data_and_opens_no_connection(parsed):
    assert any(path.endswith("weibo_daily.py") for _, path in parsed["touched"])
    assert {event for event, _ in parsed["touched"]} <= {"open", "os.listdir", "os.scandir"}
    assert [path for _, path in parsed["touched"] if "weipulse-home" in path] == []


@pytest.mark.parametrize("dag_id", UPSTREAM)
def test_task_order(parsed, dag_id):
    found = {name: task["upstream"] for name, task in parsed["dags"][dag_id]["tasks"].items()}
    assert found == UPSTREAM[dag_id]


def test_the_log_tasks_form_one_chain(parsed):
    found, order = parsed["dags"]["weblog_daily"]["tasks"], WEBLOG_ORDER.split()
    assert set(found) == {*order, "check_logs"}
    assert "check_logs" in found["apply_retention"]["upstream"]
    for earlier, later in pairwise(order):
        assert earlier in found[later]["upstream"]


def test_every_task_has_retries_with_backoff_a_time_out_and_a_description(tasks):
    for name, task in tasks.items():
        assert task["retries"] >= 2, name
        assert task["backoff"] > 1, name
        assert task["timeout"], name
        assert task["doc"], name


def test_no_task_retries_a_permanent_error(tasks):
    expected = {"InputError": "fail", "PermanentError": "fail"}
    for name, task in tasks.items():
        assert task["on_error"] == expected | {"JobError": "default", "OSError": "default"}, name


def test_every_form_field_may_be_left_to_the_settings(parsed):
    assert {dag_id: dag["form"] for dag_id, dag in parsed["dags"].items()} == {
        "weibo_daily": dict.fromkeys(["day", "window", "group", "top", "k", "engine"]),
        "weblog_daily": dict.fromkeys(["day", "window", "site", "support", "confidence", "engine"]),
        "topics_train": dict.fromkeys(["corpus", "method", "k", "engine"]),
    }


def test_each_page_says_what_is_read_and_written_and_what_to_do_on_failure(parsed):
    for dag in parsed["dags"].values():
        assert all(part in dag["doc"] for part in ("**Reads**", "**Writes**", "When it fails"))


def test_switching_a_dag_on_waits_for_the_next_tick_in_the_configured_zone(parsed, last_tick):
    assert parsed["dags"]["topics_train"]["first_run"] is None
    for dag_id in ("weibo_daily", "weblog_daily"):
        first = datetime.fromisoformat(parsed["dags"][dag_id]["first_run"])
        assert first.timestamp() == (last_tick + timedelta(days=1)).timestamp()


def test_a_first_tick_that_passed_while_airflow_was_off_still_runs(tmp_path, schedule, last_tick):
    parsed = parse(tmp_path, **schedule, AIRFLOW__WEIPULSE__FIRST_RUN_GRACE_MINUTES="1440")
    first = datetime.fromisoformat(parsed["dags"]["weibo_daily"]["first_run"])
    assert first.timestamp() == last_tick.timestamp()
