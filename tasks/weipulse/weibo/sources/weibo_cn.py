"""The plain HTML pages of weibo.cn."""

from typing import Any

from weipulse.weibo.ids import bid_from_id
from weipulse.weibo.sources import weibo_cn_pages as pages
from weipulse.weibo.sources.failures import GarbledError, LoggedOutError
from weipulse.weibo.sources.objects import full_text_page
from weipulse.weibo.sources.paging import newest_first, next_number, page_number
from weipulse.weibo.sources.records import Cursor, Event, Page, Span
from weipulse.weibo.sources.source import Source


class HtmlSource(Source):
    origin = "https://weibo.cn"
    lacks = frozenset({"reposts", "super_topic"})
    caveat = (
        "weibo.cn shows only 200 of a user's follows, and gives no list of a post's reposts: "
        "only members' own reposts are collected."
    )

    def check_login(self) -> None:
        try:
            self._page("/")
        except GarbledError:
            raise LoggedOutError("no account behind the cookie") from None

    def profile(self, uid: int, cursor: Cursor) -> Page:
        # The counts are on one page, and the rest on another.
        if cursor:
            return Page(users=[pages.read_counts(self._page(f"/{uid}/profile"), uid)])
        details = pages.read_details(self._page(f"/{uid}/info"), uid)
        return Page(users=[details], next={"counts": True})

    def follows(self, uid: int, cursor: Cursor) -> Page:
        root = self._page(f"/{uid}/follow", page=page_number(cursor))
        return _numbered(pages.read_follows(root), root, cursor)

    def timeline(self, uid: int, span: Span, cursor: Cursor) -> Page:
        # The site's own filter by date loses posts.
        root = self._page(f"/{uid}/profile", page=page_number(cursor))
        page = newest_first(pages.read_posts(root, uid), cursor)
        page.total = pages.read_counts(root, uid).statuses
        return _numbered(page, root, cursor)

    def full_text(self, post: Event, cursor: Cursor) -> Page:
        root = self._page(f"/comment/{bid_from_id(post.id)}", ckAll=1)
        return full_text_page(post, pages.read_full_text(root))

    def comments(self, post: Event, cursor: Cursor) -> Page:
        root = self._page(f"/comment/{bid_from_id(post.id)}", page=page_number(cursor))
        return _numbered(pages.read_comments(root, post), root, cursor)

    def _page(self, path: str, **query: Any) -> Any:
        return self._client.get(path, query, pages.read_document)


def _numbered(page: Page, root: Any, cursor: Cursor) -> Page:
    """An empty page can sit between full ones, and has no page count of its own."""
    last = pages.read_page_count(root) or cursor.get("last", 1)
    following = next_number(cursor, last)
    page.next = following and following | {"last": last}
    return page
