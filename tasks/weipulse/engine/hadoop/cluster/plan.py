"""The shape of a cluster: its hosts, ports and workers."""

import random
import socket
from dataclasses import dataclass
from enum import IntEnum

from weipulse.errors import InputError, WeipulseError

LOOPBACK = "127.0.0.1"
MAX_WORKERS = 16
MASTER_MEMORY_MB = 512
# A finished job's master lingers for five seconds, and two DAGs may run at once.
_MASTERS_ON_A_WORKER = 3
# Below the ports that Linux hands to outgoing connections, which could take ours while we are down.
_FIRST_PORTS = range(20000, 32000, 50)


class Port(IntEnum):
    """Distance from the cluster's first port. Each worker has two, from WORKERS on."""

    NAMENODE = 0
    NAMENODE_WEB = 1
    RESOURCEMANAGER = 2
    RESOURCEMANAGER_WEB = 3
    SCHEDULER = 4
    TRACKER = 5
    ADMIN = 6
    WORKERS = 10


@dataclass(frozen=True)
class Plan:
    port: int
    workers: int
    tasks_per_worker: int
    task_memory_mb: int
    master: str = LOOPBACK

    def __post_init__(self) -> None:
        if self.workers > MAX_WORKERS:
            raise InputError(f"One machine can hold {MAX_WORKERS} workers, not {self.workers}.")

    @property
    def on_loopback(self) -> bool:
        return self.master == LOOPBACK

    @property
    def worker_memory_mb(self) -> int:
        return self.tasks_per_worker * self.task_memory_mb + _MASTERS_ON_A_WORKER * MASTER_MEMORY_MB

    @property
    def share_of_masters(self) -> float:
        """Application masters that filled the cluster would wait for their tasks for ever."""
        return _MASTERS_ON_A_WORKER * MASTER_MEMORY_MB / self.worker_memory_mb

    def address(self, port: Port) -> str:
        return f"{self.master}:{self.port + port}"

    def worker_ports(self, worker: int) -> range:
        first = self.port + Port.WORKERS + 2 * (worker - 1)
        return range(first, first + 2)


def taken_ports(first: int) -> list[int]:
    return [
        port for port in range(first, first + Port.WORKERS + 2 * MAX_WORKERS) if not _is_free(port)
    ]


def free_first_port() -> int:
    for first in random.SystemRandom().sample(_FIRST_PORTS, len(_FIRST_PORTS)):
        if not taken_ports(first):
            return first
    raise WeipulseError("No run of free ports was found. Choose the first with --port.")


def _is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True
