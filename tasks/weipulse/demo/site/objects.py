"""Users, posts and comments as the JSON interfaces spell them."""

import html
import re
from datetime import datetime, timedelta, timezone
from typing import Any, Literal

from weipulse.demo.site.view import View
from weipulse.demo.site.world import SHORT_TEXT, Entry, Person
from weipulse.weibo.ids import bid_from_id

Dialect = Literal["ajax", "mobile", "api"]
BEIJING = timezone(timedelta(hours=8))
DELETED = "抱歉，此微博已被作者删除。"
_REPLIES_SHOWN = 2


def as_html(text: str) -> str:
    return re.sub(r"\[\w+\]", r'<img alt="\g<0>" src="/face.png" />', html.escape(text))


def user(view: View, person: Person, dialect: Dialect) -> dict[str, Any]:
    return {
        "id": person.uid,
        "screen_name": person.name,
        "gender": "fm"[person.uid % 2],
        "location": "示例市",
        "description": "生成的示例账号",
        "verified": person.fans > 20,
        "followers_count": str(person.fans) if dialect == "mobile" else person.fans,
        "follow_count" if dialect == "mobile" else "friends_count": len(person.follows),
        "statuses_count": view.statuses(person),
    }


def post(view: View, entry: Entry, dialect: Dialect) -> dict[str, Any]:
    if entry.is_deleted:
        return {"id": entry.id, "created_at": "", "text": DELETED, "deleted": "1", "user": None}
    fields: dict[str, Any] = _entry(entry, dialect, entry.text[:SHORT_TEXT]) | {
        "bid" if dialect == "mobile" else "mblogid": bid_from_id(entry.id),
        "isLongText": len(entry.text) > SHORT_TEXT,
        "isAd": entry.id % 7 == 0,
        "attitudes_count": entry.likes,
        "reposts_count": len(view.so_far(entry.reposts)),
        "comments_count": len(view.thread(entry)),
    }
    if fields["isLongText"] and dialect == "mobile":
        fields["text"] += f' ...<a href="/status/{entry.id}">全文</a>'
    # Of several pinned posts, only the first is sure to be marked.
    if entry in entry.author.pinned[:1]:
        fields |= {"isTop": 1, "mblogtype": 2}
    if entry.target:
        fields["retweeted_status"] = post(view, entry.target, dialect)
    return fields


def posts(view: View, entries: Any, dialect: Dialect) -> list[dict[str, Any]]:
    return [post(view, entry, dialect) for entry in entries]


def comments(view: View, entries: Any, dialect: Dialect) -> list[dict[str, Any]]:
    def comment(entry: Entry) -> dict[str, Any]:
        replies = [] if dialect == "api" else view.so_far(entry.comments)
        return _entry(entry, dialect, entry.text) | {
            "like_counts" if dialect == "ajax" else "like_count": entry.likes,
            "total_number": len(replies),
            "comments": [comment(reply) for reply in replies[:_REPLIES_SHOWN]] or False,
        }

    return [comment(entry) for entry in entries]


def _entry(entry: Entry, dialect: Dialect, text: str) -> dict[str, Any]:
    # ctime() is in English whatever the locale.
    weekday, month, day, clock, year = datetime.fromtimestamp(entry.time, BEIJING).ctime().split()
    return {
        "id": str(entry.id) if dialect == "mobile" else entry.id,
        "created_at": f"{weekday} {month} {day:0>2} {clock} +0800 {year}",
        "user": {"id": entry.author.uid, "screen_name": entry.author.name},
        "text": text if dialect == "api" else as_html(text),
        **({"text_raw": f"{text} \u200b"} if dialect == "ajax" else {}),
    }
