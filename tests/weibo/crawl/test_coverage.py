"""Whatever keeps a list from being seen in full must show in the result."""

import json
import time
from datetime import timedelta

import pytest

from weipulse.demo.site.view import as_json
from weipulse.store.weibo_tables import COVERAGE
from weipulse.weibo.crawl.results import gap_notes, list_gaps
from weipulse.window import today_in


def busiest(scene):
    return max(scene.world.members, key=lambda person: len(person.timeline))


def edit_answers(scene, path, change):
    """Let `change` alter the JSON that the site gives at a path."""
    answer = scene.site.answer

    def edited(request):
        reply = answer(request)
        if path not in request.path:
            return reply
        body = json.loads(reply.body)
        change(body, request)
        return as_json(body)

    scene.site.answer = edited


def test_a_day_in_progress_is_not_complete_and_is_read_again(stage):
    scene = stage(users=4, last_day=today_in("Asia/Shanghai"))
    result = scene.crawl()
    assert scene.statuses(scene.site.seeds[0]) == ["complete", "capped"]
    assert "the day was not over" in result["notes"][0]
    assert scene.crawl()["requests"] > 4


def test_a_crawl_begun_during_a_day_starts_over_once_it_has_ended(scene, monkeypatch):
    real_time = time.time
    offset = scene.world.end - 3600 - real_time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real_time() + offset)
        scene.crawl(max_requests=45)
    assert "the day was not over" in scene.stored(COVERAGE)["reason"].to_list()
    assert scene.crawl()["status"] == "complete"
    assert scene.stored_events() == scene.true_events()


def test_a_page_limit_caps_only_the_days_beyond_it(stage):
    scene = stage(users=3, days=6, daily_posts=5)
    scene.weibo |= {"max_pages": 1, "comments": False, "reposts": False}
    scene.crawl()
    person = busiest(scene)
    starts = range(scene.world.start, scene.world.end, 86400)
    expected = ["complete" if person.timeline[19].time < start else "capped" for start in starts]
    assert scene.statuses(person.uid) == expected
    assert set(expected) == {"complete", "capped"}


def test_pinned_posts_do_not_end_a_timeline(scene):
    person = next(p for p in scene.world.members if len(p.pinned) == 2 and p.timeline)

    def only_pinned_at_first(body, request):
        if request.query["uid"] == str(person.uid) and request.query["page"] == "1":
            body["data"] |= {"list": body["data"]["list"][:2], "since_id": 2**62}

    edit_answers(scene, "mymblog", only_pinned_at_first)
    assert scene.crawl()["status"] == "complete"
    assert scene.stored_events() == scene.true_events()


def test_posts_hidden_by_age_are_unknown_but_a_quiet_recent_day_is_known(scene):
    person = busiest(scene)
    person.shows_half_a_year = True
    scene.crawl()
    scene.crawl(scene.ws.days_ending_on(today_in("Asia/Shanghai") - timedelta(days=2)))
    assert scene.statuses(person.uid) == ["hidden", "hidden", "complete"]


def test_a_timeline_that_ends_before_the_profiles_count_is_hidden(scene):
    person = busiest(scene)
    person.shows_half_a_year = True
    scene.crawl(source="mobile")
    assert scene.statuses(person.uid) == ["hidden", "hidden"]


@pytest.mark.parametrize("source", ["ajax", "mobile", "html"])
def test_an_account_that_does_not_exist_is_hidden(scene, source):
    scene.groups["all"] = {"seeds": [1234567890]}
    assert scene.crawl(source=source)["coverage"] == {"hidden": 1}


def test_an_unreadable_post_is_counted_and_the_rest_are_kept(scene):
    person = busiest(scene)

    def spoil(body, request):
        if request.query["uid"] == str(person.uid) and request.query["page"] == "1":
            body["data"]["list"].append({"id": "?", "text": 5})

    edit_answers(scene, "mymblog", spoil)
    assert "1 of its entries could not be read" in scene.crawl()["notes"][0]
    assert scene.statuses(person.uid) == ["capped", "capped"]
    assert scene.stored_events() == scene.true_events()


def test_a_follow_list_that_the_site_cuts_short_is_reported(scene):
    edit_answers(scene, "friends", lambda body, _: body.update(total_number=500))
    result = scene.crawl()
    assert result["status"] == "incomplete"
    assert "follow lists not seen in full" in result["notes"][0]
    assert "of 500" in result["notes"][0]


def test_pages_that_repeat_for_ever_are_left(scene):
    def endless(body, request):
        body.update(max_id=len(scene.site.requests) + 2**62, total_number=1000)

    edit_answers(scene, "buildComments", endless)
    assert "Comment counts are lower bounds" in scene.crawl()["notes"][0]
    lists = [dict(query)["id"] for path, *query in scene.pages_asked() if "Comments" in path]
    assert max(map(lists.count, lists)) <= 5


def test_capped_comment_lists_stay_reported_until_they_are_read(stage):
    scene = stage(users=30, days=3, daily_posts=1.5, seed=4)
    scene.weibo["max_response_pages"] = 1
    notes = scene.crawl()["notes"]
    assert any(note.startswith("Comment counts are lower bounds") for note in notes)
    snapshot = scene.ws.store.snapshot()
    assert gap_notes(snapshot, scene.window()) == notes
    lost = set(scene.true_events()) - set(scene.stored_events())
    assert lost
    assert {row[5] for row in lost} <= set(list_gaps(snapshot, scene.window(), "all")["post_id"])
    assert scene.crawl()["notes"] == notes
    scene.weibo["max_response_pages"] = 20
    assert scene.crawl(again=True)["notes"] == []
    assert scene.stored_events() == scene.true_events()


def test_a_long_post_whose_text_is_withheld_is_reported(stage):
    scene = stage(users=30, days=3, daily_posts=1.5, seed=4)
    scene.weibo |= {"comments": False, "reposts": False}
    edit_answers(scene, "longtext", lambda body, _: body.update(data={}))
    (note,) = scene.crawl()["notes"]
    assert note.startswith("Some text is cut short")


def test_the_limit_on_users_is_reported(scene):
    scene.groups["all"]["max_users"] = 5
    result = scene.crawl()
    assert result["members"] == 5
    assert "the limit of 5 users" in result["notes"][0]
