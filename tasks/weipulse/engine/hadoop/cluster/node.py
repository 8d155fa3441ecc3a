"""One part of a cluster that spans containers, run in the foreground."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from weipulse.engine.hadoop.cluster.control import Cluster
from weipulse.engine.hadoop.cluster.daemons import (
    MASTER_ROLES,
    STOP_SECONDS,
    WORKER_ROLES,
    Daemon,
    end,
)
from weipulse.engine.hadoop.cluster.plan import MAX_WORKERS, Plan
from weipulse.engine.hadoop.pydoop_build import install_pydoop
from weipulse.errors import InputError, PermanentError


def join(cluster: Cluster, plan: Plan) -> None:
    """Write the settings that lead to the master. A client needs no more."""
    home = cluster.prepare()
    with cluster.lock:
        if cluster.is_running and cluster.plan != plan:
            raise InputError("Another cluster runs in this home. Run `weipulse cluster down`.")
        cluster.configure(plan, home)
    install_pydoop(cluster.installation)


def serve_master(cluster: Cluster) -> None:
    _serve(cluster, [Daemon(cluster.folder, role) for role in MASTER_ROLES])


def serve_worker(cluster: Cluster) -> None:
    with _worker_number(cluster) as number:
        _serve(cluster, [Daemon(cluster.folder, f"{role}-{number}") for role in WORKER_ROLES])


@contextmanager
def _worker_number(cluster: Cluster) -> Iterator[int]:
    """Replicas share a volume. Each takes the lowest free number, and so finds its data again."""
    for number in range(1, MAX_WORKERS + 1):
        try:
            held = FileLock(cluster.folder / f"worker-{number}.lock").acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield number
        return
    raise PermanentError(f"{cluster.folder} already has {MAX_WORKERS} workers.")


def _serve(cluster: Cluster, daemons: list[Daemon]) -> None:
    """Ends when any daemon does, so that whatever supervises this can start it again."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    try:
        for daemon in daemons:
            daemon.start(cluster.plan, cluster.installation)
        while True:
            for daemon in daemons:
                daemon.require_running()
            time.sleep(1)
    finally:
        end(daemons, STOP_SECONDS)
