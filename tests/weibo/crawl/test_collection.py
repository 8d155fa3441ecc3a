from datetime import timedelta

import networkx
import polars as pl
import pytest

from tests.weibo.crawl.support import LAST_DAY
from weipulse.demo.site.view import as_json
from weipulse.demo.site.world import SHORT_TEXT
from weipulse.errors import InputError
from weipulse.store.weibo_tables import COVERAGE, EVENTS, USERS
from weipulse.weibo.crawl.steps import crawl
from weipulse.window import today_in


@pytest.mark.parametrize("source", ["ajax", "mobile", "html"])
def test_the_store_ends_equal_to_the_site(stage, source):
    scene = stage(users=30, days=3, daily_posts=1.5, seed=4, hidden=True)
    entries = [e for e in scene.world.entries.values() if e.time >= scene.world.start]
    assert any(len(entry.text) > SHORT_TEXT for entry in entries)
    assert any(entry.target and entry.target.is_deleted for entry in entries)
    assert any(len(entry.comments) > 2 and entry.target for entry in entries)

    result = scene.crawl(source=source)

    assert scene.stored_events() == scene.true_events(repost_lists=source != "html")
    assert scene.stored_members() == {person.uid for person in scene.world.members}
    assert scene.stored_follows() == scene.true_follows()
    profiles = {row[0]: row for row in scene.stored(USERS)["uid", "name", "followers"].rows()}
    assert all(profiles[p.uid] == (p.uid, p.name, p.fans) for p in scene.world.members)
    assert result["coverage"] == {"complete": 29, "hidden": 1}
    assert result["status"] == "incomplete"
    assert "1 member (hidden)" in result["notes"][0]
    assert "1 follow list" in result["notes"][1]
    assert result["requests"] == len(scene.site.requests)


def test_a_crawl_with_nothing_missing_says_so_and_is_not_repeated(scene):
    first, second = scene.crawl(), scene.crawl()
    assert (first["status"], first["notes"]) == ("complete", [])
    assert first["added"] == len(scene.true_events())
    assert (second["status"], second["requests"], second["added"]) == ("complete", 0, 0)


def test_again_reads_complete_days_once_more(scene):
    scene.weibo |= {"comments": False, "reposts": False}
    scene.crawl()
    assert not any("Comments" in page[0] or "repost" in page[0] for page in scene.pages_asked())
    scene.weibo |= {"comments": True, "reposts": True}
    scene.crawl(again=True)
    assert scene.stored_events() == scene.true_events()


def test_daily_runs_add_up_to_the_week_and_skip_posts_with_nothing_new(stage):
    scene = stage(users=20, days=4)
    for back in (3, 2, 1, 0):
        window = scene.window(back, days=1)
        scene.site.now = window.end.timestamp() + 1800
        asked = len(scene.site.requests)
        assert scene.crawl(window)["status"] == "complete"
    assert scene.stored_events() == scene.true_events()
    pages = scene.pages_asked(asked)
    assert not any("friends" in path or "profile" in path for path, *_ in pages)
    reread = {int(dict(query)["id"]) for path, *query in pages if "repostTimeline" in path}
    posts = [post for person in scene.world.members for post in person.timeline]
    start, now = window.start.timestamp(), scene.site.now
    assert reread == {
        p.id
        for p in posts
        if p.time < window.end.timestamp() and any(start <= r.time <= now for r in p.reposts)
    }


def test_a_backfill_adds_older_days_and_leaves_others_unclaimed(stage):
    scene = stage(days=4)
    scene.crawl(scene.window(days=1))
    assert set(scene.stored(EVENTS)["day"]) == set(scene.stored(COVERAGE)["day"]) == {LAST_DAY}
    scene.crawl()
    assert scene.stored_events() == scene.true_events()


@pytest.mark.parametrize("search_loses_posts", [False, True])
def test_a_recent_backfill_jumps_over_newer_posts(stage, search_loses_posts):
    scene = stage(
        users=3, last_day=today_in("Asia/Shanghai") - timedelta(days=1), days=12, daily_posts=8
    )
    scene.weibo |= {"comments": False, "reposts": False}
    if search_loses_posts:
        lossy = as_json({"ok": 1, "data": {"list": [], "total": "7"}})
        scene.fail(lossy, when=lambda request: "searchProfile" in request.path)
    window = scene.window(back=10, days=1)
    assert scene.crawl(window)["status"] == "complete"
    own = {entry.id for person in scene.world.members for entry in person.timeline}
    assert scene.stored_events() == [row for row in scene.true_events(window) if row[0] in own]
    timelines = [page for page in scene.pages_asked() if "mymblog" in page[0]]
    assert (len(timelines) > 3) == search_loses_posts


