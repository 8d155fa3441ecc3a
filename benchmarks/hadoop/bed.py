"""The cluster on which the Hadoop benchmarks run."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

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


@contextmanager
def running_bed() -> Iterator[Bed]:
    """Once in a process: its connection to HDFS cannot be moved to another cluster."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cluster = Cluster(folder / "cluster")
        try:
            cluster.up(workers=2, tasks_per_worker=1)
            cluster.installation.activate()
            yield Bed(folder, cluster, HadoopRunner(load_settings(folder, engine="hadoop")))
        finally:
            cluster.down()
