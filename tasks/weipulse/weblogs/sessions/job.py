"""The second job: from stored hits to the sessions of some days."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine import FileRange, Job, Split, Task
from weipulse.engine.arrays import as_arrow, as_numpy
from weipulse.store.parquet import read_parquet
from weipulse.weblogs.columns import (
    as_batch,
    as_names,
    as_times,
    day_named,
    midnight,
    take,
)
from weipulse.weblogs.parsing.interning import hash_texts
from weipulse.weblogs.rules import SessionRules
from weipulse.weblogs.sessions import visits
from weipulse.weblogs.sessions.hits import Hits, ordered_hits, positions_of, sort_by_number
from weipulse.weblogs.sessions.paths import Paths, complete_paths, count_steps, link_keys
from weipulse.weblogs.sessions.transactions import cut_transactions

_COPIED = ("time", "user", "referrer", "origin")
_BEHAVIOURS = pl.Series(visits.BEHAVIOURS).to_arrow().cast(pa.string())
_HOME_PAGE = pl.Series(["/"]).to_arrow()


@dataclass(frozen=True)
class Sessionise(Job):
    """Inputs are files of hits, each tagged with its day's number.

    A block is a number of partitions and the days that they make, sharing visitors between them.
    Outputs are `TABLE/DAY`, and `counts`.
    """

    rules: str
    blocks: tuple[tuple[int, tuple[int, ...]], ...]
    links_path: str | None = None

    split_bytes: ClassVar[int] = 32 << 20

    @property
    def partitions(self) -> int:
        return sum(shares for shares, _ in self.blocks)

    @property
    def side_data(self) -> tuple[str, ...]:
        return (self.links_path,) if self.links_path else ()

    def _blocks(self) -> Iterator[tuple[range, tuple[int, ...]]]:
        first = 0
        for shares, days in self.blocks:
            yield range(first, first + shares), days
            first += shares

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        for piece in split.pieces:
            assert isinstance(piece, FileRange)
            day = int(piece.tag)
            needing = [p for p, days in self._blocks() if {day - 1, day, day + 1} & set(days)]
            columns = [*_COPIED, "page", "verdict"]
            for batch in Split((piece,)).batches(columns, dictionaries=["page", "verdict"]):
                for partitions in needing:
                    yield from _deal(batch, day, partitions)

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        rules = SessionRules.from_json(self.rules)
        days = next(days for partitions, days in self._blocks() if partition in partitions)
        hits = ordered_hits(list(batches))
        links = np.empty(0, np.int64)
        if self.links_path:
            ends = task.load(self.links_path, _load_links)
            links = link_keys(*(positions_of(hits.names, hashes) for hashes in ends))
        counts: list[tuple[str, str, int]] = []
        hits, bots = _without_bots(hits, rules)
        for day in days:
            table = bots.filter(as_arrow(as_numpy(bots["day"]) == day)).drop_columns("day")
            reasons = np.bincount(as_numpy(table["reason"].indices)).tolist()
            counts += [
                (str(day_named(day)), *pair)
                for pair in zip(visits.BEHAVIOURS, reasons, strict=False)
            ]
            yield f"bot_hits/{day_named(day)}", pa.Table.from_batches([table])
        for day, starts, of_day in _sessions_by_day(hits, days, rules):
            task.count("sessions", len(starts) - 1)
            tables = _tables(starts, of_day, links, rules)
            for name, table in tables.items():
                yield f"{name}/{day_named(day)}", table
            sizes = {name: tables[name].num_rows for name in ("sessions", "transactions")}
            sizes["inferred"] = tables["page_views"].num_rows - len(of_day.page)
            counts += [(str(day_named(day)), *pair) for pair in sizes.items()]
        schema = {"day": pl.String, "name": pl.String, "count": pl.Int64}
        yield "counts", pl.DataFrame(counts, schema, orient="row").to_arrow()


def _deal(
    batch: pa.RecordBatch, day: int, partitions: range
) -> Iterator[tuple[int, pa.RecordBatch]]:
    def has_verdict(name: str) -> np.ndarray:
        verdicts = batch["verdict"]
        is_it = np.array([each == name for each in verdicts.dictionary.to_pylist()])
        return take(is_it, as_numpy(verdicts.indices))

    share = (as_numpy(batch["user"]) & 0xFFFF) * len(partitions) >> 16
    share[has_verdict("copy")] = -1
    is_robots_txt, pages = has_verdict("robots_txt").view(np.int8), batch["page"]
    for index, partition in enumerate(partitions):
        rows = np.flatnonzero(share == index).astype(np.int32)
        columns = {name: as_arrow(take(as_numpy(batch[name]), rows)) for name in _COPIED}
        columns["page"] = as_names(take(as_numpy(pages.indices), rows), pages.dictionary)
        columns["is_robots_txt"] = as_arrow(take(is_robots_txt, rows))
        columns["day"] = as_arrow(np.full(len(rows), day, np.int32))
        yield partition, pa.record_batch(columns)


def _load_links(path: str) -> list[np.ndarray]:
    links = read_parquet(path)
    return [as_numpy(links[name].combine_chunks()).copy() for name in ("source", "target")]


def _without_bots(hits: Hits, rules: SessionRules) -> tuple[Hits, pa.RecordBatch]:
    behaviour = visits.judge_behaviour(
        hits.user,
        hits.day,
        hits.time,
        hits.is_robots_txt,
        rules.drop_bots,
        rules.bot_pages_per_minute,
    )
    rows = np.flatnonzero(behaviour)
    bots = {
        "day": as_arrow(hits.day[rows]),
        "time": as_times(hits.time[rows]),
        "user": as_arrow(hits.user[rows]),
        "reason": pa.DictionaryArray.from_arrays(as_arrow(behaviour[rows]), _BEHAVIOURS),
    }
    kept = hits.take(np.flatnonzero(behaviour == visits.KEPT)) if len(rows) else hits
    return kept, pa.record_batch(bots)


def _sessions_by_day(
    hits: Hits, days: tuple[int, ...], rules: SessionRules
) -> Iterator[tuple[int, np.ndarray, Hits]]:
    """For each day, the hits of the sessions that begin on it, and where each session starts."""
    pages, limit = len(hits.names), round(rules.session_minutes * visits.MINUTE)
    eve = days[0] - 1
    midnights = np.array([midnight(day, rules.zone) for day in range(eve, days[-1] + 2)])
    breaks = visits.find_breaks(hits.user, hits.day - eve, hits.time, midnights, limit)
    home = int(positions_of(hits.names, hash_texts(_HOME_PAGE))[0])
    visits.settle_referrers(breaks, hits.page, hits.referrer, hits.origin, home, pages)
    method = visits.METHODS.index(rules.sessions)
    session, first = visits.number_sessions(
        method, limit, breaks, hits.time, hits.page, hits.referrer, hits.origin, pages
    )
    first_day = hits.day[first]
    by_day = sort_by_number(np.arange(len(first)), first_day - eve, len(midnights))
    rank = np.empty(len(first), np.int32)
    rank[by_day] = np.arange(len(first), dtype=np.int32)
    session = take(rank, session)
    order = sort_by_number(np.arange(len(session)), session, len(first))
    starts = np.concatenate([[0], np.cumsum(np.bincount(session))])
    first_day = first_day[by_day]
    for day in days:
        low, high = np.searchsorted(first_day, np.array([day, day + 1], np.int32))
        if low < high:
            yield (
                day,
                starts[low : high + 1] - starts[low],
                hits.take(order[starts[low] : starts[high]]),
            )


def _tables(
    starts: np.ndarray, hits: Hits, links: np.ndarray, rules: SessionRules
) -> dict[str, pa.Table]:
    names, first, last = hits.names, starts[:-1], starts[1:] - 1
    ids = visits.session_ids(hits.user[first], hits.time[first])
    columns = hits.page, hits.time, hits.referrer, hits.origin
    paths = Paths(*complete_paths(starts, *columns, links, len(names), rules.complete_paths))
    lengths = np.diff(paths.starts)
    step = np.arange(1, len(paths.page) + 1) - np.repeat(paths.starts[:-1], lengths)
    session, edges, items = cut_transactions(paths, len(names), rules)
    source, target, count, linked = count_steps(paths)
    tables = {
        "sessions": {
            "session": as_arrow(ids),
            "user": as_arrow(hits.user[first]),
            "start": as_times(hits.time[first]),
            "end": as_times(hits.time[last]),
            "views": as_arrow(np.diff(starts).astype(np.int32)),
            "entry": as_names(hits.page[first], names),
            "exit": as_names(hits.page[last], names),
        },
        "page_views": {
            "session": as_arrow(np.repeat(ids, lengths)),
            "step": as_arrow(step.astype(np.int32)),
            "time": as_times(paths.time),
            "page": as_names(paths.page, names),
            "inferred": as_arrow(paths.inferred),
        },
        "transactions": {
            "session": as_arrow(ids[session]),
            "pages": pa.ListArray.from_arrays(as_arrow(edges), as_names(items, names)),
        },
        "steps": {
            "source": as_names(source, names),
            "target": as_names(target, names),
            "count": as_arrow(count),
            "linked": as_arrow(linked),
        },
    }
    return {name: pa.Table.from_batches([as_batch(columns)]) for name, columns in tables.items()}
