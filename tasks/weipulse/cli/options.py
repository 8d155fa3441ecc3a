"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from weipulse.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write every row to a .csv, .xlsx or .parquet file."),
]
Since = Annotated[str | None, typer.Option(metavar="DAY", help="First day, or an exact time.")]
Until = Annotated[str | None, typer.Option(metavar="DAY", help="Last day, or an exact time.")]
Engine = Annotated[str | None, typer.Option(metavar="local|hadoop", help="Where jobs run.")]
Home = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Settings and data; WEIPULSE_HOME or ~/weipulse if unset."),
]
GroupName = Annotated[str | None, typer.Option("--group", metavar="NAME", help="A group of users.")]
SiteName = Annotated[str | None, typer.Option("--site", metavar="NAME", help="A website.")]


def open_workspace(**overrides: Any) -> "Workspace":
    from weipulse.workspace import Workspace

    return Workspace.open(**overrides)
