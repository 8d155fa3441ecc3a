"""The cluster on which the Hadoop benchmarks run."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

from weipulse.engine.hadoop.cluster import Cluster
from weipulse.engine.hadoop.runner import HadoopRunner
from weipulse.settings import load_settings
from weipulse.store.files import file_system


@dataclass
class Bed:
    folder: Path
    cluster: Cluster
    runner: HadoopRunner

    def put(self, path: Path) -> str:
        """The path of a copy on HDFS."""
        target = f"{self.cluster.hdfs_url}/inputs/{path.name}"
        files = file_system(target)
        if not files.exists(target):
            with path.open("rb") as source, files.create(target) as copy:
                shutil.copyfileobj(source, copy, 8 << 20)
        return target


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    """Kept until exit, since a process's connection to HDFS cannot move to another cluster."""
    return tempfile.TemporaryDirectory()


@contextmanager
def running_bed() -> Iterator[Bed]:
    folder = Path(_scratch().name)
    cluster = Cluster(folder / "cluster")
    try:
        cluster.up(workers=2, tasks_per_worker=1)
        with mock.patch.dict(os.environ, cluster.environment):
            yield Bed(folder, cluster, HadoopRunner(load_settings(folder, engine="hadoop")))
    finally:
        cluster.down()
