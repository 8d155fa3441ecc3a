"""The first heap job as others would write it: in Java, and in plain pydoop."""

import math
import secrets
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from benchmarks.activity import KINDS
from benchmarks.hadoop.bed import Bed
from weipulse.engine.hadoop.cluster.configuration import QUICK_JVM
from weipulse.engine.hadoop.toolchain import run_tool
from weipulse.store.files import file_system
from weipulse.window import Window

TOP = 10
HERE = Path(__file__).parent
EVENT = np.dtype([("uid", "<i8"), ("second", "<i4"), ("kind", "i1")])
# Hadoop hands the peers this many events at once, so that reading costs them next to nothing.
EVENTS_IN_A_RECORD = 1000
# The output of this many fits the sort buffer.
_EVENTS_IN_A_MAP = 25_000_000
_TINY = 10_000

# uid, posts, reposts, comments
Top = list[tuple[int, ...]]
Peer = Callable[[Bed, str, Window], Top]


def best_of_heaps(rows: Iterable[tuple[int, ...]]) -> Top:
    return sorted(rows, key=lambda row: (-sum(row[1:]), row[0]))[:TOP]


def as_packed_records(parquet: Path) -> Path:
    path = parquet.with_suffix(".packed")
    if path.exists():
        return path
    columns = [
        pl.col("uid"),
        pl.col("time").dt.epoch("s").alias("second"),
        pl.col("kind").cast(pl.Enum(KINDS)).to_physical(),
    ]
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        for batch in pq.ParquetFile(parquet).iter_batches(1 << 20):
            events = pl.DataFrame(batch).select(columns)
            events.to_numpy(structured=True).astype(EVENT).tofile(file)
    return draft.rename(path)


def java(bed: Bed, events: str, window: Window) -> Top:
    is_tiny = _count(events) < _TINY
    options = f"-Xmx1600m {QUICK_JVM if is_tiny else '-XX:+UseParallelGC'}"
    properties = _properties(events, window) | {
        "mapreduce.job.reduces": 1 if is_tiny else 2,
        "mapreduce.task.io.sort.mb": 16 if is_tiny else 900,
        "mapreduce.map.sort.spill.percent": 0.99,
        "mapreduce.reduce.input.buffer.percent": 0.7,
        "mapreduce.map.java.opts": options,
        "mapreduce.reduce.java.opts": options,
    }
    command = ["hadoop", "jar", java_jar(bed), "TopUsers", *_as_arguments(properties)]
    return _run(bed, command, events)


def java_jar(bed: Bed) -> Path:
    jar, classes = bed.folder / "top-users.jar", bed.folder / "classes"
    if not jar.exists():
        tools = bed.cluster.installation.java_home / "bin"
        class_path = run_tool("list Hadoop's jars", ["hadoop", "classpath"]).strip()
        javac = [tools / "javac", "-proc:none", "-cp", class_path, "-d", classes]
        run_tool("compile the Java job", [*javac, HERE / "TopUsers.java"])
        run_tool("pack the Java job", [tools / "jar", "cf", jar, "-C", classes, "."])
    return jar


def pydoop(bed: Bed, events: str, window: Window) -> Top:
    command = [
        *(Path(sys.executable).with_name("pydoop"), "submit", "--num-reducers", "2"),
        *("--python-program", sys.executable, "--upload-file-to-cache", HERE / "top_users.py"),
        *("--input-format", "org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat"),
        *_as_arguments(_properties(events, window)),
        "top_users",
    ]
    return _run(bed, command, events)


def _count(events: str) -> int:
    return file_system(events).stat(events).size // EVENT.itemsize


def _properties(events: str, window: Window) -> dict[str, object]:
    count = _count(events)
    maps = 1 if count < _TINY else 2 * math.ceil(count / _EVENTS_IN_A_MAP / 2)
    split_bytes = math.ceil(count * EVENT.itemsize / maps)
    start, end = window.microseconds
    return {
        "top.start": start // 10**6,
        "top.end": end // 10**6,
        "top.size": TOP,
        "fixedlengthinputformat.record.length": EVENTS_IN_A_RECORD * EVENT.itemsize,
        "mapreduce.input.fileinputformat.split.minsize": split_bytes,
        "mapreduce.input.fileinputformat.split.maxsize": split_bytes,
        # As weipulse does it: a lone map's reducer starts beside it.
        "mapreduce.job.reduce.slowstart.completedmaps": int(maps > 1),
        "mapreduce.client.progressmonitor.pollinterval": 100,
    }


def _as_arguments(properties: dict[str, object]) -> list[str]:
    return [word for name, value in properties.items() for word in ("-D", f"{name}={value}")]


def _run(bed: Bed, command: list[str | Path], events: str) -> Top:
    output = f"{bed.cluster.hdfs_url}/outputs/{secrets.token_hex(8)}"
    run_tool("run the peer's job", [*command, events, output])
    files, lines = file_system(output), []
    for entry in files.entries(output):
        if "/part-" in entry.path:
            with files.open(entry.path) as part:
                lines += part.read().decode().splitlines()
    return best_of_heaps(tuple(map(int, line.split())) for line in lines)
