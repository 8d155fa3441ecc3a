"""How far back in time a page of a newest-first list can vouch for."""

from weipulse.weibo.sources.records import Cursor, Page

# Pinned posts come first and are not always marked, so this many at the top prove nothing.
_MOST_PINNED = 5


def newest_first(page: Page, cursor: Cursor, author: int | None = None) -> Page:
    """With `author`, leave out what others wrote: a timeline also shows posts that were liked."""
    if author is not None:
        page.events = [event for event in page.events if event.uid == author]
        page.users = [user for user in page.users if user.uid == author]
    in_order = page.events if cursor else page.events[_MOST_PINNED:]
    if in_order and not in_order[-1].pinned:
        page.reached = in_order[-1].time
    return page


def page_number(cursor: Cursor) -> int:
    return cursor.get("page", 1)


def next_number(cursor: Cursor, last: int | None = None) -> Cursor | None:
    number = page_number(cursor)
    return {"page": number + 1} if last is None or number < last else None
