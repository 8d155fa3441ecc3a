"""`weipulse import logs`."""

from pathlib import Path
from typing import Annotated

import typer

from weipulse.cli.options import Engine, Home, Json, Out, SiteName, open_workspace
from weipulse.cli.output import show
from weipulse.errors import InputError

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="PATH...", help="Files or folders; the site's `logs` setting if none."),
]
Format = Annotated[
    str | None,
    typer.Option("--format", metavar="TEXT", help="The server's LogFormat or log_format."),
]
Month = Annotated[
    str | None, typer.Option(metavar="YYYY-MM", help="For times with no year or month.")
]
Afresh = Annotated[
    bool, typer.Option("--afresh", help="Replace everything stored of the site with these logs.")
]


def command(
    paths: Paths = None,
    site: SiteName = None,
    log_format: Format = None,
    month: Month = None,
    afresh: Afresh = False,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Add the new lines of access logs, and bring the sessions up to date."""
    from weipulse.weblogs import results, sites
    from weipulse.weblogs.steps import import_logs
    from weipulse.window import Window

    site = sites.choose_site(open_workspace(home=home).settings, site)
    flags = {site: {"log_format": log_format, "log_month": month}}
    ws = open_workspace(home=home, engine=engine, sites=flags)
    chosen = paths or sites.site_settings(ws.settings, site).logs
    if not chosen:
        raise InputError(f"Name the log files or folders, or set `logs` under [sites.{site}].")
    imported = import_logs(ws, chosen, site, afresh=afresh)
    notes = imported.pop("faults") + imported.pop("advice")
    if not imported["read"] and not notes:
        notes.append(f"There are no log lines in {', '.join(map(str, chosen))}.")
    if imported["rejected_by_reason"].keys() - {"unfinished"}:
        notes.append("`weipulse sessions --list unparsed` gives the rejected lines' numbers.")
    if "unfinished" in imported["rejected_by_reason"]:
        notes.append("An unfinished last line is left for the import after it is complete.")
    meaning = sites.reading_rules(ws.settings, site).meaning
    notes += results.caveats(ws.store.snapshot(), site, Window(), meaning)
    show(imported, as_json=as_json, out=out, notes=notes)
