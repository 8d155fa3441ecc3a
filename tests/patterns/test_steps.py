import json
import random
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.patterns.support import SHOP, SHOP_STEPS, as_dict, by_definition, store_sessions
from tests.support import ScrambledRunner, with_runner
from weipulse.errors import InputError, PermanentError
from weipulse.patterns import results, steps
from weipulse.workspace import Workspace

CRAWL = ["/", *(f"/archive/{number}" for number in range(60))]


def through_xcom(value):
    return json.loads(json.dumps(value))


def mined(workspace, day="2024-03-02", **options):
    counted = steps.count_items(workspace, "main", workspace.days_ending_on(day, 2), **options)
    return through_xcom(steps.mine_groups(workspace, through_xcom(counted)))


def run(workspace, **options):
    audited = through_xcom(steps.audit(workspace, mined(workspace, **options)))
    through_xcom(steps.publish_rules(workspace, audited))
    return results.latest(workspace.store.snapshot(), "main")


@pytest.fixture
def shop(workspace):
    store_sessions(workspace, SHOP[::2], steps=SHOP_STEPS)
    store_sessions(workspace, SHOP[1::2], day="2024-03-02")
    store_sessions(workspace, [["/outside", "/the-window"]] * 50, day="2024-02-29")
    return workspace


def test_a_run_publishes_the_window_under_its_last_day(shop):
    found = run(shop)
    assert str(found.day) == "2024-03-02"
    assert as_dict(found.itemsets()) == by_definition(SHOP, 3)
    assert found.facts["audited"]
    assert found.notes == [
        "No support was given, so 0.03 was chosen: at least 3 of the 100 sessions."
    ]
    best = found.rules().row(0, named=True)
    assert (best["count"], best["confidence"], best["lift"], best["leverage"]) == (20, 1, 5, 0.16)
    assert found.links().rows() == [("/docs/guide", "/shop/prices", 20, 20, 0.8, 4.0, 0, "/")]
    assert found.sections().row(0) == ("/shop", "/docs", 20, 1.0, 4.0)
    assert not list(Path(shop.store.root, "_scratch").iterdir())


def test_every_table_is_the_same_on_a_scrambled_runner(shop):
    def everything(found):
        frames = found.itemsets(), found.rules(), found.links(), found.recommendation_table
        return [frame.rows() for frame in (*frames, found.sections())]

    assert everything(run(with_runner(shop, ScrambledRunner(97, 5, 1)))) == everything(run(shop))


@pytest.mark.parametrize(
    "damage",
    [
        lambda itemsets: itemsets[:-1],
        lambda itemsets: itemsets.vstack(itemsets[-1:]),
        lambda itemsets: itemsets.with_columns(pl.col("count").replace(20, 21)),
    ],
)
def test_the_audit_fails_on_a_lost_a_doubled_or_a_miscounted_itemset(shop, damage):
    progress = mined(shop)
    assert steps.audit(shop, progress)["audited_itemsets"] == 11
    path = f"{progress['scratch']}/itemsets.parquet"
    damage(pl.read_parquet(Path(path).read_bytes())).write_parquet(path)
    with pytest.raises(PermanentError, match="audit failed"):
        steps.audit(shop, progress)


@pytest.mark.parametrize("max_length", [None, 2])
def test_the_audit_cuts_sessions_down_to_a_dozen_pages(home, max_length):
    workspace = Workspace.open(patterns={"max_length": max_length})
    store_sessions(workspace, [CRAWL[:14]] * 2 + [CRAWL[:3], [], CRAWL[20:22]])
    agreed = steps.audit(workspace, mined(workspace, support="2/5"))["audited_itemsets"]
    assert agreed == (12 + 66 if max_length else 2**12 - 1)


def test_publishing_twice_is_harmless_and_an_earlier_step_says_to_start_over(shop):
    audited = steps.audit(shop, mined(shop))
    assert steps.publish_rules(shop, audited) == steps.publish_rules(shop, audited)
    assert len(results.latest(shop.store.snapshot(), "main").rules())
    with pytest.raises(PermanentError, match="again from the count of items"):
        steps.audit(shop, audited)


def test_a_window_without_sessions_is_a_published_empty_result(shop):
    found = run(shop, day="2024-04-10")
    assert found.notes == ["No sessions of main were found for 2024-04-09 to 2024-04-10."]
    assert found.rules().is_empty()
    assert found.recommend(["/"]).is_empty()


def test_a_crawler_that_returns_daily_leaves_the_rules_as_they_were(shop):
    expected = run(shop).rules()
    store_sessions(shop, SHOP[1::2] + [CRAWL] * 30, day="2024-03-02")
    assert results.latest(shop.store.snapshot(), "main").is_stale
    found = run(shop)
    assert found.rules().equals(expected)
    assert found.notes[1].endswith("left out: 30.")
    assert not found.is_stale


def test_a_chosen_support_keeps_real_rules_and_few_that_are_chance(workspace):
    draw = random.Random(5)
    sessions = [[f"/{page}" for page in draw.sample(range(40), 5)] for _ in range(2000)]
    for number, session in enumerate(sessions[:300]):
        session += [f"/question-{number % 6}", f"/answer-{number % 6}"]
    store_sessions(workspace, sessions)
    chosen, asked = run(workspace).rules(), run(workspace, support="3/2000").rules()
    assert chosen.head(12)["count"].to_list() == [50] * 12
    assert 5 * len(chosen) < len(asked)


def test_a_hopeless_support_names_the_sessions_and_publishes_nothing(shop):
    run(shop)
    version = shop.store.snapshot().version
    store_sessions(shop, [["/"], CRAWL, CRAWL], day="2024-03-02")
    with pytest.raises(InputError, match=r"count of 3 .* session 1001 \(61\), session 1002 \(61\)"):
        run(shop, support=0.02)
    assert shop.store.snapshot().version == version + 1


def test_reading_results_loads_no_compiler():
    code = "import sys, weipulse.patterns.sessions; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
