"""Read the times of records, with help from the rest of their file and from their ids."""

from collections.abc import Sequence

import polars as pl

from weipulse.errors import InputError
from weipulse.store.times import TIME
from weipulse.weibo.dates import RELATIVE, parse_times
from weipulse.weibo.ids import CLOCK_SLACK_SECONDS, seconds_in_id
from weipulse.weibo.importers.sources import Source
from weipulse.weibo.importers.values import field

_YEAR_LAST = r"^\s*(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})"


def time_texts(fields: pl.DataFrame) -> pl.Series:
    if "time" not in fields or "date" not in fields:
        return field(fields, "time" if "time" in fields else "date")
    # A spreadsheet puts a day of 1899 before a bare time, and midnight after a bare day.
    clock = pl.col("time").str.extract(r"^\s*(?:1899-12-3\d )?(\d\d?:\d\d.*)")
    day = pl.col("date").str.replace(r"(?:[ T]00:00:00)?\s*$", " ")
    return fields.select(pl.coalesce(day + clock, "time", "date")).to_series()


def year_first(
    texts: pl.Series, files: pl.Series, sources: Sequence[Source], day_first: bool | None
) -> pl.Series:
    """Rewrite dates such as 31/01/2024, in the order that is given or that each file proves."""
    if not texts.str.contains(_YEAR_LAST).any():
        return texts
    parts = texts.str.extract_groups(_YEAR_LAST).struct
    first, second = (parts[index].cast(pl.Int8, strict=False) for index in range(2))
    rows = pl.DataFrame({"text": texts, "file": files, "first": first, "second": second})
    proves_day = (pl.col("first") > 12).any().over("file")
    proves_month = (pl.col("second") > 12).any().over("file")
    unsure = rows.select((proves_day == proves_month) & (first != second)).to_series()
    if day_first is None and unsure.any():
        place = unsure.arg_true()[0]
        source = sources[files[place]]
        line = source.sheet.lines()[place - files.search_sorted(files[place])]
        raise InputError(
            f"{source.name}, line {line}: cannot tell whether dates such as {texts[place][:30]!r} "
            "put the day or the month first. Import it with --day-first or --month-first."
        )
    text = pl.col("text").str
    return rows.select(
        pl.when(proves_day if day_first is None else day_first)
        .then(text.replace(_YEAR_LAST, "$3-$2-$1"))
        .otherwise(text.replace(_YEAR_LAST, "$3-$1-$2"))
    ).to_series()


def read_times(texts: pl.Series, ids: pl.Series, zone: str) -> pl.Series:
    """The id supplies what a text lacks: the time on a bare day, or the day meant by "昨天"."""
    stated = parse_times(texts, zone)
    time, written = pl.col("time").dt.epoch("s"), seconds_in_id(pl.col("id"))
    rows = pl.DataFrame({"time": stated, "id": ids, "text": texts})
    # Every zone's midnight falls on a quarter of an hour.
    rough = rows.with_row_index().filter(pl.col("id").is_not_null(), (time % 900).fill_null(0) == 0)
    is_midnight = pl.col("time").dt.convert_time_zone(zone).dt.time() == pl.time(0)
    on_that_day = (written - time).is_between(-CLOCK_SLACK_SECONDS, 86400 + CLOCK_SLACK_SECONDS)
    seconds = (
        pl.when(is_midnight & on_that_day)
        .then(written.clip(time, time + 86399))
        .when(time.is_null() & pl.col("text").str.contains(RELATIVE))
        .then(written)
    )
    better = rough.select(pl.coalesce((seconds * 10**6).cast(TIME), "time")).to_series()
    return stated.scatter(rough["index"], better)
