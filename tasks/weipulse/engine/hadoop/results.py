"""Bring what a job's reducers committed on HDFS to where the caller wants it."""

import json
from collections import Counter

import pyarrow as pa

from weipulse.engine.hadoop import wire
from weipulse.engine.output import JobResult
from weipulse.engine.threads import in_threads
from weipulse.store.files import copy_file, file_system, is_hdfs
from weipulse.store.hdfs import authority, hdfs_at

_THREADS = 4


def collect(committed: str, output: str | None) -> JobResult:
    counters = _counters(committed)
    if output is None:
        return JobResult(_tables(committed), counters)
    file_system(output).remove(output)
    # Renaming works only within one name service.
    is_near = is_hdfs(output) and authority(hdfs_at(output).user_folder) == authority(committed)
    deliver = hdfs_at(committed).move if is_near else copy_file
    outputs = JobResult.in_folder(committed).outputs
    paths = [path for parts in outputs.values() for path in parts]
    in_threads(lambda path: deliver(path, output + path.removeprefix(committed)), paths, _THREADS)
    return JobResult.in_folder(output, counters)


def _counters(committed: str) -> dict[str, int]:
    files, counters = hdfs_at(committed), Counter[str]()
    for entry in files.entries(f"{committed}/{wire.COUNTERS}"):
        with files.open(entry.path) as file:
            counters.update(json.loads(file.read()))
    return {name: count for name, count in sorted(counters.items()) if count}


def _tables(committed: str) -> dict[str, list[pa.Table]]:
    outputs: dict[str, list[pa.Table]] = {}
    for entry in hdfs_at(committed).entries(f"{committed}/{wire.TABLES}"):
        for name, table in wire.read_tables(entry.path):
            outputs.setdefault(name, []).append(table)
    return dict(sorted(outputs.items()))
