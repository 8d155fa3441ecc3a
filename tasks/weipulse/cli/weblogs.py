"""`weipulse sessions`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from weipulse.cli.options import Engine, Home, Json, Out, Since, SiteName, Until, open_workspace
from weipulse.cli.output import show

if TYPE_CHECKING:
    import polars as pl

    from weipulse.store import Snapshot
    from weipulse.window import Window

app = typer.Typer()


class Listing(StrEnum):
    ENTRIES = "entries"
    EXITS = "exits"
    STEPS = "steps"
    DAYS = "days"
    VISITS = "visits"
    VIEWS = "views"
    TRANSACTIONS = "transactions"
    UNPARSED = "unparsed"


_OVERVIEW = (Listing.ENTRIES, Listing.EXITS, Listing.STEPS)


@app.command()
def sessions(
    since: Since = None,
    until: Until = None,
    site: SiteName = None,
    listing: Annotated[
        Listing | None, typer.Option("--list", case_sensitive=False, help="One table, in full.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Rows in the overview.")] = 10,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Count a site's log lines, sessions and page flows.

    Without --list, --out writes one row for each session.
    """
    from weipulse.names import site_to_read
    from weipulse.weblogs import results, sites

    ws = open_workspace(home=home, engine=engine)
    window, site = ws.window(since, until), site_to_read(ws.settings, ws.store.snapshot(), site)
    if results.stale_days(ws.store.snapshot(), site, sites.session_rules(ws.settings, site)):
        from weipulse.weblogs.steps import sessionise

        sessionise(ws, {"site": site})
    snapshot = ws.store.snapshot()
    summary = results.summary(snapshot, site, window)
    if listing:
        tables = {listing.value: _table(listing, snapshot, site, window)}
    else:
        tables = {each.value: _table(each, snapshot, site, window).head(top) for each in _OVERVIEW}
    if out:
        from weipulse.tabular.export import write_table

        write_table(_table(listing or Listing.VISITS, snapshot, site, window), out)
    notes = results.caveats(snapshot, site, window, sites.reading_rules(ws.settings, site).meaning)
    if not summary["lines"]:
        notes.append(_why_empty(snapshot, site, window))
    if Listing.STEPS in tables and window.cuts_a_day:
        notes.append("Steps are counted over whole days.")
    show({"site": site, **summary}, tables, as_json=as_json, notes=notes)


def _table(listing: Listing, snapshot: "Snapshot", site: str, window: "Window") -> "pl.DataFrame":
    from weipulse.weblogs import results

    readers = {
        Listing.ENTRIES: results.entry_pages,
        Listing.EXITS: results.exit_pages,
        Listing.STEPS: results.steps,
        Listing.DAYS: results.by_day,
        Listing.VISITS: results.visits,
        Listing.VIEWS: results.page_views,
        Listing.TRANSACTIONS: results.transactions,
        Listing.UNPARSED: results.unparsed_lines,
    }
    return readers[listing](snapshot, site, window)


def _why_empty(snapshot: "Snapshot", site: str, window: "Window") -> str:
    from weipulse.weblogs import results

    if held := results.freshness(snapshot, site):
        return (
            f"No lines for {window}. The logs run from {held['first_day']} to {held['last_day']}."
        )
    if others := [name for name in results.sites(snapshot) if name != site]:
        return f"No logs of {site} are stored. Try --site with {' or '.join(others)}."
    return "No logs are stored yet. Add some with `weipulse import logs PATH`."
