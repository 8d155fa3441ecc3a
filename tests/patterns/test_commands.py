import polars as pl
import pytest

from tests.patterns.support import SHOP, SHOP_STEPS, by_definition, store_sessions
from weipulse.patterns import results


@pytest.fixture
def shop(workspace):
    store_sessions(workspace, SHOP, steps=SHOP_STEPS)
    return workspace


def itemsets(result):
    return {tuple(row["items"]): row["count"] for row in result.json["itemsets"]}


@pytest.mark.parametrize(
    ("flags", "kind", "length"),
    [
        ([], "all", None),
        (["--closed"], "closed", None),
        (["--maximal", "--max-length", 2], "maximal", 2),
    ],
)
def test_mine_a_file_or_the_stored_sessions(cli, shop, tmp_path, flags, kind, length):
    (tmp_path / "baskets").write_text("\n".join(map(" ".join, SHOP)))
    expected = by_definition(SHOP, 10, kind, length)
    assert (
        itemsets(cli("mine", tmp_path / "baskets", "--min-count", 10, *flags, "--json")) == expected
    )
    assert itemsets(cli("mine", "--min-support", "10%", *flags, "--json")) == expected


def test_a_hopeless_file_names_its_lines_and_writes_nothing(cli, tmp_path):
    long = " ".join(f"p{number}" for number in range(40))
    (tmp_path / "baskets").write_text(f"p1\n\n{long}\n{long}\n")
    result = cli("mine", tmp_path / "baskets", "--min-count", 2, "--out", tmp_path / "sets.csv")
    assert result.code == 2
    assert "line 3 (40), line 4 (40)" in result.err
    assert not (tmp_path / "sets.csv").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["mine", "--min-support", 20],
        ["mine", "--closed", "--maximal"],
        ["mine", "absent.csv"],
        ["rules", "--min-confidence", "sure"],
        ["links", "--site", "absent"],
    ],
)
def test_bad_input_exits_2_with_one_line(cli, shop, arguments):
    result = cli(*arguments)
    assert (result.code, result.err.count("\n")) == (2, 1)


def test_results_are_reused_until_the_sessions_or_the_options_change(cli, shop):
    first = cli("rules", "--json").json
    version = shop.store.snapshot().version
    assert cli("links", "--json").json["links"][0]["target"] == "/shop/prices"
    assert shop.store.snapshot().version == version

    stricter = cli("rules", "--min-confidence", "90%", "--json").json["rules"]
    assert stricter == [rule for rule in first["rules"] if rule["confidence"] >= 0.9]
    assert 0 < len(stricter) < len(first["rules"])

    cli("rules")
    store_sessions(shop, SHOP + [["/new", "/newer"]] * 9)
    assert cli("recommend", "/new", "--json").json["recommendations"][0]["page"] == "/newer"
    store_sessions(shop, [["/"]], day="2024-03-05")
    assert cli("rules", "--json").json["transactions"] == 110
    assert cli("rules", "--until", "2024-03-02", "--json").json["transactions"] == 109
    assert len(results.every(shop.store.snapshot(), "main")) == 1


def test_recommend_says_when_it_falls_back(cli, shop):
    answer = cli("recommend", "/never-seen", "--top", 1, "--json").json
    assert answer["recommendations"] == [
        {"page": "/", "score": 0.85, "because": [], "basis": "popular"}
    ]
    assert "most popular pages" in answer["notes"][0]


def test_the_whole_table_is_exported_for_a_web_server(cli, shop, tmp_path):
    assert cli("recommend", "--out", tmp_path / "table.csv").code == 0
    rows = pl.read_csv(tmp_path / "table.csv").rows()
    assert ("/ | /docs/guide", "/shop/prices", 20 / 21, 20) in rows


@pytest.mark.parametrize("command", [["mine"], ["rules"], ["links"], ["recommend", "/"]])
def test_an_empty_store_says_what_to_do(cli, command):
    result = cli(*command)
    assert result.code == 0
    assert "weipulse import logs" in result.out


def test_the_only_site_needs_no_name(cli, workspace):
    store_sessions(workspace, SHOP, site="shop")
    assert cli("rules", "--json").json["site"] == "shop"
    store_sessions(workspace, SHOP, site="blog")
    assert "--site: blog, shop" in cli("rules").err
