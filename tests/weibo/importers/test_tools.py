"""Model-written files in the shapes that other crawlers write."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from weipulse.errors import InputError
from weipulse.store.weibo_tables import FOLLOWS, USERS
from weipulse.weibo.ids import bid_from_id, id_at, pseudonym_of

WHEN = "2024-03-05 18:30:07"
ID = id_at(datetime.fromisoformat(f"{WHEN}+08:00"), 1235)
BID = bid_from_id(ID)
ORIGINAL = ID - 10**9
UID, OTHER = 1234567890, 2345678901

CRAWLER_2019 = "id,正文,原始图片url,视频url,位置,日期,工具,点赞数,评论数,转发数,话题,@用户"
CRAWLER_2021 = CRAWLER_2019.replace("id,正文", "id,bid,正文,头条文章url")
CRAWLER_2025 = CRAWLER_2021 + ",完整日期"
CRAWLER_2026 = CRAWLER_2025.replace("位置", "Live Photo视频url,位置") + ",是否编辑过,编辑次数"
ROW_2019 = f"{ID},好天气,,,,2024-03-05,手机,3,2,1,,"
ROW_2021 = f"{ID},{BID},好天气,,,,,2024-03-05,手机,3,2,1,,"
ROW_LIVE = f"{ID}\t,{BID},好天气,,,,,,{WHEN.replace(' ', 'T')},手机,3,2,1,,,{WHEN}"
ROW_2026 = ROW_LIVE + ",False,0"
SPIDER = "微博id,微博正文,头条文章url,原始图片url,发布时间,发布工具,点赞数,转发数,评论数"
SEARCH = "id,bid,user_id,用户昵称,微博正文,转发数,评论数,点赞数,发布时间,retweet_id"


def with_reposts(header):
    quoted = [f"源微博{name}" for name in header.split(",")]
    return ",".join([header, "是否原创,源用户id,源用户昵称", *quoted])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (CRAWLER_2019, ROW_2019),
        (CRAWLER_2019, "\ufeff" + ROW_2019),
        (CRAWLER_2021, ROW_2021),
        (CRAWLER_2026, ROW_2026),
        (CRAWLER_2025, ROW_LIVE),
        (CRAWLER_2019, ROW_2026),
        (CRAWLER_2026, ROW_2021),
        (CRAWLER_2019, f"{UID},小明,{ROW_2019}"),
        (with_reposts(CRAWLER_2021), f"{ROW_2021},True"),
        (CRAWLER_2021, ROW_2021.replace(str(ID), "5.01E+15").replace("2024-03-05", "2024/3/5")),
        (CRAWLER_2021, ROW_2021.replace(str(ID), str(ID // 10 * 10))),
        (CRAWLER_2021, ROW_2021.replace("2024-03-05", "昨天")),
    ],
    ids=range(12),
)
def test_weibo_crawler_of_any_version_under_any_header(write, load, stored, header, row):
    counts = load(write(f"weibo/小明/{UID}.csv", header, row, row).parents[1]).counts
    assert (counts["read"], counts["added"], counts["tables"]) == (2, 1, {"weibo-crawler": 1})
    assert stored("id", "uid", "time", "kind", "text", "likes", "comments", "reposts") == [
        (ID, UID, WHEN, 0, "好天气", 3, 2, 1)
    ]
    assert stored("uid", "name", table=USERS) == [(UID, "小明")]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (with_reposts(CRAWLER_2021), ROW_2021),
        (with_reposts(CRAWLER_2026), ROW_2026),
        (with_reposts(CRAWLER_2025), ROW_LIVE),
        (with_reposts(CRAWLER_2021), ROW_2026),
        (CRAWLER_2021, ROW_2021),
    ],
    ids=range(5),
)
def test_weibo_crawler_reposts(write, load, stored, header, row):
    quoted = row.replace(str(ID), str(ORIGINAL)).replace("好天气", "原文")
    load(write(f"{UID}.csv", header, f"{row},False,{OTHER},小红,{quoted}"))
    assert stored("id", "kind", "target_id", "target_uid", "target_text") == [
        (ID, 1, ORIGINAL, OTHER, "原文")
    ]


def test_a_renamed_file_has_lost_its_author(write, load):
    with pytest.raises(InputError, match=r"Name it <uid>\.csv"):
        load(write("20240305.csv", CRAWLER_2021, ROW_2021))


@pytest.mark.parametrize("rounded", ["5.01E+15", str(ID // 10 * 10)])
def test_rounded_ids_without_a_bid_are_rejected_and_never_merged(write, load, stored, rounded):
    rows = [ROW_2019.replace(str(ID), rounded).replace("好", word) for word in "好坏"]
    left_out = load(write(f"{UID}.csv", CRAWLER_2019, *rows)).left_out
    assert left_out["line"].to_list() == [2, 3]
    assert left_out["reason"].str.contains("rounded the id").all()
    assert stored("id") == []


def test_weibo_crawler_json_and_database(write, load, stored):
    post = {
        "user_id": UID,
        "screen_name": "小明",
        "id": ID,
        "bid": BID,
        "text": "转发微博",
        "created_at": WHEN,
    }
    post["retweet"] = {"id": ORIGINAL, "user_id": OTHER, "text": "原文"}
    user = {"id": str(UID), "screen_name": "小明", "followers_count": 12, "gender": "m"}
    folder = write(f"{UID}.json", json.dumps({"user": user, "weibo": [post]}, indent=4)).parent
    with closing(sqlite3.connect(folder / "weibodata.db")) as database, database:
        reply = "id, bid, weibo_id, user_id, created_at, user_screen_name, text, like_count"
        for serial, (table, extra) in enumerate([("reposts", "x"), ("comments", "root_id")], 1):
            database.execute(f"create table {table} ({reply}, {extra})")
            row = (
                str(ID + serial),
                "",
                ID,
                OTHER,
                "Tue Mar 05 18:31:00 +0800 2024",
                "小红",
                "好",
                4,
                "",
            )
            database.execute(f"insert into {table} values (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    header = "id,weibo_id,created_at,user_screen_name,text,pic_url,like_count"
    write("小明_comments.csv", header, f"{ID + 2},{ID},{WHEN},小红,好,,4")
    (reason,) = load(folder).counts["reasons"]
    assert "weibodata.db" in reason
    assert stored("id", "uid", "kind", "target_id") == [
        (ID, UID, 1, ORIGINAL), (ID + 1, OTHER, 1, ID), (ID + 2, OTHER, 2, ID)
    ]  # fmt: skip
    assert stored("name", "followers", table=USERS) == [("小明", 12), ("小红", None)]


def test_weibo_spider_writes_one_post_three_ways_and_it_counts_once(write, load, stored):
    text = "转发理由:同意\n原始用户: 小红\n转发内容: 原文"
    row = f'{BID},"{text}",,无,2024-03-05 18:30,手机,3,1,2'
    folder = write(f"{UID}.csv", SPIDER, row, "\ufeff" + SPIDER, "\ufeff" + row).parent
    post = {
        "id": BID,
        "user_id": "",
        "content": text,
        "publish_time": "2024-03-05 18:30",
        "up_num": 5,
    }
    write(
        f"{UID}.json", json.dumps({"user": {"id": str(UID), "nickname": "小明"}, "weibo": [post]})
    )
    run = (
        f"用户信息\n用户昵称：小明\n用户id：{UID}\n微博数：1\n\n微博内容：\n{text}\n微博位置：无\n"
        "发布时间：2024-03-05 18:30\n点赞数：3   转发数：1   评论数：2\n发布工具：手机\n"
    )
    write(f"{UID}.txt", run, run, encoding="gbk")
    write("user_id_list.txt", f"{UID} 小明 2024-03-06 10:00")
    counts = load(folder).counts
    assert (counts["read"], counts["added"], counts["tables"]) == (5, 1, {"weiboSpider": 3})
    assert stored("id", "uid", "kind", "text", "target_text", "likes", "reposts", "comments") == [
        (ID, UID, 1, "同意", "原文", 5, 1, 2)
    ]


def test_nghuyong(write, load, stored):
    user = {"_id": str(OTHER), "nick_name": "小红", "friends_count": 4}
    post = {
        "_id": str(ID),
        "mblogid": BID,
        "created_at": WHEN,
        "is_retweet": True,
        "url": f"https://weibo.com/{UID}/{BID}",
    }
    folder = write("tweet_spider_by_user_id.jsonl", json.dumps(post), json.dumps(post)[:30]).parent
    write("comment.jsonl", json.dumps({"_id": ID + 1, "created_at": WHEN, "comment_user": user}))
    write("follower.jsonl", json.dumps({"fan_id": "1", "follower_info": user}))
    write("fan.jsonl", json.dumps({"follower_id": "2", "fan_info": user}))
    assert load(folder).left_out["line"].to_list() == [2]
    assert stored("uid", "kind") == [(UID, 1), (OTHER, 2)]
    assert stored("follower", "followed", table=FOLLOWS) == [(1, OTHER), (OTHER, 2)]
    assert stored("uid", "following", table=USERS) == [(OTHER, 4)]


@pytest.mark.parametrize("between", [" ", "", "-"])
def test_an_export_is_known_however_its_header_is_spaced(write, load, stored, between):
    # MediaCrawler's `create_time` is eight hours out, so reading it as any table's would be wrong.
    header = "Note_Id,Content,Create_Time,Create_Date_Time,Liked_Count,User_Id"
    load(write("a.csv", header.replace("_", between), f"{ID},好,1709663407,{WHEN}+08:00,3,{UID}"))
    assert stored("id", "uid", "time", "likes") == [(ID, UID, WHEN, 3)]


def test_a_named_column_is_found_in_a_respelled_export(write, load, stored):
    header = "Note Id,Content,Create Time,Create Date Time,User Id"
    path = write("a.csv", header, f"{ID},好,1709663407,{WHEN}+08:00,{UID}")
    load(path, columns={"time": "Create Date Time"})
    assert stored("uid", "time") == [(UID, WHEN)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,uid,nickname,follower_count,created_at,text", f"{ID},{UID},某人,5,{WHEN},好"),
        ("Weibo ID,User ID,User Screen Name,Time,Text", f"{ID},{UID},某人,{WHEN},好"),
    ],
)
def test_a_plain_table_is_not_taken_for_an_export_with_like_names(write, load, stored, header, row):
    assert load(write("a.csv", header, row)).counts["tables"] == {"table": 1}
    assert stored("id", "uid", "time", "kind") == [(ID, UID, WHEN, 0)]


def test_a_time_that_agrees_with_the_id_mends_one_that_is_hours_out(write, load, stored):
    load(write("a.csv", "id,user_id,create_time", f"{ID},{UID},1709663407"))
    assert stored("time") != [(WHEN,)]
    load(write("b.csv", "note_id,create_date_time,user_id", f"{ID},{WHEN}+08:00,{UID}"))
    assert stored("id", "time") == [(ID, WHEN)]


def test_media_crawler_hashes_are_pseudonyms_until_another_tool_names_the_user(write, load, stored):
    # The first 16 digits of the uid's SHA-256.
    header = "note_id,content,create_time,create_date_time,liked_count,creator_hash,nickname"
    load(
        write("contents.csv", header, f"{ID},好,1709663407,{WHEN}+08:00,1.2万,c775e7b757ede630,小*")
    )
    assert stored("uid", "time", "likes") == [(pseudonym_of(UID), WHEN, 12_000)]
    search = write(
        "天气.csv", SEARCH, f"5.01E+15,{BID},{UID},小明,好天气,1,2,3,2024-03-05 18:30,5E+15"
    )
    assert load(search).counts["duplicates"] == 1
    assert stored("id", "uid", "time", "kind", "text", "target_id") == [
        (ID, UID, WHEN, 1, "好天气", None)
    ]
