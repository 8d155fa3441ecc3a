"""Start, find and stop the Java processes of a cluster."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from weipulse.engine.hadoop import toolchain
from weipulse.engine.hadoop.cluster.configuration import QUICK_JVM, listening_host
from weipulse.engine.hadoop.cluster.distribution import LOOPBACK_LIBRARY
from weipulse.engine.hadoop.cluster.plan import Plan
from weipulse.engine.hadoop.installation import Installation
from weipulse.errors import WeipulseError

STOP_SECONDS = 3
# The NameNode may need formatting, which the ResourceManager need not wait for.
MASTER_ROLES = ("resourcemanager", "namenode")
WORKER_ROLES = ("datanode", "nodemanager")
_CLASSES = {
    "namenode": "org.apache.hadoop.hdfs.server.namenode.NameNode",
    "datanode": "org.apache.hadoop.hdfs.server.datanode.DataNode",
    "resourcemanager": "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
    "nodemanager": "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
}


@dataclass(frozen=True)
class Daemon:
    """`name` is a role, with the worker's number if it has one: `namenode`, `datanode-2`."""

    cluster_folder: Path
    name: str

    @property
    def role(self) -> str:
        return self.name.partition("-")[0]

    @property
    def worker(self) -> int:
        return int(self.name.partition("-")[2])

    @property
    def folder(self) -> Path:
        return self.cluster_folder / self.name

    @property
    def log(self) -> Path:
        return self.cluster_folder / "logs" / f"{self.name}.log"

    @property
    def _record(self) -> Path:
        return self.cluster_folder / "running" / self.name

    def process(self) -> psutil.Process | None:
        """The recorded process, unless it has ended or its id now belongs to another."""
        try:
            process = psutil.Process(int(self._record.read_text()))
            return process if self._log_option in process.cmdline() else None
        except (FileNotFoundError, ValueError, psutil.Error):
            return None

    def start(self, plan: Plan, hadoop: Installation) -> None:
        if self.process():
            return
        for folder in (self.log.parent, self._record.parent):
            folder.mkdir(exist_ok=True)
        command = self._java(hadoop)
        environment = _environment(plan, hadoop)
        if self.role == "namenode" and not (self.folder / "current" / "VERSION").exists():
            # With no edits either, there is at most what an interrupted format left.
            if not any(self.folder.glob("current/edits*")):
                shutil.rmtree(self.folder, ignore_errors=True)
            formatting = [*command, "-format", "-nonInteractive"]
            toolchain.run_tool(f"format HDFS (see {self.log})", formatting, None, environment)
        with self.log.with_suffix(".out").open("wb") as output:
            started = psutil.Popen(
                [*command, *self._own_properties(plan)],
                cwd=self.cluster_folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._record.write_text(str(started.pid))

    def require_running(self) -> None:
        if not self.process():
            raise WeipulseError(f"The {self.name} stopped. {self.log} ends:\n{self._last_words()}")

    def _last_words(self) -> str:
        files = [self.log, self.log.with_suffix(".out")]
        texts = [file.read_text(errors="replace") for file in files if file.exists()]
        lines = "\n".join(texts).splitlines()
        return toolchain.last_lines("\n".join(line for line in lines if " INFO " not in line))

    @property
    def _log_option(self) -> str:
        return f"-Dhadoop.log.file={self.log}"

    def _java(self, hadoop: Installation) -> list[str]:
        share = hadoop.home / "share"
        return [
            str(hadoop.java_home / "bin" / "java"),
            "-Xmx768m",
            *QUICK_JVM.split(),
            "-XX:+IgnoreUnrecognizedVMOptions",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-Djava.net.preferIPv4Stack=true",
            "-Dhadoop.root.logger=INFO,file",
            self._log_option,
            f"-Dyarn.log.dir={self.log.parent}",
            f"-Djava.io.tmpdir={self.cluster_folder / 'tmp'}",
            "-cp",
            f"{hadoop.conf}:{share}:{share / 'jars' / '*'}",
            _CLASSES[self.role],
        ]

    def _own_properties(self, plan: Plan) -> list[str]:
        if self.role == "datanode":
            return [f"-Ddfs.datanode.data.dir={self.folder.as_uri()}"]
        if self.role == "nodemanager":
            port, web_port = plan.worker_ports(self.worker)
            return [
                f"-Dyarn.nodemanager.address={listening_host(plan)}:{port}",
                f"-Dyarn.nodemanager.webapp.address={listening_host(plan)}:{web_port}",
                f"-Dyarn.nodemanager.local-dirs={self.folder / 'local'}",
                f"-Dyarn.nodemanager.log-dirs={self.folder / 'logs'}",
            ]
        return []


def _environment(plan: Plan, hadoop: Installation) -> dict[str, str]:
    """As on a real worker: a bare Python, and none of the user's variables or secrets."""
    bare_python = Path(sys.executable).resolve().parent
    path = [hadoop.program.parent, hadoop.java_home / "bin", bare_python, "/usr/bin", "/bin"]
    environment = hadoop.environment | {"PATH": os.pathsep.join(map(str, path)), "LANG": "C.UTF-8"}
    if plan.on_loopback:
        environment["LD_PRELOAD"] = str(hadoop.home / LOOPBACK_LIBRARY)
    return environment


def end(daemons: list[Daemon], grace_seconds: float) -> None:
    """Stop daemons together with their containers, and kill what is left after the grace."""
    running = [process for daemon in daemons if (process := daemon.process())]
    doomed = running + [process for daemon in daemons for process in _containers(daemon)]
    if grace_seconds:
        for process in running:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
        _wait(running, grace_seconds)
        doomed += [process for daemon in daemons for process in _containers(daemon)]
    for process in doomed:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    _wait(doomed, 10)


def _containers(daemon: Daemon) -> list[psutil.Process]:
    """Containers outlive a NodeManager that crashed, so they are known by what it gave them."""
    if daemon.role != "nodemanager":
        return []
    own = f"{daemon.folder / 'local'}/"
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("LOCAL_DIRS", "").startswith(own)
    ]


def _wait(processes: list[psutil.Process], seconds: float) -> None:
    """Unlike `psutil.wait_procs`, this does not wait for a parent to collect the dead."""
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)


def _is_alive(process: psutil.Process) -> bool:
    try:
        dead = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        return process.is_running() and not dead
    except psutil.NoSuchProcess:
        return False
