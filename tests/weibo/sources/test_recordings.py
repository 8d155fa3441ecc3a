"""Real answers of the four interfaces. The expected values were read from the files by a model."""

import json
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from tests.weibo.sources.support import POST, SPAN, answering
from weipulse.weibo.sources import objects, weibo_cn_pages
from weipulse.weibo.sources.failures import GarbledError
from weipulse.weibo.sources.records import Page


@pytest.fixture(scope="module")
def recording(shared_data):
    folder = shared_data / "weibo" / "responses"
    pages = json.loads((folder / "weibo_cn" / "url_map.json").read_text())
    files = {url.removeprefix("https://"): f"weibo_cn/{Path(f).name}" for url, f in pages.items()}
    return lambda name: (folder / files.get(name, name)).read_bytes()


def beijing(seconds):
    return f"{datetime.fromtimestamp(seconds, timezone(timedelta(hours=8))):%Y-%m-%d %H:%M:%S}"


def facts(event):
    counts = (event.likes, event.reposts, event.comments)
    return (event.id, beijing(event.time), event.kind, event.target_id, event.target_uid, *counts)


def assert_same_as_raw(events, posts):
    """Every post against a plain reading of its fields."""
    posts = list(posts)
    assert len(events) == len(posts)
    for event, post in zip(events, posts, strict=True):
        time = datetime.strptime(post["created_at"], "%a %b %d %H:%M:%S %z %Y").timestamp()
        original = post.get("retweeted_status")
        assert event[:4] == (int(post["id"]), post["user"]["id"], time, int(bool(original)))
        assert event.target_id == (original and int(original["id"]))
        assert (event.reposts, event.comments) == (
            post.get("reposts_count"),
            post.get("comments_count"),
        )
        assert event.text
        assert not re.search("</|<a |<img|\u200b|全文$", event.text)


def test_ajax_timeline(recording):
    body = recording("ajax/mymblog.json")
    page = answering("ajax", body).timeline(2339808364, SPAN, {})
    assert_same_as_raw(page.events, json.loads(body)["data"]["list"])
    pinned, repost = page.events[:2]
    assert facts(pinned) == (
        4455061574402587,
        "2019-12-30 04:55:13",
        0,
        None,
        None,
        13920,
        85,
        4022,
    )
    assert facts(repost)[2:5] == (1, 4756400783232375, 5686765221)
    assert [event.pinned for event in page.events] == [True] + [False] * 10
    assert (beijing(page.reached), page.next["page"], page.gap) == ("2022-04-08 19:52:51", 2, None)


def test_ajax_post_and_profile(recording):
    post = objects.read_post(json.loads(recording("ajax/one.json")))
    assert facts(post) == (
        4900277691877266,
        "2023-05-11 18:25:07",
        1,
        4900166660784184,
        3219474004,
        2,
        20,
        0,
    )
    assert post.target_text.endswith("\nhttp://t.cn/A6NnfWeF")
    (user,) = answering("ajax", recording("ajax/profile_info_sanitised.json")).profile(1, {}).users
    assert (user.uid, user.gender, user.location, *user[5:]) == (
        2365795232,
        "m",
        "广东",
        False,
        266,
        2426,
        13291,
    )


def test_ajax_empty_pages_end_their_lists(recording):
    assert (
        answering("ajax", recording("ajax/mymblog_page_end.json")).timeline(1, SPAN, {}) == Page()
    )
    comments = answering("ajax", recording("ajax/comments_hot_empty.json")).comments(POST, {})
    assert comments == Page(total=115)


@pytest.mark.parametrize(
    ("name", "uid", "count", "total", "cursor", "pinned_at"),
    [
        ("ak_list_0", 6279793937, 10, 1221, {"since_id": 4646131823281332}, "2021-06-08 09:35:04"),
        ("ak_list_1", 6279793937, 11, 1221, {"since_id": 4646131823281332}, "2021-06-08 09:35:04"),
        ("ys_list_0", 1907518591, 11, 582, {"page": 2}, "2021-05-24 10:44:06"),
    ],
)
def test_mobile_timelines(recording, name, uid, count, total, cursor, pinned_at):
    body = recording(f"m_weibo_cn/weibo_{name}.json")
    page = answering("mobile", body).timeline(uid, SPAN, {})
    assert_same_as_raw(page.events, (card["mblog"] for card in json.loads(body)["data"]["cards"]))
    assert (len(page.events), page.total, page.next) == (count, total, cursor)
    first = page.events[0]
    assert (beijing(first.time), first.pinned, first.truncated) == (pinned_at, True, True)
    assert page.reached == page.events[-1].time


def test_mobile_emoticons_profile_and_empty_answers(recording):
    timeline = answering("mobile", recording("m_weibo_cn/weibo_ys_list_0.json"))
    assert "[作揖][作揖]#2021lpl#" in timeline.timeline(1907518591, SPAN, {}).events[3].text
    (user,) = (
        answering("mobile", recording("m_weibo_cn/weibo_ak_profile.json")).profile(1, {}).users
    )
    assert (user.uid, *user[5:]) == (6279793937, True, 1_455_000, 34, 1553)
    for name in ("mobile_empty_container", "weibo_err_profile"):
        source = answering("mobile", recording(f"m_weibo_cn/{name}.json"))
        assert (
            source.profile(1, {}) == source.timeline(1, SPAN, {}) == source.follows(1, {}) == Page()
        )


