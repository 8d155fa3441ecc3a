import gzip
import random
import time
from pathlib import Path

import httpx
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from tests.engine.hadoop.jobs import COUNTS
from weipulse.engine import FileRange
from weipulse.store.hdfs import hdfs_at

ONE_WORD = [pa.table({"word": ["word"]})]
ONE_ATTEMPT = {"mapreduce.map.maxattempts": 1, "mapreduce.reduce.maxattempts": 1}


def some_words(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices("ab微博", k=chance.randint(1, 5))) for _ in range(count)]


def mixed_inputs(folder, small_files=3):
    """Text, compressed text, a byte range, Parquet of many row groups, small files and a table."""
    text = "".join(f"{word}\n" for word in some_words(20_000, 1)).encode()
    (folder / "日志 😀: a,b#c.log").write_bytes(text)
    (folder / "old.gz").write_bytes(gzip.compress(text[: text.index(b"\n", 9000)]))
    (folder / "empty.log").touch()
    table = pa.table({"word": some_words(30_000, 2)})
    pq.write_table(table, folder / "big.parquet", row_group_size=1000, use_dictionary=False)
    for day in range(small_files):
        pq.write_table(table.slice(day * 7, 9), folder / f"day-{day}.parquet")
    return [
        FileRange(str(folder / "日志 😀: a,b#c.log"), tag="text"),
        FileRange(str(folder / "日志 😀: a,b#c.log"), 1001, 5002, "text"),
        FileRange(str(folder / "old.gz"), 33, tag="text"),
        FileRange(str(folder / "empty.log"), tag="text"),
        *sorted(map(str, folder.glob("*.parquet"))),
        table.slice(5, 3000),
    ]


def contents(result):
    """All of a result that must not depend on the runner, for the same number of partitions."""
    rows = {name: result.read(name, COUNTS).to_pylist() for name in result.outputs}
    return rows, {name: len(parts) for name, parts in result.outputs.items()}, result.counters


def files_under(folder):
    entries = hdfs_at(folder).entries(folder)
    return [f for e in entries for f in (files_under(e.path) if e.is_folder else [e.path])]


def read(path):
    with hdfs_at(path).open(path) as file:
        return file.read()


def eventually(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return outcome


def waiting_tasks(meeting):
    """The process id and container folder of each task that has met the `wait` fault."""
    found = {int(p.name.rpartition("-")[2]): p.read_text() for p in Path(meeting).glob("*-*")}
    return {pid: folder for pid, folder in found.items() if folder}


def report_of(cluster, application):
    """What the ResourceManager itself says."""
    url = f"{cluster.yarn_url}/ws/v1/cluster/apps/{application}"
    return httpx.get(url, trust_env=False, timeout=60).json()["app"]


def master_of(application):
    """The process of an application's master, once it runs."""
    for process in psutil.process_iter(["name", "cmdline"]):
        command = " ".join(process.info["cmdline"] or ())
        if process.info["name"] == "java" and "MRAppMaster" in command and application in command:
            return process
    return None
