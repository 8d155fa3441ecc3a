"""A table as found in a file, and how its header is told from its rows."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from weipulse.errors import InputError

# A title and export details may stand above the header, within this many rows.
HEAD_ROWS = 50
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
_SURE_NAMES = 4

# True: there is a header. False: there is none. Names: the row that has most of them, if any has.
Header = bool | Container[str]
Row = Sequence[str | None]


@dataclass(frozen=True)
class Sheet:
    """Cells as they were written: not trimmed, and with empty rows among them."""

    cells: pl.DataFrame
    # Each row's line in the file. It is a function because it can cost a pass over every cell.
    lines: Callable[[], pl.Series]
    # Lines that do not parse, and so have no row.
    broken_lines: Sequence[int] = ()
    # The place of the last column that the header names, if the file has a header row.
    header_width: int | None = None

    def beyond_header(self) -> pl.Series:
        """Each row's first value to the right of the header, where a cell was split in two."""
        extra = self.cells.get_columns()[self.header_width or self.cells.width :]
        if not extra:
            return pl.Series("extra", dtype=pl.String).clear(len(self.cells))
        trimmed = [column.str.strip_chars().replace("", None) for column in extra]
        return pl.coalesce(*trimmed, eager=True).alias("extra")


def check_size(path: Path, rows: int, columns: int, size: int = 0) -> None:
    """One very wide row would make every other as wide. `size` bytes can fill as many cells."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if rows * columns > max(MAX_CELLS, size):
        raise InputError(
            f"{path} spans {rows:,} rows and {columns:,} columns, and the limit is {MAX_CELLS:,} "
            "cells. Split it, or remove any stray cells far from the rest."
        )


def counted_from(first: int, rows: int) -> Callable[[], pl.Series]:
    return lambda: pl.int_range(first, first + rows, eager=True)


@lru_cache(4096)
def plain_name(name: str | None) -> str:
    """A column's name without its letter case, full-width forms and surrounding space."""
    return unicodedata.normalize("NFKC", name or "").strip("\ufeff \t\r\n").casefold()


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


def known_names(row: Row, names: Container[str]) -> int:
    return len(
        {name for cell in row if cell and len(cell) < 100 if (name := plain_name(cell)) in names}
    )


def is_surely_header(row: Row, header: Header) -> bool:
    """Enough known names that no other row need be looked at."""
    return not isinstance(header, bool) and known_names(row, header) >= _SURE_NAMES


def find_header(head: Sequence[Row], header: Header) -> int | None:
    if header is False or not any(map(filled, head)):
        return None
    if header is True:
        widths = [filled(row) for row in head]
        usual = Counter(filter(None, widths)).most_common(1)[0][0]
        # One name may be missing: pandas writes none over its index.
        return next(i for i, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2)))
    if is_surely_header(head[0], header):
        return 0
    matches = [known_names(row, header) for row in head]
    best = matches.index(max(matches))
    # Further down, a single cell that looks like a name is more likely a value.
    is_first = not any(filled(row) >= filled(head[best]) for row in head[:best])
    return best if matches[best] >= (1 if is_first else 2) else None


def column_names(header_row: Row, width: int) -> list[str]:
    """A column with no name, or with an earlier column's, is named by its place: `column_3`."""
    names: dict[str, None] = {}
    for index in range(width):
        name = plain_name(header_row[index]) if index < len(header_row) else ""
        name = name if name and name not in names else f"column_{index + 1}"
        names[name + "_" * (name in names)] = None
    return list(names)


def under_header(grid: pl.DataFrame, header: Header, lines: Callable[[], pl.Series]) -> Sheet:
    head = grid.head(HEAD_ROWS).rows()
    found = find_header(head, header)
    first = 0 if found is None else found + 1
    cells = grid.slice(first)
    cells.columns = column_names(() if found is None else head[found], grid.width)
    named = [] if found is None else [i + 1 for i, name in enumerate(head[found]) if name]
    return Sheet(cells, lambda: lines().slice(first), header_width=max(named, default=None))
