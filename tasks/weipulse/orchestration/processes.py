"""Start programs, and stop them with everything that they started."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

import psutil

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def start_module(
    arguments: Sequence[str], environment: Mapping[str, str], log: Path, **options: Any
) -> psutil.Popen:
    """`python -m`, in a session of its own so that Ctrl-C reaches only the starter."""
    with log.open("wb") as output:
        return psutil.Popen(
            # -P: a `dags` or `airflow` folder where the user stands must not be imported.
            [sys.executable, "-P", "-m", *arguments],
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **{"stdin": subprocess.DEVNULL, **options},
        )


def stop_trees(roots: Sequence[psutil.Process], patience: float) -> None:
    """Ask every process to end, and kill those that are left after `patience` seconds."""
    members = _with_descendants([*roots, *_in_sessions_of(roots)])
    _send(members, signal.SIGTERM)
    _, left = psutil.wait_procs(members, patience)
    left = _with_descendants(left)
    _send(left, signal.SIGKILL)
    psutil.wait_procs(left, 2)


def write_roll(path: Path, processes: Iterable[psutil.Process]) -> None:
    """The system reuses ids, so each is written with the time at which its process started."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps([[each.pid, each.create_time()] for each in processes]))
    draft.replace(path)


def survivors(roll: Path) -> list[psutil.Process]:
    found = []
    for pid, started in json.loads(roll.read_text()) if roll.exists() else ():
        with suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(pid)).create_time() == started:
                found.append(process)
    return found


@contextmanager
def interrupted_once() -> Iterator[None]:
    """Turn the first request to stop into KeyboardInterrupt. Later ones cannot cut the tidying."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        ignore_stop_signals()
        raise KeyboardInterrupt

    # Under nohup, SIGHUP is ignored and must stay so.
    hangup_ignored = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    wanted = [each for each in _STOP_SIGNALS if not (hangup_ignored and each is signal.SIGHUP)]
    before = {each: signal.signal(each, interrupt) for each in wanted}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def ignore_stop_signals() -> None:
    """Until the `interrupted_once` around the caller ends."""
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)


def last_lines(log: Path, count: int = 5) -> str:
    return "\n".join(log.read_text(errors="replace").strip().splitlines()[-count:])


def _with_descendants(roots: Sequence[psutil.Process]) -> list[psutil.Process]:
    members = list(roots)
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            members += root.children(recursive=True)
    return list(dict.fromkeys(members))


def _in_sessions_of(leaders: Sequence[psutil.Process]) -> Iterator[psutil.Process]:
    """The children of a process that has crashed are no longer its descendants."""
    sessions = {leader.pid for leader in leaders}
    for process in psutil.process_iter():
        with suppress(OSError):
            if os.getsid(process.pid) in sessions:
                yield process


def _send(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
