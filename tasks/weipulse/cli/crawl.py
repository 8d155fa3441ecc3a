"""`weipulse crawl` and `weipulse network`."""

from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weipulse.cli.options import GroupName, Home, Json, Out, Since, Until, open_workspace
from weipulse.cli.output import show
from weipulse.errors import InputError
from weipulse.window import today_in

if TYPE_CHECKING:
    from weipulse.window import Window
    from weipulse.workspace import Workspace

app = typer.Typer()
_SHOWN_EDGES = 10


class NetworkName(StrEnum):
    FOLLOWS = "follows"
    RESPONSES = "responses"


@app.command()
def crawl(
    group: GroupName = None,
    since: Since = None,
    until: Until = None,
    source: Annotated[
        str | None, typer.Option(metavar="ajax|mobile|html|api", help="Which interface to read.")
    ] = None,
    max_users: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="A trial run with this many members.")
    ] = None,
    max_requests: Annotated[
        int | None, typer.Option(min=5, metavar="N", help="A trial run of this many requests.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also read what is already complete.")
    ] = False,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Collect posts, reposts and comments from Weibo.

    By default they are yesterday's, of every group.

    Your cookie is read from WEIPULSE_COOKIE. --out lists what could not be seen in full.
    """
    from weipulse.settings import SETTINGS_FILE
    from weipulse.weibo.crawl import results, steps

    ws = open_workspace(home=home)
    window = _days_to_crawl(ws, since, until)
    names = [group] if group else [n for n, g in ws.settings.groups.items() if g.is_crawled]
    if not names:
        raise InputError(
            f"There is no group to crawl. Add one to {ws.settings.home / SETTINGS_FILE}: a line "
            "[groups.main], then a line such as seeds = [1234567890]."
        )
    summaries = [
        steps.crawl(
            ws,
            name,
            window,
            source=source,
            again=again,
            max_users=max_users,
            max_requests=max_requests,
        )
        for name in names
    ]
    if out:
        from weipulse.tabular.export import write_table

        write_table(results.everything_missing(ws.store.snapshot(), window, names), out)
    if as_json:
        is_complete = all(summary["status"] == "complete" for summary in summaries)
        show({"complete": is_complete, "groups": summaries}, as_json=True)
        return
    for summary in summaries:
        notes = summary.pop("notes")
        show(summary, notes=notes)


def _days_to_crawl(ws: "Workspace", since: str | None, until: str | None) -> "Window":
    yesterday = today_in(ws.settings.zone) - timedelta(days=1)
    first = ws.window(since or until or yesterday).first_day or yesterday
    return ws.window(first, until or max(first, yesterday))


@app.command()
def network(
    name: Annotated[
        NetworkName, typer.Argument(help="`follows`, or `responses` for reposts and comments.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a .graphml, .csv, .xlsx or .parquet file."),
    ] = None,
    since: Since = None,
    until: Until = None,
    group: GroupName = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Export follows or responses for Gephi or networkx."""
    import polars as pl

    from weipulse.weibo import networks

    ws = open_workspace(home=home)
    if name == NetworkName.RESPONSES:
        found = networks.response_network(ws.store.snapshot(), ws.window(since, until), group)
    elif since or until:
        raise InputError("Follows carry no date. Leave out --since and --until.")
    else:
        found = networks.follow_network(ws.store.snapshot(), group)
    if out:
        networks.write_network(found, out)
    facts = {"users": len(found.nodes), "links": len(found.edges), "left_out": found.left_out}
    ends = pl.col("source", "target")
    if as_json:
        show(facts, {"edges": found.edges.with_columns(ends.cast(pl.String))}, as_json=True)
        return
    names = ends.replace_strict(found.nodes["uid"], found.nodes["label"], return_dtype=pl.String)
    strongest = found.edges.head(_SHOWN_EDGES).with_columns(names)
    hint = f"Wrote {out}." if out else "--out FILE.graphml writes them all."
    show(facts, {"first_links": strongest}, notes=[hint])
