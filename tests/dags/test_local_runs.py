"""Whole runs of each DAG through Airflow, with no server."""

import signal
import sys
from datetime import date, timedelta
from pathlib import Path

import psutil
import pytest

from tests.airflow_fixtures import wait_for
from tests.dags import scenario
from tests.dags.scenario import most_active, published_ranking
from weipulse.demo.logs import write_logs
from weipulse.demo.site import serve
from weipulse.errors import InputError
from weipulse.orchestration.local_run import run_dags
from weipulse.patterns.results import latest
from weipulse.settings import load_settings
from weipulse.store.weibo_tables import EVENTS
from weipulse.weblogs.results import summary
from weipulse.workspace import Workspace

pytestmark = pytest.mark.airflow

DAY = date(2024, 3, 20)
NOTICES = '[airflow]\nemail = ["team@example.com"]\n'


@pytest.fixture
def mail(monkeypatch):
    with scenario.mail_server() as (connection, received):
        monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", connection)
        yield received


def text_of(message):
    return message.get_body().get_content()


def test_each_dag_runs_for_several_groups_and_sites(home, cli, mail):
    (home / "weipulse.toml").write_text(
        f'{NOTICES}[sites.shop]\nlogs = ["shop"]\n[sites."博客"]\nlogs = ["blog"]\n'
    )
    posts = scenario.write_posts(home / "inbox" / "posts.csv", DAY, days=15)
    surge = [
        (9, f"{DAY} 20:00:{n % 60:02}", text) for n, text in enumerate(scenario.on_one_topic())
    ]
    fans = scenario.write_rows(home / "fans.csv", ["uid", "time", "text"], surge)
    cli("import", "weibo", fans, "--group", "fans")
    scenario.write_corpus(home / "labelled.csv")
    write_logs(home / "shop", DAY, days=1, lines_per_day=2000)
    write_logs(home / "blog", DAY, days=1, lines_per_day=1000, seed=1)
    settings = load_settings(activity={"top": 3})

    training, weibo, weblogs = run_dags(
        settings,
        [
            ("topics_train", {"corpus": "labelled.csv"}),
            ("weibo_daily", {"day": DAY, "window": 15}),
            ("weblog_daily", {"day": DAY, "support": 0.03, "confidence": 0.7}),
        ],
    )

    workspace = Workspace(settings)
    assert training.of("promote")[None]["promoted"]
    first = DAY - timedelta(days=14)
    everyone = published_ranking(workspace.store, DAY, days=15)
    assert everyone == most_active(posts + surge, first, DAY, top=3)
    assert published_ranking(workspace.store, DAY, "fans", days=15) == [(9, len(surge))]
    assert weibo.of("classify")[None]["posts"] == len(posts + surge)
    [notice] = mail
    assert notice["Subject"] == f"weipulse: topics jumped on {DAY}"
    assert scenario.SURGING_TOPIC in text_of(notice)
    snapshot, window = workspace.store.snapshot(), workspace.days_ending_on(DAY, 7)
    for site, folder in (("shop", "shop"), ("博客", "blog")):
        [log] = (home / folder).iterdir()
        assert summary(snapshot, site, window)["lines"] == len(log.read_bytes().splitlines())
        rules = latest(snapshot, site, window).rules()
        assert rules["support"].min() >= 0.03
        assert rules["confidence"].min() >= 0.7
    assert len({Path(path).read_bytes() for path in weibo.reports + weblogs.reports}) == 4


def test_a_day_with_no_data_is_a_green_run_that_says_so_and_applies_retention(home, workspace):
    (home / "weipulse.toml").write_text("retention_days = 30")
    scenario.write_posts(home / "inbox" / "old.csv", DAY, days=1)
    weibo, weblogs = run_dags(load_settings(), [("weibo_daily", {}), ("weblog_daily", {})])
    assert "No data: no posts, reposts or comments" in Path(*weibo.reports).read_text()
    assert "No data: no log lines" in Path(*weblogs.reports).read_text()
    assert weibo.of("import_inbox")[None]["added"] == 150
    assert workspace.store.snapshot().partitions(EVENTS) == []


