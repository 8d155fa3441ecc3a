"""How many map and reduce tasks a job gets, and what each map task reads."""

import math
from collections import defaultdict
from collections.abc import Sequence

from weipulse.engine.job import Job
from weipulse.engine.splits import FileRange, Piece, Split, plan_splits
from weipulse.store.hdfs import hdfs_at

# A task takes seconds to start, which is as long as a quick job needs for this much input.
_WORTH_A_TASK_BYTES = 128 << 20
_MOST_SPLITS_IN_A_TASK = 8
_MOST_HOSTS = 3


def plan_tasks(
    job: Job, measured: Sequence[tuple[Piece, int]], split_bytes: int | None = None
) -> list[list[Split]]:
    """Tasks grow in number and in length together, until each is long enough to hide its start.

    A given `split_bytes` makes each split a task.
    """
    if split_bytes:
        return [[split] for split in plan_splits(measured, split_bytes)]
    size = sum(size for _, size in measured)
    wanted = max(1, 2 * round(math.sqrt(size / _WORTH_A_TASK_BYTES) / 2 + 0.25))
    # Whole files seldom fill a split exactly; without some slack they would spill into one more.
    splits = plan_splits(measured, min(job.split_bytes, math.ceil(1.1 * size / wanted) + 1))
    by_splits = max(math.sqrt(len(splits)), len(splits) / _MOST_SPLITS_IN_A_TASK)
    tasks = min(len(splits), max(wanted, math.ceil(by_splits)))
    return [splits[len(splits) * n // tasks : len(splits) * (n + 1) // tasks] for n in range(tasks)]


def count_partitions(job: Job, size: int, reducers: int | None = None) -> int:
    return job.partitions or reducers or max(1, math.ceil(size / job.partition_bytes))


def best_hosts(ranges: Sequence[FileRange]) -> list[str]:
    """The hosts that hold most of these bytes."""
    held: dict[str, float] = defaultdict(float)
    for piece in ranges:
        files = hdfs_at(piece.path)
        # A compressed file has no end, and its size is not at hand.
        length = max(1, (piece.end or piece.start + _WORTH_A_TASK_BYTES) - piece.start)
        blocks = files.hosts(piece.path, piece.start, length)
        for host in (host for block in blocks for host in set(block)):
            held[host] += length / len(blocks)
    return sorted(held, key=lambda host: -held[host])[:_MOST_HOSTS]
