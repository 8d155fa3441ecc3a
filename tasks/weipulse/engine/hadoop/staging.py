"""Put on HDFS all that one job's tasks will read."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from weipulse.engine.hadoop import planning, submission, wire
from weipulse.engine.hadoop.processor import python_version
from weipulse.engine.hadoop.shipping import Software
from weipulse.engine.job import Job, job_to_json
from weipulse.engine.splits import FileRange, Piece, Split
from weipulse.settings.hadoop import HadoopSettings
from weipulse.store.files import hidden_name
from weipulse.store.hdfs import authority, hdfs_at


@dataclass(frozen=True)
class JobFolder:
    path: str

    @property
    def tag(self) -> str:
        """The YARN tag of the application that works here."""
        return f"weipulse-{self.path.rpartition('/')[2]}"

    @property
    def output(self) -> str:
        return f"{self.path}/output"

    @property
    def failures(self) -> str:
        return f"{self.path}/failures"


@dataclass(frozen=True)
class Plan:
    """`located` gives, for each input file and side file, where on HDFS it is."""

    job: Job
    tasks: Sequence[Sequence[Split]]
    partitions: int
    located: Mapping[str, str]
    keeps_tables: bool


def stage(
    plan: Plan, folder: JobFolder, software: Software, settings: HadoopSettings
) -> tuple[dict[str, str], list[str]]:
    """The job's properties, and the arguments for pydoop's submitter."""
    files = hdfs_at(folder.path)
    splits, script = f"{folder.path}/splits", f"{folder.path}/task.sh"
    hdfs = [f"hdfs://{authority(path)}" for path in (folder.path, *plan.located.values())]
    side_data = {
        path: _side_name(n, path) for n, path in enumerate(dict.fromkeys(plan.job.side_data))
    }
    assignment = wire.Assignment(
        job_to_json(plan.job),
        plan.partitions,
        side_data,
        plan.keeps_tables,
        hdfs[0],
        python_version(),
    )
    files.make_folder(folder.failures)
    wire.write_map_inputs(splits, _map_inputs(plan, folder))
    with files.create(script) as file:
        file.write(submission.task_script(settings, assignment, folder.failures).encode())
    cached = {name: _present_name(plan.located[path]) for path, name in side_data.items()}
    properties = submission.job_properties(
        settings,
        hdfs=list(dict.fromkeys(hdfs)),
        splits=splits,
        maps=len(plan.tasks),
        files=cached | {"code.tar": software.code, "pydoop.jar": software.pydoop_jar},
        archives={"packages": software.packages},
    )
    program = submission.as_uri(script)
    return properties, [
        "-program",
        program,
        "-output",
        folder.output,
        "-reduces",
        str(plan.partitions),
    ]


def _map_inputs(plan: Plan, folder: JobFolder) -> list[wire.MapInput]:
    numbers = itertools.count()

    def on_hdfs(piece: Piece) -> FileRange | str:
        if isinstance(piece, FileRange):
            return replace(piece, path=plan.located[piece.path])
        path = f"{folder.path}/tables/{next(numbers)}"
        wire.write_tables(path, [("input", piece)])
        return path

    inputs = []
    for task in plan.tasks:
        splits = [[on_hdfs(piece) for piece in split.pieces] for split in task]
        ranges = [piece for split in splits for piece in split if isinstance(piece, FileRange)]
        inputs.append(wire.MapInput(splits, planning.best_hosts(ranges)))
    return inputs


def _side_name(number: int, path: str) -> str:
    """A loader may go by the suffix."""
    return f"side-{number}" + re.sub(r"[^.a-zA-Z0-9]", "", os.path.splitext(path)[1])


def _present_name(path: str) -> str:
    """A stored file that has just been replaced lives on under its hidden name."""
    return path if hdfs_at(path).exists(path) else hidden_name(path)
