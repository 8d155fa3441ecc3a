"""Run work on every core, and stop at the first failure."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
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
    failures: list[BaseException] = []

    def give_up(failure: BaseException) -> None:
        failures.append(failure)
        waiting.clear()
        on_failure()

    def work_while_any_waits() -> None:
        try:
            for place, item in _drained(waiting):
                results[place] = work(item)
        except BaseException as failure:
            give_up(failure)

    lanes = [_pool(os.getpid()).submit(work_while_any_waits) for _ in range(threads - 1)]
    try:
        # If this thread only waited, two of the others would often be woken on one core.
        work_while_any_waits()
        wait(lanes)
    except BaseException as interruption:
        # The work was already told to stop, so whoever interrupts now will wait no longer.
        if failures:
            raise
        give_up(interruption)
        wait(lanes)
    if failures:
        # Ctrl-C or a time-out matters more than the error that it may have followed.
        raise next((f for f in failures if not isinstance(f, Exception)), failures[0])
    return [results[place] for place in range(len(items))]


def _drained(shared: deque[T]) -> Iterator[T]:
    with suppress(IndexError):
        while True:
            yield shared.popleft()
