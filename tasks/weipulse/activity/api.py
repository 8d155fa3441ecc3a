"""`weipulse.top_active`."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from weipulse.activity.boards import Board, scaled_weights
from weipulse.activity.jobs import HEAP_SCHEMA, HEAPS, CountAndHeap, MergeHeaps
from weipulse.activity.scores import ranked
from weipulse.engine import Input, LocalRunner, Runner
from weipulse.errors import InputError
from weipulse.window import DEFAULT_ZONE, Moment, Window

_COLUMNS = ("uid", "time", "kind")


def top_active(
    events: Any,
    since: Moment | None = None,
    until: Moment | None = None,
    top: int = 10,
    *,
    weights: Sequence[float] = (1, 1, 1),
    zone: str = DEFAULT_ZONE,
    runner: Runner | None = None,
) -> pl.DataFrame:
    """The users with the most events from `since` to `until`, both included.

    `events` is a Polars, pandas or Arrow frame, or Parquet files, folders or patterns, with the
    columns `uid`, `time` and `kind` (post, repost or comment; all posts if it is absent).
    Days, and times without an offset, are in `zone`. `weights` are those of a post, a repost
    and a comment. Ties go to the smaller uid.

    Gives `rank`, `uid`, `total`, `posts`, `reposts`, `comments`, `score` and `relative`.
    """
    board = Board.over(Window.between(since, until, zone), top)
    scaled = scaled_weights(weights)
    runner = runner or LocalRunner()
    heaps = runner.run(CountAndHeap((board,), scaled, zone=zone), _inputs(events))
    merged = runner.run(MergeHeaps((board,), scaled), heaps.parts(HEAPS))
    return ranked(pl.DataFrame(merged.read(HEAPS, HEAP_SCHEMA)), board.name, scaled)


def _inputs(events: Any) -> list[Input]:
    if isinstance(events, str | os.PathLike):
        return list(_parquet_files(os.fspath(events)))
    if isinstance(events, list | tuple) and all(isinstance(e, str | os.PathLike) for e in events):
        return [path for given in events for path in _parquet_files(os.fspath(given))]
    if isinstance(events, pl.LazyFrame):
        events = events.select(pl.selectors.matches("(?i)^(uid|time|kind)$")).collect()
    try:
        if isinstance(events, list):
            events = pl.DataFrame(events, infer_schema_length=None)
        if isinstance(events, pl.DataFrame):
            wanted = [name for name in events.columns if name.lower() in _COLUMNS]
            return [events.select(wanted if "uid" in wanted else pl.all()).to_arrow()]
        return [pa.table(events)]
    except (TypeError, ValueError) as error:
        raise InputError(f"'events' must be a frame or Parquet paths: {error}") from None


def _parquet_files(given: str) -> list[str]:
    if given.startswith("hdfs://") or os.path.isfile(given):
        return [given if "://" in given else os.path.abspath(given)]
    folder = Path(given).absolute()
    if folder.is_dir():
        # As in Spark and Hive, names that start with _ or . are not data.
        found = [
            str(path)
            for path in folder.rglob("*.parquet")
            if path.is_file() and not any(p[0] in "_." for p in path.relative_to(folder).parts)
        ]
    else:
        found = glob.glob(str(folder), recursive=True)
    if not found:
        raise InputError(f"There is no Parquet file at {given}.")
    return sorted(found)
