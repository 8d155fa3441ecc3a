import lzma
import random
from functools import cache
from itertools import combinations
from unittest.mock import patch

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.patterns.support import as_dict, by_definition, read_benchmark
from tests.support import scrambled_runners
from weipulse import frequent_itemsets
from weipulse.engine import LocalRunner
from weipulse.errors import InputError, JobError
from weipulse.patterns import miner
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.budget import TooManyItemsetsError
from weipulse.patterns.inputs import as_item_lists
from weipulse.patterns.mining import mine
from weipulse.patterns.request import Request
from weipulse.store.parquet import write_parquet

KINDS = ("all", "closed", "maximal")
pages = st.sampled_from(["/", "/a", "/b", "/c", "/d", "/e", "/新闻", "/a-name-past-twelve-bytes"])
basket_lists = st.lists(st.lists(pages, max_size=8), max_size=40)
runners = scrambled_runners | st.builds(LocalRunner, st.integers(2, 4))
benchmark = cache(read_benchmark)


def as_baskets(baskets):
    return Baskets([pa.table({"items": pa.array(baskets, pa.list_(pa.string()))})])


@settings(max_examples=150)
@given(
    basket_lists,
    st.integers(1, 4),
    st.sampled_from(KINDS),
    st.none() | st.integers(1, 4),
    runners,
)
def test_any_runner_gives_the_defined_sets_in_one_order(baskets, count, kind, length, runner):
    request = Request(min_count=count, kind=kind, max_length=length)
    found = mine(runner, as_baskets(baskets), request).itemsets
    assert as_dict(found) == by_definition(baskets, count, kind, length)
    assert found["count"].is_sorted(descending=True)
    assert_frame_equal(found, mine(LocalRunner(1), as_baskets(baskets), request).itemsets)


@given(basket_lists, st.integers(1, 4), st.sampled_from(KINDS), st.none() | st.integers(1, 4))
def test_projecting_each_item_gives_what_one_set_of_bitsets_does(baskets, count, kind, length):
    """Which of them a group takes depends on its rows, and so on the splits."""
    options = {"min_count": count, "kind": kind, "max_length": length}
    with patch.object(miner, "fill_root_if_short", return_value=0):
        projected = frequent_itemsets(baskets, **options)
    assert_frame_equal(projected, frequent_itemsets(baskets, **options))


