"""m.weibo.cn, which the site for phones uses."""

from collections.abc import Iterator
from typing import Any

from weipulse.weibo.sources import objects
from weipulse.weibo.sources.failures import GarbledError, LoggedOutError
from weipulse.weibo.sources.markup import html_to_text
from weipulse.weibo.sources.objects import Object
from weipulse.weibo.sources.paging import newest_first, next_number, page_number
from weipulse.weibo.sources.records import Cursor, Event, Page, Span
from weipulse.weibo.sources.source import Source
from weipulse.weibo.sources.values import read_count

_POST_CARD = 9
_USER_CARD = 10


class MobileSource(Source):
    origin = "https://m.weibo.cn"

    def check_login(self) -> None:
        try:
            data = self._data("/api/config")
        except GarbledError:
            data = {}
        if not data.get("login"):
            raise LoggedOutError("no account behind the cookie")

    def profile(self, uid: int, cursor: Cursor) -> Page:
        data = self._container(f"100505{uid}", {})
        return objects.users_page([data["userInfo"]] if data else [])

    def follows(self, uid: int, cursor: Cursor) -> Page:
        data = self._container(f"231051_-_followers_-_{uid}", cursor)
        # Suggestions come before the list itself, which is the last card.
        page = objects.users_page(_in_cards(data["cards"][-1:] if data else [], _USER_CARD, "user"))
        page.next = None if page.is_empty else next_number(cursor)
        return page

    def timeline(self, uid: int, span: Span, cursor: Cursor) -> Page:
        return self._feed(f"107603{uid}", "cardlistInfo", cursor, author=uid)

    def super_topic(self, topic: str, cursor: Cursor) -> Page:
        return self._feed(f"{topic}_-_sort_time", "pageInfo", cursor)

    def _feed(self, container: str, paging: str, cursor: Cursor, author: int | None = None) -> Page:
        data = self._container(container, cursor)
        posts = _in_cards(data["cards"] if data else [], _POST_CARD, "mblog")
        page = newest_first(objects.posts_page(posts), cursor, author)
        info = data.get(paging) or {}
        page.total = read_count(info.get("total")) if author else None
        page.next = next(({key: info[key]} for key in ("since_id", "page") if info.get(key)), None)
        return page

    def full_text(self, post: Event, cursor: Cursor) -> Page:
        data = self._data("/statuses/extend", id=post.id)
        return objects.full_text_page(post, html_to_text(data.get("longTextContent") or ""))

    def comments(self, post: Event, cursor: Cursor) -> Page:
        place = {"max_id": cursor.get("max_id"), "max_id_type": cursor.get("max_id_type", 0)}
        if "root" in cursor:
            data = self._json("/comments/hotFlowChild", cid=cursor["root"], **place)
        else:
            data = self._data("/comments/hotflow", id=post.id, mid=post.id, **place)
        comments = data["data"] if data else []
        further = None
        if comments and data.get("max_id") and data["max_id"] != place["max_id"]:
            further = {key: data.get(key, 0) for key in place}
            further |= {"root": cursor["root"]} if "root" in cursor else {}
        page = objects.read_thread(comments, post, cursor, further)
        page.total = None if "root" in cursor else read_count(data.get("total_number"))
        return page

    def reposts(self, post: Event, cursor: Cursor) -> Page:
        data = self._data("/api/statuses/repostTimeline", id=post.id, page=page_number(cursor))
        page = newest_first(objects.reposts_page(data["data"] if data else [], post), cursor)
        page.total = read_count(data.get("total_number"))
        page.next = next_number(cursor, read_count(data.get("max")) or 0)
        return page

    def _container(self, container: str, cursor: Cursor) -> Object:
        return self._data("/api/container/getIndex", containerid=container, **cursor)

    def _data(self, path: str, **query: Any) -> Object:
        answer = self._json(path, **query)
        return answer["data"] if answer else {}


def _in_cards(cards: list[Object], card_type: int, key: str) -> Iterator[Object]:
    for card in cards:
        for inner in (card, *(card.get("card_group") or ())):
            if str(inner.get("card_type")) == str(card_type):
                yield inner.get(key) or {}
