"""What every benchmark uses: timing, peak memory, and the rows that it reports."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED_DATA = CHECKOUT.parent / "shared" / "data"
# Generated inputs are kept between runs.
INPUTS = Path(tempfile.gettempdir()) / "weipulse-benchmarks"
WEIPULSE = str(Path(sys.executable).with_name("weipulse"))


@dataclass(frozen=True)
class Race:
    """Seconds for weipulse and for a peer on the same input. `target` is the least ratio."""

    case: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None = None


@dataclass(frozen=True)
class Figure:
    """Any other measurement, with the bound that it should keep."""

    case: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None


def best_of(work: Callable[[], T], runs: int = 3, warm_up: bool = True) -> tuple[float, T]:
    """The shortest time, and the result, which the caller should check against the peer's."""
    if warm_up:
        work()
    times = []
    for _ in range(runs):
        result = None
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def run_command(
    command: Sequence[str | Path], env: dict[str, str] | None = None
) -> tuple[float, float, str]:
    """Seconds, peak resident megabytes and the output of a whole process."""
    # A child's peak starts at its parent's, so a small process in between does the measuring.
    measurer = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "code = subprocess.call(sys.argv[1:]);"
        "print(f'\\n{time.perf_counter() - started}',"
        "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
    )
    done = subprocess.run(
        [sys.executable, "-c", measurer, *map(str, command)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        cwd=CHECKOUT,
    )
    if done.returncode:
        raise RuntimeError(f"{command} exited {done.returncode}: {done.stderr[-2000:]}")
    output, _, measured = done.stdout.rstrip("\n").rpartition("\n")
    seconds, kilobytes = measured.split()
    return float(seconds), int(kilobytes) / 1024, output