@pytest.mark.parametrize("kind", KINDS)
def test_projections_of_so_many_rows_that_they_are_merged(kind):
    draw = random.Random(0)
    common = [draw.sample(range(6), draw.randint(3, 5)) for _ in range(30_000)]
    baskets = [[*basket, 10 + draw.randrange(3000)] for basket in common]
    found = frequent_itemsets(baskets, min_count=9, kind=kind, threads=1)
    assert as_dict(found) == by_definition(baskets, 9, kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("items", "copies"), [(9, 300), (60, 3), (64, 2), (65, 2), (1500, 1), (9000, 2)]
)
def test_dense_sparse_and_heavily_repeated_baskets(kind, items, copies):
    """Between them these take merged rows, shifted bitset words and projections without bitsets."""
    draw = random.Random(items)
    distinct = [
        [0, 1][: draw.randrange(3)] + draw.choices(range(items), k=draw.randrange(5))
        for _ in range(min(items * 10, 15_000))
    ]
    baskets = [basket for basket in distinct for _ in range(draw.randint(1, copies))]
    found = frequent_itemsets(baskets, min_count=2, kind=kind, groups=3)
    assert as_dict(found) == by_definition(baskets, 2, kind)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_rare_items_that_close_a_set_survive_the_merging_of_its_rows(kind):
    draw = random.Random(2)
    common = [draw.sample(range(7), draw.randint(2, 5)) for _ in range(12_000)]
    # Item 10 + n is wherever n, n + 1 and n + 2 all are, and in a few other baskets.
    implied = [
        [10 + n for n in range(5) if {n, n + 1, n + 2} <= {*basket} or draw.random() < 0.02]
        for basket in common
    ]
    baskets = [[*a, *b, 100 + draw.randrange(900)] for a, b in zip(common, implied, strict=True)]
    found = frequent_itemsets(baskets, min_count=4, kind=kind)
    assert as_dict(found) == by_definition(baskets, 4, kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_hopeless_search_of_many_dense_baskets_ends_with_a_count_that_fits(shared_data, kind):
    baskets, options = benchmark(shared_data, "connect"), {"kind": kind, "max_itemsets": 20_000}
    with pytest.raises(TooManyItemsetsError) as raised:
        frequent_itemsets(baskets, min_count=2, **options)
    assert (
        0 < len(frequent_itemsets(baskets, min_count=raised.value.min_count, **options)) <= 20_000
    )


@pytest.mark.parametrize("seed", range(6))
def test_sets_longer_than_a_block_come_sorted(seed):
    draw = random.Random(seed)
    baskets = [frozenset(draw.sample(range(-30, 30), 52)) for _ in range(8)]
    shared = {
        frozenset.intersection(*chosen)
        for size in range(1, 9)
        for chosen in combinations(baskets, size)
    }
    expected = {tuple(sorted(s)): sum(s <= basket for basket in baskets) for s in shared}
    column = pl.Series(list(map(list, baskets)), dtype=pl.List(pl.Int32))
    found = frequent_itemsets(column, min_count=1, kind="closed")
    assert {tuple(items): count for items, count, _ in found.rows()} == expected


@pytest.mark.parametrize(("kind", "length"), [*((kind, None) for kind in KINDS), ("all", 5)])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_long_visits_among_many_short_ones(kind, length, seed):
    """Their bitsets are wide and weighted, and their families both small and large."""
    draw = random.Random(seed)
    short = [draw.sample(range(90), draw.randint(1, 3)) for _ in range(300)]
    long = [draw.sample(range(14), 9) for _ in range(40)]
    baskets = [[99, *b] for b in short + long for _ in range(draw.choice([1, 1, 2, 5]))]
    baskets += [draw.sample(range(14), 3) for _ in range(9000)]
    found = frequent_itemsets(baskets, min_count=3, kind=kind, max_length=length, threads=3)
    assert as_dict(found) == by_definition(baskets, 3, kind, length)


@pytest.mark.parametrize("length", [None, 6])
@pytest.mark.parametrize("shared", [12, 15, 16, 17, 18])
def test_families_around_the_size_of_a_block(shared, length):
    baskets = [range(shared), range(shared), range(2), [0]]
    found = frequent_itemsets(baskets, min_count=2, max_length=length)
    assert as_dict(found) == by_definition(baskets, 2, max_length=length)


@pytest.mark.parametrize(
    ("kind", "rename"),
    [
        (pl.Int32, lambda item: item - 20),
        (pl.Int32, lambda item: item + 2**30 - 40),
        (pl.Int32, lambda item: item + 2**31 - 40),
        (pl.Int64, lambda item: item),
        (pl.Int64, lambda item: item << 40),
        (pl.String, "/a-name-past-twelve-bytes/{:02}".format),
    ],
)
def test_neither_threads_nor_the_form_of_items_change_the_order(kind, rename):
    """Enough rows, families and sets that every stage is cut among the threads."""
    draw = random.Random(5)
    baskets = [draw.sample(range(40), draw.choice([3, 4, 6])) for _ in range(30_000)]
    baskets += [draw.sample(range(40), 13) for _ in range(25)] * 2
    plain = frequent_itemsets(pl.Series(baskets, dtype=pl.List(pl.Int32)), min_count=2, threads=1)
    assert len(plain) > 200_000
    names = {item: rename(item) for item in range(40)}
    renamed = pl.element().replace_strict(names, return_dtype=kind)
    column = pl.Series(baskets).list.eval(renamed)
    found = frequent_itemsets(column, min_count=2, threads=4)
    assert_frame_equal(found, plain.with_columns(pl.col("items").list.eval(renamed)))


def test_a_search_on_threads_stops_when_it_is_cancelled(monkeypatch):
    runner, grow, calls = LocalRunner(3), miner.grow, []

    def cancel_and_grow(*arguments):
        runner.cancel()
        calls.append(grow(*arguments[:-1], 0))
        return calls[-1]

    monkeypatch.setattr(miner, "grow", cancel_and_grow)
    with pytest.raises(JobError, match="stopped"):
        mine(runner, as_baskets([[f"/{page}"] for page in range(50)]), Request(min_count=1))
    assert 1 <= len(calls) <= 3


@given(basket_lists, st.integers(1, 60), st.sampled_from(KINDS[:2]), runners)
def test_the_count_that_is_named_is_the_lowest_that_fits(baskets, budget, kind, runner):
    lowest = next(n for n in range(1, 99) if len(by_definition(baskets, n, kind)) <= budget)
    request = Request(min_count=1, kind=kind, max_itemsets=budget)
    if lowest == 1:
        assert len(mine(runner, as_baskets(baskets), request).itemsets) <= budget
        return
    with pytest.raises(TooManyItemsetsError) as raised:
        mine(runner, as_baskets(baskets), request)
    assert raised.value.min_count == lowest


@given(basket_lists, st.integers(1, 60), st.sampled_from(KINDS), runners)
def test_a_chosen_support_gives_just_what_asking_for_it_does(baskets, budget, kind, runner):
    chosen = mine(runner, as_baskets(baskets), Request(kind=kind, max_itemsets=budget))
    asked = mine(
        LocalRunner(1), as_baskets(baskets), Request(min_count=chosen.min_count, kind=kind)
    )
    assert len(chosen.itemsets) <= budget
    assert chosen.itemsets.rows() == asked.itemsets.rows()


@pytest.mark.parametrize("item", [int, str])
def test_baskets_give_the_same_from_parquet_as_from_memory(tmp_path, item):
    baskets = [list(map(item, basket)) for basket in ([3, 1, 20], [], [20, 3], [1, 20])]
    write_parquet(f"{tmp_path}/baskets.parquet", pa.table({"items": as_item_lists(baskets)}))
    found = mine(LocalRunner(), Baskets([f"{tmp_path}/baskets.parquet"]), Request(min_count=1))
    assert_frame_equal(found.itemsets, frequent_itemsets(baskets, min_count=1))


@pytest.mark.hadoop
def test_closed_sets_of_a_file_on_yarn(hadoop_cluster, cli, tmp_path, monkeypatch):
    for name, value in hadoop_cluster.environment.items():
        monkeypatch.setenv(name, value)
    draw = random.Random(1)
    lines = (" ".join(draw.sample("abcdefgh新闻", 5)) for _ in range(60))
    (tmp_path / "baskets.txt").write_text("\n".join(lines), "utf-8")
    command = (
        "mine",
        tmp_path / "baskets.txt",
        "--closed",
        "--min-count",
        2,
        "--groups",
        2,
        "--json",
    )
    expected = cli(*command, "--engine", "local").json
    assert len(expected["itemsets"]) > 100
    assert cli(*command, "--engine", "hadoop").json == expected


def test_too_many_maximal_sets_name_a_count_that_fits():
    baskets = [[a, b] for a in range(10) for b in range(a)]
    with pytest.raises(TooManyItemsetsError) as raised:
        frequent_itemsets(baskets, min_count=1, kind="maximal", max_itemsets=20)
    fitting = raised.value.min_count
    assert len(frequent_itemsets(baskets, min_count=fitting, kind="maximal", max_itemsets=20)) == 10


def test_few_maximal_sets_are_found_without_visiting_the_closed_ones():
    baskets = [[item for item in range(60) if item != missing] for missing in range(60)]
    found = frequent_itemsets(baskets, min_count=1, kind="maximal")
    assert sorted(found["items"].to_list()) == sorted(baskets)


@pytest.mark.parametrize("support", [{"min_count": 2}, {"max_itemsets": 300}])
def test_a_group_that_outgrows_its_buffers_loses_nothing(monkeypatch, support):
    draw = random.Random(3)
    baskets = [draw.sample(range(14), 7) for _ in range(200)]
    expected = frequent_itemsets(baskets, **support)
    monkeypatch.setattr(miner, "_FIRST_FAMILIES", 2)
    monkeypatch.setattr(miner, "_FIRST_CODES", 3)
    monkeypatch.setattr(miner, "_ALLOWANCE", 50)
    assert_frame_equal(frequent_itemsets(baskets, **support), expected)


@pytest.mark.parametrize("groups", [1, 3, 8])
@pytest.mark.parametrize(
    "listed",
    ["bms-webview-1.min60", "bms-webview-2.min156", "chess.min2557", "retail.min100.closed"],
)
def test_published_lists(shared_data, listed, groups):
    name, count, *closed = listed.split(".")
    with lzma.open(shared_data / "fim" / "expected" / f"{listed}.tsv.xz", "rt") as lines:
        rows = (line.split("\t") for line in lines)
        expected = {tuple(sorted(map(int, items.split()))): int(n) for items, n in rows}
    found = frequent_itemsets(
        benchmark(shared_data, name),
        min_count=int(count.removeprefix("min")),
        kind="closed" if closed else "all",
        groups=groups,
    )
    assert as_dict(found) == expected


def test_published_totals(shared_data):
    totals = pl.read_csv(shared_data / "fim" / "COUNTS.tsv", separator="\t", null_values="-")
    assert len(totals) == 10
    for name, support, count, kind, total, *_ in totals.rows():
        threshold = {"min_support": support} if support else {"min_count": count}
        found = frequent_itemsets(benchmark(shared_data, name), kind=kind, **threshold)
        assert len(found) == total, name


@pytest.mark.parametrize("support", [0.07, "0.07", "7%", "7/100"])
def test_a_set_exactly_on_the_threshold_is_kept(support):
    found = frequent_itemsets([["a", "b"]] * 7 + [["c"]] * 93, support)
    assert as_dict(found) == {("c",): 93, ("a",): 7, ("b",): 7, ("a", "b"): 7}


@pytest.mark.parametrize("support", [0, 20, -0.1])
def test_a_support_that_is_no_share_points_to_the_count(support):
    with pytest.raises(InputError, match="--min-count"):
        frequent_itemsets([["x"], ["y"], ["z"]], support)


def test_an_empty_result_says_what_was_needed(caplog):
    assert frequent_itemsets([["x"], ["y"], ["z"]], 0.9).is_empty()
    assert "3 of the 3 baskets were needed, and the most frequent item is in 1" in caplog.text


def test_a_repeated_item_counts_once():
    found = frequent_itemsets([["a", "b", "a"], ["a"]], min_count=1)
    assert as_dict(found) == {("a",): 2, ("b",): 1, ("a", "b"): 1}


def test_two_long_baskets_stop_at_the_budget_and_are_named():
    baskets = [[0, 1], [0], list(range(40)), list(range(40))]
    with pytest.raises(InputError, match=r"count of 3 .* fit.* basket 2 \(40\), basket 3 \(40\)\."):
        frequent_itemsets(baskets, min_count=2)
    assert len(frequent_itemsets(baskets[2:], min_count=2, kind="closed")) == 1
    assert len(frequent_itemsets(baskets[2:], min_count=2, max_length=2)) == 820


def test_many_rare_items_need_no_matrix():
    found = frequent_itemsets([["home", f"p{line}"] for line in range(200_000)], min_count=2)
    assert as_dict(found) == {("home",): 200_000}


def test_maximal_sets_have_their_own_counts():
    found = frequent_itemsets(map(list, ["xy", "xz", "xz", "y", "y", "z"]), 1 / 6, kind="maximal")
    assert as_dict(found) == {("x", "y"): 1, ("x", "z"): 2}


def test_there_is_no_hidden_length_limit():
    assert len(frequent_itemsets([range(12)] * 3, min_count=3)) == 4095


@pytest.mark.parametrize(
    "options",
    [
        {"min_support": 0.5, "min_count": 1},
        {"min_support": "nan"},
        {"min_support": "1e999999999"},
        {"min_count": 0},
        {"min_count": 1.5},
        {"kind": "free"},
        {"max_length": 0},
        {"groups": 10**6},
        {"threads": -1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        frequent_itemsets([["a"]], **options)
