"""Exports that are not tables in a file of their own: databases, and two forms of plain text."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.sheet import Sheet, counted_from, plain_name

SQLITE_START = b"SQLite format 3\0"
# weibo-crawler's tables, then MediaCrawler's.
_TABLES = (
    "weibo",
    "comments",
    "reposts",
    "user",
    "weibo_note",
    "weibo_note_comment",
    "weibo_creator",
)

_DAY = r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{4})"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:[AP]M|Z|[+-]\d\d:?\d\d))?"
_TIME = rf"{_DAY}(?:[T\s]\s*{_CLOCK})?|\w{{3}} \w{{3}} \d\d? {_CLOCK} \d{{4}}|\d{{13}}|\d{{10}}"
_PLAIN_LINE = rf'^\s*"?(?P<uid>\d+)"?[\s,;](?:\s*(?P<text>.*?)[\s,;])??\s*"?(?P<time>{_TIME})"?\s*$'

_SPIDER_HEAD = re.compile(
    r"用户信息\n用户昵称[:：] ?(?P<nickname>.*)\n用户id[:：] ?(?P<id>\d+)\n"
    r"(?:.+\n){1,20}\n(?:原创)?微博内容[:：] ?\n"
)
_SPIDER_POST_END = re.compile(
    r"\n(?:微博位置[:：].*\n)?发布时间[:：] ?(.*)\n"
    r"点赞数[:：] ?(\d*)\s+转发数[:：] ?(\d*)\s+评论数[:：] ?(\d*)\n"
    r"发布工具[:：].*(?:\n(?:url[:：].*\n)?\n?|\Z)"
)


def database_sheets(path: Path) -> dict[str, Sheet]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            tables = database.execute("select name from sqlite_master where type = 'table'")
            known = [name for (name,) in tables.fetchall() if name in _TABLES]
            return {name: _table_sheet(database, name) for name in known}
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the database {path}: {error}.") from None


def _table_sheet(database: sqlite3.Connection, table: str) -> Sheet:
    cursor = database.execute(f"select * from {table}")
    schema = {plain_name(column[0]): pl.String for column in cursor.description}
    cells = pl.DataFrame(cursor.fetchall(), schema, orient="row", strict=False)
    return Sheet(cells, counted_from(1, len(cells)))


def plain_sheet(text: str) -> Sheet | None:
    """Lines of `uid text time`, if that is what most of the first lines are."""
    text = text if "\n" in text else text.replace("\r", "\n")
    lines = pl.read_lines(text.encode(), name="line").to_series()
    head = lines.head(50).filter(lines.head(50).str.contains(r"\d"))
    if head.is_empty() or head.str.contains(_PLAIN_LINE).sum() * 2 < len(head):
        return None
    cells = lines.str.extract_groups(_PLAIN_LINE).struct.unnest()
    text_cell = pl.col("text")
    cells = cells.with_columns(
        pl.when(text_cell.str.contains(r'^".*"$'))
        .then(text_cell.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True))
        .otherwise(text_cell)
    )
    is_header = lines.str.contains(r"(?i)^\s*uid\s+text\s+time\s*$")
    broken = cells["uid"].is_null() & lines.str.contains(r"\S") & ~is_header
    return Sheet(cells, counted_from(1, len(cells)), (broken.arg_true() + 1).to_list())


def spider_sheet(text: str) -> Sheet | None:
    """weiboSpider's .txt, under the names of its JSON."""
    text = re.sub(r"\r\n?", "\n", text)
    user = _SPIDER_HEAD.match(text)
    if not user:
        return None
    rows, lines, start, line = [], [], 0, 1
    for end in _SPIDER_POST_END.finditer(text):
        # Each run of the crawler writes the user again.
        body = head.end() if (head := _SPIDER_HEAD.match(text, start)) else start
        rows.append((user["id"], user["nickname"], text[body : end.start()], *end.groups()))
        lines.append(line + text.count("\n", start, body))
        line += text.count("\n", start, end.end())
        start = end.end()
    names = (
        "user.id",
        "user.nickname",
        "content",
        "publish_time",
        "up_num",
        "retweet_num",
        "comment_num",
    )
    cells = pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
    unfinished = [line] if _SPIDER_HEAD.sub("", text[start:]).strip() else []
    return Sheet(cells, lambda: pl.Series(lines, dtype=pl.Int64), unfinished)
