from collections import Counter
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from polars.testing import assert_frame_equal

from tests.support import scrambled_runners, with_runner
from tests.topics.support import DAY, FINANCE, SPORT, store_day, store_group, train_on
from weipulse.demo.posts import generate_posts
from weipulse.store.weibo_tables import EVENTS, Kind
from weipulse.topics import jobs, results, steps
from weipulse.topics.model import TopicModel
from weipulse.topics.model_file import read_history
from weipulse.topics.tables import MODELS, POST_TOPICS, TOP_POSTS, TOPIC_WORDS, USER_TOPICS
from weipulse.workspace import Workspace

CORPUS = generate_posts(300, seed=1)
EVE = DAY - timedelta(1)


@pytest.fixture
def trained(workspace):
    train_on(workspace, *CORPUS)
    return workspace


def published(workspace):
    snapshot = workspace.store.snapshot()
    return [snapshot.read(table) for table in (POST_TOPICS, USER_TOPICS, TOPIC_WORDS, TOP_POSTS)]


@pytest.mark.parametrize("method", ["learned", "classic"])
def test_results_depend_on_neither_runner_nor_shards_nor_lanes(tmp_path, monkeypatch, method):
    whole, sharded = (
        Workspace.open(home=tmp_path / str(size), topics={"shard_examples": size})
        for size in (999, 110)
    )
    for workspace in (whole, sharded):
        workspace.settings.home.mkdir()
        train_on(workspace, *CORPUS, method=method)
        store_day(workspace, [*generate_posts(90, seed=2)[0], "", None])
        store_day(workspace, generate_posts(30, seed=3)[0], EVE)
        store_day(workspace, [{"kind": Kind.COMMENT, "text": SPORT}], DAY + timedelta(1))
        store_group(workspace, "fans", [1, 2, 3])
    assert results.model(sharded.store.snapshot())["shards"] == 3
    steps.classify(whole, whole.window())
    expected = published(whole)
    assert all(len(table) for table in expected)
    model = TopicModel.load(steps.model_in_use(sharded)[0].files[0])
    texts = whole.store.snapshot().read(EVENTS).filter(kind=Kind.POST)["text"]
    assert_frame_equal(expected[0]["topic", "confidence"], model.predict(texts), check_exact=True)
    monkeypatch.setattr(jobs, "_LANE_BYTES", 4000)

    @settings(max_examples=3)
    @given(scrambled_runners)
    def check(runner):
        for workspace in (whole, sharded):
            steps.classify(with_runner(workspace, runner), workspace.window())
            for found, table in zip(published(workspace), expected, strict=True):
                assert_frame_equal(found, table, check_exact=True)
        in_use, _ = steps.model_in_use(sharded)
        found = steps.classify_texts(with_runner(sharded, runner), in_use, texts)
        assert_frame_equal(found, model.predict(texts), check_exact=True)

    check()


def test_a_bare_repost_takes_its_originals_topic(trained):
    store_day(trained, [{"id": 1, "text": FINANCE}], EVE)
    repost = {"kind": Kind.REPOST, "text": "转发微博"}
    store_day(
        trained,
        [
            SPORT,
            repost | {"target_text": SPORT},
            repost | {"text": f"Repost//@某人:{FINANCE}", "target_text": SPORT},
            repost | {"target_id": 1},
            repost | {"text": f"//@某人:{FINANCE}", "target_id": 2},
            repost | {"target_text": "抱歉，此微博已被作者删除。查看帮助"},
            {"kind": Kind.COMMENT, "text": SPORT},
        ],
    )
    steps.classify(trained, trained.days_ending_on(DAY))
    found = published(trained)[0]
    assert found["topic"].to_list() == ["体育"] * 3 + ["财经"] * 2 + ["unclassified"]
    assert found["confidence"][:3].n_unique() == 1
    assert published(trained)[3]["text"].to_list() == [SPORT]


