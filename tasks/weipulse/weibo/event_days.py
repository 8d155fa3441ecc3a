"""Add events to the store's days, reading and writing only the days concerned."""

from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import as_numpy
from weipulse.engine.threads import available_cores, in_threads
from weipulse.progress import track
from weipulse.store import Partition, Publication, Snapshot
from weipulse.store.snapshot import read_partitions
from weipulse.store.times import TIME
from weipulse.store.weibo_tables import EVENTS
from weipulse.weibo.dates import BEIJING
from weipulse.weibo.merging import merge_events

# A day that has gathered this many files is written again as one.
_MOST_FILES = 8
_COLUMNS = list(EVENTS.schema)


def add_events(
    snapshot: Snapshot, publication: Publication, events: pl.DataFrame, zone: str
) -> int:
    """How many of the events were new."""
    day = local_day(zone)
    partitions = {partition.day: partition for partition in snapshot.partitions(EVENTS)}
    stored = read_partitions(EVENTS, _concerned(list(partitions.values()), events, day))
    events = _without(events, stored)
    if events.is_empty():
        return 0
    # Only `old` takes part in the merge; `kept` is needed if its day is written again.
    contested = _may_match(stored, events)
    old, kept = stored.filter(contested), stored.filter(~contested)
    merged = merge_events(
        pl.concat([old.with_columns(stored=True), events.with_columns(stored=False)])
    )
    added = len(merged) - int(merged["stored"].sum())
    merged = merged.drop("stored")
    fresh = _without(merged, old)
    crowded = {d for d, partition in partitions.items() if len(partition.files) >= _MOST_FILES}
    rewritten = set(_without(old, merged).select(day.unique()).to_series())
    if crowded:
        rewritten |= crowded & set(fresh.select(day.unique()).to_series())
    if rewritten:
        whole = day.is_in(list(rewritten))
        fresh = pl.concat([kept.filter(whole), merged.filter(whole), fresh.filter(~whole)])
    write_days(publication, fresh, zone, rewritten, partitions)
    return added


def local_day(zone: str) -> pl.Expr:
    if zone == BEIJING:  # Much quicker than looking up each time's offset.
        return (pl.col("time") + timedelta(hours=8)).cast(pl.Int64).cast(TIME.base_type()).dt.date()
    return pl.col("time").dt.convert_time_zone(zone).dt.date()


def write_days(
    publication: Publication,
    events: pl.DataFrame,
    zone: str,
    rewritten: set[date],
    partitions: dict[date, Partition],
) -> None:
    """The days in `rewritten` are replaced, if need be by nothing, and the others appended to."""
    # Picking texts from several chunks is many times slower than from one.
    events = events.select(_COLUMNS).rechunk()
    by_day = events.select(day=local_day(zone)).with_row_index().group_by("day").agg("index")
    days = dict.fromkeys(rewritten) | dict(zip(*by_day.sort("day"), strict=True))

    def write(day: date) -> None:
        if (places := days[day]) is None:
            publication.drop(EVENTS, {"day": day})
        else:
            # At this level the texts are not copied: the Parquet writer reads them where they lie.
            rows = events[places].to_arrow(compat_level=pl.CompatLevel.newest())
            if day in rewritten or day not in partitions:
                publication.replace(EVENTS, {"day": day}, rows, _id_range(rows, ()))
            else:
                known = partitions[day].note.get("ids", ())
                publication.append(EVENTS, {"day": day}, rows, _id_range(rows, known))
        advance(1)

    # A spare thread keeps the cores busy while another waits for the disk.
    with track("Storing days", len(days)) as advance:
        in_threads(write, list(days), available_cores() + 1)


def _id_range(rows: pa.Table, known: Sequence[int]) -> dict[str, list[int]]:
    ids = as_numpy(rows["id"].combine_chunks())
    ids = ids[ids > 0]
    ends = [*known, *((int(ids.min()), int(ids.max())) if len(ids) else ())]
    return {"ids": [min(ends), max(ends)]} if ends else {}


def _concerned(partitions: list[Partition], events: pl.DataFrame, day: pl.Expr) -> list[Partition]:
    """The events' own days, and any other where a source with another clock has put one of them.

    Ids grow with time, so each day's range of ids rules out nearly every other day unread.
    """
    if not partitions:
        return []
    days = set(events.select(day.unique()).to_series())
    ids = events["id"].sort().to_numpy()

    def in_range(partition: Partition) -> bool:
        low, high = partition.note.get("ids", (1, 0))
        return ids.searchsorted(low) < ids.searchsorted(high, "right")

    others = [
        partition for partition in partitions if partition.day not in days and in_range(partition)
    ]
    found = read_partitions(EVENTS, others, ["id", "day"])
    days |= set(found.filter(pl.col("id").is_in(events["id"].implode()))["day"].unique())
    return [partition for partition in partitions if partition.day in days]


def _may_match(stored: pl.DataFrame, events: pl.DataFrame) -> pl.Series:
    """A stored row can be a new one's copy if they share the id, or the user and a stand-in id."""
    if stored.is_empty():
        return pl.Series(dtype=pl.Boolean)
    everyone = pl.concat([stored.select("id", "uid"), events.select("id", "uid")])
    with_stand_ins = everyone.filter(pl.col("id") < 0)["uid"]
    uids = events["uid"].filter(events["uid"].is_in(with_stand_ins.implode()))
    return stored["id"].is_in(events["id"].implode()) | stored["uid"].is_in(uids.implode())


def _without(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The rows that have no equal among the others."""
    if others.is_empty() or rows.is_empty():
        return rows
    pairs = rows.with_row_index().join(others, on=["id", "uid"])
    names = [name for name in _COLUMNS if name not in ("id", "uid")]
    equal = pl.all_horizontal(pl.col(name).eq_missing(pl.col(f"{name}_right")) for name in names)
    places = pairs.select(pl.col("index").filter(equal)).to_series()
    return rows.filter(pl.repeat(True, len(rows), eager=True).scatter(places, False))
