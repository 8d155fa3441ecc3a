"""The three DAGs on real exports, logs and labelled posts, on one machine and on YARN."""

import csv
import lzma
import os
from pathlib import Path
from unittest import mock

import duckdb
import httpx
import lxml.html
import pyarrow as pa
import pytest

import weipulse
from tests.pipeline.results import assert_same, published, share_visitor_key
from weipulse.activity.tables import RANKINGS
from weipulse.orchestration.local_run import run_dags
from weipulse.settings import load_settings
from weipulse.topics.stored import current_model
from weipulse.workspace import Workspace

pytestmark = pytest.mark.airflow
EXPORT = "weibo/exports/weibo-crawler_2021_many-users"
TOP = 200


def run_all(home, data, engine):
    share_visitor_key(home)
    (home / "inbox").symlink_to(data / EXPORT)
    (home / "weipulse.toml").write_text(
        f"[sites.nasa]\nlogs = ['{data}/logs/nasa-1995-08-01.log.xz']\n"
        f"[sites.fensme]\nlogs = ['{data}/logs/fensme-2013.log.xz']\n"
    )
    runs = [
        ("topics_train", {"corpus": f"{data}/text/weibo21.train.tsv.xz"}),
        ("weibo_daily", {"day": "2021-12-31", "window": 1096, "top": TOP}),
        ("weblog_daily", {"site": "nasa", "day": "1995-08-02"}),
        ("weblog_daily", {"site": "fensme", "day": "2013-09-19"}),
    ]
    return run_dags(load_settings(home, engine=engine), runs)


@pytest.fixture(scope="module")
def local(shared_data, tmp_path_factory):
    home = tmp_path_factory.mktemp("local")
    return Workspace.open(home=home), run_all(home, shared_data, "local")


def test_top_users_equal_duckdbs_from_the_raw_files(local, shared_data):
    posts = []
    for path in (shared_data / EXPORT).rglob("[0-9]*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            posts += [{"uid": int(path.stem), "id": row["id"]} for row in csv.DictReader(file)]
    counts = (
        duckdb.from_arrow(pa.Table.from_pylist(posts))
        .query(
            "posts", "select uid, count(distinct id) n from posts group by 1 order by n desc, uid"
        )
        .fetchall()
    )
    assert sum(count for _, count in counts) == 37_618
    assert len({count for _, count in counts[:TOP]}) < TOP, "there must be ties to break"
    ranked = local[0].store.snapshot().read(RANKINGS).filter(board="active")
    assert ranked.select("uid", "total").rows() == counts[:TOP]


def test_the_promoted_model_is_accurate_on_the_test_split(local, shared_data):
    lines = lzma.decompress((shared_data / "text/weibo21.test.tsv.xz").read_bytes()).decode()
    labels, texts = zip(*(line.split("\t", 1) for line in lines.split("\n") if line), strict=True)
    (path,) = current_model(local[0].store.snapshot()).files
    topics = weipulse.TopicModel.load(path).predict(texts)["topic"]
    assert sum(a == b for a, b in zip(topics, labels, strict=True)) / len(labels) >= 0.8


def test_the_reports_hold_users_shares_and_rules(local):
    _, weibo, *logs = local[1]
    for outcome, tables in [
        (weibo, ["people-users", "topics-shares"]),
        *((o, ["patterns-rules"]) for o in logs),
    ]:
        page = lxml.html.fromstring(Path(outcome.reports[0]).read_bytes())
        assert all(len(page.xpath(f"//*[@id='{table}']//tbody/tr")) >= 5 for table in tables)


@pytest.mark.hadoop
def test_yarn_gives_the_same_tables(local, shared_data, hadoop_cluster, tmp_path):
    def applications():
        listed = httpx.get(f"{hadoop_cluster.yarn_url}/ws/v1/cluster/apps", trust_env=False).json()
        return {app["id"]: app for app in (listed["apps"] or {}).get("app", [])}

    earlier = applications()
    with mock.patch.dict(os.environ, hadoop_cluster.environment):
        _, weibo, *_ = run_all(tmp_path, shared_data, "hadoop")
    assert_same(published(tmp_path), published(local[0].settings.home))
    assert weibo.of("upload")[None]["uploaded"] > 0
    ran = [app for name, app in applications().items() if name not in earlier]
    assert {(app["applicationType"], app["finalStatus"]) for app in ran} == {
        ("MAPREDUCE", "SUCCEEDED")
    }
    # Count, merge and classify; then parse, sessionise, count and mine for each site.
    assert len(ran) >= 3 + 2 * 4
