"""The demo site as weibo.com/ajax."""

import math
from typing import Any

from weipulse.demo.site import objects
from weipulse.demo.site.view import Routes, View


def _profile(view: View) -> Any:
    return {"ok": 1, "data": {"user": objects.user(view, view.person(view.query["uid"]), "ajax")}}


def _follows(view: View) -> Any:
    person = view.person(view.query["uid"])
    if person.hides_follows:
        return {"ok": 0, "msg": "博主设置仅针对粉丝展示全部关注"}
    users = [objects.user(view, followed, "ajax") for followed in view.paged(person.follows, 20)]
    return {"ok": 1, "users": users, "total_number": len(person.follows)}


def _timeline(view: View) -> Any:
    person = view.person(view.query["uid"])
    timeline = view.timeline(person)
    by_number = "since_id" not in view.query
    entries = view.paged(timeline, 20) if by_number else view.after(timeline, "since_id", 20)[0]
    data = {
        "list": objects.posts(view, [*(person.pinned if view.page == 1 else ()), *entries], "ajax"),
        "since_id": entries[-1].id if len(entries) == 20 else "",
        "total": -1 if person.uid % 4 == 0 else len(timeline) + len(person.pinned),
        "bottom_tips_visible": person.shows_half_a_year,
        "bottom_tips_text": "博主设置了仅展示半年内的微博" if person.shows_half_a_year else "",
    }
    return {"ok": 1, "data": data}


def _search(view: View) -> Any:
    start, end = int(view.query["starttime"]), int(view.query["endtime"])
    found = [e for e in view.timeline(view.person(view.query["uid"])) if start <= e.time <= end]
    entries = objects.posts(view, view.paged(found, 50), "ajax")
    return {"ok": 1, "data": {"list": entries, "total": str(len(found))}}


def _comments(view: View) -> Any:
    parent = view.entry(view.query["id"])
    entries, _ = view.after(view.so_far(parent.comments), "max_id", 20)
    return {
        "ok": 1,
        "data": objects.comments(view, entries, "ajax"),
        # The last page and even an empty one carry a cursor, and every page claims to be the last.
        "max_id": entries[-1].id if entries else int(view.query.get("max_id", 0)) + 1,
        "trendsText": "已加载全部评论",
        "total_number": len(view.thread(parent)),
    }


def _reposts(view: View) -> Any:
    reposts = view.so_far(view.entry(view.query["id"]).reposts)
    return {
        "ok": 1,
        "data": objects.posts(view, view.paged(reposts, 10), "ajax"),
        "total_number": len(reposts),
        "max_page": math.ceil(len(reposts) / 10),
    }


def _super_topic(view: View) -> Any:
    entries, cursor = view.after(view.super_topic(), "since_id", 15)
    items = [{"category": "feed", "data": post} for post in objects.posts(view, entries, "ajax")]
    more = {"params": {"page": view.page + 1, "since_id": cursor}} if cursor else None
    return {"items": [{"category": "card", "data": {}}, *items], "moreInfo": more}


ROUTES: Routes = {
    "/ajax/profile/detail": lambda view: {"ok": 1, "data": {"created_at": "2020-01-01 00:00:00"}},
    "/ajax/profile/info": _profile,
    "/ajax/friendships/friends": _follows,
    "/ajax/statuses/mymblog": _timeline,
    "/ajax/statuses/searchProfile": _search,
    "/ajax/statuses/longtext": lambda view: {
        "ok": 1,
        "data": {"longTextContent": view.entry(view.query["id"]).text},
    },
    "/ajax/statuses/buildComments": _comments,
    "/ajax/statuses/repostTimeline": _reposts,
    "/ajax_proxy/chaohua/page": _super_topic,
}
