"""What a job is, and the runners that run it."""

from weipulse.engine.job import Job, Task
from weipulse.engine.local import LocalRunner
from weipulse.engine.output import JobResult
from weipulse.engine.runner import Runner
from weipulse.engine.splits import FileRange, Input, Split

__all__ = ["FileRange", "Input", "Job", "JobResult", "LocalRunner", "Runner", "Split", "Task"]
