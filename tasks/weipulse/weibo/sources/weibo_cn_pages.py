"""Read the pages of weibo.cn by XPath."""

import re
from collections.abc import Callable
from typing import Any

from weipulse.store.weibo_tables import Kind
from weipulse.weibo.ids import id_from_bid
from weipulse.weibo.sources.failures import BlockedError, GarbledError, HiddenError, LoggedOutError
from weipulse.weibo.sources.markup import parse_html, text_of
from weipulse.weibo.sources.objects import MISSHAPEN
from weipulse.weibo.sources.records import Event, Page, User
from weipulse.weibo.sources.signals import check_status
from weipulse.weibo.sources.values import is_removal_notice, read_count, read_id, read_time

_UID_IN_LINK = re.compile(r"(?:[?&]f?uid=|^(?:https?://weibo\.cn)?/(?:u/)?)(\d+)(?:$|[&?])")
_CONTROL_LINK = re.compile(r"^(https?://weibo\.cn)?/(attitude|mblog/pic|mblog/picAll|spam)/")
_REASON = "转发理由:"
_GENDERS = {"男": "m", "女": "f"}


def read_document(status: int, body: bytes) -> Any:
    check_status(status)
    root = parse_html(body)
    if root is None:
        raise GarbledError("an empty page")
    if root.findtext(".//title", "").startswith(("登录", "Sina Visitor System")):
        raise LoggedOutError("a login page")
    # The words of a failure count only where no user can have written them.
    if not root.xpath("//div[@class='u' or @class='tip' or @id][@class] | //table"):
        words = text_of(root).lower()
        if "系统繁忙" in words or "system error" in words:
            raise BlockedError("系统繁忙")
        if "不存在" in words or "does not exist" in words:
            raise HiddenError("it is gone")
    if not root.xpath("//div[@class='c' or @class='n' or @class='u']"):
        raise GarbledError("a page that is not weibo.cn's")
    return root


def read_page_count(root: Any) -> int | None:
    return read_count(root.xpath("string(//input[@name='mp']/@value)"))


def read_counts(root: Any, uid: int) -> User:
    counts = root.xpath("string(//div[@class='tip2'])")
    return User(
        uid,
        followers=_bracketed("粉丝", counts),
        following=_bracketed("关注", counts),
        statuses=_bracketed("微博", counts),
    )


def read_details(root: Any, uid: int) -> User:
    (block,) = root.xpath("//div[@class='tip'][.='基本信息']/following-sibling::div[1]")
    lines = (line.partition(":") for line in text_of(block).splitlines())
    fields = {label: value.strip() or None for label, _, value in lines}
    return User(
        uid,
        name=fields.get("昵称"),
        gender=_GENDERS.get(fields.get("性别") or ""),
        location=fields.get("地区"),
        description=fields.get("简介"),
        verified="认证" in fields,
    )


def read_follows(root: Any) -> Page:
    page = Page()
    for entry in root.xpath("//table[not(ancestor::div[@class='u'])]"):
        # The name may link to a vanity address, but the link to follow them holds the uid.
        if uid := _uid_in(reversed(entry.xpath(".//a/@href"))):
            page.users.append(User(uid, entry.xpath("string(.//a/text())") or None))
        else:
            page.unreadable += 1
    return page


def read_posts(root: Any, uid: int) -> Page:
    return _read_entries(root, "M_", lambda entry: _read_post(entry, uid))


def read_comments(root: Any, post: Event) -> Page:
    users = []

    def read_comment(entry: Any) -> Event:
        id_ = read_id(entry.get("id")[2:])
        uid = _uid_in(entry.xpath("a[1]/@href | a[contains(@href, '/spam/')]/@href"))
        comment = Event(
            id_,
            read_id(uid),
            _time(entry, id_),
            Kind.COMMENT,
            text_of(entry.xpath("span[@class='ctt']")[0]),
            target_id=post.id,
            target_uid=post.uid,
            likes=_bracketed("赞", entry.xpath("string(span[@class='cc'])")),
        )
        users.append(User(comment.uid, entry.xpath("string(a[1])") or None))
        return comment

    page = _read_entries(root, "C_", read_comment)
    page.users = users
    return page


def read_full_text(root: Any) -> str:
    blocks = root.xpath("//div[@id='M_']/div")
    if blocks and text_of(blocks[-1]).startswith(_REASON):
        return _body(blocks[-1]).removeprefix(_REASON)
    texts = root.xpath("//div[@id='M_']//span[@class='ctt']")
    return text_of(texts[0]).removeprefix(":") if texts else ""


def _read_entries(root: Any, prefix: str, read: Callable[[Any], Event]) -> Page:
    page = Page()
    for entry in root.xpath("//div[@class='c'][starts-with(@id, $p)][@id != $p]", p=prefix):
        try:
            page.events.append(read(entry))
        except MISSHAPEN:
            page.unreadable += 1
    return page


def _read_post(entry: Any, uid: int) -> Event:
    id_ = read_id(id_from_bid(entry.get("id")[2:]))
    first, last = entry.xpath("div")[0], entry.xpath("div")[-1]
    is_repost = bool(last.xpath("span[@class='cmt'][.=$label]", label=_REASON))
    own = last if is_repost else first
    counts = " ".join(last.xpath("a/text() | span[@class='cmt'][starts-with(., '已赞')]/text()"))
    post = Event(
        id_,
        uid,
        _time(entry, id_),
        Kind.REPOST if is_repost else Kind.POST,
        _body(own).removeprefix(_REASON),
        likes=_bracketed("赞", counts),
        reposts=_bracketed("转发", counts),
        comments=_bracketed("评论", counts),
        truncated=bool(own.xpath(".//a[.='全文'][contains(@href, '/comment/')]")),
        pinned=bool(first.xpath("span[@class='kt']")),
    )
    if not is_repost:
        return post
    link = entry.xpath("string(.//a[starts-with(., '原文评论')]/@href)")
    original = re.search(r"/comment/(\w+)", link)
    text = _body(first)
    return post._replace(
        target_id=id_from_bid(original[1]) if original else None,
        target_uid=_uid_in(first.xpath("span[@class='cmt'][1]/a/@href")),
        target_text=None if is_removal_notice(text) else text,
    )


def _body(block: Any) -> str:
    """The author's words. Stray closing tags spill them out of their span, so read on past it."""

    def is_control(node: Any) -> bool:
        if node.tag == "a":
            return bool(_CONTROL_LINK.match(node.get("href", "")))
        return node.get("class") == "ct" or (
            node.get("class") == "cmt" and bool(re.match(r"(已?赞|原文转发)\[", node.text or ""))
        )

    text = text_of(block, until=is_control)
    if labels := block.xpath("span[@class='ctt']/preceding-sibling::span"):
        text = text.partition(text_of(labels[-1]))[2].removeprefix("]")
    return text.removesuffix("[").strip().removesuffix("...全文").strip()


def _time(entry: Any, id_: int) -> int:
    return read_time(entry.xpath("string((.//span[@class='ct'])[last()])"), id_)


def _bracketed(label: str, text: str) -> int | None:
    counts = re.findall(rf"{label}\[([^\]]+)\]", text)
    return read_count(counts[-1]) if counts else None


def _uid_in(links: Any) -> int | None:
    found = (_UID_IN_LINK.search(link) for link in links)
    return next((read_id(match[1]) for match in found if match), None)
