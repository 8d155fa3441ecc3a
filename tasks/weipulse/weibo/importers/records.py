"""Turn the fields of like tables into rows for the store, and say why any row cannot be one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from weipulse.store.weibo_tables import EVENTS
from weipulse.weibo.counts import parse_counts
from weipulse.weibo.dates import BEIJING, RELATIVE
from weipulse.weibo.identity import stand_in_ids
from weipulse.weibo.importers import values
from weipulse.weibo.importers.generic import GENERIC
from weipulse.weibo.importers.layout import PROFILE_FIELDS, Layout
from weipulse.weibo.importers.sources import Source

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
    rows: pl.DataFrame
    # What the rows say of their authors.
    profiles: pl.DataFrame
    # `file` and `row` are places among the sources and in the table; then `reason` and `value`.
    faults: pl.DataFrame


@dataclass(frozen=True)
class _Check:
    failed: pl.Series
    reason: str | pl.Expr
    # The cell to show, which an expression for the reason sees as `value`.
    value: pl.Series


def to_records(layout: Layout, sources: Sequence[Source], reading: Reading) -> Records:
    """Many small files cost one pass this way, and not one each."""
    fields = _fields(layout, sources)
    uids = values.uids(fields)
    checks = _layout_checks(layout, sources, fields)
    if layout.sort == "follows":
        rows = pl.DataFrame({end: values.user_ids(fields[end]) for end in ("follower", "followed")})
        checks += [check for end in rows for check in _user_checks(end, fields[end.name], reading)]
    else:
        written = [name for name in ("uid", "url", "uid_hash", "uid_name") if name in fields]
        checks += _user_checks(uids, fields[(*written, "file")[0]].cast(pl.String), reading)
        rows = uids.to_frame("uid")
    if layout.sort == "events":
        rows, event_checks = _events(layout, sources, fields, uids, reading)
        checks += event_checks
    faults = _faults(fields["file"], checks)
    good = pl.repeat(True, len(fields), eager=True).scatter(faults["place"], False)
    fields, rows = fields.filter(good), rows.filter(good)
    if layout.sort == "events":
        rows = _with_stand_ins(layout, rows, fields)
    return Records(rows, _profiles(fields, uids.filter(good)), faults.drop("place"))


def _fields(layout: Layout, sources: Sequence[Source]) -> pl.DataFrame:
    frames = [source.fields for source in sources]
    files = pl.Series(
        "file", np.repeat(np.arange(len(frames), dtype=np.uint32), list(map(len, frames)))
    )
    fields = pl.concat(frames, how="diagonal").with_columns(files)
    if layout.uid_in_file_name:
        fields = fields.with_columns(
            pl.Series("file_uid", [s.uid for s in sources], pl.Int64).gather(files)
        )
        if "name" not in fields and any(source.nickname for source in sources):
            fields = fields.with_columns(
                pl.Series("name", [s.nickname for s in sources]).gather(files)
            )
    return layout.mend_fields(fields) if layout.mend_fields and "text" in fields else fields


def _layout_checks(layout: Layout, sources: Sequence[Source], fields: pl.DataFrame) -> list[_Check]:
    blank = values.nulls(fields, pl.String)
    if layout.refusal:
        return [_Check(blank.is_null(), layout.refusal, blank)]
    if layout.tool != GENERIC:
        return []
    beyond = pl.concat(source.sheet.beyond_header() for source in sources)
    reason = "more cells than the header has names; quote any text that holds the separator"
    return [_Check(beyond.is_not_null(), reason, beyond)]


def _user_checks(uids: pl.Series, written: pl.Series, reading: Reading) -> list[_Check]:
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
        _Check(uids.is_null(), reason, written),
        _Check(uids.is_in(reading.forgotten), "the user was removed on request", written),
    ]


def _events(
    layout: Layout,
    sources: Sequence[Source],
    fields: pl.DataFrame,
    uids: pl.Series,
    reading: Reading,
) -> tuple[pl.DataFrame, list[_Check]]:
    ids, rounded = values.post_ids(fields, "id", "bid")
    targets = values.post_ids(fields, "target_id", "target_bid")
    written = values.time_texts(fields)
    texts = values.year_first(written, fields["file"], sources, reading.day_first)
    times = values.times(texts, ids, reading.zone if layout.tool == GENERIC else BEIJING)
    kinds = values.kinds(fields, targets[0].is_not_null() | targets[1], layout.kind)
    readers = {
        "target_uid": values.user_ids,
        **dict.fromkeys(("text", "target_text"), values.trimmed),
        **dict.fromkeys(("likes", "reposts", "comments"), parse_counts),
    }
    columns = {"id": ids, "uid": uids, "time": times, "kind": kinds, "target_id": targets[0]}
    for name, read in readers.items():
        columns[name] = (
            read(fields[name]) if name in fields else values.nulls(fields, EVENTS.schema[name])
        )
    time_reason = (
        pl.when(pl.col("value").str.contains(RELATIVE))
        .then(pl.lit("the time is relative to an unknown day, and no id gives it"))
        .when(pl.col("value").str.contains(r"\S"))
        .then(pl.lit("the time is not one from 2000 to 2099, such as 2024-03-31 18:30"))
        .otherwise(pl.lit("no time"))
    )
    return pl.DataFrame(columns).select(*EVENTS.schema), [
        _Check(times.is_null(), time_reason, written),
        _Check(
            rounded,
            "a spreadsheet rounded the id, and no bid restores it; import the original file",
            fields.get_column("id", default=written),
        ),
        _Check(
            kinds.is_null(),
            "the kind is not post, repost or comment",
            fields.get_column("kind", default=written),
        ),
    ]


def _faults(files: pl.Series, checks: Sequence[_Check]) -> pl.DataFrame:
    """Each row's first fault."""
    found = [pl.DataFrame(schema={"place": pl.UInt32, "value": pl.String, "reason": pl.String})]
    for check in checks:
        places = check.failed.arg_true()
        if len(places):
            reason = pl.lit(check.reason) if isinstance(check.reason, str) else check.reason
            failed = pl.DataFrame({"place": places, "value": check.value.gather(places)})
            found.append(failed.with_columns(reason=reason))
    faults = pl.concat(found).unique("place", keep="first").sort("place")
    file = files.gather(faults["place"])
    return faults.with_columns(file, row=faults["place"] - files.search_sorted(file))


def _with_stand_ins(layout: Layout, events: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    if not events["id"].has_nulls():
        return events
    # A table's own row numbers mean nothing in another file, but tell repeats apart in this one.
    label = values.trimmed(fields["id"]) if "id" in fields else pl.lit(None, pl.String)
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
