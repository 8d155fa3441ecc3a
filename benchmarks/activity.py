"""`weipulse.top_active` against DuckDB and both of Polars' engines, in process, from one Parquet
file with `uid`, `time` and `kind` to the ten most active users with their counts by kind. The
answers must be equal. Each peer runs once; then the fastest, like weipulse, gets the best of three
more. Events are generated: a month in time order, or shuffled where it says so. "Usual" users have
log-normal activity, and "Zipf" ones an exponent of 1.1. The window leaves out the month's first and
last three days.
"""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import weipulse
from benchmarks.harness import INPUTS, Figure, Race, best_of, run_command

MONTH_START, MONTH_SECONDS = 1_704_038_400, 31 * 86_400
SINCE, UNTIL = "2024-01-04", "2024-01-28"
START, END = datetime(2024, 1, 3, 16, tzinfo=UTC), datetime(2024, 1, 28, 16, tzinfo=UTC)
KINDS = ["post", "repost", "comment"]
CHUNK = 5_000_000


def generate(events: int, users: int, shape: str, shuffled: bool = False) -> Path:
    path = (
        INPUTS / f"events-{events}-{users}-{shape}-{'shuffled' if shuffled else 'ordered'}.parquet"
    )
    if path.exists():
        return path
    INPUTS.mkdir(exist_ok=True)
    random = np.random.default_rng(events + users)
    uids = random.integers(10**9, 9 * 10**9, users)
    if shape != "uniform":
        zipf = np.arange(1, users + 1) ** -1.1
        weights = zipf if shape == "Zipf" else random.lognormal(0, 1, users)
        uids = np.repeat(uids, random.multinomial(min(events, 50_000_000), weights / weights.sum()))
    kind = pa.dictionary(pa.int8(), pa.string())
    schema = pa.schema({"uid": pa.int64(), "time": pa.timestamp("us", "UTC"), "kind": kind})
    with pq.ParquetWriter(f"{path}.part", schema, store_schema=False) as writer:
        for done in range(0, events, CHUNK):
            rows = min(CHUNK, events - done)
            positions = (
                random.integers(0, events, rows) if shuffled else np.arange(done, done + rows)
            )
            times = (MONTH_START + positions * MONTH_SECONDS // events) * 1_000_000
            kinds = pa.DictionaryArray.from_arrays(random.integers(0, 3, rows, np.int8), KINDS)
            writer.write_table(pa.table([random.choice(uids, rows), times, kinds], schema=schema))
    return Path(f"{path}.part").rename(path)


def with_weipulse(path: Path) -> list[tuple]:
    found = weipulse.top_active(path, SINCE, UNTIL)
    return found.select("uid", "total", "posts", "reposts", "comments").rows()


def with_duckdb(path: Path) -> list[tuple]:
    counts = ", ".join(f"count(*) filter (kind = '{kind}')" for kind in KINDS)
    return duckdb.execute(
        f"select uid, count(*) as total, {counts} from read_parquet(?) "
        "where time >= ? and time < ? group by uid order by total desc, uid limit 10",
        [str(path), START, END],
    ).fetchall()


def with_polars(path: Path, engine: str) -> list[tuple]:
    return (
        pl.scan_parquet(path)
        .filter(pl.col("time").is_between(START, END, closed="left"))
        .group_by("uid")
        .agg(pl.len(), *((pl.col("kind") == kind).sum().alias(kind) for kind in KINDS))
        .sort(["len", "uid"], descending=[True, False])
        .head(10)
        .collect(engine=engine)
        .rows()
    )


def race(case: str, path: Path, target: float) -> Race:
    seconds, ours = best_of(lambda: with_weipulse(path))
    peers = {
        "DuckDB": lambda: with_duckdb(path),
        "Polars, streaming": lambda: with_polars(path, "streaming"),
        "Polars, in memory": lambda: with_polars(path, "in-memory"),
    }
    trials = {name: best_of(peer, runs=1, warm_up=False) for name, peer in peers.items()}
    assert all(answer == ours for _, answer in trials.values())
    fastest = min(trials, key=lambda name: trials[name][0])
    peer_seconds = min(trials[fastest][0], best_of(peers[fastest], warm_up=False)[0])
    return Race(case, seconds, fastest, peer_seconds, target)


def run(quick: bool) -> Iterator[Race | Figure]:
    events, users = (500_000, 50_000) if quick else (50_000_000, 5_000_000)
    sizes = f"{events:,} events, {users:,} users"
    yield race(f"{sizes}, usual", generate(events, users, "usual"), 3)
    yield race("the same, shuffled", generate(events, users, "usual", shuffled=True), 2)
    yield race("the same, uniform", generate(events, users, "uniform"), 2)
    yield race("the same, Zipf", generate(events, users, "Zipf"), 2)
    yield race(f"{events // 50:,} events", generate(events // 50, users // 50, "usual"), 2)
    path = generate(events * 10, users, "uniform")
    code = f"import weipulse; weipulse.top_active({str(path)!r}, {SINCE!r}, {UNTIL!r})"
    seconds, megabytes, _ = run_command([sys.executable, "-c", code])
    yield Figure(f"{events * 10:,} events, whole process", seconds, "s")
    yield Figure("its peak memory", megabytes, "MB", at_most=2048)
