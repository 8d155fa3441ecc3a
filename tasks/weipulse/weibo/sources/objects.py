"""Read the user, post and comment objects that the three JSON interfaces nearly share."""

from collections.abc import Callable, Iterable
from typing import Any

from weipulse.store.weibo_tables import Kind
from weipulse.weibo.sources.markup import html_to_text, tidy
from weipulse.weibo.sources.records import Cursor, Event, Page, User
from weipulse.weibo.sources.values import is_removal_notice, read_count, read_id, read_time

Object = dict[str, Any]
# What reading an answer of an unexpected shape can raise.
MISSHAPEN = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)
_GENDERS = {"m": "m", "f": "f"}
# A post with more pictures is called long, whatever its text.
_PICTURES_SHOWN = 9


def read_user(user: Object) -> User:
    def words(name: str) -> str | None:
        return tidy(user.get(name) or "") or None

    return User(
        uid=read_id(user["id"]),
        name=words("screen_name"),
        gender=_GENDERS.get(user.get("gender", "")),
        location=words("location"),
        description=words("description"),
        verified=bool(user["verified"]) if "verified" in user else None,
        followers=read_count(user.get("followers_count")),
        following=read_count(user.get("friends_count", user.get("follow_count"))),
        statuses=read_count(user.get("statuses_count")),
    )


def users_page(users: Iterable[Object]) -> Page:
    page = Page()
    for user in users:
        try:
            page.users.append(read_user(user))
        except MISSHAPEN:
            page.unreadable += 1
    return page


def posts_page(posts: Iterable[Object], *, html: bool = True) -> Page:
    return _events_page(posts, lambda post: read_post(post, html=html))


def comments_page(comments: Iterable[Object], post: Event, *, html: bool = True) -> Page:
    def read_comment(comment: Object) -> Event:
        likes = read_count(comment.get("like_counts", comment.get("like_count")))
        return _event(comment, Kind.COMMENT, html)._replace(
            target_id=post.id, target_uid=post.uid, likes=likes
        )

    return _events_page(comments, read_comment)


def reposts_page(reposts: Iterable[Object], post: Event, *, html: bool = True) -> Page:
    """A repost points at the start of its chain, as it does in its author's timeline."""
    is_original = post.kind == Kind.POST
    id_, uid = (post.id, post.uid) if is_original else (post.target_id, post.target_uid)

    def read_repost(repost: Object) -> Event:
        event = read_post(repost, html=html)
        return event._replace(kind=Kind.REPOST, target_id=id_, target_uid=uid)

    return _events_page(reposts, read_repost)


def read_post(post: Object, *, html: bool = True) -> Event:
    original = post.get("retweeted_status")
    is_cut = "全文" in post.get("text", "")[-20:] or "展开" in post.get("text", "")[-20:]
    has_many_pictures = (read_count(post.get("pic_num")) or 0) > _PICTURES_SHOWN
    event = _event(post, Kind.REPOST if original else Kind.POST, html)._replace(
        likes=read_count(post.get("attitudes_count")),
        reposts=read_count(post.get("reposts_count")),
        comments=read_count(post.get("comments_count")),
        truncated=bool(post.get("isLongText")) and (is_cut or not has_many_pictures),
        pinned=bool(post.get("isTop")) or post.get("mblogtype") == 2,
    )
    if not original:
        return event
    author = (original.get("user") or {}).get("id")
    text = _text(original, html)
    is_gone = not author or original.get("deleted") or is_removal_notice(text)
    return event._replace(
        target_id=read_id(original["id"]) if original.get("id") else None,
        target_uid=read_id(author) if author else None,
        target_text=None if is_gone else text,
    )


def full_text_page(post: Event, text: str) -> Page:
    """Without a login the site may give the short text again, and no error."""
    is_whole = text and text != post.text
    return Page([post._replace(text=text, truncated=False)] if is_whole else [])


def read_thread(
    comments: list[Object], post: Event, cursor: Cursor, further: Cursor | None
) -> Page:
    """A page of comments or of one comment's replies; `further` leads on in that same list.

    The cursor queues the lists still to be read, so a whole thread pages like a single list.
    """
    lists = ([further] if further else []) + cursor.get("queued", [])
    entries = list(comments)
    for comment in comments:
        shown = comment.get("comments")
        shown = shown if isinstance(shown, list) else []
        entries += shown
        if "root" not in cursor and (read_count(comment.get("total_number")) or 0) > len(shown):
            lists.append({"root": read_id(comment["id"])})
    page = comments_page(entries, post)
    page.next = lists[0] | {"queued": lists[1:]} if lists else None
    return page


def _events_page(objects: Iterable[Object], read: Callable[[Object], Event]) -> Page:
    page = Page()
    for entry in objects:
        try:
            if entry.get("deleted"):
                continue
            event, author = read(entry), read_user(entry["user"])
        except MISSHAPEN:
            page.unreadable += 1
        else:
            page.events.append(event)
            page.users.append(author)
    return page


def _event(entry: Object, kind: Kind, html: bool) -> Event:
    id_ = read_id(entry["id"])
    time = read_time(entry.get("created_at") or "", id_)
    return Event(id_, read_id(entry["user"]["id"]), time, kind, _text(entry, html))


def _text(entry: Object, html: bool) -> str:
    if entry.get("text_raw"):
        return tidy(entry["text_raw"])
    return (html_to_text if html else tidy)(entry.get("text") or "")
