"""The exports of other Weibo crawlers. Column names are in lower case, as tables are read."""

import polars as pl

from weipulse.store.weibo_tables import Kind
from weipulse.weibo.importers.crawler_rows import realign
from weipulse.weibo.importers.layout import Columns, Layout

_SITE_COUNTS = {
    "likes": "attitudes_count",
    "reposts": "reposts_count",
    "comments": "comments_count",
}
_CHINESE_COUNTS = {"likes": "点赞数", "reposts": "转发数", "comments": "评论数"}
_CHINESE_PROFILE = {
    "gender": "性别", "location": "所在地", "description": "简介", "verified": "是否认证",
    "followers": "粉丝数", "following": "关注数", "statuses": "微博数",
}  # fmt: skip


def _profile(prefix: str, **names: str | tuple[str, ...]) -> Columns:
    """A user under the site's own names, except for those given."""
    columns: Columns = {
        **{name: name for name in ("gender", "location", "description", "verified")},
        **{name: f"{name}_count" for name in ("followers", "statuses")},
        **names,
    }
    return {
        field: tuple(prefix + name for name in ((found,) if isinstance(found, str) else found))
        for field, found in columns.items()
    }


def _split_reposts(fields: pl.DataFrame) -> pl.DataFrame:
    """weibo.cn gives a repost as one text, and its picture links as words after the text."""
    text = pl.col("text").str.replace(r"\s*(\[组图共\d+张\]\s*(原图\s*)?|\s原图\s*)$", "")
    parts = text.str.extract_groups(
        r"(?s)^(?:转发理由[:：])?(.*?)\s*原始用户[:：].*?\s转发内容[:：](.*)"
    )
    own, quoted = parts.struct[0], parts.struct[1]
    return fields.with_columns(
        text=pl.coalesce(own, text),
        target_text=quoted,
        is_repost=quoted.is_not_null().cast(pl.String),
    )


_CRAWLER_USER = _profile("user.", uid="id", name="screen_name", following="follow_count")
_CRAWLER_REPLY = {
    "id": "id", "uid": "user_id", "name": "user_screen_name", "time": "created_at",
    "text": "text", "target_id": "weibo_id", "likes": "like_count",
}  # fmt: skip
_WEIBO_CRAWLER = (
    Layout(
        "weibo-crawler",
        ("id", "日期", "工具"),
        {
            "id": "id",
            "bid": "bid",
            "uid": ("uid", "user_id", "用户id"),
            "name": "用户昵称",
            "time": ("完整日期", "日期"),
            "text": "正文",
            "is_original": "是否原创",
            "target_id": "源微博id",
            "target_bid": "源微博bid",
            "target_uid": "源用户id",
            "target_text": "源微博正文",
            **_CHINESE_COUNTS,
        },
        uid_in_file_name=True,
        mend_cells=realign,
    ),
    Layout(
        "weibo-crawler",
        ("user_id", "screen_name", "bid", "text", "created_at"),
        {
            **_CRAWLER_USER,
            "id": "id",
            "bid": "bid",
            "uid": "user_id",
            "name": "screen_name",
            "time": ("full_created_at", "created_at"),
            "text": "text",
            "target_id": ("retweet.id", "retweet_id"),
            "target_uid": "retweet.user_id",
            "target_text": "retweet.text",
            **_SITE_COUNTS,
        },
    ),
    Layout(
        "weibo-crawler",
        ("weibo_id", "user_screen_name", "root_id"),
        _CRAWLER_REPLY,
        kind=Kind.COMMENT,
    ),
    Layout(
        "weibo-crawler",
        ("weibo_id", "user_screen_name", "user_id"),
        _CRAWLER_REPLY,
        kind=Kind.REPOST,
    ),
    Layout(
        "weibo-crawler",
        ("weibo_id", "user_screen_name", "pic_url"),
        _CRAWLER_REPLY,
        refusal="weibo-crawler's comment files name no uid; import its weibodata.db",
    ),
    Layout(
        "weibo-crawler",
        ("id", "nick_name", "follower_count"),
        _profile(
            "",
            uid="id",
            name="nick_name",
            description="bio",
            followers="follower_count",
            following="follow_count",
        ),
        "users",
    ),
    Layout("weibo-crawler", ("user.id", "user.screen_name", "weibo"), _CRAWLER_USER, "users"),
    Layout(
        "weibo-crawler",
        ("用户id", "昵称", "生日", "微博数", "粉丝数"),
        {"uid": "用户id", "name": "昵称", **_CHINESE_PROFILE},
        "users",
    ),
)

