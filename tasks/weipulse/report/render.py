"""Fill the templates, for the live page and for the saved file."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from weipulse.report.cells import cell_text, shortened
from weipulse.report.content import Listing, View
from weipulse.report.selection import Selection
from weipulse.report.views import TABS
from weipulse.tabular.export import table_bytes

MEDIA_TYPES = {
    "csv": "text/csv;charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# A saved file must stay small enough to mail.
MOST_EMBEDDED_ROWS = 1000


@cache
def _asset(name: str) -> str:
    return (files("weipulse.report") / "templates" / name).read_text(encoding="utf-8")


@cache
def content_policy() -> str:
    """Only our own script may run, and nothing may be fetched: the page has Airflow's login."""
    script = b64encode(hashlib.sha256(_asset("page.js").encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'unsafe-inline'; "
        "img-src data:; form-action 'self'; base-uri 'none'"
    )


def _embedded(listing: Listing, file_format: str) -> str:
    content = table_bytes(listing.rows.head(MOST_EMBEDDED_ROWS), file_format)
    return f"data:{MEDIA_TYPES[file_format]};base64,{b64encode(content).decode()}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("weipulse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"cell": cell_text, "shortened": shortened, "embedded": _embedded}
    templates.globals |= {
        "asset": _asset,
        "content_policy": content_policy,
        "formats": list(MEDIA_TYPES),
        "most_embedded_rows": MOST_EMBEDDED_ROWS,
        "tabs": TABS,
    }
    return templates


def render(
    selection: Selection, views: Mapping[str, View], *, live: bool, incomplete: Sequence[str] = ()
) -> str:
    listings = [listing for view in views.values() for listing in view.listings.values()]
    uids = {
        u
        for each in listings
        if "uid" in each.rows
        for u in each.rows["uid"].head(MOST_EMBEDDED_ROWS)
    }
    made = selection.local_time(datetime.now(UTC))
    return _fill(
        "page.html",
        selection=selection,
        views=views,
        live=live,
        incomplete=incomplete,
        made=made,
        uids=sorted(uids),
    )


def render_problem(message: str) -> str:
    return _fill("problem.html", message=message)


def _fill(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
