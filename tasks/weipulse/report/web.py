"""The results page as a web application, which Airflow mounts behind its login."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, BeforeValidator, Field

from weipulse.errors import InputError, WeipulseError
from weipulse.report.render import MEDIA_TYPES, content_policy, render, render_problem
from weipulse.report.runs import find_run, shortfalls
from weipulse.report.selection import Selection, select
from weipulse.report.views import TABS
from weipulse.tabular.export import table_bytes
from weipulse.workspace import Workspace

_MOST_PAGES = 50


class _Address(BaseModel):
    view: str = "people"
    since: str = ""
    until: str = ""
    group: str = ""
    site: str = ""
    top: Annotated[
        Annotated[int, Field(ge=1, le=1000)] | None, BeforeValidator(lambda v: v or None)
    ] = None
    pages: str = Field("", max_length=20_000)
    dag: str = ""
    run: str = ""


def create_app(dependencies: Sequence[Any]) -> FastAPI:
    """`dependencies` guard every route. There are no static or docs routes to escape them."""
    app = FastAPI(dependencies=dependencies, openapi_url=None)
    app.get("/")(_page)
    app.get("/download/{table}.{file_format}")(_download)
    app.exception_handler(WeipulseError)(_explain)
    app.exception_handler(RequestValidationError)(_explain)
    return app


def _page(address: Annotated[_Address, Query()]) -> Response:
    # The page only reads, and must answer at once even when the daily jobs run on a cluster.
    workspace = Workspace.open(engine="local")
    incomplete = None
    if address.dag and address.run:
        if run := find_run(workspace.store.snapshot(), address.dag, address.run):
            address, incomplete = _address_of_run(run), run["incomplete"]
        elif address.dag == "topics_train":
            address = _Address(view="topics")
        else:
            return _html(
                render_problem("This run has no results yet: its report task has not run.")
            )
    selection, tab = _selection(workspace, address), TABS[address.view]
    if incomplete is None:
        incomplete = shortfalls(selection, about_site=tab.about_site)
    views = {address.view: tab.build(selection)}
    return _html(render(selection, views, live=True, incomplete=incomplete))


def _download(table: str, file_format: str, address: Annotated[_Address, Query()]) -> Response:
    selection = _selection(Workspace.open(engine="local"), address)
    listing = TABS[address.view].build(selection).listings.get(table)
    if listing is None or file_format not in MEDIA_TYPES:
        return _html(render_problem("There is no such table for these days."), 404)
    name = f"{listing.name}-{selection.last_day}.{file_format}"
    return Response(
        table_bytes(listing.rows, file_format),
        media_type=MEDIA_TYPES[file_format],
        headers=_headers() | {"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _address_of_run(run: dict[str, Any]) -> _Address:
    return _Address(
        view="visits" if run["site"] else "people",
        since=str(run["first_day"]),
        until=str(run["day"]),
        group=run["group"] or "",
        site=run["site"] or "",
        top=run["top"] and min(run["top"], 1000),
    )


def _selection(workspace: Workspace, address: _Address) -> Selection:
    if address.view not in TABS:
        raise InputError(f"There is no view named {address.view}.")
    pages = tuple(line.strip() for line in address.pages.splitlines() if line.strip())
    if len(pages) > _MOST_PAGES:
        raise InputError(f"Give at most {_MOST_PAGES} pages, one a line.")
    return select(
        workspace,
        address.since,
        address.until,
        group=address.group,
        site=address.site,
        top=address.top,
        pages=pages,
        about_site=TABS[address.view].about_site,
    )


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        message = " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
        return _html(render_problem(message), 400)
    return _html(render_problem(str(error)), 400 if isinstance(error, InputError) else 500)


def _html(page: str, status: int = 200) -> Response:
    return HTMLResponse(page, status, _headers())


def _headers() -> dict[str, str]:
    return {
        "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'self'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
