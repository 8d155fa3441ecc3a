"""`weipulse import weibo`."""

from pathlib import Path
from typing import Annotated

import typer

from weipulse.cli.options import Home, Json, open_workspace
from weipulse.cli.output import show
from weipulse.errors import InputError

_SHOWN_ROWS = 10
_LISTED_IN_JSON = 1000


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files or folders.")],
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add the imported users to this group.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=NAME",
            help="The column of a field, such as uid=作者编号. May be repeated.",
        ),
    ] = None,
    zone: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Time zone of a table's times; the 'zone' setting if unset."
        ),
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first",
            help="How to read a date such as 01/02/2024.",
            show_default=False,
        ),
    ] = None,
    as_json: Json = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="List every rejected row and skipped file in a .csv, .xlsx or .parquet file.",
        ),
    ] = None,
    home: Home = None,
) -> None:
    """Import exports of other Weibo crawlers, or any table with a user and a time."""
    from weipulse.tabular.export import FORMATS, write_table
    from weipulse.weibo.importers.steps import import_files

    if out and out.suffix.lower().lstrip(".") not in FORMATS:
        raise InputError(f"Cannot tell how to write {out}: end it with .csv, .xlsx or .parquet.")
    if out and out.resolve() in {path.resolve() for path in paths}:
        raise InputError(
            f"--out would overwrite {out}, which is being imported. Name another file."
        )
    imported = import_files(
        open_workspace(home=home),
        paths,
        group=group,
        columns=_columns(column or []),
        zone=zone,
        day_first=day_first,
    )
    left_out = imported.left_out
    if out:
        write_table(left_out, out)
    shown = left_out.head(_LISTED_IN_JSON if as_json else _SHOWN_ROWS)
    notes = []
    if len(shown) < len(left_out):
        notes.append(
            f"First {len(shown):,} of {len(left_out):,}. {out or '--out FILE'} lists them all."
        )
    if as_json:
        show(imported.counts, {"left_out": shown}, as_json=True, notes=notes)
        return
    counts = imported.counts
    unused = {name for name in ("reasons", "follows_added", "skipped_files") if not counts[name]}
    unused |= set() if counts["profiles"]["read"] else {"profiles"}
    facts = {name: value for name, value in counts.items() if name not in unused}
    show(facts, {"left_out": shown} if len(shown) else None, notes=notes)


def _columns(pairs: list[str]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise InputError(
            f"--column {malformed[0]} needs a field and a name, as in --column uid=作者编号."
        )
    return {
        field.strip().lower(): name for field, _, name in (pair.partition("=") for pair in pairs)
    }