def test_after_a_failed_crawl_stored_data_is_analysed_and_marked(home, cli, mail, monkeypatch):
    posts = scenario.write_posts(home / "inbox" / "posts.csv", DAY, days=1)
    with serve(users=8, last_day=DAY, days=1) as site:
        site.expire_cookie()
        monkeypatch.setenv("WEIPULSE_COOKIE", site.cookie)
        (home / "weipulse.toml").write_text(
            f'{NOTICES}[weibo]\nbase_url = "{site.url}"\n[groups.fans]\nseeds = {site.seeds}'
        )
        result = cli("run", "weibo_daily", "--day", "2024/3/20", "--top", 3)

    assert result.code == 1
    assert result.err.startswith("weipulse: crawl for fans failed:")
    assert "complete: no" in result.out
    assert all(str(uid) in result.out for uid, _ in most_active(posts, DAY, DAY, top=3))
    reports = [line[8:] for line in result.out.splitlines() if line.startswith("Report: ")]
    assert len(reports) == 2
    assert all("does not accept the login" in Path(path).read_text() for path in reports)
    [notice] = mail
    assert notice["Subject"] == "weipulse: weibo_daily failed"
    assert "does not accept the login" in text_of(notice)
    [log] = (home / "airflow" / "logs" / "run").iterdir()
    assert log.read_text().count("starting task_id=crawl ") == 1
    assert site.token not in log.read_text() + notice.as_string()


def test_a_missing_log_is_one_error_and_harms_no_other_site_or_earlier_result(home, cli):
    (home / "weipulse.toml").write_text(
        '[sites.shop]\nlogs = ["gone.log"]\n[sites.blog]\nlogs = ["blog"]\n'
    )
    logs = write_logs(home / "blog", DAY, days=1, lines_per_day=1000)
    cli("import", "logs", *logs, "--site", "shop")
    cli("rules", "--site", "shop")
    before = {path: path.read_bytes() for path in home.glob("store/*/site=shop/**/*.parquet")}
    assert before

    result = cli("run", "weblog_daily", "--day", DAY)

    assert result.code == 2
    [message] = result.err.splitlines()
    assert "collect_logs for shop failed" in message
    assert str(home / "gone.log") in message
    assert before == {p: p.read_bytes() for p in home.glob("store/*/site=shop/**/*.parquet")}
    assert latest(Workspace.open().store.snapshot(), "blog").day == DAY


@pytest.mark.parametrize(
    ("dag_id", "form", "message"),
    [
        ("weibo", {}, "There is no DAG named 'weibo'. Choose from: topics_train"),
        ("weibo_daily", {"support": 0.1}, "weibo_daily takes no support"),
        ("weblog_daily", {"support": 5}, "Bad support: 5 is greater than the maximum of 1"),
        ("weibo_daily", {"group": "fans"}, "There is no group named 'fans'"),
    ],
)
def test_a_bad_request_is_one_clear_error(home, dag_id, form, message):
    with pytest.raises(InputError, match=message) as raised:
        run_dags(load_settings(), [(dag_id, form)])
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_command_stops_its_task(home, workspace, how):
    with workspace.store.lock("inbox"):
        command = psutil.Popen([sys.executable, "-m", "weipulse", "run", "weibo_daily"])
        logs = home / "airflow" / "logs" / "run"
        wait_for(
            lambda: any("Waiting for another" in log.read_text() for log in logs.glob("*")),
            "the task to block",
        )
        [worker] = command.children()
        command.send_signal(how)
        assert command.wait() != 0
        wait_for(lambda: not scenario.is_alive(worker), "the worker to end")
    assert not (home / "reports").exists()
