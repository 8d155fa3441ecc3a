"""Importing a million-row CSV into an empty store, beside `polars.read_csv` of the same file.

Polars only parses. weipulse also checks every row, merges duplicates, cuts 30 days and writes them
to disk as compressed Parquet. The target is to take at most three times as long, a ratio of 0.333.
Texts and links are drawn from 37,618 real posts; ids, users and times are generated, with 1% of
rows repeated. "Command" rows time whole processes on both sides, taking turns, and the others time
calls in a running one. Each is the best of seven. The folder is real: weibo-crawler's files of 286
users.

A call cannot meet the target: reading and compressing the texts already take longer than it allows.
A command also loads more libraries than the peer does, on one core.
"""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import INPUTS, SHARED_DATA, WEIPULSE, Figure, Race, best_of, run_command
from weipulse.weibo.ids import bid_from_id, id_at, seconds_in_id
from weipulse.weibo.importers.steps import import_paths
from weipulse.workspace import Workspace

FOLDER = SHARED_DATA / "weibo" / "exports" / "weibo-crawler_2021_many-users"
TARGET = 1 / 3
DAYS = 30
PEER = "Polars' bare read"


def generate(rows: int) -> pl.DataFrame:
    """Real posts under new ids, users and times, in no order."""
    random = np.random.default_rng(0)
    real = pl.read_csv(sorted(FOLDER.glob("weibo/*/*.csv")), infer_schema=False, glob=False)
    distinct = rows * 99 // 100
    first_id = id_at(datetime(2024, 2, 29, 16, tzinfo=UTC))
    time = pl.from_epoch(seconds_in_id(pl.col("id")) + 8 * 3600)
    posts = real[random.integers(0, len(real), distinct)].with_columns(
        id=first_id + random.choice(DAYS * 86400 << 22, distinct, replace=False),
        uid=random.integers(10**9, 8 * 10**9, 100_000)[random.zipf(1.2, distinct) % 100_000],
        kind=pl.Series(["post", "repost", "comment"])[random.integers(0, 3, distinct)],
    )
    return posts.with_columns(time=time)[random.permutation(rows) % distinct]


def as_table(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select("id", "uid", pl.col("time").dt.to_string("%F %T"), "kind", text="正文")


def as_table_without_ids(posts: pl.DataFrame) -> pl.DataFrame:
    return as_table(posts).drop("id")


def as_weibo_search(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select(
        "id",
        pl.Series("bid", list(map(bid_from_id, posts["id"]))),
        pl.col("uid").alias("user_id"),
        pl.format("用户{}", "uid").alias("用户昵称"),
        pl.col("正文").alias("微博正文"),
        "头条文章url",
        pl.col("位置").alias("发布位置"),
        pl.col("@用户").alias("艾特用户"),
        *("话题", "转发数", "评论数", "点赞数"),
        pl.col("time").dt.to_string("%F %R").alias("发布时间"),
        pl.col("工具").alias("发布工具"),
        pl.col("原始图片url").alias("微博图片url"),
        pl.col("视频url").alias("微博视频url"),
        pl.when(pl.col("kind") == "repost").then(pl.col("id") - 10**12).alias("retweet_id"),
    )


LAYOUTS = {
    "table of id, uid, time, kind, text": as_table,
    "the same without ids": as_table_without_ids,
    "weibo-search export": as_weibo_search,
}


def inputs(rows: int) -> dict[str, Path]:
    paths = {
        case: INPUTS / f"import-{layout.__name__}-{rows}.csv" for case, layout in LAYOUTS.items()
    }
    if not all(path.exists() for path in paths.values()):
        INPUTS.mkdir(exist_ok=True)
        posts = generate(rows)
        for case, path in paths.items():
            LAYOUTS[case](posts).write_csv(path.with_suffix(".part"), include_bom=True)
            path.with_suffix(".part").rename(path)
    return paths


def time_call(path: Path, runs: int) -> tuple[float, dict]:
    with TemporaryDirectory() as folder:
        homes = (Path(folder, str(run)) for run in range(runs))
        return best_of(lambda: import_paths(Workspace.open(home=next(homes)), [path]), runs, False)


def time_command(path: Path) -> tuple[float, float, dict]:
    with TemporaryDirectory() as home:
        command = [WEIPULSE, "import", "weibo", path, "--json", "--home", home]
        seconds, megabytes, output = run_command(command)
    return seconds, megabytes, json.loads(output)


def race(case: str, path: Path, runs: int) -> Iterator[Race | Figure]:
    case = f"{case}, {path.stat().st_size / 1e6:.0f} MB"
    peer_seconds, frame = best_of(lambda: pl.read_csv(path), runs)
    rows, distinct = len(frame), frame["id"].n_unique() if "id" in frame else len(frame)
    del frame
    seconds, counts = time_call(path, runs)
    assert (counts["read"], counts["added"]) == (rows, distinct), counts
    yield Race(case, seconds, PEER, peer_seconds, TARGET)
    bare_read = [sys.executable, "-c", "import sys, polars; polars.read_csv(sys.argv[1])", path]
    turns = [(run_command(bare_read)[0], time_command(path)) for _ in range(runs)]
    peer_seconds = min(theirs for theirs, _ in turns)
    seconds, megabytes, printed = min((ours for _, ours in turns), key=itemgetter(0))
    assert printed["added"] == distinct, printed
    yield Race(f"{case}: command", seconds, PEER, peer_seconds, TARGET)
    yield Figure(f"{case}: peak memory", megabytes, "MB")


def run(quick: bool) -> Iterator[Race | Figure]:
    runs = 1 if quick else 7
    for case, path in inputs(10_000 if quick else 1_000_000).items():
        yield from race(case, path, runs)
    seconds, _, counts = min((time_command(FOLDER) for _ in range(runs)), key=itemgetter(0))
    assert counts["added"] == 37_618, counts
    yield Figure("folder of 287 files and 37,618 posts: command", seconds, "s")