def test_groups_share_what_either_has_read(scene):
    few = scene.world.members[:4]
    scene.groups["few"] = {"uids": [person.uid for person in few]}
    scene.crawl(group="few")
    assert scene.stored_events() == scene.true_events(people=few)
    scene.crawl()
    assert len(set(scene.pages_asked())) == len(scene.pages_asked())
    assert scene.stored_events() == scene.true_events()
    assert scene.stored_members("few") == {person.uid for person in few}


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_members_are_those_within_the_depth(stage, depth):
    scene = stage(users=40, days=1, daily_posts=0.1)
    seed = scene.world.members[5].uid
    scene.groups["all"] = {"seeds": [f"https://weibo.com/u/{seed}"], "depth": depth}
    scene.crawl()
    graph = networkx.DiGraph({p.uid: [f.uid for f in p.follows] for p in scene.world.members})
    assert scene.stored_members() == set(networkx.ego_graph(graph, seed, depth))


def test_someone_unfollowed_leaves_the_group_when_lists_are_refreshed(scene):
    seed = scene.world.seeds[0]
    scene.groups["all"] = {"seeds": [seed.uid]}
    scene.crawl()
    gone = seed.follows.pop()
    scene.crawl()
    assert gone.uid in scene.stored_members()
    scene.weibo["refresh_days"] = 0
    scene.crawl()
    assert scene.stored_members() == {seed.uid, *(person.uid for person in seed.follows)}


@pytest.mark.parametrize("source", ["ajax", "mobile"])
def test_a_super_topic_gathers_its_authors(stage, source):
    scene = stage(users=25, days=2, daily_posts=3)
    scene.groups["all"] = {"super_topic": f"https://weibo.com/p/{scene.site.super_topic}/super"}
    for back in (1, 0):
        assert scene.crawl(scene.window(back, days=1), source=source)["status"] == "complete"
    posts = [e for e in scene.world.entries.values() if e.in_super_topic and not e.is_deleted]
    posts = [post for post in posts if post.time >= scene.world.start]
    assert scene.stored_members() == {post.author.uid for post in posts}
    assert {(post.id, post.text) for post in posts} <= set(
        scene.stored(EVENTS)["id", "text"].rows()
    )


def test_the_open_api_gives_its_owner_and_calls_the_rest_hidden(scene, caplog):
    result = scene.crawl(source="api")
    owner = scene.world.seeds[0]
    assert "ordinary app" in caplog.text
    assert result["status"] == "incomplete"
    assert all(scene.statuses(uid) == ["hidden"] * 2 for uid in scene.site.seeds[1:])
    wanted = {p.id for p in owner.timeline[:5] if scene.world.start <= p.time < scene.world.end}
    assert wanted
    assert wanted == set(scene.stored(EVENTS).filter(pl.col("kind") < 2, uid=owner.uid)["id"])


def test_a_trial_run_does_not_shrink_the_group(scene):
    scene.crawl(scene.window(back=1, days=1))
    result = scene.crawl(scene.window(days=1), max_users=4)
    assert len(scene.stored_members()) == 12
    assert result["coverage"] == {"complete": 4, "capped": 8}
    assert scene.crawl(scene.window(days=1))["status"] == "complete"


def test_a_cap_on_requests_is_kept_and_the_next_run_resumes(scene):
    results = [scene.crawl(max_requests=20)]
    while results[-1]["status"] != "complete":
        assert "limit of requests" in results[-1]["notes"][-1]
        results.append(scene.crawl(max_requests=20))
    assert len(results) > 2
    assert max(result["requests"] for result in results) <= 20
    assert len(set(scene.pages_asked())) == len(scene.pages_asked())
    assert scene.stored_events() == scene.true_events()


@pytest.mark.parametrize(
    ("group", "since", "options", "message"),
    [
        ("nobody", LAST_DAY, {}, r"no group 'nobody'.*choose one of: all"),
        ("all", None, {}, "needs a first day"),
        ("all", today_in("Asia/Shanghai") + timedelta(days=2), {}, "has not begun"),
        ("all", "2010-01-01", {}, "at most 1,100 days"),
        ("all", today_in("Asia/Shanghai"), {"source": "web"}, "not a source"),
        ("topic", today_in("Asia/Shanghai"), {"source": "html"}, "cannot read a super topic"),
        ("all", today_in("Asia/Shanghai"), {"secret": None}, "WEIPULSE_COOKIE"),
        ("all", today_in("Asia/Shanghai"), {"secret": "_T_WM=1"}, "no SUB field"),
        ("all", today_in("Asia/Shanghai"), {"source": "api"}, "needs an access token"),
    ],
)
def test_a_bad_request_is_explained_before_anything_is_sent(scene, group, since, options, message):
    scene.groups["topic"] = {"super_topic": scene.site.super_topic}
    window = scene.ws.window(since, None if since != LAST_DAY else since)
    with pytest.raises(InputError, match=message):
        crawl(scene.ws, group, window, **{"secret": scene.site.cookie} | options)
    assert not scene.site.requests
