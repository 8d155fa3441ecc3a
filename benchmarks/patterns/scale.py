"""The balance of groups, and memory on many sessions."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.harness import INPUTS, WEIPULSE, Figure, run_command
from benchmarks.patterns import data
from weipulse.engine import Input, Job, JobResult, LocalRunner, Task
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.inputs import as_item_lists
from weipulse.patterns.mining import mine
from weipulse.patterns.request import Request
from weipulse.store.weblog_tables import TRANSACTIONS
from weipulse.workspace import Workspace

_CLICKSTREAMS = ("bms-webview-1", "bms-webview-2", "msweb")
_GROUPS, _DAYS, _PAGES = 8, 10, 20_000


def run(quick: bool) -> Iterator[Figure]:
    for name, counts in (data.QUICK_COUNTS if quick else data.COUNTS).items():
        if name in _CLICKSTREAMS:
            case = f"{name}, count {counts[0]}: slowest of {_GROUPS} groups over their mean"
            yield Figure(case, _imbalance(name, counts[0]), "x", at_most=1.5)
    sessions = 50_000 if quick else 10_000_000
    home = _home_with(sessions)
    command = [WEIPULSE, "mine", "--min-support", "0.0001", "--json", "--home", home]
    seconds, megabytes, output = run_command(command)
    answer = json.loads(output)
    assert answer["transactions"] == sessions
    case = f"`weipulse mine`, {sessions:,} generated sessions, {len(answer['itemsets']):,} itemsets"
    yield Figure(f"{case}: memory", megabytes, "MB", at_most=2000)
    yield Figure(f"{case}: time", seconds, "s")


class _TimedJob:
    def __init__(self, job: Job, seconds: dict[int, float]) -> None:
        self._job, self._seconds = job, seconds

    def __getattr__(self, name: str) -> Any:
        return getattr(self._job, name)

    def reduce(self, partition: int, batches: Iterable[pa.RecordBatch], task: Task) -> Any:
        started = time.thread_time()
        tables = list(self._job.reduce(partition, batches, task))
        self._seconds[partition] = time.thread_time() - started
        return tables


class _TimingRunner(LocalRunner):
    """Keeps the processor seconds of each reducer of its last job."""

    def run(self, job: Job, inputs: Sequence[Input], output: str | None = None) -> JobResult:
        self.seconds: dict[int, float] = {}
        return super().run(_TimedJob(job, self.seconds), inputs, output)


def _imbalance(name: str, count: int) -> float:
    baskets = Baskets([pa.table({"items": as_item_lists(data.read_baskets(name))})])
    runner, runs = _TimingRunner(threads=1), []
    for _ in range(50):
        mine(runner, baskets, Request(min_count=count, groups=_GROUPS))
        runs.append([runner.seconds[group] for group in range(_GROUPS)])
    seconds = np.min(runs, axis=0)
    return seconds.max() / seconds.mean()


def _home_with(sessions: int) -> Path:
    """Each session stays near one page of a site whose pages' popularity falls with their rank."""
    home = INPUTS / f"patterns-{sessions}"
    store = Workspace.open(home=home, store=str(home / "store")).store
    if store.snapshot().partitions(TRANSACTIONS):
        return home
    random, size = np.random.default_rng(7), sessions // _DAYS
    names = pa.array([f"/section-{page % 40}/article-{page}" for page in range(_PAGES)])
    with store.publish() as publication:
        for day in range(_DAYS):
            lengths = np.minimum(random.geometric(0.2, size), 60)
            starts = np.cumsum(np.r_[0, lengths])
            interest = np.repeat((_PAGES ** random.random(size)).astype(np.int64), lengths)
            nearby = (interest + random.geometric(0.15, starts[-1])) % _PAGES
            anywhere = (_PAGES ** random.random(starts[-1])).astype(np.int64) - 1
            pages = np.where(random.random(starts[-1]) < 0.7, nearby, anywhere)
            lists = pa.ListArray.from_arrays(starts.astype(np.int32), names.take(pages))
            table = pa.table({"session": np.arange(size) + day * size, "pages": lists})
            keys = {"site": "main", "day": date(2024, 3, 1) + timedelta(days=day)}
            publication.replace(TRANSACTIONS, keys, table)
    return home
