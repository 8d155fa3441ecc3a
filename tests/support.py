import json
import os
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import strategies as st

from weipulse.engine import JobResult, LocalRunner, Task
from weipulse.engine.job import job_from_json, job_to_json
from weipulse.engine.output import write_outputs
from weipulse.engine.shuffle import pack, unpack
from weipulse.engine.splits import measure, plan_splits
from weipulse.store.files import file_system

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED_DATA = CHECKOUT.parent / "shared" / "data"


def require(present, reason):
    """Skip on a user's machine; in CI, where everything must be there, fail."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@dataclass
class CommandResult:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


class ScrambledRunner(LocalRunner):
    """Does what a cluster may: jobs and batches travel as bytes, and arrive in any order."""

    def __init__(self, split_bytes, partitions, seed):
        super().__init__(threads=1, split_bytes=split_bytes, partitions=partitions)
        self.seed = seed

    def __repr__(self):
        return f"ScrambledRunner({self._split_bytes}, {self._partitions}, {self.seed})"

    def run(self, job, inputs, output=None):
        job = job_from_json(job_to_json(job))
        task = Task(job.partitions or self._partitions)
        splits = plan_splits(measure(inputs), self._split_bytes)
        mapped = [(p, pack(b)) for split in splits for p, b in job.map(split, task) if b.num_rows]
        random.Random(self.seed).shuffle(mapped)
        if output:
            file_system(output).remove(output)
        outputs = {}
        for partition in sorted({p for p, _ in mapped}):
            assert 0 <= partition < task.partitions
            batches = (unpack(packed) for p, packed in mapped if p == partition)
            tables = [(n, t) for n, t in job.reduce(partition, batches, task) if t.num_rows]
            if output:
                write_outputs(output, partition, tables)
            for name, table in tables:
                outputs.setdefault(name, []).append(table)
        counters = {name: count for name, count in task.counters.items() if count}
        return JobResult.in_folder(output, counters) if output else JobResult(outputs, counters)


scrambled_runners = st.builds(
    ScrambledRunner,
    split_bytes=st.sampled_from([97, 400, 3000, 1 << 20]),
    partitions=st.integers(1, 9),
    seed=st.integers(0, 99),
)


def with_runner(workspace, runner):
    """The same home, with jobs run by `runner`."""
    copy = type(workspace)(workspace.settings)
    vars(copy)["runner"] = runner
    return copy
