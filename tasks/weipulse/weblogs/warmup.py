"""Compile the kernels for web logs by importing a few lines."""

import tempfile
from pathlib import Path

from weipulse.settings import DEFAULT_NAME, Settings
from weipulse.settings.weblogs import Site
from weipulse.weblogs.steps import import_logs
from weipulse.workspace import Workspace

_LOG = "#Fields: date time c-ip cs-uri-stem\n{}\n" + "".join(
    f"2024-03-31 10:00:00 192.0.2.{number % 100} /{number}\n" for number in range(1100)
)


def warm_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "access.log").write_text(_LOG)
        (home / "links.csv").write_text("source,target\n/1,/2\n")
        for method in ("forward", "window"):
            site = Site(transactions=method, links=home / "links.csv")
            import_logs(
                Workspace(Settings(home=home, sites={DEFAULT_NAME: site})), [home / "access.log"]
            )
