"""The demo site as the HTML pages of weibo.cn."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

from weipulse.demo.site.objects import BEIJING, DELETED, as_html
from weipulse.demo.site.view import Reply, Routes, View
from weipulse.demo.site.world import SHORT_TEXT, Entry, Person
from weipulse.weibo.ids import bid_from_id, id_from_bid

T = TypeVar("T")
_MOST_FOLLOWS = 200


def document(body: str, title: str = "微博") -> Reply:
    page = f'<html><head><title>{title}</title></head><body><div class="n">首页</div>{body}'
    return Reply(f"{page}</body></html>".encode())


def _list(view: View, entries: Sequence[T], draw: Callable[[T], str]) -> str:
    pages = [entries[start : start + 10] for start in range(0, len(entries), 10)]
    # An empty page sits between full ones.
    if len(pages) > 2:
        pages.insert(2, [])
    shown = pages[view.page - 1] if view.page <= len(pages) else []
    pager = f'<input name="mp" value="{len(pages)}"/>' if shown and len(pages) > 1 else ""
    return "".join(map(draw, shown)) + pager


def _timeline(view: View, uid: str) -> Reply:
    person = view.person(uid)
    entries = [] if person.hides_timeline else person.pinned + view.timeline(person)
    counts = f"微博[{view.statuses(person)}] 关注[{len(person.follows)}] 粉丝[{person.fans}]"
    header = f'<div class="u"><div class="tip2">{counts}</div></div>'
    return document(header + _list(view, entries, lambda entry: _post(view, entry)))


def _post(view: View, entry: Entry) -> str:
    bid = bid_from_id(entry.id)
    footer = (
        f'&nbsp;<a href="/attitude/{bid}/add">赞[{entry.likes}]</a>'
        f'&nbsp;<a href="/repost/{bid}">转发[{len(view.so_far(entry.reposts))}]</a>'
        f'&nbsp;<a href="/comment/{bid}" class="cc">评论[{len(view.thread(entry))}]</a>'
        f"&nbsp;{_time(view, entry)}"
    )
    pin = '[<span class="kt">置顶</span>]' if entry in entry.author.pinned[:1] else ""
    if not (original := entry.target):
        return f'<div class="c" id="M_{bid}"><div>{pin}{_text(entry)}{footer}</div></div>'
    author = "" if original.is_deleted else f'<a href="/u/{original.author.uid}">示例</a>&nbsp;的'
    return (
        f'<div class="c" id="M_{bid}"><div><span class="cmt">转发了&nbsp;{author}微博:</span>'
        f'{_text(original)}&nbsp;<span class="cmt">赞[0]</span>'
        f'<a href="/comment/{bid_from_id(original.id)}" class="cc">原文评论[0]</a></div>'
        f'<div><span class="cmt">转发理由:</span>{as_html(entry.text)}{footer}</div></div>'
    )


def _text(entry: Entry) -> str:
    text = DELETED if entry.is_deleted else entry.text
    more = f'...<a href="/comment/{bid_from_id(entry.id)}?ckAll=1">全文</a>'
    return f'<span class="ctt">{as_html(text[:SHORT_TEXT])}{more * (len(text) > SHORT_TEXT)}</span>'


def _time(view: View, entry: Entry) -> str:
    then, now = (datetime.fromtimestamp(time, BEIJING) for time in (entry.time, view.now))
    if view.now - entry.time < 3600:
        shown = f"{math.ceil((view.now - entry.time) / 60)}分钟前"
    elif then.year == now.year:
        shown = f"{then:今天 %H:%M}" if then.date() == now.date() else f"{then:%m月%d日 %H:%M}"
    else:
        shown = f"{then:%Y-%m-%d %H:%M:%S}"
    return f'<span class="ct">{shown}&nbsp;来自示例客户端</span>'


def _details(view: View, uid: str) -> Reply:
    person = view.person(uid)
    lines = f"昵称:{person.name}<br/>性别:{'女男'[person.uid % 2]}<br/>地区:示例市<br/>"
    return document(f'<div class="tip">基本信息</div><div class="c">{lines}</div>')


def _follows(view: View, uid: str) -> Reply:
    def row(person: Person) -> str:
        return (
            f'<table><tr><td><a href="/vanity">{person.name}</a><br/>'
            f'<a href="/attention/add?uid={person.uid}&amp;rl=1">关注</a></td></tr></table>'
        )

    person = view.person(uid)
    return document(
        _list(view, [] if person.hides_follows else person.follows[:_MOST_FOLLOWS], row)
    )


def _comments(view: View, bid: str) -> Reply:
    def row(comment: Entry) -> str:
        return (
            f'<div class="c" id="C_{comment.id}"><a href="/vanity">{comment.author.name}</a>:'
            f'<span class="ctt">{as_html(comment.text)}</span>'
            f'<a href="/spam/?cid={comment.id}&amp;fuid={comment.author.uid}&amp;type=2">举报</a>'
            f'<span class="cc"><a>赞[{comment.likes}]</a></span>{_time(view, comment)}</div>'
        )

    post = view.entry(id_from_bid(bid) or 0)
    whole = (
        f'<div class="c" id="M_"><div><span class="ctt">:{as_html(post.text)}</span></div></div>'
    )
    return document(whole + _list(view, view.thread(post), row))


ROUTES: Routes = {
    "/": lambda view: document("", "我的首页"),
    r"/(\d+)/profile": _timeline,
    r"/(\d+)/info": _details,
    r"/(\d+)/follow": _follows,
    r"/comment/(\w+)": _comments,
}
