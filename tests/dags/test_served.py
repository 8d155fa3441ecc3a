"""The DAGs under the real scheduler. The tests share one `weipulse up`; each has its own days."""

import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import date, datetime, timedelta
from threading import Event
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest

from tests.airflow_fixtures import served_airflow, wait_for
from tests.dags import scenario
from tests.dags.browser import visitor_of
from tests.dags.scenario import published_ranking
from weipulse.demo.logs import write_logs
from weipulse.demo.site import serve
from weipulse.patterns.results import latest
from weipulse.report.web import create_app
from weipulse.workspace import Workspace

pytestmark = pytest.mark.airflow

ZONE = ZoneInfo("Asia/Shanghai")
SETTINGS = '[sites.shop]\nlogs = ["logs"]\n'
SCRIPT = "<script>alert(1)</script>"
FORMULA = "=HYPERLINK(1)"


@pytest.fixture(scope="module")
def tick():
    return datetime.now(ZONE).replace(second=0, microsecond=0)


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, tick):
    home = tmp_path_factory.mktemp("served")
    (home / "weipulse.toml").write_text(SETTINGS)
    scenario.write_policy(home)
    yesterday = tick.date() - timedelta(days=1)
    scenario.write_posts(home / "inbox" / "yesterday.csv", yesterday, days=1)
    write_logs(home / "logs", yesterday, days=1, lines_per_day=2000)
    with served_airflow(home, WEIPULSE_AIRFLOW__RUN_AT=f"{tick:%H:%M}") as served:
        for dag_id in ("weibo_daily", "weblog_daily"):
            wait_for(lambda: served.runs(dag_id, "scheduled"), "a scheduled run")[0].wait()  # noqa: B023
        yield served
        family = served.family()
        assert served.stop() == 0
        assert [process for process in family if process.is_running()] == []


@pytest.fixture
def store(airflow):
    return Workspace.open(home=airflow.home).store


def backfill(airflow, dag_id, first_day, last_day):
    """A run analyses the day before its own."""
    since, until = (day + timedelta(days=1) for day in (first_day, last_day))
    span = {"from_date": f"{since}T00:00:00+08:00", "to_date": f"{until}T23:59:59+08:00"}
    airflow.api("backfills", "POST", dag_id=dag_id, **span)
    return airflow.runs(dag_id, "backfill")


@contextmanager
def another_writer(database):
    """What a scheduler and its tasks do now and then, done half of the time."""
    over = Event()

    def write():
        with closing(sqlite3.connect(database, timeout=600)) as connection:
            while not over.wait(0.02):
                with connection:
                    connection.execute("UPDATE slot_pool SET description = hex(randomblob(4))")
                    over.wait(0.02)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            over.set()
        writing.result()


def assert_weibo_equals_the_command_line(store, cli, file, days):
    assert cli("import", "weibo", file).code == 0
    for day in days:
        expected = cli("active", "--since", day, "--until", day, "--json").json["users"]
        assert len(expected) == 10
        assert published_ranking(store, day) == [(int(u["uid"]), u["total"]) for u in expected]


def assert_rules_equal_the_command_line(store, cli, files, days):
    assert cli("import", "logs", *files).code == 0
    for day in days:
        expected = cli("rules", "--since", day - timedelta(days=6), "--until", day, "--json").json
        found = latest(store.snapshot(), "shop", Workspace.open().days_ending_on(day))
        assert found.day == day
        assert found.rules().select("antecedent", "consequent", "count").to_dicts() == [
            {name: rule[name] for name in ("antecedent", "consequent", "count")}
            for rule in expected["rules"]
        ]
        assert expected["rules"]


def test_only_one_port_listens_and_on_loopback(airflow):
    sockets = [each for process in airflow.family() for each in scenario.sockets_of(process)]
    listening = {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}
    assert listening == {("127.0.0.1", urlsplit(airflow.url).port)}


def test_secrets_are_for_their_owner_alone(airflow):
    folder = airflow.home / "airflow"
    paths = (folder, folder / "airflow.cfg", folder / "passwords.json")
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600]


def test_a_second_start_on_the_same_home_is_refused(airflow, cli):
    refused = cli("up", "--home", airflow.home)
    assert refused.code == 2
    assert "already running" in refused.err


