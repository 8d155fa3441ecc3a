import csv
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import networkx
import pytest

from weipulse.weibo.storing import add_records


@pytest.fixture
def configured(stage, home, monkeypatch):
    yesterday = datetime.now(ZoneInfo("Asia/Shanghai")).date() - timedelta(days=1)
    scene = stage(users=15, last_day=yesterday, days=1, daily_posts=2, hidden=True)
    (home / "weipulse.toml").write_text(
        f'[weibo]\nbase_url = "{scene.site.url}"\n'
        f"[groups.all]\nseeds = {scene.site.seeds}\ndepth = 2\n[groups.imported]\n"
    )
    monkeypatch.setenv(
        "WEIPULSE_COOKIE", f"Cookie: {scene.site.cookie[:12]}\n{scene.site.cookie[12:]}\n"
    )
    return scene


def test_crawl_reads_yesterday_and_lists_what_is_missing(configured, cli, tmp_path):
    result = cli("crawl", "--json", "--out", tmp_path / "missing.csv").json
    assert configured.stored_events() == configured.true_events()
    assert result["complete"] is False
    with open(tmp_path / "missing.csv", encoding="utf-8-sig") as file:
        missing = {(row["list"], int(row["uid"])) for row in csv.DictReader(file)}
    members = configured.world.members
    assert missing == {("timeline", p.uid) for p in members if p.hides_timeline} | {
        ("follows", p.uid) for p in members if p.hides_follows
    }
    assert "status: incomplete" in cli("crawl").out


def test_a_stop_is_one_line(configured, cli):
    configured.site.expire_cookie()
    result = cli("crawl")
    assert (result.code, result.err.count("\n")) == (1, 1)


def test_crawl_without_a_group_says_how_to_add_one(cli):
    result = cli("crawl")
    assert result.code == 2
    assert "[groups.main]" in result.err


def test_networkx_opens_both_networks(configured, cli, tmp_path):
    configured.world.members[0].name = "<a & b>\x01"
    cli("crawl")
    cli("network", "follows", "--out", tmp_path / "follows.graphml")
    follows = networkx.read_graphml(tmp_path / "follows.graphml", node_type=int)
    assert set(follows.edges) == configured.true_follows()
    assert follows.nodes[configured.site.seeds[0]]["label"] == "<a & b>"

    result = cli("network", "responses", "--out", tmp_path / "responses.csv", "--json").json
    pairs = [(row[1], row[6]) for row in configured.true_events() if row[3]]
    expected = Counter(pair for pair in pairs if pair[1] not in (None, pair[0]))
    with open(tmp_path / "responses.csv") as file:
        rows = list(csv.DictReader(file))
    assert {(int(r["source"]), int(r["target"])): int(r["weight"]) for r in rows} == expected
    assert sum(result["left_out"].values()) == len(pairs) - expected.total()

    members = configured.stored_members()
    inside = cli("network", "responses", "--group", "all", "--json").json["edges"]
    assert {(int(edge["source"]), int(edge["target"])) for edge in inside} == {
        pair for pair in expected if members.issuperset(pair)
    }
    assert "示例用户" in cli("network", "responses").out


def test_a_response_finds_its_author_through_the_stored_post(workspace, cli):
    time = datetime(2024, 3, 31, tzinfo=ZoneInfo("UTC"))
    post = {"id": 10**15, "uid": 1, "time": time, "kind": 0}
    add_records(
        workspace,
        events=[post, post | {"id": 10**15 + 1, "uid": 2, "kind": 2, "target_id": 10**15}],
    )
    assert cli("network", "responses", "--json").json["edges"] == [
        {"source": "2", "target": "1", "weight": 1, "reposts": 0, "comments": 1}
    ]


def test_an_empty_store_gives_an_empty_network(cli, tmp_path):
    assert cli("network", "responses", "--out", tmp_path / "none.graphml").code == 0
    assert not networkx.read_graphml(tmp_path / "none.graphml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "net.png"], ".graphml"),
        (["--group", "x"], "Crawl it first"),
        (["--since", "2024-01-01"], "no date"),
    ],
)
def test_network_explains_bad_options(cli, options, message):
    result = cli("network", "follows", *options)
    assert result.code == 2
    assert message in result.err
