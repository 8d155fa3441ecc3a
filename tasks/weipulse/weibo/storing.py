"""The one way into the Weibo tables, for the crawler and the importers alike."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from weipulse.store import Publication, Snapshot, Table
from weipulse.store.snapshot import read_partitions
from weipulse.store.table import Keys
from weipulse.store.times import TIME
from weipulse.store.weibo_tables import COVERAGE, EVENTS, FOLLOWS, MEMBERS, USERS, WEIBO_LOCK, Kind
from weipulse.weibo.event_days import add_events, write_days
from weipulse.weibo.identity import stand_in_ids
from weipulse.weibo.ids import pseudonym_of
from weipulse.weibo.merging import merge_users
from weipulse.weibo.tables import FORGOTTEN

if TYPE_CHECKING:
    from weipulse.workspace import Workspace

Rows: TypeAlias = pl.DataFrame | Sequence[Mapping[str, Any]]


def add_records(
    ws: "Workspace",
    *,
    events: Rows | None = None,
    users: Rows | None = None,
    follows: Rows | None = None,
    members: Mapping[str, Iterable[int]] | None = None,
    coverage: Rows | None = None,
    replace_members: bool = False,
) -> dict[str, int]:
    """Merge records into the store in one publication, and count the new ones of each sort.

    Rows have their table's columns, and those left out are null. Users without a `seen` column
    were seen now. Coverage also has `day`; a later status replaces any but "complete".
    """
    added = {"events": 0, "users": 0, "follows": 0}
    with ws.store.lock(WEIBO_LOCK), ws.store.publish() as publication:
        snapshot = ws.store.snapshot()
        gone = forgotten_uids(snapshot)
        if events is not None and len(events):
            rows = _without_users(_complete_events(_conform(events, EVENTS.schema)), gone)
            added["events"] = add_events(snapshot, publication, rows, ws.store.zone)
        if users is not None and len(users):
            rows = _conform(users, USERS.schema, seen=datetime.now(UTC))
            added["users"] = _add_users(snapshot, publication, _without_users(rows, gone))
        if follows is not None and len(follows):
            rows = _without_users(_conform(follows, FOLLOWS.schema), gone)
            added["follows"] = _add_to_set(snapshot, publication, FOLLOWS, {}, rows)
        for group, uids in (members or {}).items():
            rows = _without_users(pl.Series("uid", list(uids), pl.Int64).to_frame(), gone)
            _add_to_set(snapshot, publication, MEMBERS, {"group": group}, rows, replace_members)
        if coverage is not None and len(coverage):
            rows = _conform(coverage, {"day": pl.Date, **COVERAGE.schema})
            _add_coverage(snapshot, publication, _without_users(rows, gone))
    return added


def forgotten_uids(snapshot: Snapshot) -> list[int]:
    return snapshot.read(FORGOTTEN)["uid"].to_list()


def forget_user(ws: "Workspace", uid: int) -> dict[str, int]:
    """Erase a user, and their posts as others' reposts quote them. Gives the rows by table."""
    uids = [uid, pseudonym_of(uid)]
    with ws.store.lock(WEIBO_LOCK), ws.store.publish() as publication:
        snapshot = ws.store.snapshot()
        erased = _erase_events(snapshot, publication, uids, ws.store.zone)
        for table in (USERS, FOLLOWS, MEMBERS, COVERAGE):
            erased[table.name] = 0
            for partition in snapshot.partitions(table):
                rows = read_partitions(table, [partition])
                kept = _without_users(rows, uids)
                if len(kept) < len(rows):
                    erased[table.name] += len(rows) - len(kept)
                    publication.replace(table, partition.keys, kept, partition.note)
        _add_to_set(snapshot, publication, FORGOTTEN, {}, pl.DataFrame({"uid": uids}))
    ws.store.sweep(erase_replaced=True)
    return erased


