"""One MapReduce application, submitted and followed by pydoop's Java client."""

import logging
import queue
import re
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from weipulse import progress
from weipulse.engine.hadoop import yarn
from weipulse.errors import JobError, PermanentError

log = logging.getLogger(__name__)

_SUBMITTER = "it.crs4.pydoop.mapreduce.pipes.Submitter"
_TICK_SECONDS = 0.25
# Hadoop's client would go on trying for a quarter of an hour. One failover takes less than this.
_CONNECT_SECONDS = 10
_STATUS_SECONDS = 3
_WAITING_NOTICE_SECONDS = 60

# The lines that the client prints.
_RECONNECTING = re.compile(r"Retrying connect to server|.*Failing over to |.*Trying to failover")
_SUBMITTED = re.compile(r"Submitted application (application_\d+_\d+)")
_TRACKING = re.compile(r"The url to track the job: (\S+)")
_PROGRESS = re.compile(r" map (\d+)% reduce (\d+)%")
_ATTEMPT_LOST = re.compile(r"Task Id : (\S+), Status : (FAILED|KILLED)")
_COUNTER = re.compile(r"\t\t(.+?) ?=(\d+)$")
_REFUSED = re.compile(r"unknown queue|non-leaf queue|AccessControl|InvalidResourceRequest")


class Application:
    """`tag` is this application's alone, and finds it even before its id is known."""

    def __init__(self, name: str, tag: str, on_started: Callable[[str, str], None] | None) -> None:
        self.name = name
        self.tag = tag
        self.id: str | None = None
        self.url: str | None = None
        # Hadoop's own, such as "Reduce shuffle bytes".
        self.counters: dict[str, int] = {}
        self._on_started = on_started
        self._client: subprocess.Popen[str] | None = None
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._last_lines: deque[str] = deque(maxlen=200)
        self._may_be_live = False
        self._percent: int | None = None
        self._reconnecting_since: float | None = None

    def submit(
        self, properties: Mapping[str, str], arguments: list[str], jar: Path, scratch: Path
    ) -> None:
        settings = scratch / "job.xml"
        tags = ",".join(filter(None, [properties.get("mapreduce.job.tags"), self.tag]))
        _write_properties(settings, {**properties, "mapreduce.job.tags": tags})
        name = f"-Dmapreduce.job.name=weipulse {self.name}"
        self._may_be_live = True
        self._client = subprocess.Popen(
            ["hadoop", _SUBMITTER, "-conf", str(settings), name, *arguments],
            env=yarn.client_environment(str(jar)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            # Ctrl-C is for us to handle: it must end the application, not only its client.
            start_new_session=True,
        )
        threading.Thread(target=self._read_client, args=[self._client], daemon=True).start()

    def wait(self, on_tick: Callable[[], None]) -> str | None:
        """None after success, or else why it failed. `on_tick` ends the wait by raising."""
        assert self._client is not None
        self._follow_client(on_tick)
        if self._client.wait() == 0:
            self._may_be_live = False
            return None
        if self.id is None:
            cause = yarn.first_cause(list(self._last_lines)) or "".join(self._last_lines)[-2000:]
            if cause.startswith("java.net."):
                raise JobError(f"{yarn.UNREACHABLE} {cause}")
            refused = bool(_REFUSED.search(cause))
            self._may_be_live = not refused
            raise (PermanentError if refused else JobError)(
                f"YARN did not take {self.name}: {cause}"
            )
        # The client also gives up when it only loses sight of the application.
        while (status := yarn.status(self.id)).outcome == "UNDEFINED":
            for _ in range(int(_STATUS_SECONDS / _TICK_SECONDS)):
                on_tick()
                time.sleep(_TICK_SECONDS)
        self._may_be_live = False
        if status.outcome == "SUCCEEDED":
            return None
        return f"{status.outcome.lower()}: {status.diagnostics}"

    def stop(self) -> None:
        """Make sure that nothing of it runs on."""
        if self._client is not None:
            self._client.kill()
            self._client.wait()
        if self._may_be_live:
            log.info("Killing %s.", self.id or self.name)
            yarn.kill([self.id] if self.id else yarn.live_applications([self.tag]))
            self._may_be_live = False

    def _read_client(self, client: "subprocess.Popen[str]") -> None:
        assert client.stdout is not None
        with client.stdout:
            for line in client.stdout:
                self._lines.put(line)
        self._lines.put(None)

    def _follow_client(self, on_tick: Callable[[], None]) -> None:
        ticked = noticed = time.monotonic()
        with progress.track(self.name, 200) as advance:
            while True:
                try:
                    line = self._lines.get(timeout=_TICK_SECONDS)
                except queue.Empty:
                    line = ""
                if line is None:
                    return
                if line:
                    self._take(line, advance)
                now = time.monotonic()
                if now - ticked >= _TICK_SECONDS:
                    ticked = now
                    on_tick()
                if self.id is None and now - (self._reconnecting_since or now) > _CONNECT_SECONDS:
                    self._may_be_live = False
                    raise JobError(f"{yarn.UNREACHABLE} {self._last_lines[-1].strip()}")
                if self.id and self._percent is None and now - noticed > _WAITING_NOTICE_SECONDS:
                    noticed = now
                    log.warning(
                        "%s has not started yet. Is its queue full? %s", self.name, self.url
                    )

    def _take(self, line: str, advance: Callable[[int], None]) -> None:
        log.debug("%s", line.rstrip())
        if not line.startswith("\tat "):
            self._last_lines.append(line)
        if _RECONNECTING.match(line):
            self._reconnecting_since = self._reconnecting_since or time.monotonic()
        elif line.startswith("Submitting tokens for job"):
            self._reconnecting_since = None
        elif found := _SUBMITTED.match(line):
            self.id = found[1]
        elif found := _TRACKING.match(line):
            self.url = found[1]
            log.info("%s is %s: %s", self.name, self.id, self.url)
            if self._on_started and self.id:
                self._on_started(self.id, found[1])
        elif found := _PROGRESS.match(line):
            log.info("%s: map %s%%, reduce %s%%", self.name, found[1], found[2])
            percent = int(found[1]) + int(found[2])
            advance(percent - (self._percent or 0))
            self._percent = percent
        elif found := _ATTEMPT_LOST.match(line):
            log.info("%s: %s %s", self.name, found[1], found[2].lower())
        elif found := _COUNTER.match(line):
            self.counters[found[1]] = int(found[2])


def _write_properties(path: Path, properties: Mapping[str, str]) -> None:
    root = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = value
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
