"""`weipulse mine`, `rules`, `recommend` and `links`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weipulse.cli.options import Engine, Home, Json, Out, Since, SiteName, Until, open_workspace
from weipulse.cli.output import show
from weipulse.errors import InputError

if TYPE_CHECKING:
    from weipulse.patterns.results import Patterns
    from weipulse.workspace import Workspace

app = typer.Typer()

Support = Annotated[
    str | None,
    typer.Option("--min-support", metavar="S", help="A share such as 0.01 or 1%; else chosen."),
]
MaxLength = Annotated[int | None, typer.Option(metavar="L", help="The most items in a pattern.")]


@app.command()
def mine(
    file: Annotated[
        Path | None, typer.Argument(help="A basket a line, or a table; else the stored sessions.")
    ] = None,
    support: Support = None,
    min_count: Annotated[int | None, typer.Option(metavar="N", help="A number of baskets.")] = None,
    closed: Annotated[
        bool, typer.Option("--closed", help="Only sets with no superset of the same count.")
    ] = False,
    maximal: Annotated[
        bool, typer.Option("--maximal", help="Only sets with no frequent superset.")
    ] = False,
    max_length: MaxLength = None,
    max_itemsets: Annotated[
        int | None, typer.Option(metavar="N", help="Stop, and keep nothing, past this many.")
    ] = None,
    groups: Annotated[int | None, typer.Option(metavar="N", help="PFP's groups of items.")] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What stands between items; or space, tab.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="A long table's basket column.")
    ] = None,
    item_column: Annotated[
        str | None, typer.Option("--item", metavar="COLUMN", help="A long table's item column.")
    ] = None,
    site: SiteName = None,
    since: Since = None,
    until: Until = None,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Find frequent itemsets in sessions, or any baskets."""
    if closed and maximal:
        raise InputError("Choose --closed or --maximal, not both.")
    if file and (site or since or until):
        raise InputError("--site, --since and --until choose stored sessions. Leave out the file.")
    from weipulse.patterns import mining, sessions
    from weipulse.patterns.basket_files import read_baskets
    from weipulse.patterns.request import Request
    from weipulse.store.weblog_tables import TRANSACTIONS

    chosen = {"max_itemsets": max_itemsets, "groups": groups}
    workspace = open_workspace(home=home, engine=engine, patterns=chosen)
    settings = workspace.settings.patterns
    kind: Any = "closed" if closed else "maximal" if maximal else "all"
    request = Request(support, min_count, kind, max_length, settings.max_itemsets, settings.groups)
    notes = [f"Only sets of up to {max_length} items are listed."] if max_length else []
    if file:
        baskets, layout = read_baskets(
            file, separator=separator, id_column=id_column, item_column=item_column
        )
        source = {"read_as": layout}
    else:
        window, site = workspace.window(since, until), sessions.choose_site(workspace, site)
        files = workspace.store.snapshot().files(TRANSACTIONS, window, site=site)
        baskets, source = sessions.as_baskets(files), {"site": site, "window": str(window)}
        notes += sessions.window_notes(window, has_sessions=bool(files))
    mined = mining.mine(workspace.runner, baskets, request, workspace.settings.threads)
    facts = source | {
        "transactions": mined.transactions,
        "min_count": mined.min_count,
        "kind": kind,
    }
    show(facts, {"itemsets": mined.itemsets}, as_json=as_json, out=out, notes=mined.notes + notes)


@app.command()
def rules(
    support: Support = None,
    confidence: Annotated[
        str | None, typer.Option("--min-confidence", metavar="C", help="Such as 0.5 or 50%.")
    ] = None,
    max_length: MaxLength = None,
    site: SiteName = None,
    since: Since = None,
    until: Until = None,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """List which pages go with which, strongest first."""
    chosen = {"support": support, "confidence": confidence, "max_length": max_length}
    workspace = open_workspace(home=home, engine=engine, patterns=chosen)
    found, facts, notes = _current(workspace, site, since, until)
    facts["min_confidence"] = found.facts["min_confidence"]
    show(facts, {"rules": found.rules()}, as_json=as_json, out=out, notes=notes)


@app.command()
def recommend(
    pages: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PAGE]...", help="What a visitor has seen; else the whole table."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="How many pages.")] = 5,
    support: Support = None,
    site: SiteName = None,
    since: Since = None,
    until: Until = None,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Recommend pages to a visitor.

    With no page, give the whole table, for a web server to use.
    """
    workspace = open_workspace(home=home, engine=engine, patterns={"support": support})
    found, facts, notes = _current(workspace, site, since, until)
    table = found.recommend(pages, top) if pages else found.recommendation_table
    if pages and "popular" in table["basis"]:
        enough = "No more patterns hold" if "pattern" in table["basis"] else "No pattern holds"
        notes.insert(0, f"{enough} these pages, so the most popular pages are given instead.")
    show(facts, {"recommendations": table}, as_json=as_json, out=out, notes=notes)


@app.command()
def links(
    sections: Annotated[
        bool, typer.Option("--sections", help="List only how sections are visited together.")
    ] = False,
    support: Support = None,
    site: SiteName = None,
    since: Since = None,
    until: Until = None,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Suggest links between pages that go together."""
    workspace = open_workspace(home=home, engine=engine, patterns={"support": support})
    found, facts, notes = _current(workspace, site, since, until)
    tables = {} if sections else {"links": found.links()}
    show(facts, tables | {"sections": found.sections()}, as_json=as_json, out=out, notes=notes)


def _current(
    workspace: "Workspace", site: str | None, since: str | None, until: str | None
) -> tuple["Patterns", dict[str, Any], list[str]]:
    from weipulse.patterns import sessions

    window, site = workspace.window(since, until), sessions.choose_site(workspace, site)
    found = sessions.current(workspace, site, window)
    facts = {name: found.facts[name] for name in ("window", "transactions", "min_count")}
    notes = sessions.window_notes(window, has_sessions=bool(facts["transactions"]))
    return found, {"site": site, **facts}, found.notes + notes
