"""`weipulse active`."""

from typing import Annotated

import typer

from weipulse.cli.options import Engine, GroupName, Home, Json, Out, Since, Until, open_workspace
from weipulse.cli.output import show

app = typer.Typer()


@app.command()
def active(
    since: Since = None,
    until: Until = None,
    top: Annotated[int | None, typer.Option(metavar="M", help="How many users to list.")] = None,
    group: GroupName = None,
    weights: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="POST REPOST COMMENT", help="What each kind adds to a score."),
    ] = None,
    noticed: Annotated[
        bool, typer.Option("--noticed", help="List who is most reposted and commented on.")
    ] = False,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Rank the most active users."""
    from weipulse.activity.results import ranking

    names = ("post_weight", "repost_weight", "comment_weight")
    chosen = dict(zip(names, weights, strict=True)) if weights else None
    workspace = open_workspace(home=home, engine=engine, activity=chosen)
    window = workspace.window(since, until)
    found = ranking(workspace, window, group, top)
    tables = {"users": found.noticed if noticed else found.users}
    notes = []
    if not found.events:
        notes.append(
            f"No posts, reposts or comments are stored for {window}. "
            "Add some with `weipulse crawl` or `weipulse import weibo PATH`."
        )
    if len(found.unsure):
        tables["not_seen_whole"] = found.unsure
        notes.append(
            f"Counts are only lower bounds for {len(found.unsure):,} of the users, "
            "so any of them could rank higher."
        )
    facts = {"window": str(window), "events": found.events, "active_users": found.active_users}
    show(facts, tables, as_json=as_json, out=out, notes=notes)