def test_a_busy_port_is_one_clear_error(airflow, cli):
    port = urlsplit(airflow.url).port
    refused = cli("up", "--port", port)
    assert refused.code == 2
    assert f"port {port}: Address already in use. Choose another with --port" in refused.err


def test_every_route_of_the_plugin_needs_a_login(airflow):
    paths = [route.path.format(table="users", file_format="csv") for route in create_app([]).routes]
    assert len(paths) >= 2
    for path in paths:
        address = f"{airflow.url}/weipulse{path}"
        assert httpx.get(address, trust_env=False).status_code == 401
        assert airflow.client.get(address).status_code == 200
    for path in ("docs", "redoc", "openapi.json"):
        assert airflow.client.get(f"/weipulse/{path}").status_code == 404


def test_the_scheduled_runs_equal_the_command_line(airflow, store, tick, cli):
    for dag_id in ("weibo_daily", "weblog_daily"):
        [run] = airflow.runs(dag_id, "scheduled")
        run.expect_success()
        tasks = airflow.api(f"{run.path}/taskInstances")["task_instances"]
        assert max(task["try_number"] for task in tasks) == 1
    day = tick.date() - timedelta(days=1)
    assert_weibo_equals_the_command_line(store, cli, airflow.home / "inbox/yesterday.csv", [day])
    logs = [airflow.home / "logs" / f"access-{day}.log"]
    assert_rules_equal_the_command_line(store, cli, logs, [day])


def test_backfills_whose_runs_overlap_equal_the_command_line(airflow, store, cli):
    days = [date(2024, 3, 1) + timedelta(days=number) for number in range(7)]
    posts = airflow.home / "inbox" / "march.csv"
    scenario.write_posts(posts, days[-1], days=7)
    logs = write_logs(airflow.home / "logs", days[2], days=3, lines_per_day=2000)
    with another_writer(airflow.home / "airflow" / "airflow.db"):
        runs = [
            *backfill(airflow, "weibo_daily", days[0], days[-1]),
            *backfill(airflow, "weblog_daily", days[0], days[2]),
        ]
    assert len(runs) == 7 + 3
    for run in runs:
        run.expect_success()
    assert_weibo_equals_the_command_line(store, cli, posts, days)
    assert_rules_equal_the_command_line(store, cli, logs, days[:3])


def test_requests_that_write_at_once_all_succeed_and_are_audited(airflow):
    def add_variable(number):
        return airflow.api("variables", "POST", key=f"at_once_{number}", value="")["key"]

    # More than the server has threads, or its pool has connections.
    with ThreadPoolExecutor(64) as pool:
        assert len(set(pool.map(add_variable, range(128)))) == 128
    assert airflow.api("eventLogs?event=post_variable")["total_entries"] == 128


def test_a_killed_task_is_no_success_and_its_retry_is(airflow, store):
    day = date(2024, 4, 1)
    posts = scenario.write_posts(airflow.home / "inbox" / "april.csv", day, days=1)
    with store.lock("inbox"):
        run = airflow.trigger("weibo_daily", day=str(day))
        wait_for(lambda: "Waiting for another" in run.log("import_inbox"), "the task to block")
        psutil.Process(run.task("import_inbox")["pid"]).terminate()
        wait_for(lambda: run.task("import_inbox")["try_number"] == 2, "the retry")
    run.expect_success()
    assert "The task was told to stop" in run.log("import_inbox")
    assert published_ranking(store, day) == scenario.most_active(posts, day, day, 10)


