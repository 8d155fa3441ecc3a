"""Each analysis on the local engine and on YARN with one and two workers (one task each), on
generated input, with equal results. Times are the sum of an analysis's jobs in one run, uploads
included. The workers share the local engine's cores, so Hadoop cannot win here: the ratios show
its overhead. Rows marked *estimate* are not measured. They carry the largest run's task time and
shuffle for each record over to more records and more tasks, and assume that both grow in
proportion and that network and disks keep up."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks.hadoop.analyses import ANALYSES, TRAINING, Analysis
from benchmarks.hadoop.bed import running_bed
from benchmarks.harness import Figure, Race
from weipulse.engine import LocalRunner
from weipulse.warmup import warm_up
from weipulse.workspace import Workspace

# The cluster of the estimates: eight workers of eight tasks.
TASKS = 64


@dataclass
class Meter:
    """A runner that notes what each job of another runner costs."""

    runner: object
    seconds: Counter = field(default_factory=Counter)
    task_seconds: float = 0
    shuffled_bytes: int = 0
    answer: object = None

    def run(self, job, inputs, output=None):
        started = time.perf_counter()
        result = self.runner.run(job, inputs, output)
        self.seconds[job.name] += time.perf_counter() - started
        # Or a later run on the same file would be spared its upload.
        self.runner.discard_uploads([path for path in inputs if isinstance(path, str)])
        if application := getattr(self.runner, "last_application", None):
            counters = Counter(application.counters)
            self.shuffled_bytes += counters["Reduce shuffle bytes"]
            for step in ("map", "reduce"):
                self.task_seconds += counters[f"Total time spent by all {step} tasks (ms)"] / 1000
        return result

    def __getattr__(self, name):
        return getattr(self.runner, name)


def measure(analysis: Analysis, size: int, runner: object) -> Meter:
    meter = Meter(runner)
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace.open(home=home)
        vars(workspace)["runner"] = meter
        meter.answer = analysis.prepare(workspace, size)()
    return meter


def against_local(case: str, hadoop: Meter, local: Meter) -> Race:
    assert hadoop.answer == local.answer, case
    return Race(case, hadoop.seconds.total(), "local engine", local.seconds.total())


def job_by_job(case: str, hadoop: Meter, local: Meter) -> Iterator[Race]:
    assert hadoop.answer == local.answer, case
    for job, seconds in hadoop.seconds.items():
        yield Race(f"{case}: job {job}, two workers", seconds, "local engine", local.seconds[job])


def sizing(
    analysis: Analysis, size: int, smallest: Meter, largest: Meter, local: Meter
) -> Iterator[Figure]:
    name, records = analysis.name, analysis.records
    task_seconds, shuffled = largest.task_seconds / size, largest.shuffled_bytes / size
    yield Figure(f"{name}: one task, its start included", 1 / task_seconds, f"{records}/s")
    yield Figure(f"{name}: shuffle for each record", shuffled, "bytes")
    start_up = smallest.seconds.total()
    saved = local.seconds.total() / size - task_seconds / TASKS
    if saved > 0:
        case = f"*estimate*, {name}: {TASKS} tasks beat this machine from"
        yield Figure(case, float(f"{start_up / saved / 1e6:.2g}"), f"million {records}")
    for label, count in (("100 million", 1e8), ("10 billion", 1e10)):
        case = f"*estimate*, {name}, {label} {records}"
        minutes = (start_up + count * task_seconds / TASKS) / 60
        yield Figure(f"{case}: {TASKS} tasks take", minutes, "min")
        yield Figure(f"{case}: shuffle", count * shuffled / 1e9, "GB")


def run(quick: bool) -> Iterator[Race | Figure]:
    warm_up()
    sizes = {a: (a.sizes[0] // 10,) if quick else a.sizes for a in (*ANALYSES, TRAINING)}
    for analysis in sizes:
        measure(analysis, analysis.sizes[0] // 10, LocalRunner())
    local = {(a, size): measure(a, size, LocalRunner()) for a in sizes for size in sizes[a]}

    def case(analysis: Analysis, size: int) -> str:
        return f"{analysis.name}, {size:,} {analysis.records}"

    with running_bed() as bed:
        for analysis in ANALYSES:
            if not quick:
                # Ships this subject's code, which happens once for each version.
                measure(analysis, analysis.sizes[0] // 10, bed.runner)
            runs = []
            for size in sizes[analysis]:
                runs.append(measure(analysis, size, bed.runner))
                here = local[analysis, size]
                yield against_local(f"{case(analysis, size)}, two workers", runs[-1], here)
            yield from job_by_job(case(analysis, size), runs[-1], here)
            yield from sizing(analysis, size, runs[0], runs[-1], here)
        (size,) = sizes[TRAINING]
        trained = measure(TRAINING, size, bed.runner)
        yield from job_by_job(case(TRAINING, size), trained, local[TRAINING, size])

        bed.cluster.stop("nodemanager-2")
        for analysis in ANALYSES[: 1 if quick else None]:
            for size in sizes[analysis]:
                alone = measure(analysis, size, bed.runner)
                here = local[analysis, size]
                yield against_local(f"{case(analysis, size)}, one worker", alone, here)
