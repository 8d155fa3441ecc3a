"""One real cluster for the whole test session: two DataNodes and two NodeManagers."""

import shutil

import pytest

from tests.support import require
from weipulse.engine.hadoop import toolchain
from weipulse.engine.hadoop.cluster import Cluster


@pytest.fixture(scope="session")
def hadoop_cluster(tmp_path_factory):
    """A `Cluster`. Its `.environment` points any process, with any home, at it."""
    missing = toolchain.missing_for_hadoop() + toolchain.missing_for_pydoop()
    require(not missing, f"needs: {' '.join(dict.fromkeys(missing))}")
    cluster = Cluster(tmp_path_factory.mktemp("hadoop") / "cluster")
    try:
        cluster.up(workers=2, tasks_per_worker=1)
        yield cluster
    finally:
        cluster.down()
        # Each worker holds a copy of the shipped packages, and pytest keeps its last folders.
        for daemon in cluster.daemons:
            shutil.rmtree(daemon.folder, ignore_errors=True)
