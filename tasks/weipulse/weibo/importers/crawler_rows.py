"""weibo-crawler appends to its files, so rows of one version can stand under another's header.

Such rows are read by their landmarks: the id, the date, and the flag of a repost.
"""

import re
from collections.abc import Sequence

import polars as pl

_DATE = r"^\s*\d\d?(\d\d)?[-/.]\d\d?[-/.]\d"
_ID = re.compile(r"[\s\ufeff]*(\d{11,}|\d(\.\d+)?E\+15)")
# From the id to the date in the narrowest version, which has no bid.
_LEAST_GAP = 5
_NAMES = (
    *("uid", "用户昵称", "id", "bid", "正文", "日期", "点赞数", "评论数", "转发数", "完整日期"),
    *("是否原创", "源用户id", "源微博id", "源微博bid", "源微博正文"),
)


def realign(cells: pl.DataFrame) -> pl.DataFrame:
    misfit = ~cells["日期"].str.contains(_DATE).fill_null(False)
    if "是否原创" in cells:
        misfit |= cells["是否原创"].str.contains(_DATE + r"|^\d*$").fill_null(False)
    for name in cells.columns:
        if name.startswith("column_"):
            misfit |= cells[name].is_not_null()
    if not misfit.any():
        return cells
    places = misfit.arg_true()
    rows = zip(places, map(_by_landmarks, cells[places].iter_rows()), strict=True)
    mended = {place: row for place, row in rows if row}
    values = pl.DataFrame(list(mended.values()), dict.fromkeys(_NAMES, pl.String))
    blank = pl.Series(dtype=pl.String).clear(len(cells))
    return cells.with_columns(
        cells.get_column(name, default=blank).alias(name).scatter(list(mended), values[name])
        for name in _NAMES
    )


def _by_landmarks(cells: Sequence[str | None]) -> dict[str, str] | None:
    row = [cell or "" for cell in cells] + [""] * 30
    # One fork writes the uid and nickname before the id, of the repost's original too.
    lead = 0 if _ID.match(row[0]) else 2
    dates = (i for i in range(lead + _LEAST_GAP, lead + 9) if re.match(_DATE, row[i]))
    date = next(dates, None)
    if date is None or not _ID.match(row[lead]):
        return None
    opening = ("id", "bid", "正文") if date - lead > _LEAST_GAP else ("id", "正文")
    named = dict(zip(("uid", "用户昵称")[:lead] + opening, row, strict=False))
    named |= zip(("日期", "工具", "点赞数", "评论数", "转发数"), row[date:], strict=False)
    tail = row[date + 7 :]
    if re.match(_DATE, tail[0]):
        named["完整日期"] = tail[0]
    for flag in range(4):
        original = tail[flag + 3 + lead :]
        if tail[flag].lower() == "false" and _ID.match(original[0]):
            named |= {"是否原创": "False", "源用户id": tail[flag + 1]}
            named |= zip((f"源微博{name}" for name in opening), original, strict=False)
    return named
