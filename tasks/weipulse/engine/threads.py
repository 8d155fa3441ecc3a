"""Run work on every core, and stop at the first failure."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(work, item) for item in items]
        try:
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        except BaseException:
            on_failure()
            pool.shutdown(cancel_futures=True)
            raise
        return [future.result() for future in futures]
