"""The demo site as the Open API, which shows little. The first seed owns the token."""

from typing import Any

from weipulse.demo.site import objects
from weipulse.demo.site.view import Routes, UnseenError, View
from weipulse.demo.site.world import Person

_SHOWN = 5


def _owner(view: View) -> Person:
    person = view.person(view.query["uid"])
    if person is not view.world.seeds[0]:
        raise UnseenError(21335)
    return person


def _follows(view: View) -> Any:
    follows = _owner(view).follows
    users = [objects.user(view, person, "api") for person in follows[:_SHOWN]]
    return {"users": users, "next_cursor": 0, "total_number": len(follows)}


def _timeline(view: View) -> Any:
    timeline = view.timeline(_owner(view))
    statuses = objects.posts(view, view.paged(timeline[:_SHOWN], 100), "api")
    return {"statuses": statuses, "total_number": len(timeline)}


def _comments(view: View) -> Any:
    thread = view.thread(view.entry(view.query["id"]))
    comments = objects.comments(view, view.paged(thread, 50), "api")
    return {"comments": comments, "total_number": len(thread)}


def _reposts(view: View) -> Any:
    reposts = view.so_far(view.entry(view.query["id"]).reposts)
    shown = objects.posts(view, view.paged(reposts, 100), "api")
    return {"reposts": shown, "total_number": len(reposts)}


ROUTES: Routes = {
    "/2/account/rate_limit_status.json": lambda view: {
        "user_limit": 100_000,
        "remaining_user_hits": 100_000,
        "limit_time_unit": "HOURS",
        "reset_time_in_seconds": 3600,
    },
    "/2/users/show.json": lambda view: objects.user(view, view.person(view.query["uid"]), "api"),
    "/2/friendships/friends.json": _follows,
    "/2/statuses/user_timeline.json": _timeline,
    "/2/comments/show.json": _comments,
    "/2/statuses/repost_timeline.json": _reposts,
}
