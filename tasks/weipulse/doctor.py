"""Check a home and its engine, and say how to mend what fails."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from weipulse import progress
from weipulse.engine.probe import run_probe
from weipulse.errors import PermanentError, WeipulseError
from weipulse.settings import SETTINGS_FILE, load_settings
from weipulse.store.files import is_hdfs
from weipulse.workspace import Workspace

_LEAST_FREE_BYTES = 200 << 20

Check = Callable[[], str]


class Finding(NamedTuple):
    check: str
    outcome: Literal["ok", "failed", "skipped"]
    detail: str


def examine(home: Path | None = None, engine: str | None = None) -> Iterator[Finding]:
    """Each check builds on those before it, so the rest are skipped once one fails."""
    try:
        workspace = Workspace(load_settings(home, engine=engine))
    except (WeipulseError, OSError) as error:
        yield Finding("settings", "failed", str(error))
        return
    file = workspace.settings.home / SETTINGS_FILE
    source = str(file) if file.exists() else f"no {SETTINGS_FILE} (`weipulse init` writes one)"
    yield Finding("settings", "ok", f"{source}; the engine is {workspace.settings.engine}")
    failed = None
    for name, check in _checks(workspace).items():
        if failed:
            yield Finding(name, "skipped", f"mend '{failed}' first")
            continue
        try:
            with progress.track(f"Checking {name}"):
                finding = Finding(name, "ok", check())
        except (WeipulseError, OSError) as error:
            failed, finding = name, Finding(name, "failed", str(error))
        yield finding


def _checks(workspace: Workspace) -> dict[str, Check]:
    settings = workspace.settings
    checks: dict[str, Check] = {"home": partial(_home, settings.home)}
    if settings.engine == "hadoop" or is_hdfs(settings.store or ""):
        from weipulse.engine.hadoop import checks as hadoop

        checks |= {
            "Java": partial(hadoop.java, settings),
            "Hadoop": partial(hadoop.hadoop, settings),
            "pydoop": partial(hadoop.pydoop, settings),
        }
        if settings.engine == "hadoop":
            checks["HDFS"] = partial(hadoop.hdfs, settings)
            checks["YARN"] = partial(hadoop.resourcemanager, settings)
    return checks | {"store": partial(_store, workspace), "tiny job": partial(_job, workspace)}


def _home(home: Path) -> str:
    # A home that is yet to be made needs a parent that can be written.
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise PermanentError(
            f"Cannot write in {nearest} ({error.strerror}). Set WEIPULSE_HOME to a folder of yours."
        ) from None
    free = shutil.disk_usage(nearest).free
    if free < _LEAST_FREE_BYTES:
        raise PermanentError(
            f"Only {free >> 20} MB are free in {nearest}. Free some, or set `retention_days`."
        )
    return f"{home}, with {free / 1e9:,.1f} GB free"


def _store(workspace: Workspace) -> str:
    workspace.store.snapshot()
    return workspace.store.root


def _job(workspace: Workspace) -> str:
    started = time.perf_counter()
    run_probe(workspace.runner)
    return f"the right answer in {time.perf_counter() - started:.1f} s"
