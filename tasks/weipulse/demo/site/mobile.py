"""The demo site as m.weibo.cn."""

import math
from typing import Any

from weipulse.demo.site import objects
from weipulse.demo.site.view import Routes, View
from weipulse.demo.site.world import Entry, Person

_NOTHING = {"ok": 0, "msg": "这里还没有内容", "data": {"cards": []}}


def _container(view: View) -> Any:
    container = view.query["containerid"]
    if container.startswith("100808"):
        entries, cursor = view.after(view.super_topic(), "since_id", 10)
        cards = [{"card_type": "11", "card_group": _post_cards(view, entries)}]
        return {"ok": 1, "data": {"cards": cards, "pageInfo": {"since_id": cursor}}}
    uid = container.rpartition("_")[2] if "_" in container else container[6:]
    person = view.world.people.get(int(uid))
    if person is None:
        return _NOTHING
    if container.startswith("100505"):
        return {"ok": 1, "data": {"userInfo": objects.user(view, person, "mobile")}}
    return (_timeline if container.startswith("107603") else _follows)(view, person)


def _timeline(view: View, person: Person) -> Any:
    timeline = [] if person.hides_timeline else view.timeline(person)
    # The site pages some timelines by number and others by id.
    if person.uid % 2:
        entries, more = list(view.paged(timeline, 10)), {"page": view.page + 1}
    else:
        entries, cursor = view.after(timeline, "since_id", 10)
        more = {"since_id": cursor}
    if view.query.keys() == {"containerid"} and not person.hides_timeline:
        entries = person.pinned + entries
    info = {"total": len(timeline) + len(person.pinned), **more}
    data = {"cards": _post_cards(view, entries), "cardlistInfo": info}
    return {"ok": 1, "data": data} if entries else _NOTHING


def _follows(view: View, person: Person) -> Any:
    def card(people: Any) -> dict[str, Any]:
        users = [{"card_type": 10, "user": objects.user(view, p, "mobile")} for p in people]
        return {"card_type": 11, "card_group": users}

    followed = [] if person.hides_follows else view.paged(person.follows, 20)
    suggested = list(view.world.people.values())[-1:]
    return {"ok": 1, "data": {"cards": [card(suggested), card(followed)]}} if followed else _NOTHING


def _post_cards(view: View, entries: list[Entry]) -> list[dict[str, Any]]:
    return [{"card_type": 9, "mblog": post} for post in objects.posts(view, entries, "mobile")]


def _comments(view: View, parent: str) -> Any:
    entry = view.entry(view.query[parent])
    entries, cursor = view.after(view.so_far(entry.comments), "max_id", 20)
    if not entries:
        return {"ok": 0, "msg": "快来发表你的评论吧"}
    data = {
        "data": objects.comments(view, entries, "mobile"),
        "max_id": cursor,
        "max_id_type": 0,
        "total_number": len(view.thread(entry)),
    }
    return {"ok": 1, **data} if parent == "cid" else {"ok": 1, "data": data}


def _reposts(view: View) -> Any:
    reposts = view.so_far(view.entry(view.query["id"]).reposts)
    entries = objects.posts(view, view.paged(reposts, 10), "mobile")
    data = {"data": entries, "max": math.ceil(len(reposts) / 10)}
    return {"ok": 1, "data": data} if entries else {"ok": 0, "msg": "暂无数据"}


ROUTES: Routes = {
    "/api/config": lambda view: {"ok": 1, "data": {"login": True}},
    "/api/container/getIndex": _container,
    "/statuses/extend": lambda view: {
        "ok": 1,
        "data": {"longTextContent": objects.as_html(view.entry(view.query["id"]).text)},
    },
    "/comments/hotflow": lambda view: _comments(view, "id"),
    "/comments/hotFlowChild": lambda view: _comments(view, "cid"),
    "/api/statuses/repostTimeline": _reposts,
}
