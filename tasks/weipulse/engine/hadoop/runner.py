"""Run each job as one MapReduce application on YARN."""

import logging
import math
import secrets
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from weipulse.engine.hadoop import planning, results, shipping, yarn
from weipulse.engine.hadoop.application import Application
from weipulse.engine.hadoop.failures import Failures
from weipulse.engine.hadoop.folders import WorkingFolder, short_hash
from weipulse.engine.hadoop.installation import activate
from weipulse.engine.hadoop.staging import JobFolder, Plan, stage
from weipulse.engine.hadoop.uploads import Uploads
from weipulse.engine.job import Job
from weipulse.engine.output import JobResult
from weipulse.engine.splits import FileRange, Input, measure
from weipulse.errors import JobError
from weipulse.settings import Settings
from weipulse.store.files import file_system, is_hdfs

log = logging.getLogger(__name__)

_LOGGED_COUNTERS = (
    "Launched map tasks",
    "Data-local map tasks",
    "Launched reduce tasks",
    "Reduce shuffle bytes",
    "Total time spent by all map tasks (ms)",
    "Total time spent by all reduce tasks (ms)",
)


class HadoopRunner:
    """Nothing connects until it is needed, since a process must not fork once it has."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cancelled = False
        # Told each application's id and tracking URL.
        self.on_application: Callable[[str, str], None] | None = None
        # A run first kills whatever an earlier run with the same tag left running.
        self.tag: str | None = None
        self.last_application: Application | None = None

    def run(self, job: Job, inputs: Sequence[Input], output: str | None = None) -> JobResult:
        with _exiting_on_sigterm():
            self._kill_leftovers()
            with self._planned(job, inputs, keeps_tables=not output) as plan:
                if not plan.tasks:
                    if output:
                        file_system(output).remove(output)
                    return JobResult({})
                with self._application(job) as (application, folder):
                    self._execute(plan, folder, application)
                    result = results.collect(folder.output, output or None)
        counted = application.counters
        log.info("%s: %s", job.name, {n: counted[n] for n in _LOGGED_COUNTERS if n in counted})
        log.info("%s: %s", job.name, result.counters)
        return result

    def upload(self, paths: Sequence[str]) -> dict[str, int]:
        uploads = self._uploads
        measure(paths)
        with _exiting_on_sigterm(), uploads.held([p for p in paths if not is_hdfs(p)]) as done:
            return {"files": len(paths), "uploaded": done.sent_files, "bytes": done.sent_bytes}

    def discard_uploads(self, paths: Sequence[str]) -> None:
        """Copies of files that no longer exist go too."""
        self._uploads.discard([path for path in paths if not is_hdfs(path)])

    def cancel(self) -> None:
        # A plain flag: a signal handler must not take a lock that its own thread may hold.
        self._cancelled = True

    @cached_property
    def _working(self) -> WorkingFolder:
        activate(self._settings)
        return WorkingFolder(self._settings.hadoop.folder)

    @cached_property
    def _uploads(self) -> Uploads:
        return Uploads(self._working, self._settings.home, self._check)

    def _check(self) -> None:
        if self._cancelled:
            raise JobError("The job was stopped.")

    @contextmanager
    def _planned(self, job: Job, inputs: Sequence[Input], keeps_tables: bool) -> Iterator[Plan]:
        hadoop = self._settings.hadoop
        self._check()
        measured = measure(inputs)
        split_bytes = math.ceil(hadoop.split_mb * (1 << 20)) if hadoop.split_mb else None
        tasks = planning.plan_tasks(job, measured, split_bytes)
        size = sum(size for _, size in measured)
        pieces = [piece for piece, _ in measured + measure(job.side_data)]
        paths = [piece.path for piece in pieces if isinstance(piece, FileRange)]
        located = {path: self._working.qualified(path) for path in paths if is_hdfs(path)}
        partitions = planning.count_partitions(job, size, hadoop.reducers)
        with self._uploads.held([path for path in paths if not is_hdfs(path)]) as uploaded:
            yield Plan(job, tasks, partitions, located | uploaded.copies, keeps_tables)

    def _execute(self, plan: Plan, folder: JobFolder, application: Application) -> None:
        hadoop, name = self._settings.hadoop, plan.job.name
        software = shipping.ship(
            plan.job, self._working, folder.path, bool(hadoop.environment), self._check
        )
        properties, arguments = stage(plan, folder, software, hadoop)
        originals = {copy: path for path, copy in plan.located.items()}
        failures = Failures(name, folder.failures, originals)

        def on_tick() -> None:
            self._check()
            failures.check()

        self._check()
        log.info("%s: %d map tasks, %d reduce tasks", name, len(plan.tasks), plan.partitions)
        with tempfile.TemporaryDirectory() as scratch:
            application.submit(properties, arguments, shipping.pydoop_jar(), Path(scratch))
            trouble = application.wait(on_tick)
        if trouble or not self._working.files.exists(f"{folder.output}/_SUCCESS"):
            on_tick()
            outcome = trouble or "ended without committing its output."
            raise JobError(f"{name} ({application.id}) {outcome}\n{failures.latest}".strip())

    def _lineage(self) -> str:
        """Two homes on one cluster may well use the same tag."""
        return short_hash(str(self._settings.home), self.tag) if self.tag else "untagged"

    def _kill_leftovers(self) -> None:
        """A job's folder outlives the run only if the run died, so YARN is seldom asked."""
        jobs = f"{self._working.path}/jobs"
        if not self.tag:
            return
        paths = [entry.path for entry in self._working.files.entries(jobs)]
        left = [JobFolder(path) for path in paths if path.startswith(f"{jobs}/{self._lineage()}-")]
        if left:
            orphans = yarn.live_applications([folder.tag for folder in left])
            for orphan in orphans:
                log.warning("Killing %s, which an earlier try left running.", orphan)
            yarn.kill(orphans)
            for folder in left:
                self._working.files.remove(folder.path)

    @contextmanager
    def _application(self, job: Job) -> Iterator[tuple[Application, JobFolder]]:
        folder = JobFolder(
            self._working.claim("jobs", f"{self._lineage()}-{secrets.token_hex(12)}")
        )
        application = self.last_application = Application(job.name, folder.tag, self.on_application)
        try:
            yield application, folder
        finally:
            try:
                application.stop()
                self._working.files.remove(folder.path)
            except JobError as error:
                log.warning("Could not clean up after %s: %s", application.id or job.name, error)


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """By default SIGTERM would end us at once, and leave the application running.

    A handler that someone else has set, as Airflow does, is left to call `cancel`.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
