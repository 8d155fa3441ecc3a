"""The smallest real job, with which `weipulse doctor` tries an engine."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from weipulse.engine.job import Job, Task
from weipulse.engine.runner import Runner
from weipulse.engine.splits import Split
from weipulse.errors import JobError

_NUMBERS = range(1000)
_SCHEMA = pa.schema({"number": pa.int64()})


@dataclass(frozen=True)
class AddUp(Job):
    def map(self, split: Split, task: Task) -> Iterable[tuple[int, pa.RecordBatch]]:
        return ((0, batch) for batch in split.batches())

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterable[tuple[str, pa.Table]]:
        total = sum(int(batch["number"].to_numpy().sum()) for batch in batches)
        yield "total", pa.table([[total]], schema=_SCHEMA)


def run_probe(runner: Runner) -> None:
    result = runner.run(AddUp(), [pa.table([_NUMBERS], schema=_SCHEMA)])
    totals = result.read("total", _SCHEMA)["number"].to_pylist()
    if totals != [sum(_NUMBERS)]:
        raise JobError(f"A job that should give {sum(_NUMBERS)} gave {totals}.")
