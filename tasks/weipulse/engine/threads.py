"""Run work on every core, and stop at the first failure."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads are kept, since a new one must fault in all its memory again. A fork gets its own.

    One starts only when none is idle, and the limit leaves room for nested calls.
    """
    return ThreadPoolExecutor(4096, "weipulse")


def in_threads(
    work: Callable[[T], R],
    items: Sequence[T],
    threads: int | None = None,
    on_failure: Callable[[], None] = lambda: None,
) -> list[R]:
    """Results in the order of `items`. `on_failure` can tell work under way to give up."""
    threads = min(threads or available_cores(), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}

    def work_while_any_waits() -> None:
        while True:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            results[place] = work(item)

    lanes = [_pool(os.getpid()).submit(work_while_any_waits) for _ in range(threads)]
    try:
        for lane in wait(lanes, return_when=FIRST_EXCEPTION).done:
            lane.result()
    except BaseException:
        waiting.clear()
        on_failure()
        wait(lanes)
        raise
    return [results[place] for place in range(len(items))]
