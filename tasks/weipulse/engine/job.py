"""A job is a frozen value with `map` and `reduce`, and knows nothing of where it runs."""

import base64
import json
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any, ClassVar, TypeVar

import pyarrow as pa

from weipulse.engine.shuffle import pack, unpack
from weipulse.engine.splits import Split

T = TypeVar("T")


class Task:
    """What a runner lends to `map` and `reduce`. Tasks in one process share it.

    A reducer may use `threads`. One that works long without yielding calls `check`, which raises
    if the job has been stopped.
    """

    def __init__(
        self,
        partitions: int,
        local_copies: Mapping[str, str] | None = None,
        threads: int = 1,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self.partitions, self.threads, self.check = partitions, threads, check
        self.counters: Counter[str] = Counter()
        self._local_copies = local_copies or {}
        self._loaded: dict[tuple[str, Callable[[str], Any]], Any] = {}
        self._counting = threading.Lock()
        self._loading = threading.RLock()

    def count(self, name: str, amount: int = 1) -> None:
        """Hadoop allows about a hundred names in a job, so keep them to a fixed list."""
        with self._counting:
            self.counters[name] += int(amount)

    def load(self, path: str, loader: Callable[[str], T]) -> T:
        """Load one of the job's `side_data` once. `loader` gets a path for `store.files`."""
        with self._loading:
            if (path, loader) not in self._loaded:
                self._loaded[path, loader] = loader(self._local_copies.get(path, path))
            return self._loaded[path, loader]


@dataclass(frozen=True)
class Job(ABC):
    """Fields hold None, numbers, strings, tuples of these or Arrow batches, and travel as JSON.

    The result must not depend on the splits, the number of partitions or the order of batches.
    """

    # The input that one map task, and one partition, should get at the most.
    split_bytes: ClassVar[int] = 64 << 20
    partition_bytes: ClassVar[int] = 256 << 20
    # With less input than this, a second thread costs more than it saves.
    least_split_bytes: ClassVar[int] = 256 << 10
    # Whether one reducer can keep all of `task.threads` busy.
    reduces_on_threads: ClassVar[bool] = False

    @abstractmethod
    def map(self, split: Split, task: Task) -> Iterable[tuple[int, pa.RecordBatch]]:
        """Yield batches, each with the number of its partition, below `task.partitions`."""

    @abstractmethod
    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterable[tuple[str, pa.Table]]:
        """Yield tables, each with the name of its output, such as `sessions/day=2024-03-31`.

        `batches` can be read once, in no promised order. A partition with none is not reduced.
        """

    @property
    def partitions(self) -> int | None:
        """A number of partitions that the job needs; None lets the runner choose."""
        return None

    @property
    def side_data(self) -> tuple[str, ...]:
        """The files that tasks will `load`."""
        return ()

    @property
    def name(self) -> str:
        return type(self).__name__


def job_to_json(job: Job) -> str:
    values = {field.name: getattr(job, field.name) for field in fields(job)}
    described = {"module": type(job).__module__, "name": job.name, "fields": values}
    return json.dumps(
        described, default=lambda rows: {"rows": base64.b64encode(pack(rows)).decode()}
    )


def job_from_json(text: str) -> Job:
    described = json.loads(text)
    job_class = getattr(import_module(described["module"]), described["name"])
    return job_class(**{name: _frozen(value) for name, value in described["fields"].items()})


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return unpack(base64.b64decode(value["rows"]))
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
