"""Tables that are no crawler's export, and what holds for every import."""

import csv
import os

import polars as pl
import pytest
from xlsxwriter import Workbook

from weipulse.errors import InputError
from weipulse.store.weibo_tables import EVENTS, MEMBERS, USERS
from weipulse.weibo.importers.steps import import_inbox
from weipulse.weibo.storing import forget_user

WHEN = "2024-03-15 18:30:00"
ROW = f"7,{WHEN},好 天气"
HEADER = "uid,time,text"


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("t.csv", ["三月", "", "User ID;Created At;Content", f"7;{WHEN}; 好 天气 "]),
        ("t.csv", ["微博正文,日期,时间,用户ID,类型", "好 天气,2024/3/15,18:30,7.0,原创"]),
        ("t.csv", [HEADER, "7,15.03.2024 18:30,好 天气"]),
        ("t.csv", [HEADER, "7,3/15/2024 6:30 PM,好 天气"]),
        ("t.jsonl", ['{"user": {"id": 7}, "timestamp": 1710498600, "text": "好 天气"}']),
        ("t.txt", [f"7 好 天气 {WHEN}"]),
        ("t.txt", ["uid text time", "", f"7\t好 天气\t{WHEN}"]),
        ("t.csv", [f'7,"好 天气",{WHEN}']),
        ("t.csv", [f"{HEADER},kind", f"{ROW},Ｐｏｓｔ."]),
    ],
    ids=range(9),
)
def test_every_form_of_a_record_is_the_same_record(write, load, stored, name, lines):
    assert load(write(name, *lines)).counts["added"] == 1
    assert stored("uid", "time", "kind", "text") == [(7, WHEN, 0, "好 天气")]
    assert load(write("clean.csv", HEADER, ROW)).counts["duplicates"] == 1


def test_every_sheet_of_a_workbook_is_read_or_counted(tmp_path, load, stored):
    with Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write(0, 0, "notes")
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["uid", "time"])
        sheet.write(1, 0, 9192765976)
        sheet.write(1, 1, 45366.75, book.add_format({"num_format": "yyyy/m/d h:mm"}))
    assert sum(load(tmp_path / "t.xlsx").counts["skipped_files"].values()) == 1
    assert stored("uid", "time") == [(9192765976, "2024-03-15 18:00:00")]


def test_the_stores_own_files_import_as_duplicates(workspace, write, load):
    load(write("t.csv", "user,time,text,kind", *[f"小明,{WHEN},好,评论"] * 2))
    counts = load(*workspace.store.snapshot().files(EVENTS)).counts
    assert (counts["read"], counts["added"]) == (2, 0)


def test_repeats_within_a_file_are_kept_and_across_files_count_once(write, load, stored):
    twice, thrice = write("a.csv", HEADER, ROW, ROW), write("b.csv", HEADER, ROW, ROW, ROW)
    assert [load(*paths).counts["added"] for paths in ([twice], [twice], [twice, thrice])] == [
        2,
        0,
        1,
    ]
    assert all(stand_in < 0 for (stand_in,) in stored("id"))


def test_row_numbers_are_not_weibo_ids(write, load):
    first = write("a.csv", f"id,{HEADER}", f"1,{ROW}", f"1,{ROW}", f"2,{ROW}")
    second = write("b.csv", f"id,{HEADER}", f"1,7,{WHEN},别的")
    assert load(first, second).counts["added"] == 3


@pytest.mark.parametrize(
    "header", ["微博id,用户id,评论时间,评论内容,备注", "post_id,uid,time,text,kind"]
)
def test_comments_on_one_post_are_not_taken_for_the_post(write, load, stored, header):
    load(write("t.csv", header, *(f"5008000000000001,7,{WHEN},{text},评论" for text in "甲乙")))
    assert stored("kind", "target_id", "text") == [(2, 5008000000000001, text) for text in "乙甲"]


def test_the_users_mentioned_are_not_the_author(write, load):
    with pytest.raises(InputError, match="no columns for a user"):
        load(write("t.csv", "日期,@用户", f"{WHEN},小明"))


def test_users_known_only_by_name(write, load, stored):
    load(write("t.csv", "用户,时间", *(f"{name},{WHEN}" for name in ("小明", "小红", "小明"))))
    names = dict(stored("uid", "name", table=USERS))
    assert sorted(names[uid] for (uid,) in stored("uid")) == ["小明", "小明", "小红"]


