"""What Hadoop is told of a job: its properties, and the script that starts each task."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from weipulse.engine.hadoop.wire import Assignment
from weipulse.settings.hadoop import HadoopSettings
from weipulse.store.jvm import QUICK_START_OPTIONS

_FIXED = {
    # Never Hadoop's own local mode, and never inside the master, which pipes would bring down.
    "mapreduce.framework.name": "yarn",
    "mapreduce.job.ubertask.enable": "false",
    "mapreduce.pipes.executable.interpretor": "bash",
    "mapreduce.pipes.isjavarecordreader": "false",
    "mapreduce.pipes.isjavarecordwriter": "false",
    "mapreduce.job.output.group.comparator.class": (
        "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"
    ),
    "mapreduce.partition.keycomparator.options": "-k1,1",
    "mapreduce.map.output.compress": "false",
    # Version 2 would leave part of a failed attempt's files among the output.
    "mapreduce.fileoutputcommitter.algorithm.version": "1",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "true",
    # A task reports progress only between splits, so Hadoop would think every one a straggler.
    "mapreduce.map.speculative": "false",
    "mapreduce.reduce.speculative": "false",
    "mapreduce.client.progressmonitor.pollinterval": "100",
    "mapreduce.client.completion.pollinterval": "100",
    "yarn.client.application-client-protocol.poll-interval-ms": "50",
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
    "yarn.app.mapreduce.am.command-opts": f"-Xmx1024m {QUICK_START_OPTIONS}",
}
# With so few maps, a reducer that starts beside them takes no container from them.
_FEW_MAPS = 1


def job_properties(
    settings: HadoopSettings,
    *,
    hdfs: Sequence[str],
    splits: str,
    maps: int,
    files: Mapping[str, str],
    archives: Mapping[str, str],
) -> dict[str, str]:
    """`hdfs` lists the file systems that tasks use, the working folder's first.

    `files` and `archives` give the path on HDFS for each name in a container's folder.
    """
    # Java only moves bytes; most of a container is Python's.
    heap_mb = max(200, settings.container_memory_mb // 6)
    properties = _FIXED | {
        "fs.defaultFS": hdfs[0],
        "mapreduce.job.hdfs-servers": ",".join(hdfs),
        "pydoop.mapreduce.pipes.externalsplits.uri": splits,
        "mapreduce.job.cache.files": _links(files),
        "mapreduce.job.cache.archives": _links(archives),
        "mapreduce.task.io.sort.mb": str(min(heap_mb // 3, 1024)),
        "mapreduce.job.reduce.slowstart.completedmaps": "0" if maps <= _FEW_MAPS else "1",
    }
    for step in ("map", "reduce"):
        properties[f"mapreduce.{step}.memory.mb"] = str(settings.container_memory_mb)
        properties[f"mapreduce.{step}.java.opts"] = f"-Xmx{heap_mb}m {QUICK_START_OPTIONS}"
    if settings.queue:
        properties["mapreduce.job.queuename"] = settings.queue
    return properties | settings.properties


def as_uri(path: str) -> str:
    return quote(path, safe=":/[]")


def task_script(settings: HadoopSettings, assignment: Assignment, failures: str) -> str:
    # -S hides whatever is installed on the worker, so that the shipped packages alone are used.
    options = ["-P", "-s" if settings.environment else "-S"]
    return (
        f"assignment={shlex.quote(json.dumps(asdict(assignment)))}\n"
        f"pythons=({shlex.join(_pythons(settings))})\n"
        f"python_options=({shlex.join(options)})\n"
        f"failures={shlex.quote(as_uri(failures))}\n"
    ) + Path(__file__).with_name("task.sh").read_text()


def _pythons(settings: HadoopSettings) -> list[str]:
    """A worker uses the first that it has."""
    if settings.environment:
        return [f"{settings.environment}/bin/python"]
    if settings.python:
        return [settings.python]
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return [os.path.join(sys.base_prefix, "bin", name), name, "python3"]


def _links(paths: Mapping[str, str]) -> str:
    return ",".join(f"{as_uri(path)}#{name}" for name, path in paths.items())
