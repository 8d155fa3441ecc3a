"""What every runner offers."""

from collections.abc import Sequence
from typing import Protocol

from weipulse.engine.job import Job
from weipulse.engine.output import JobResult
from weipulse.engine.splits import Input


class Runner(Protocol):
    def run(self, job: Job, inputs: Sequence[Input], output: str | None = None) -> JobResult:
        """Run a job on local files, HDFS files or tables, uploading what the workers cannot see.

        `output` is a folder on either file system, replaced by the job's own; normally it is the
        store's scratch. Without it the result is held in memory.
        """

    def upload(self, paths: Sequence[str]) -> dict[str, int]:
        """Put files where workers can read them; give `files`, `uploaded` and `bytes`."""

    def discard_uploads(self, paths: Sequence[str]) -> None:
        """Delete the copies made of these files."""

    def cancel(self) -> None:
        """Stop the running job, from another thread or a signal handler. `run` then raises."""