def test_each_rejection_is_listed_with_its_line(workspace, write, cli, tmp_path):
    forget_user(workspace, 8)
    faults = {
        f",{WHEN},post,好": "no user",
        f"5.49E+09,{WHEN},post,好": "rounded the uid",
        f"n/a,{WHEN},post,好": "not a whole number",
        f"8,{WHEN},post,好": "removed on request",
        "7,,post,好": "no time",
        "7,2024-02-30,post,好": "the time is not",
        "7,5分钟前,post,好": "relative",
        f"7,{WHEN},like,好": "the kind is not",
        f"7,{WHEN},post,好,天气": "more cells",
        "Total": "lone cell",
    }
    path = write("t.csv", "uid,time,kind,text", f'7,{WHEN},post,"两\n行"', "", *faults)
    counts = cli("import", "weibo", path, "--json", "--out", tmp_path / "left.csv").json
    assert [counts[name] for name in ("read", "added", "duplicates", "rejected")] == [11, 1, 0, 10]
    with open(tmp_path / "left.csv", encoding="utf-8-sig") as file:
        listed = list(csv.DictReader(file))
    assert [(row["file"], int(row["line"])) for row in listed] == [
        (str(path), n) for n in range(5, 15)
    ]
    for row, reason in zip(listed, faults.values(), strict=True):
        assert reason in row["reason"]


def test_an_ambiguous_date_needs_an_option(write, cli, stored):
    path = write("t.csv", "uid,time", "7,01/01/2024", "7,01/02/2024")
    proof = write("other.csv", "uid,time", "7,13/02/2024")
    refused = cli("import", "weibo", path, proof)
    assert refused.code == 2
    assert "t.csv, line 3" in refused.err
    assert "--day-first" in refused.err
    assert cli("import", "weibo", path, "--month-first").code == 0
    assert stored("time") == [("2024-01-01 00:00:00",), ("2024-01-02 00:00:00",)]


def test_options_name_columns_a_zone_and_a_group(write, cli, stored):
    path = write("t.csv", "谁,何时,type", "7,2024-03-15 10:30,video")
    assert "--column uid=NAME" in cli("import", "weibo", path).err
    columns = ["--column", "uid=谁", "--column", "time=何时", "--column", "kind="]
    assert "'正问'" in cli("import", "weibo", path, *columns, "--column", "text=正问").err
    assert cli("import", "weibo", path, *columns, "--zone", "UTC", "--group", "fans").code == 0
    assert stored("uid", "time") == [(7, WHEN)]
    assert stored("group", "uid", table=MEMBERS) == [("fans", 7)]


def test_files_that_are_not_data_are_skipped_and_counted(write, load):
    folder = write(os.fsdecode("微博.csv".encode("gbk")), HEADER, ROW).parent
    for name in ("photo.jpg", "~$t.xlsx", "README.txt", "prices.csv", "Thumbs.db"):
        write(name, "item,price", '"tea" by the cup, 3' if name == "README.txt" else "tea,3")
    (folder / "empty.csv").touch()
    (folder / "loop").symlink_to(folder)
    imported = load(folder)
    assert imported.counts["added"] == 1
    assert sum(imported.counts["skipped_files"].values()) == len(imported.left_out) == 6


def test_a_header_alone_is_no_error(write, load):
    assert load(write("t.csv", HEADER)).counts["read"] == 0


@pytest.mark.parametrize("bad", ["missing.csv", "broken.csv", "empty"])
def test_a_bad_path_gives_one_error_and_changes_nothing(workspace, write, cli, bad):
    good = write("good.csv", HEADER, ROW)
    write("broken.csv", HEADER, '7,"open')
    (good.parent / "empty").mkdir()
    result = cli("import", "weibo", good.parent / bad, *([] if bad == "empty" else [good]))
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert bad in result.err
    assert workspace.store.snapshot().version == 0


def test_the_inbox_reads_only_what_changed_and_keeps_the_files(workspace, home):
    assert import_inbox(workspace)["read"] == 0
    (home / "inbox").mkdir()
    for uid in (1, 2):
        pl.DataFrame({"uid": [uid], "time": WHEN}).write_csv(home / "inbox" / f"{uid}.csv")
    assert import_inbox(workspace)["added"] == 2
    version = workspace.store.snapshot().version
    assert import_inbox(workspace)["unchanged_files"] == 2
    assert workspace.store.snapshot().version == version
    with open(home / "inbox" / "2.csv", "a") as file:
        file.write(f"3,{WHEN}\n")
    counts = import_inbox(workspace)
    assert (counts["read"], counts["added"], counts["unchanged_files"]) == (2, 1, 1)
    assert len(list((home / "inbox").iterdir())) == 2