def test_a_crawl_takes_its_cookie_from_the_connection_and_waits_without_a_worker(airflow, store):
    day = date(2024, 5, 1)
    with serve(users=8, last_day=day, days=1, hidden=False) as site:
        pasted = f"Cookie: {site.cookie}\n"
        connection = {"connection_id": "weibo_default", "conn_type": "weibo", "password": pasted}
        airflow.api("connections", "POST", **connection)
        settings = airflow.home / "weipulse.toml"
        unlimited = f'[groups.fans]\nuids = {site.seeds[:2]}\n[weibo]\nbase_url = "{site.url}"\n'
        settings.write_text(f"{unlimited}account_budget = 5\nbudget_seconds = 30")
        try:
            run = airflow.trigger("weibo_daily", day=str(day), group="fans")
            run.wait_for_task("crawl", "up_for_reschedule", index=0)
            assert 0 < len(site.requests) <= 5
            assert airflow.api("pools/default_pool")["running_slots"] <= 1  # The inbox, at most.
            settings.write_text(unlimited)
            run.expect_success()
        finally:
            settings.write_text(SETTINGS)
    assert run.task("crawl", 0)["try_number"] == 1
    assert run.xcom("crawl", 0)["coverage"] == {"complete": 2}
    assert site.token not in str(airflow.api("connections"))
    kept = [path for path in airflow.home.rglob("*") if path.is_file()]
    assert [path for path in kept if site.token.encode() in path.read_bytes()] == []


@pytest.mark.browser
def test_an_analyst_triggers_each_dag_from_its_form_and_reads_the_results(airflow, cli):
    first, day, home = date(2024, 6, 1), date(2024, 6, 2), airflow.home
    posts = scenario.write_posts(home / "inbox" / "june.csv", day, days=2)
    hostile = [
        (uid, name, f"{day} 12:{minute:02}:00", f"{name} 比赛 {minute}")
        for uid, name in ((1_000_000_001, SCRIPT), (1_000_000_002, FORMULA))
        for minute in range(60)
    ]
    scenario.write_rows(home / "inbox" / "names.csv", ["uid", "name", "time", "text"], hostile)
    posts += [(uid, time, text) for uid, _, time, text in hostile]
    logs = write_logs(home / "logs", day, days=2, lines_per_day=2000)
    with logs[-1].open("a") as log:
        log.writelines(scenario.visits(day, f"/{SCRIPT}", count=200))
    # Topics of the analyst's own, so that the keyword model of earlier runs cannot be better.
    scenario.write_corpus(home / "labelled.csv", label_prefix="我的")

    with visitor_of(airflow) as visitor:
        visitor.log_in()
        training = visitor.trigger(
            "topics_train", {"method": "learned"}, corpus="labelled.csv", k=3
        )
        visits = visitor.trigger("weblog_daily", day=day, window=2, support=0.02, confidence=0.6)
        training.expect_success()
        people = visitor.trigger("weibo_daily", day=day, window=2, top=4)
        visits.expect_success()
        people.expect_success()

        visitor.open_results_of(people)
        expected = scenario.most_active(posts, first, day, top=4)
        assert visitor.column("people-users", "uid") == [str(uid) for uid, _ in expected]
        assert visitor.column("people-users", "total") == [str(total) for _, total in expected]
        assert visitor.column("people-users", "name")[:2] == [SCRIPT, FORMULA]
        with visitor.page.expect_download() as download:
            visitor.results.locator("#people-users a", has_text="csv").click()
        assert f",'{FORMULA}," in download.value.path().read_text("utf-8-sig")
        visitor.open_view("topics")
        assert visitor.figure("texts") == str(len(posts))
        trained = training.xcom("promote")
        assert (trained["method"], trained["k"], trained["promoted"]) == ("learned", 3, True)
        assert f"{trained['accuracy']:.1%}" in visitor.results.locator("main").inner_text()

        visitor.open_results_of(visits)
        lines = sum(len(log.read_bytes().splitlines()) for log in logs)
        assert visitor.figure("log lines") == f"{lines:,}"
        assert SCRIPT in visitor.column("visits-entries", "page")[0]
        visitor.open_view("patterns")
        cli("import", "logs", *logs)
        limits = ("--min-support", 0.02, "--min-confidence", 0.6)
        rules = cli("rules", "--since", first, "--until", day, *limits, "--json").json["rules"]
        assert visitor.figure("rules") == str(len(rules)) != "0"
        assert visitor.column("patterns-rules", "consequent")[0].split() == rules[0]["consequent"]

        visitor.page.get_by_role("link", name="Results").first.click()
        visitor.page.wait_for_url("**/plugin/weipulse")
        assert visitor.results.locator("h1").inner_text() == "weipulse"
    assert visitor.dialogs == []
    inside = (airflow.url, f"blob:{airflow.url}")
    assert [url for url in visitor.requested if not url.startswith(inside)] == []