@pytest.mark.parametrize(
    ("name", "first", "deleted"),
    [
        ("statuses", (3358204224754289, "2011-09-16 10:55:41", 1), []),
        ("timeline", (3436164122209450, "2012-04-18 14:00:30", 0), []),
        (
            "statuses_including_deleted",
            (3358166570964930, "2011-09-16 08:26:05", 1),
            [3342625899674471, 15478529504, 15478529504],
        ),
    ],
)
def test_open_api_posts(recording, name, first, deleted):
    body = json.loads(recording(f"open_api_v2/{name}.json"))
    posts = body["statuses"] if name == "timeline" else body
    events = objects.posts_page(posts, html=False).events
    assert_same_as_raw(events, posts)
    assert (len(events), facts(events[0])[:3]) == (20, first)
    assert [e.target_id for e in events if e.kind and e.target_text is None] == deleted


def test_open_api_users(recording):
    for name, expected in (
        ("user2", (1404376560, 1204, 447, 2908)),
        ("users", (1834561765, 158, 576, 436)),
    ):
        (user,) = answering("api", recording(f"open_api_v2/{name}.json")).profile(1, {}).users
        assert (user.uid, *user[6:]) == expected
    users = objects.users_page(json.loads(recording("open_api_v2/user_list.json"))).users
    assert (len(users), users[0].uid, *users[0][5:]) == (20, 1894488592, True, 452, 62, 48)


def test_open_api_answers_without_posts(recording):
    reposts = answering("api", recording("open_api_v2/empty_repost_timeline.json"))
    assert reposts.reposts(POST, {}) == Page(total=0)
    only_ids = answering("api", recording("open_api_v2/timeline_ids.json")).timeline(1, SPAN, {})
    assert only_ids == Page(total=16, unreadable=3)
    with pytest.raises(GarbledError):
        answering("api", recording("open_api_v2/error.json")).profile(1, {})


@pytest.mark.parametrize(
    ("query", "number", "last", "reposts"),
    [
        ("", 1, "2020-06-03 19:00:26", 1),
        ("?page=1", 1, "2020-06-03 19:00:26", 1),
        ("?page=2", 2, "2020-05-25 20:53:55", 1),
        ("?page=3", 3, "2020-04-30 12:30:52", 5),
    ],
)
def test_html_timelines(recording, query, number, last, reposts):
    body = recording(f"weibo.cn/1669879400/profile{query}")
    page = answering("html", body).timeline(1669879400, SPAN, {"page": number})
    assert (len(page.events), page.unreadable, page.total) == (10, 0, 1159)
    assert (beijing(page.reached), page.next) == (last, {"page": number + 1, "last": 117})
    assert sum(event.kind for event in page.events) == reposts
    # The times come from the ids, and must agree with every minute that the page shows.
    shown = re.findall(r'class="ct">(?:2020-)?(\d\d)\D(\d\d)\D? (\d\d:\d\d)', body.decode())
    assert [beijing(e.time)[5:16] for e in page.events] == ["{}-{} {}".format(*s) for s in shown]
    assert not re.search(r"赞\[|转发\[|组图|原图|转发理由|转发了|全文", str(page.events))


def test_html_posts_in_detail(recording):
    page = answering("html", recording("weibo.cn/1669879400/profile?page=3")).timeline(1, SPAN, {})
    repost = page.events[5]
    assert facts(repost) == (
        4504790590084691,
        "2020-05-15 10:20:34",
        1,
        4504785430200805,
        5980037952,
        501777,
        10**6,
        10**6,
    )
    assert repost.text.endswith("加油[加油]")
    assert "\n花样滑冰" in repost.target_text
    # The original is cut short and its author has a vanity address; the repost itself is whole.
    assert (page.events[6].target_uid, page.events[6].truncated) == (None, False)
    spilled = answering("html", recording("weibo.cn/1669879400/profile?page=2")).timeline(
        1, SPAN, {}
    )
    assert spilled.events[1].text.endswith("[喵喵]#幸福触手可及# 绿洲")


def test_html_profile(recording):
    details = answering("html", recording("weibo.cn/1669879400/info")).profile(7, {})
    assert details.users[0][1:4] == ("Dear-迪丽热巴", "f", "上海")
    assert details.users[0].verified
    counts = answering("html", recording("weibo.cn/1669879400/profile")).profile(7, details.next)
    assert counts.users[0][6:] == (70805574, 253, 1159)


def test_html_comments_and_full_text(recording):
    source = answering("html", recording("weibo.cn/comment/J5cVGuUNq"))
    page = source.comments(POST, {})
    assert (len(page.events), page.unreadable, page.next["last"]) == (12, 0, 100000)
    first = page.events[0]
    assert facts(first) == (
        4512413737386822,
        "2020-06-05 11:12:14",
        2,
        POST.id,
        POST.uid,
        18737,
        None,
        None,
    )
    assert (first.uid, first.text[-3:]) == (2184967550, "[心]")
    assert beijing(page.events[3].time).startswith("2025-01-10 12:43")
    text = source.full_text(POST, {}).events[0].text
    assert (text[:3], text[-6:]) == ("在羌塘", "力量。[心]")


@pytest.mark.parametrize(
    "address",
    [
        "mblog/picAll/J6k49kbTc?rl=1",
        "mblog/picAll/J5ZcSnCAg?rl=1",
        "mblog/picAll/J3xfm61AZ?rl=1",
        "1980768563/photo?tf=6_008",
        "album/166564740000001980768563?rl=1",
    ],
)
def test_html_picture_pages_are_no_failure_and_hold_no_posts(recording, address):
    root = weibo_cn_pages.read_document(200, recording(f"weibo.cn/{address}"))
    assert weibo_cn_pages.read_posts(root, 1) == Page()
