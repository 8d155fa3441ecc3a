"""Print a command's result as a table or as JSON, and write it to a file."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weipulse.report.cells import SHARE_COLUMNS, cell_text

if TYPE_CHECKING:
    import polars as pl

_SHOWN_ROWS = 50
# Text from posts and logs must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(
    facts: Mapping[str, Any],
    tables: Mapping[str, "pl.DataFrame"] | None = None,
    *,
    as_json: bool = False,
    out: Path | None = None,
    notes: Sequence[str] = (),
) -> None:
    """JSON holds the facts, each table by its name, and the notes. `out` gets the first table."""
    tables = tables or {}
    if out:
        import polars as pl

        from weipulse.tabular.export import write_table

        write_table(next(iter(tables.values())) if tables else pl.json_normalize(dict(facts)), out)
    if as_json:
        print(_as_json({**facts, **({"notes": list(notes)} if notes else {})}, tables))
        return
    for name, value in facts.items():
        _print_fact(name, value)
    for name, table in tables.items():
        _print_table(name, table)
    for note in notes:
        print(_cell(note))


def _as_json(facts: Mapping[str, Any], tables: Mapping[str, "pl.DataFrame"]) -> str:
    members = {
        name: json.dumps(value, ensure_ascii=False, default=str) for name, value in facts.items()
    }
    if tables:
        from weipulse.tabular.export import ids_as_text

        members |= {name: ids_as_text(table).write_json() for name, table in tables.items()}
    return "{" + ", ".join(f"{json.dumps(name)}: {text}" for name, text in members.items()) + "}"


def _print_fact(name: str, value: Any, indent: str = "") -> None:
    label = f"{indent}{_cell(str(name).replace('_', ' '))}"
    if not isinstance(value, Mapping):
        print(f"{label}: {_cell(value)}")
        return
    print(f"{label}:" if value else f"{label}: none")
    for inner_name, inner in value.items():
        _print_fact(inner_name, inner, indent + "  ")


def _print_table(name: str, frame: "pl.DataFrame") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from weipulse.tabular.export import ids_as_text

    title = name.replace("_", " ")
    if frame.is_empty():
        print(f"{title}: none")
        return
    shown = ids_as_text(frame.head(_SHOWN_ROWS))
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for column, kind in shown.schema.items():
        justify: Any = "right" if kind.is_numeric() else "left"
        table.add_column(Text(_cell(column.replace("_", " "))), justify=justify, overflow="fold")
    for row in shown.iter_rows(named=True):
        table.add_row(*(Text(_cell(value, column)) for column, value in row.items()))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)
    if frame.height > _SHOWN_ROWS:
        print(f"First {_SHOWN_ROWS} of {frame.height:,} rows. --out FILE or --json gives them all.")


def _cell(value: Any, column: str = "") -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float) and column in SHARE_COLUMNS:
        return cell_text(value, column)
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return _CONTROL.sub(" ", str(value))
