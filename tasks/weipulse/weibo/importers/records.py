"""Turn the fields of like tables into rows for the store, and say why any row cannot be one."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from weipulse.store.weibo_tables import EVENTS, Kind
from weipulse.weibo.counts import parse_counts
from weipulse.weibo.dates import BEIJING, RELATIVE
from weipulse.weibo.identity import stand_in_ids
from weipulse.weibo.importers import values
from weipulse.weibo.importers.generic import GENERIC
from weipulse.weibo.importers.layout import PROFILE_FIELDS, Layout, Sort
from weipulse.weibo.importers.rejections import Check, find_faults, list_rejections
from weipulse.weibo.importers.sources import Source
from weipulse.weibo.importers.times import read_times, time_texts, year_first

_USER_FIELDS = ("uid", "url", "uid_hash", "uid_name")
_ROUNDED_ID = "a spreadsheet rounded the id, and no bid restores it; import the original file"
_CONTENT_READERS = {
    "target_uid": values.user_ids,
    **dict.fromkeys(("text", "target_text"), values.trimmed),
    **dict.fromkeys(("likes", "reposts", "comments"), parse_counts),
}
_PROFILE_READERS = {
    "gender": values.genders,
    "verified": values.flags,
    **dict.fromkeys(("followers", "following", "statuses"), parse_counts),
}


@dataclass(frozen=True)
class Reading:
    """What is the same for every table of an import."""

    # Of times that state none, outside crawlers' exports, which use Beijing's.
    zone: str
    day_first: bool | None
    forgotten: Sequence[int]


@dataclass(frozen=True)
class Records:
    sort: Sort
    rows: pl.DataFrame
    # What the rows say of their authors.
    profiles: pl.DataFrame
    rejected: pl.DataFrame


def to_records(layout: Layout, sources: Sequence[Source], reading: Reading) -> Records:
    """Many small files cost one pass this way, and not one each."""
    fields = _fields(layout, sources)
    uids = values.uids(fields)
    checks = _layout_checks(layout, sources, fields)
    if layout.sort == "follows":
        rows = pl.DataFrame(
            {end: values.user_ids(values.field(fields, end)) for end in ("follower", "followed")}
        )
        checks += [
            check
            for end in rows
            for check in _user_checks(end, values.field(fields, end.name), reading)
        ]
    else:
        written = next((name for name in _USER_FIELDS if name in fields), "uid")
        checks += _user_checks(uids, values.field(fields, written), reading)
        rows = uids.to_frame("uid")
    if layout.sort == "events":
        rows, event_checks = _events(layout, sources, fields, uids, reading)
        checks += event_checks
    faults = find_faults(fields["file"], checks)
    good = pl.repeat(True, len(fields), eager=True).scatter(faults["place"], False)
    fields, rows = fields.filter(good), rows.filter(good)
    if layout.sort == "events":
        rows = _with_stand_ins(layout, rows, fields)
    profiles = _profiles(fields, uids.filter(good))
    return Records(layout.sort, rows, profiles, list_rejections(sources, faults))


def _fields(layout: Layout, sources: Sequence[Source]) -> pl.DataFrame:
    frames = [source.fields for source in sources]
    places = np.arange(len(frames), dtype=np.uint32)
    files = pl.Series("file", places.repeat([len(frame) for frame in frames])).set_sorted()
    fields = pl.concat(frames, how="diagonal").rechunk().with_columns(files)
    if layout.uid_in_file_name:
        uids = pl.Series([source.uid for source in sources], dtype=pl.Int64)
        fields = fields.with_columns(file_uid=uids.gather(files))
        names = pl.Series([source.nickname for source in sources], dtype=pl.String).gather(files)
        fields = fields.with_columns(
            name=fields["name"].fill_null(names) if "name" in fields else names
        )
    return layout.mend_fields(fields) if layout.mend_fields and "text" in fields else fields


def _layout_checks(layout: Layout, sources: Sequence[Source], fields: pl.DataFrame) -> list[Check]:
    blank = values.nulls(fields, pl.String)
    if layout.refusal:
        return [Check(blank.is_null(), layout.refusal, blank)]
    if layout.tool != GENERIC:
        return []
    beyond = pl.concat(source.sheet.beyond_header() for source in sources)
    reason = "more cells than the header has names; quote any text that holds the separator"
    return [Check(beyond.is_not_null(), reason, beyond)]


def _user_checks(uids: pl.Series, written: pl.Series, reading: Reading) -> list[Check]:
    value = pl.col("value")
    reason = (
        pl.when(value.str.contains(values.ROUNDED))
        .then(pl.lit("a spreadsheet rounded the uid; import the original file"))
        .when(value.str.contains(r"weibo\.c"))
        .then(pl.lit("the user's address has a name in place of the uid"))
        .when(value.str.contains(r"\S"))
        .then(pl.lit("the uid is not a whole number"))
        .otherwise(pl.lit("no user"))
    )
    return [
        Check(uids.is_null(), reason, written),
        Check(uids.is_in(reading.forgotten), "the user was removed on request", written),
    ]


def _events(
    layout: Layout,
    sources: Sequence[Source],
    fields: pl.DataFrame,
    uids: pl.Series,
    reading: Reading,
) -> tuple[pl.DataFrame, list[Check]]:
    with ThreadPoolExecutor(1) as beside:
        content = beside.submit(_content, fields)
        ids, rounded = values.post_ids(fields, "id", "bid")
        targets, lost_targets = values.post_ids(fields, "target_id", "target_bid")
        kinds = values.kinds(fields, targets.is_not_null() | lost_targets, layout.kind)
        if "post_id" in fields:
            is_comment = kinds.eq_missing(Kind.COMMENT)
            targets = targets.fill_null(ids.set(~is_comment, None))
            ids, rounded = ids.set(is_comment, None), rounded & ~is_comment
        written = time_texts(fields)
        texts = year_first(written, fields["file"], sources, reading.day_first)
        times = read_times(texts, ids, reading.zone if layout.tool == GENERIC else BEIJING)
    columns = {"id": ids, "uid": uids, "time": times, "kind": kinds, "target_id": targets}
    time_reason = (
        pl.when(pl.col("value").str.contains(RELATIVE))
        .then(pl.lit("the time is relative to an unknown day, and no id gives it"))
        .when(pl.col("value").str.contains(r"\S"))
        .then(pl.lit("the time is not one from 2000 to 2099, such as 2024-03-31 18:30"))
        .otherwise(pl.lit("no time"))
    )
    return pl.DataFrame(columns | content.result()).select(*EVENTS.schema), [
        Check(times.is_null(), time_reason, written),
        Check(rounded, _ROUNDED_ID, values.field(fields, "id")),
        Check(
            kinds.is_null(), "the kind is not post, repost or comment", values.field(fields, "kind")
        ),
    ]


def _content(fields: pl.DataFrame) -> dict[str, pl.Series]:
    """The columns that cannot get a row rejected."""
    return {
        name: read(fields[name]) if name in fields else values.nulls(fields, EVENTS.schema[name])
        for name, read in _CONTENT_READERS.items()
    }


def _with_stand_ins(layout: Layout, events: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    if not events["id"].has_nulls():
        return events
    # A table's own row numbers mean nothing in another file, but tell repeats apart in this one.
    label = values.trimmed(values.field(fields, "id"))
    unnamed = events.with_columns(
        fields["file"], label=pl.lit("") if layout.repeats_rows else label
    )
    places = events["id"].is_null()
    return events.with_columns(
        events["id"].scatter(places.arg_true(), stand_in_ids(unnamed.filter(places)))
    )


def _profiles(fields: pl.DataFrame, uids: pl.Series) -> pl.DataFrame:
    names = [name for name in PROFILE_FIELDS if name in fields]
    if not names:
        return pl.DataFrame(schema={"uid": pl.Int64})
    distinct = fields.select(*names, uid=uids).drop_nulls("uid").unique()
    return distinct.with_columns(
        _PROFILE_READERS.get(name, values.trimmed)(distinct[name]).alias(name) for name in names
    )