_SPIDER_USER = _profile(
    "user.",
    uid="id",
    name="nickname",
    followers="followers",
    following="following",
    statuses="weibo_num",
)
_SPIDER_POST: Columns = {
    **_SPIDER_USER, "id": "id", "time": "publish_time", "text": "content",
    "is_original": "original",
    "likes": "up_num", "reposts": "retweet_num", "comments": "comment_num",
}  # fmt: skip
_WEIBO_SPIDER = (
    Layout(
        "weiboSpider",
        ("user.id", "publish_time", "up_num"),
        _SPIDER_POST,
        repeats_rows=True,
        mend_fields=_split_reposts,
    ),
    Layout(
        "weiboSpider",
        ("微博id", "微博正文", "原始图片url", "发布时间", "发布工具"),
        {
            "id": "微博id",
            "uid": ("uid", "user_id", "用户id"),
            "time": "发布时间",
            "text": "微博正文",
            "is_original": "是否为原创微博",
            **_CHINESE_COUNTS,
        },
        uid_in_file_name=True,
        mend_fields=_split_reposts,
    ),
    Layout("weiboSpider", ("user.id", "user.nickname", "weibo"), _SPIDER_USER, "users"),
)


def _nghuyong_user(prefix: str) -> Columns:
    return _profile(prefix, uid="_id", name="nick_name", following="friends_count")


_NGHUYONG_POST = {"id": "_id", "time": "created_at", "text": "content"}
_NGHUYONG = (
    Layout(
        "nghuyong/WeiboSpider",
        ("_id", "mblogid", "created_at"),
        {
            **_nghuyong_user("user."),
            **_NGHUYONG_POST,
            "bid": "mblogid",
            "url": "url",
            "is_repost": "is_retweet",
            "target_id": "retweet_id",
            **_SITE_COUNTS,
        },
    ),
    Layout(
        "nghuyong/WeiboSpider",
        ("_id", "comment_user._id"),
        {
            **_nghuyong_user("comment_user."),
            **_NGHUYONG_POST,
            "target_uid": "reply_comment.user._id",
            "likes": "like_counts",
        },
        kind=Kind.COMMENT,
    ),
    Layout(
        "nghuyong/WeiboSpider",
        ("fan_id", "follower_info._id"),
        # Its "follower" is the one who is followed.
        {**_nghuyong_user("follower_info."), "follower": "fan_id", "followed": "follower_info._id"},
        "follows",
    ),
    Layout(
        "nghuyong/WeiboSpider",
        ("follower_id", "fan_info._id"),
        {**_nghuyong_user("fan_info."), "follower": "fan_info._id", "followed": "follower_id"},
        "follows",
    ),
    Layout("nghuyong/WeiboSpider", ("_id", "nick_name", "avatar_hd"), _nghuyong_user(""), "users"),
)

_MEDIA_USER = {"uid": "user_id", "uid_hash": "creator_hash", "name": "nickname", "gender": "gender"}
# `create_time` is eight hours late in older files.
_MEDIA_POST = {**_MEDIA_USER, "time": "create_date_time", "text": "content"}
_MEDIA_CRAWLER = (
    Layout(
        "MediaCrawler",
        ("comment_id", "note_id", "create_date_time"),
        {
            **_MEDIA_POST,
            "id": "comment_id",
            "target_id": "note_id",
            "likes": "comment_like_count",
            "comments": "sub_comment_count",
        },
        kind=Kind.COMMENT,
        known_however_spaced=True,
    ),
    Layout(
        "MediaCrawler",
        ("note_id", "create_date_time"),
        {
            **_MEDIA_POST,
            "id": "note_id",
            "likes": "liked_count",
            "reposts": "shared_count",
            "comments": "comments_count",
        },
        known_however_spaced=True,
    ),
    Layout(
        "MediaCrawler",
        ("follows", "fans", "tag_list"),
        {**_MEDIA_USER, "description": "desc", "followers": "fans", "following": "follows"},
        "users",
    ),
)

_WEIBO_SEARCH = Layout(
    "weibo-search",
    ("id", "bid", "user_id", "微博正文", "发布时间", "retweet_id"),
    {
        "id": "id",
        "bid": "bid",
        "uid": "user_id",
        "name": "用户昵称",
        "time": "发布时间",
        "text": "微博正文",
        "target_id": "retweet_id",
        **_CHINESE_COUNTS,
    },
)

_SUPER_SPIDER = Layout(
    "WeiboSuperSpider",
    ("评论者主页", "评论发布时间"),
    {
        **{field: f"评论者{name}" for field, name in _CHINESE_PROFILE.items()},
        "url": "评论者主页",
        "name": "评论者昵称",
        "time": "评论发布时间",
        "text": "评论内容",
        "likes": "评论获赞数",
    },
    kind=Kind.COMMENT,
    # The most liked comments come first, and again in their place.
    repeats_rows=True,
)

# The first that fits is taken.
TOOL_LAYOUTS = (
    *_WEIBO_CRAWLER,
    *_WEIBO_SPIDER,
    *_NGHUYONG,
    *_MEDIA_CRAWLER,
    _WEIBO_SEARCH,
    _SUPER_SPIDER,
)
