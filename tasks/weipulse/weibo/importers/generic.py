"""Any table with a user and a time, under English or Chinese names."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

import polars as pl

from weipulse.store.weibo_tables import Kind
from weipulse.weibo.importers.layout import Layout, Sort

GENERIC = "table"
# For each field, its usual names, best first. Spaces and signs in a name do not matter.
NAMES = {
    "uid": "uid userid useridstr authorid authoruid useruid 用户id 用户uid 用户编号 博主id "
    "博主uid 作者id 发布者id 评论者id 评论用户id user author 用户 作者 博主 发布者",
    "name": "screenname nickname username userscreenname usernickname authorname name 用户昵称 "
    "昵称 用户名 用户名称 博主昵称 作者昵称 发布者昵称 评论者昵称",
    "time": "time createdat datetime timestamp publishtime publishedat posttime postedat "
    "createtime createdtime created 发布时间 发表时间 创建时间 评论时间 转发时间 日期时间 时间",
    "date": "date publishdate 发布日期 日期",
    "kind": "kind type eventtype action 类型 微博类型 行为",
    "is_original": "isoriginal original 是否原创 是否为原创微博",
    "is_repost": "isrepost isretweet 是否转发",
    "text": "text textraw content fulltext message body 评论内容 微博正文 微博内容 正文 内容 文本",
    "id": "commentid 评论id mid idstr id weiboid postid statusid 微博id",
    "bid": "bid mblogid",
    "target_id": "targetid retweetid retweetedstatusid 源微博id 原微博id",
    "target_uid": "targetuid retweetedstatususerid 源用户id",
    "target_text": "targettext retweetedstatustextraw retweetedstatustext 源微博正文",
    "likes": "likes likecount attitudescount 点赞数 点赞",
    "reposts": "reposts repostcount repostscount 转发数",
    "comments": "comments commentcount commentscount 评论数",
    "follower": "follower",
    "followed": "followed",
}
_COMMENT_NAMES = {"commentid", "评论id", "评论内容", "评论时间", "评论者id", "评论用户id"}
_POST_ID_NAMES = {"weiboid", "postid", "statusid", "微博id"}


@lru_cache(4096)
def letters(name: str) -> str:
    # `@用户` lists those who were mentioned, and is not `用户`.
    return re.sub(r"[^\w@]|_", "", name)


def generic_layout(cells: pl.DataFrame, chosen: Mapping[str, str]) -> Layout | None:
    """`chosen` gives fields' columns by name; an empty name says that the field has none."""
    present = {
        letters(name): name for name in reversed(cells.columns) if name not in chosen.values()
    }
    of_comments = bool(_COMMENT_NAMES & present.keys())
    columns = {}
    for field, names in NAMES.items():
        candidates = names.split()
        if of_comments and field == "target_id":
            candidates += sorted(_POST_ID_NAMES)
        if found := [present[name] for name in candidates if name in present]:
            columns[field] = found[0]
    columns |= {field: name for field, name in chosen.items() if not name or name in cells}
    columns = {field: name for field, name in columns.items() if name}
    if letters(columns.get("id", "")) in _POST_ID_NAMES:
        columns["post_id"] = columns["id"]
    if "uid" in columns and _holds_names(cells[columns["uid"]]):
        columns["uid_name"] = columns.pop("uid")
        columns.setdefault("name", columns["uid_name"])
    elif "uid" not in columns and "name" in columns:
        columns["uid_name"] = columns["name"]
    if columns.keys() & {"uid", "uid_name"} and columns.keys() & {"time", "date"}:
        return _layout(tuple(columns.items()), "events", Kind.COMMENT if of_comments else None)
    if columns.keys() >= {"follower", "followed"}:
        return _layout(
            tuple((end, columns[end]) for end in ("follower", "followed")), "follows", None
        )
    return None


@cache
def _layout(columns: tuple[tuple[str, str], ...], sort: Sort, kind: Kind | None) -> Layout:
    """Files that are alike get the very same layout, and so are converted together."""
    return Layout(GENERIC, (), dict(columns), sort, kind)


def _holds_names(users: pl.Series) -> bool:
    """Whether no user is given by number, however mangled."""
    values = users.drop_nulls()
    if values.dtype != pl.String or values.is_empty():
        return False
    sample = values.gather_every(len(values) // 200 + 1)
    return sample.str.contains(r"^[\d\s.,+eE='\"-]+$").sum() * 4 < len(sample)
