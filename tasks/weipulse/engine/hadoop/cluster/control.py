"""A cluster in a folder: bring it up, ask how it is, take it down."""

import json
import os
import re
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from weipulse import progress
from weipulse.engine.hadoop import pydoop_build, toolchain
from weipulse.engine.hadoop.cluster import distribution, readiness
from weipulse.engine.hadoop.cluster.configuration import write_configuration
from weipulse.engine.hadoop.cluster.daemons import (
    MASTER_ROLES,
    STOP_SECONDS,
    WORKER_ROLES,
    Daemon,
    end,
)
from weipulse.engine.hadoop.cluster.plan import Plan, Port, free_first_port, taken_ports
from weipulse.engine.hadoop.installation import Installation, find_java
from weipulse.engine.threads import available_cores
from weipulse.errors import InputError, PermanentError, WeipulseError

_FORMAT = 1
_START_SECONDS = 240


@dataclass(frozen=True)
class Cluster:
    """Daemons are `namenode`, `resourcemanager`, `datanode-N` and `nodemanager-N`, N from 1."""

    folder: Path

    def up(
        self,
        workers: int | None = None,
        port: int | None = None,
        tasks_per_worker: int | None = None,
        task_memory_mb: int = 2048,
    ) -> None:
        """Start what is not running. Options left None stay as they were the last time."""
        home = self.prepare()
        with self.lock:
            old = self._saved_plan()
            workers = workers or (old.workers if old else 1)
            if old and workers == old.workers:
                tasks_per_worker = tasks_per_worker or old.tasks_per_worker
            plan = Plan(
                port=port or (old.port if old else free_first_port()),
                workers=workers,
                tasks_per_worker=tasks_per_worker or max(1, available_cores() // workers),
                task_memory_mb=task_memory_mb,
            )
            if old and plan.workers < old.workers:
                raise InputError(
                    f"This cluster keeps its data on {old.workers} workers, and fewer would lose "
                    f"some. To start again with nothing, run `weipulse cluster down` and delete "
                    f"{self.folder}."
                )
            running = self.is_running
            if running and plan != old:
                raise InputError(
                    "The cluster is running with other options or container memory. "
                    "Run `weipulse cluster down` first; its data is kept."
                )
            if not running:
                self.configure(self._on_free_ports(plan, chosen=port is not None), home)
            pydoop_build.install_pydoop(self.installation)
            try:
                self.start(*(daemon.name for daemon in self.daemons))
            except BaseException:
                if not running:
                    end(self.daemons, STOP_SECONDS)
                raise

    def down(self) -> int:
        """Stop everything and keep the data. Gives the number of daemons that were running."""
        if not self._saved_plan():
            return 0
        with self.lock:
            running = sum(bool(daemon.process()) for daemon in self.daemons)
            end(self.daemons, STOP_SECONDS)
        return running

    def start(self, *names: str) -> None:
        """Start single daemons, and wait until the masters know every worker that runs."""
        starting = [self.daemon(name) for name in names]
        with progress.track("Starting HDFS and YARN"):
            for daemon in starting:
                daemon.start(self.plan, self.installation)
            self._wait_until_ready(starting)

    def stop(self, *names: str) -> None:
        """Shut daemons down in good order, so that YARN knows at once."""
        end([self.daemon(name) for name in names], grace_seconds=20)

    def kill(self, *names: str) -> None:
        """End daemons as a power cut would. A NodeManager's containers die with it."""
        end([self.daemon(name) for name in names], grace_seconds=0)

    def status(self) -> dict[str, Any]:
        alive = {daemon.name: bool(daemon.process()) for daemon in self.daemons}
        ready = (
            bool(alive) and all(alive.values()) and not readiness.awaited(self.plan, self.daemons)
        )
        facts: dict[str, Any] = {
            "state": "up" if ready else "partly up" if any(alive.values()) else "down",
            "folder": str(self.folder),
        }
        if any(alive.values()):
            facts |= {
                "hdfs": self.hdfs_url,
                "yarn": self.yarn_url,
                "workers": self.plan.workers,
                "tasks_per_worker": self.plan.tasks_per_worker,
            }
            if stopped := [name for name, running in alive.items() if not running]:
                facts["stopped"] = stopped
        return facts

    @property
    def is_running(self) -> bool:
        return any(daemon.process() for daemon in self.daemons)

    @property
    def lock(self) -> FileLock:
        return FileLock(self.folder / "lock")

    @property
    def plan(self) -> Plan:
        if plan := self._saved_plan():
            return plan
        raise PermanentError(f"{self.folder} holds no cluster. Run `weipulse cluster up`.")

    @property
    def installation(self) -> Installation:
        return Installation((self.folder / "hadoop").resolve(), self.folder / "conf", find_java())

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point any process, with any home, at this cluster."""
        return self.installation.environment

    @property
    def hdfs_url(self) -> str:
        return f"hdfs://{self.plan.address(Port.NAMENODE)}"

    @property
    def yarn_url(self) -> str:
        return f"http://{self.plan.address(Port.RESOURCEMANAGER_WEB)}"

    @property
    def daemons(self) -> list[Daemon]:
        plan = self._saved_plan()
        if not plan:
            return []
        numbers = range(1, plan.workers + 1)
        workers = [f"{role}-{number}" for number in numbers for role in WORKER_ROLES]
        return [Daemon(self.folder, name) for name in (*MASTER_ROLES, *workers)]

    def daemon(self, name: str) -> Daemon:
        return {daemon.name: daemon for daemon in self.daemons}[name]

    def prepare(self) -> Path:
        """Check the machine, make the folder, and give the home of the fetched Hadoop."""
        for path in (self.folder, distribution.hadoop_home()):
            if awkward := re.search(r"""[\s:,;$'"%*?#\\]""", str(path)):
                raise InputError(
                    f"Hadoop cannot run in {path}, because of the {awkward[0]!r}. "
                    "Choose a home (--home) and a cache (XDG_CACHE_HOME) with plainer names."
                )
        missing = [] if distribution.hadoop_home().is_dir() else toolchain.missing_for_hadoop()
        if pydoop_build.installed_version() != pydoop_build.VERSION:
            missing += toolchain.missing_for_pydoop()
        toolchain.require(missing)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return distribution.fetch_hadoop()

    def _on_free_ports(self, plan: Plan, chosen: bool) -> Plan:
        taken = taken_ports(plan.port)
        if taken and chosen:
            raise InputError(f"Port {taken[0]} is in use. Choose another --port, or leave it out.")
        return replace(plan, port=free_first_port()) if taken else plan

    def configure(self, plan: Plan, hadoop_home: Path) -> None:
        (self.folder / "tmp").mkdir(exist_ok=True)
        link = self.folder / "hadoop"
        if link.resolve() != hadoop_home.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(hadoop_home)
        write_configuration(self.folder, plan, hadoop_home)
        draft = self.folder / "plan.draft"
        draft.write_text(json.dumps({"format": _FORMAT, **asdict(plan)}))
        os.replace(draft, self.folder / "plan.json")

    def _saved_plan(self) -> Plan | None:
        try:
            saved = json.loads((self.folder / "plan.json").read_text())
        except FileNotFoundError:
            return None
        if saved.pop("format") > _FORMAT:
            raise PermanentError(f"A newer weipulse made {self.folder}. Upgrade to use it.")
        return Plan(**saved)

    def _wait_until_ready(self, started: list[Daemon]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            awaited = readiness.awaited(self.plan, self.daemons)
            for daemon in started:
                daemon.require_running()
            if not awaited:
                return
            if time.monotonic() > deadline:
                raise WeipulseError(
                    f"After {_START_SECONDS} s, {awaited}. See the logs in {self.folder / 'logs'}."
                )
            time.sleep(0.3)
