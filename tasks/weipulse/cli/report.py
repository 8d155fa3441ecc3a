"""`weipulse report`."""

from pathlib import Path
from typing import Annotated

import typer

from weipulse.cli.options import Engine, GroupName, Home, Json, SiteName, open_workspace
from weipulse.cli.output import show
from weipulse.errors import InputError

app = typer.Typer()


@app.command()
def report(
    since: Annotated[
        str | None, typer.Option(metavar="DAY", help="First day; the last day if unset.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DAY", help="Last day; the newest with data if unset.")
    ] = None,
    group: GroupName = None,
    site: SiteName = None,
    top: Annotated[int | None, typer.Option(metavar="M", help="How many users to list.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An .html file; in the home if unset.")
    ] = None,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Write the results as one HTML file that works offline."""
    from weipulse.report.steps import write_whole_report

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so end {out} with .html.")
    workspace = open_workspace(home=home, engine=engine)
    path = write_whole_report(workspace, since, until, group=group, site=site, top=top, path=out)
    show({"report": str(path.absolute())}, as_json=as_json)
