"""Progress of long work: a bar on a terminal's stderr, and nothing elsewhere."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_wanted = threading.Event()
_bar_in_use = threading.Lock()


def show_on_terminal() -> None:
    if sys.stderr.isatty():
        _wanted.set()


@contextmanager
def track(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`, which any thread may call. An inner bar defers to the outer."""
    if not _wanted.is_set() or not _bar_in_use.acquire(blocking=False):
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(label), total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _bar_in_use.release()