def _erase_events(
    snapshot: Snapshot, publication: Publication, uids: list[int], zone: str
) -> dict[str, int]:
    is_theirs = pl.col("uid").is_in(uids)
    partitions = snapshot.partitions(EVENTS)
    own_ids = [
        read_partitions(EVENTS, [partition], ["id", "uid"]).filter(is_theirs)["id"]
        for partition in partitions
    ]
    ids = pl.concat([pl.Series("id", dtype=pl.Int64), *own_ids])
    quotes_them = pl.col("target_uid").is_in(uids) | (
        pl.col("target_id").is_in(ids.implode()) & pl.col("target_text").is_not_null()
    )
    names = snapshot.read(USERS).filter(is_theirs)["name"].drop_nulls()
    starts = [f"{name}{colon}" for name in names for colon in ":："]
    in_a_chain = pl.col("text").ne_missing(_without_links_by(starts)) if starts else pl.lit(False)
    quotations = 0
    for partition, own in zip(partitions, own_ids, strict=True):
        rows = read_partitions(EVENTS, [partition]).filter(~is_theirs)
        quoting = len(rows.filter(quotes_them | in_a_chain))
        if quoting or len(own):
            quotations += quoting
            rows = _without_quotations(rows, quotes_them).with_columns(_without_links_by(starts))
            write_days(publication, rows, zone, {partition.day}, {})
    return {"events": len(ids), "quotations": quotations}


def _without_links_by(starts: list[str]) -> pl.Expr:
    """The text, less each link of its `//@name:words` chain that starts in one of these ways."""
    link = pl.element()
    theirs = pl.any_horizontal(pl.lit(False), *(link.str.starts_with(start) for start in starts))
    kept = link.filter((pl.int_range(pl.len()) == 0) | ~theirs)
    return pl.col("text").str.split("//@").list.eval(kept).list.join("//@")


def _conform(rows: Rows, schema: Mapping[str, Any], **defaults: Any) -> pl.DataFrame:
    if not isinstance(rows, pl.DataFrame):
        return pl.from_dicts([defaults | dict(row) for row in rows], schema=dict(schema))
    return rows.with_columns(
        pl.lit(defaults.get(name)).alias(name) for name in schema if name not in rows.columns
    ).select(pl.col(name).cast(kind) for name, kind in schema.items())


def _complete_events(events: pl.DataFrame) -> pl.DataFrame:
    if events["uid"].has_nulls() or events["time"].has_nulls():
        raise ValueError("Every event needs a uid and a time.")
    events = events.with_columns(pl.col("kind").fill_null(Kind.POST), pl.col("time").cast(TIME))
    if not events["id"].has_nulls():
        return events
    unnamed = events.filter(pl.col("id").is_null())
    return pl.concat([events.drop_nulls("id"), unnamed.with_columns(stand_in_ids(unnamed))])


def _without_users(rows: pl.DataFrame, uids: list[int]) -> pl.DataFrame:
    if not uids:
        return rows
    names = [name for name in ("uid", "follower", "followed") if name in rows.columns]
    rows = rows.filter(~pl.any_horizontal(pl.col(names).is_in(uids)))
    if "target_uid" in rows.columns:
        return _without_quotations(rows, pl.col("target_uid").is_in(uids))
    return rows


def _without_quotations(events: pl.DataFrame, quoting: pl.Expr) -> pl.DataFrame:
    return events.with_columns(
        pl.when(~quoting.fill_null(False)).then(pl.col("target_uid", "target_text"))
    )


def _add_users(snapshot: Snapshot, publication: Publication, users: pl.DataFrame) -> int:
    stored = snapshot.read(USERS)
    known = stored["uid"].is_in(users["uid"].implode())
    merged = merge_users(pl.concat([stored.filter(known), users]))
    if not merged.equals(stored.filter(known)):
        publication.replace(USERS, {}, pl.concat([stored.filter(~known), merged]).sort("uid"))
    return len(merged) - int(known.sum())


def _add_to_set(
    snapshot: Snapshot,
    publication: Publication,
    table: Table,
    keys: Keys,
    rows: pl.DataFrame,
    replace: bool = False,
) -> int:
    stored = snapshot.read(table, None, None, **keys)
    merged = (rows if replace else pl.concat([stored, rows])).unique().sort(pl.all())
    if not merged.equals(stored):
        publication.replace(table, keys, merged)
    return len(merged) - len(stored)


def _add_coverage(snapshot: Snapshot, publication: Publication, coverage: pl.DataFrame) -> None:
    for (day,), rows in coverage.partition_by("day", as_dict=True, include_key=False).items():
        partition = snapshot.partition(COVERAGE, day=day)
        stored = read_partitions(COVERAGE, [partition] if partition else [])
        both = pl.concat([stored, rows]).sort(pl.col("status") == "complete", maintain_order=True)
        merged = both.unique("uid", keep="last").sort("uid")
        if not merged.equals(stored):
            publication.replace(COVERAGE, {"day": day}, merged)
