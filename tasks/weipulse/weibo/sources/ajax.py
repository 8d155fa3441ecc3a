"""weibo.com/ajax, which the desktop site uses."""

import time

from weipulse.weibo.sources import objects
from weipulse.weibo.sources.failures import GarbledError, LoggedOutError
from weipulse.weibo.sources.markup import tidy
from weipulse.weibo.sources.paging import newest_first, next_number, page_number
from weipulse.weibo.sources.records import Cursor, Event, Gap, Page, Span
from weipulse.weibo.sources.source import Source
from weipulse.weibo.sources.values import read_count

_DAY = 24 * 3600
# Authors can hide what is older than half a year, and a search would then find nothing in silence.
_HALF_A_YEAR = 175 * _DAY
_SEARCHED_AGES = range(3 * _DAY, _HALF_A_YEAR)
_EVERY_KIND = dict.fromkeys(("hasori", "hasret", "hastext", "haspic", "hasvideo", "hasmusic"), 1)


class AjaxSource(Source):
    origin = "https://weibo.com"

    def check_login(self) -> None:
        try:
            answer = self._json("/ajax/profile/detail")
        except GarbledError:
            answer = {}
        if not answer:
            raise LoggedOutError("no account behind the cookie")

    def profile(self, uid: int, cursor: Cursor) -> Page:
        answer = self._json("/ajax/profile/info", uid=uid)
        return objects.users_page([answer["data"]["user"]] if answer else [])

    def follows(self, uid: int, cursor: Cursor) -> Page:
        answer = self._json("/ajax/friendships/friends", uid=uid, page=page_number(cursor))
        page = objects.users_page(answer["users"] if answer else [])
        page.total = read_count(answer.get("total_number"))
        page.next = next_number(cursor) if answer.get("users") else None
        return page

    def timeline(self, uid: int, span: Span, cursor: Cursor) -> Page:
        if "found" in cursor:
            return self._search(uid, span, cursor)
        answer = self._json(
            "/ajax/statuses/mymblog",
            uid=uid,
            page=page_number(cursor),
            feature=0,
            since_id=cursor.get("since_id"),
        )
        data = answer["data"] if answer else {"list": []}
        page = newest_first(objects.posts_page(data["list"]), cursor, author=uid)
        page.total = read_count(data.get("total"))
        tip = data["bottom_tips_text"] if data.get("bottom_tips_visible") else cursor.get("tip")
        now = int(time.time())
        if tip is not None:
            page.gap = Gap("hidden", "the author hides older posts")
            if "半年" in tip and not data["list"]:
                page.reached = now - _HALF_A_YEAR
        is_backfill = all(now - edge in _SEARCHED_AGES for edge in span)
        if is_backfill and not cursor and page.reached and page.reached >= span.end:
            page.next = {"found": []}
        elif data["list"]:
            since_id = data.get("since_id") or None
            page.next = {"page": page_number(cursor) + 1, "since_id": since_id, "tip": tip}
        return page

    def _search(self, uid: int, span: Span, cursor: Cursor) -> Page:
        """Jump over the posts since the span. Only the stated total shows that all were found."""
        data = self._json(
            "/ajax/statuses/searchProfile",
            uid=uid,
            page=page_number(cursor),
            starttime=span.start,
            endtime=span.end,
            **_EVERY_KIND,
        ).get("data", {"list": []})
        page = objects.posts_page(data["list"])
        found = sorted({*cursor["found"], *(event.id for event in page.events)})
        total = read_count(data.get("total"))
        if total is not None and len(found) >= total:
            page.reached = span.start - 1
        elif len(found) > len(cursor["found"]):
            page.next = {"page": page_number(cursor) + 1, "found": found}
        else:
            # The search has lost some, so go the long way.
            page.next = {"page": 2}
        return page

    def full_text(self, post: Event, cursor: Cursor) -> Page:
        data = self._json("/ajax/statuses/longtext", id=post.id).get("data") or {}
        return objects.full_text_page(post, tidy(data.get("longTextContent") or ""))

    def comments(self, post: Event, cursor: Cursor) -> Page:
        is_reply_list = "root" in cursor
        answer = self._json(
            "/ajax/statuses/buildComments",
            id=cursor.get("root", post.id),
            uid=post.uid,
            flow=1,
            is_reload=1,
            is_show_bulletin=2,
            is_mix=int(is_reply_list),
            fetch_level=int(is_reply_list),
            count=20,
            max_id=cursor.get("max_id"),
        )
        comments, max_id = (answer["data"] if answer else []), answer.get("max_id")
        further = None
        # An empty page can carry a cursor, which leads nowhere.
        if comments and max_id and max_id != cursor.get("max_id"):
            further = {"max_id": max_id} | ({"root": cursor["root"]} if is_reply_list else {})
        page = objects.read_thread(comments, post, cursor, further)
        page.total = None if is_reply_list else read_count(answer.get("total_number"))
        return page

    def reposts(self, post: Event, cursor: Cursor) -> Page:
        answer = self._json(
            "/ajax/statuses/repostTimeline",
            id=post.id,
            page=page_number(cursor),
            moduleID="feed",
            count=10,
        )
        page = newest_first(objects.reposts_page(answer["data"] if answer else [], post), cursor)
        page.total = read_count(answer.get("total_number"))
        page.next = next_number(cursor, read_count(answer.get("max_page")) or 0)
        return page

    def super_topic(self, topic: str, cursor: Cursor) -> Page:
        answer = self._json("/ajax_proxy/chaohua/page", flowId=f"{topic}_-_sort_time", **cursor)
        items = answer["items"] if answer else []
        posts = [item["data"] for item in items if item.get("category") == "feed"]
        page = newest_first(objects.posts_page(posts), cursor)
        more = (answer.get("moreInfo") or {}).get("params") or {}
        page.next = {
            key: more[key] for key in ("page", "since_id", "max_id") if key in more
        } or None
        return page
