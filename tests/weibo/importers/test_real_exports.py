"""Real exports, against what Python's own csv and json modules find in them."""

import csv
import json
import re

import pytest

from weipulse.store.weibo_tables import FOLLOWS

# Read, added and rejected.
FOLDERS = {
    "MediaCrawler_2026_excerpt": (5, 5, 0),
    "WeiboSuperSpider_2019": (92, 87, 2),
    "weiboSpider_2024_json": (248, 246, 0),
    "weibo-crawler_2020_with-reposts": (64, 60, 4),
    "weibo-search_2022": (971, 971, 0),
}


@pytest.fixture
def exports(shared_data):
    return shared_data / "weibo" / "exports"


def csv_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_once(exports, load, folder):
    counts = load(exports / folder).counts
    assert (counts["read"], counts["added"], counts["rejected"]) == FOLDERS[folder]
    assert not counts["skipped_files"]
    assert load(exports / folder).counts["added"] == 0


def test_every_post_of_many_users_has_its_author_day_and_text(exports, load, stored):
    folder = exports / "weibo-crawler_2021_many-users"
    expected = sorted(
        (int(row[0]), int(path.stem), row[7], row[2].strip() or None, int(row[9]))
        for path in folder.glob("weibo/*/*.csv")
        for row in csv_rows(path)[1:]
    )
    assert load(folder).counts["added"] == len(expected) == 37_618
    found = stored("id", "uid", "day", "text", "likes")
    assert [(mid, uid, str(day), text, likes) for mid, uid, day, text, likes in found] == expected


def test_rows_of_two_versions_in_one_file(exports, load, stored):
    folder = exports / "weibo-crawler_2019"
    expected = [
        (int(mid[-16:]), int(path.stem))
        for path in folder.glob("weibo/*/*.csv")
        for row in csv_rows(path)
        for mid in row[:3]
        if re.fullmatch(r"\ufeff?\d{16}", mid)
    ]
    counts = load(folder).counts
    assert (counts["read"], counts["rejected"]) == (len(expected), 0)
    assert stored("id", "uid") == sorted(set(expected))


def test_nghuyong(exports, load, stored):
    folder = exports / "nghuyong_2024"
    lines = [
        json.loads(line) for path in folder.iterdir() for line in path.read_bytes().splitlines()
    ]
    assert load(folder).counts["read"] == len(lines)
    assert stored("id", "time", "kind") == sorted(
        {
            (
                int(line["_id"]),
                line["created_at"],
                2 if "comment_user" in line else line["is_retweet"],
            )
            for line in lines
            if "content" in line
        }
    )
    assert len(stored("follower", table=FOLLOWS)) == len(
        {x["_id"] for x in lines if "content" not in x}
    )
