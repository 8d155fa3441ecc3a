"""The Open API v2, with an access token."""

from typing import Any

from pydantic import SecretStr

from weipulse.errors import InputError
from weipulse.weibo.sources import objects
from weipulse.weibo.sources.objects import Object
from weipulse.weibo.sources.paging import newest_first, next_number, page_number
from weipulse.weibo.sources.records import Cursor, Event, Page, Span
from weipulse.weibo.sources.source import Allowance, Source
from weipulse.weibo.sources.values import read_count


class OpenApiSource(Source):
    origin = "https://api.weibo.com"
    variable = "WEIPULSE_TOKEN"
    account = "api"
    lacks = frozenset({"full_text", "super_topic"})
    caveat = (
        "The Open API gives an ordinary app only the token owner's newest posts and a few of "
        "their follows. Everyone else will be reported as hidden; the ajax source sees them."
    )

    @classmethod
    def headers(cls, secret: SecretStr) -> dict[str, str]:
        token = secret.get_secret_value()
        if "SUB=" in token:
            raise InputError("The api source needs an access token, but was given a cookie.")
        # In a header the token stays out of addresses, which libraries and proxies log.
        return {"Authorization": f"OAuth2 {token}"}

    @classmethod
    def how_to_log_in(cls) -> str:
        return "Authorise the app again at open.weibo.com and copy the new access token"

    def check_login(self) -> Allowance | None:
        status = self._call("account/rate_limit_status")
        left = [read_count(status.get(f"remaining_{who}_hits")) for who in ("user", "ip")]
        reset_seconds = read_count(status.get("reset_time_in_seconds"))
        if left == [None, None] or reset_seconds is None:
            return None
        is_hourly = status.get("limit_time_unit") == "HOURS"
        return Allowance(
            account_budget=read_count(status.get("user_limit")) if is_hourly else None,
            ip_budget=read_count(status.get("ip_limit")) if is_hourly else None,
            remaining=min(hits for hits in left if hits is not None),
            reset_seconds=reset_seconds,
        )

    def profile(self, uid: int, cursor: Cursor) -> Page:
        return objects.users_page([self._call("users/show", uid=uid)])

    def follows(self, uid: int, cursor: Cursor) -> Page:
        answer = self._call("friendships/friends", uid=uid, count=200, trim_status=1, **cursor)
        page = objects.users_page(answer["users"])
        page.total = read_count(answer.get("total_number"))
        page.next = {"cursor": answer["next_cursor"]} if answer.get("next_cursor") else None
        return page

    def timeline(self, uid: int, span: Span, cursor: Cursor) -> Page:
        answer = self._call("statuses/user_timeline", uid=uid, count=100, page=page_number(cursor))
        page = objects.posts_page(answer["statuses"], html=False)
        return _numbered(newest_first(page, cursor, author=uid), answer, cursor)

    def comments(self, post: Event, cursor: Cursor) -> Page:
        answer = self._call("comments/show", id=post.id, count=50, page=page_number(cursor))
        page = objects.comments_page(answer["comments"], post, html=False)
        return _numbered(newest_first(page, cursor), answer, cursor)

    def reposts(self, post: Event, cursor: Cursor) -> Page:
        number = page_number(cursor)
        answer = self._call("statuses/repost_timeline", id=post.id, count=100, page=number)
        page = objects.reposts_page(answer["reposts"], post, html=False)
        return _numbered(newest_first(page, cursor), answer, cursor)

    def _call(self, name: str, **query: Any) -> Object:
        return self._json(f"/2/{name}.json", **query)


def _numbered(page: Page, answer: Object, cursor: Cursor) -> Page:
    page.total = read_count(answer.get("total_number"))
    page.next = None if page.is_empty else next_number(cursor)
    return page