def test_shares_words_and_top_posts_for_any_window_and_group(trained):
    store_day(trained, [SPORT] * 6 + [FINANCE] * 3 + [""])
    store_day(trained, [FINANCE] * 4, DAY + timedelta(1))
    store_group(trained, "fans", [0, 6])
    assert steps.classify(trained, trained.window())["topics"] == {
        "财经": 7,
        "体育": 6,
        "unclassified": 1,
    }
    snapshot, day = trained.store.snapshot(), trained.days_ending_on(DAY)
    assert results.shares(snapshot, day).rows() == [
        ("体育", 6, 0.6),
        ("财经", 3, 0.3),
        ("unclassified", 1, 0.1),
    ]
    assert results.shares(snapshot, day, group="fans")["posts"].to_list() == [2, 1]
    weekly = results.shares(snapshot, trained.window(), by="week")
    assert weekly.rows()[-1] == (DAY + timedelta(1), "财经", 4, 1.0)
    assert weekly["week"][0] == DAY - timedelta(6)
    minutes = trained.window(f"{DAY} 12:05", f"{DAY} 12:06")
    assert results.shares(snapshot, minutes)["posts"].to_list() == [1, 1]
    gold = results.words(snapshot, day, top=20).filter(word="金牌")
    assert gold.rows() == [("体育", "金牌", 6, pytest.approx(10 / 6))]
    top = results.top_posts(snapshot, day, top=2)
    assert top.select("topic", "engagement").rows() == [
        ("体育", 5),
        ("体育", 4),
        ("财经", 8),
        ("财经", 7),
    ]
    assert set(results.top_posts(snapshot, day, group="fans")["uid"]) == {0, 6}


def test_a_day_with_no_posts_is_published_empty(workspace):
    window = workspace.days_ending_on(DAY)
    assert steps.classify(workspace, window)["posts"] == 0
    snapshot = workspace.store.snapshot()
    fresh = results.freshness(snapshot, window)
    assert (fresh["last_day"], fresh["notes"]) == (DAY, [])
    for read in (results.shares, results.words, results.top_posts, results.jumps):
        assert read(snapshot, window).is_empty()


def test_missing_stale_and_outdated_days_are_told_and_mended(trained):
    def trouble():
        fresh = results.freshness(trained.store.snapshot(), trained.window())
        return {name: fresh[name] for name in ("missing", "stale", "older_model") if fresh[name]}

    store_day(trained, [SPORT], EVE)
    assert trouble() == {"missing": [EVE]}
    steps.classify(trained, trained.window())
    train_on(trained, *CORPUS)
    store_day(trained, [SPORT, FINANCE], EVE)
    assert trouble() == {"stale": [EVE], "older_model": [EVE]}
    steps.classify(trained, trained.days_ending_on(DAY))
    assert trouble() == {}


def test_a_jump_is_reported_by_the_step(trained):
    for back in range(1, 8):
        store_day(trained, [SPORT] * 5 + [FINANCE] * 45, DAY - timedelta(back))
    store_day(trained, [SPORT] * 30 + [FINANCE] * 20)
    jumps = steps.classify(trained, trained.days_ending_on(DAY, 8))["jumps"]
    assert jumps == [{"day": str(DAY), "topic": "体育", "posts": 30, "share": 0.6, "usual": 0.1}]


def test_day_one_grows_a_model_says_so_and_grows_it_again_as_posts_come(workspace):
    window = workspace.days_ending_on(DAY)
    first = steps.classify(workspace, window)
    texts, labels = generate_posts(800, seed=4)
    store_day(workspace, texts)
    second = steps.classify(workspace, window)
    assert second["model"] != first["model"]
    assert "grown from keywords" in second["notes"][0]
    assert results.model(workspace.store.snapshot())["quality"] is None
    given_topics = published(workspace)[0].sort("id")["topic"]
    assert (given_topics == pl.Series(labels)).mean() > 0.8
    assert steps.classify(workspace, window)["model"] == second["model"]


def test_forgetting_a_user_erases_their_texts_from_results_and_models(workspace):
    secret = "独一无二的足球比赛心得"
    store_day(workspace, [{"text": secret, "uid": 987654, "likes": 500}, SPORT, FINANCE])
    steps.classify(workspace, workspace.window())

    def traces():
        snapshot = workspace.store.snapshot()
        kept = [read_history(path).examples for path in snapshot.files(MODELS)]
        rows = (row for table in [*kept, *published(workspace)] for row in table.rows())
        return Counter(cell for row in rows for cell in row if cell in (secret, 987654))

    assert traces()[secret] == 2
    steps.forget_user(workspace, 987654)
    assert not traces()
    assert results.shares(workspace.store.snapshot(), workspace.window())["posts"].sum() == 2
    assert not list(Path(workspace.store.root, "_scratch").iterdir())
    assert steps.classify(workspace, workspace.window())["posts"] == 3
