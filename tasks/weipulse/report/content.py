"""What a view holds, apart from how it looks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Listing:
    """A table. Downloads get every row and column; the page gets `shown` of each."""

    name: str
    title: str
    rows: pl.DataFrame
    explanation: str = ""
    if_empty: str = "None."
    shown_columns: Sequence[str] = ()
    shown_rows: int = 15
    # The column that gets a bar behind its numbers.
    bar: str | None = None
    half_width: bool = False
    kind = "listing"

    @property
    def shown(self) -> pl.DataFrame:
        return self.rows.head(self.shown_rows).select(self.shown_columns or pl.all())


@dataclass(frozen=True)
class Panel:
    """A chart or another block, drawn by the macro that `kind` names in `panels.html`."""

    kind: str
    title: str
    data: Any
    explanation: str = ""
    half_width: bool = False


@dataclass
class View:
    """`if_empty` is set when there is nothing to show, and says what to do next."""

    days: str = ""
    freshness: str = ""
    warnings: list[str] = field(default_factory=list)
    if_empty: str = ""
    figures: dict[str, int | float | str] = field(default_factory=dict)
    blocks: list[Listing | Panel] = field(default_factory=list)

    @property
    def listings(self) -> dict[str, Listing]:
        return {block.name: block for block in self.blocks if isinstance(block, Listing)}
