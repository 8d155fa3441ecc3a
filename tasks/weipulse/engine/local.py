"""Run a job in this process, on threads."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from weipulse import progress
from weipulse.engine.job import Job, Task
from weipulse.engine.output import JobResult, closing_beside, write_outputs
from weipulse.engine.shuffle import Shuffle
from weipulse.engine.splits import Input, Split, measure, plan_splits
from weipulse.engine.threads import available_cores, in_threads
from weipulse.errors import JobError
from weipulse.store.files import file_system

log = logging.getLogger(__name__)
T = TypeVar("T")


class LocalRunner:
    """`split_bytes` and `partitions` are chosen from the input's size unless they are given."""

    def __init__(
        self,
        threads: int | None = None,
        memory_budget: int = 512 << 20,
        spill_folder: Path | None = None,
        split_bytes: int | None = None,
        partitions: int | None = None,
    ) -> None:
        self.threads = threads or available_cores()
        self._memory_budget = memory_budget
        self._spill_folder = spill_folder
        self._split_bytes = split_bytes
        self._partitions = partitions
        self._cancelled = threading.Event()

    def run(self, job: Job, inputs: Sequence[Input], output: str | None = None) -> JobResult:
        measured = measure(inputs)
        size = sum(size for _, size in measured)
        splits = plan_splits(measured, self._split_bytes or self._even_split_bytes(job, size))
        partitions = job.partitions or self._partitions or self._enough_partitions(job, size)
        if output:
            file_system(output).remove(output)
        failed = threading.Event()

        def check() -> None:
            if failed.is_set() or self._cancelled.is_set():
                raise JobError(f"{job.name} was stopped.")

        task = Task(partitions, threads=max(1, self.threads // partitions), check=check)

        def until_stopped(items: Iterable[T]) -> Iterator[T]:
            for item in items:
                check()
                yield item

        def run_map(split: Split) -> None:
            for partition, batch in until_stopped(job.map(split, task)):
                shuffle.add(partition, batch)
            advance(1)

        def run_reduce(partition: int) -> list[tuple[str, pa.Table]]:
            batches = until_stopped(shuffle.take(partition))
            tables = until_stopped(job.reduce(partition, batches, task))
            if output:
                write_outputs(output, partition, tables, close_file)
            kept = list(tables)
            advance(1)
            return kept

        with (
            closing(Shuffle(task.partitions, self._memory_budget, self._spill_folder)) as shuffle,
            progress.track(job.name, len(splits) + task.partitions) as advance,
            closing_beside() as close_file,
        ):
            in_threads(run_map, splits, self.threads, failed.set)
            reduced = in_threads(run_reduce, shuffle.filled_partitions(), self.threads, failed.set)
        counters = {name: count for name, count in sorted(task.counters.items()) if count}
        log.info(
            "%s: %d splits, %d partitions, %s", job.name, len(splits), task.partitions, counters
        )
        if output:
            return JobResult.in_folder(output, counters)
        outputs: dict[str, list[pa.Table]] = {}
        for name, table in (named for tables in reduced for named in tables):
            if table.num_rows:
                outputs.setdefault(name, []).append(table)
        return JobResult(dict(sorted(outputs.items())), counters)

    def upload(self, paths: Sequence[str]) -> dict[str, int]:
        """Threads read files where they are, so this only checks that they can."""
        return {"files": len(measure(paths)), "uploaded": 0, "bytes": 0}

    def discard_uploads(self, paths: Sequence[str]) -> None:
        """No copies are made."""

    def cancel(self) -> None:
        self._cancelled.set()

    def _even_split_bytes(self, job: Job, size: int) -> int:
        """Whole rounds of equal splits, so that no thread is left to finish alone."""
        rounds = max(1, -(-size // (job.split_bytes * self.threads)))
        splits = max(1, min(rounds * self.threads, size // job.least_split_bytes))
        return max(1, min(job.split_bytes, -(-size // splits)))

    def _enough_partitions(self, job: Job, size: int) -> int:
        least = min(job.split_bytes, job.least_split_bytes)
        if size <= (job.partition_bytes if job.reduces_on_threads else least):
            return 1
        return self.threads * -(-size // (job.partition_bytes * self.threads))
