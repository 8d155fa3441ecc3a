"""CSV and its relatives. Polars reads a regular file, and the csv module an irregular one."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.sheet import (
    HEAD_ROWS,
    MAX_COLUMNS,
    Header,
    Sheet,
    counted_from,
    known_names,
    under_header,
)

MAX_CELL_CHARACTERS = 16 << 20
_SEPARATORS = "\t,;|"
# ASCII's unit separator: with it, each line is one cell.
_NO_SEPARATOR = "\x1f"
_SAMPLE_BYTES = 1 << 18
_EXCEL_HINT = re.compile(r'\A\ufeff?"?sep=(.)"?(?=\r?\n)')
_TSV_CELL = r'(?:"(?:[^"]|"")*"|[^"\t\n][^\t\n]*|)'
_QUOTED_TSV = rf"\A(?:{_TSV_CELL}\r*[\t\n])*{_TSV_CELL}\z"

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True

    def reader(self, text: str, strict: bool = False) -> "csv.Reader":
        return csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def head(self, sample: str) -> list[list[str]]:
        return list(islice(self.reader(re.sub(r"\r(?!\n)", " ", sample)), HEAD_ROWS))


def read_delimited(data: bytes, path: Path, header: Header, separator: str | None) -> Sheet:
    """`data` is UTF-8."""
    if data.find(b"\n", 0, _SAMPLE_BYTES) < 0:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    sample = data[:_SAMPLE_BYTES].decode("utf-8-sig", "ignore")
    if hint := _EXCEL_HINT.match(sample):
        separator, sample = hint[1], sample[hint.end() :]
        data = data[data.index(b"\n") :]
    dialect = _Dialect(separator or _find_separator(sample, header))
    if dialect.separator == _NO_SEPARATOR or (dialect.separator == "\t" and _bare_quotes(data)):
        dialect = replace(
            dialect, quoted=path.suffix.lower() == ".csv" and dialect.separator != "\t"
        )
    head = dialect.head(sample)
    width = _checked_width(head, path)
    # Polars takes a quote after a space as part of the text.
    if f'{dialect.separator} "' not in re.sub(r'(?<! )"[^"]*"', "", sample):
        with suppress(pl.exceptions.PolarsError):
            grid = _read_regular(data, dialect, width)
            return under_header(grid, header, lambda: _first_lines(grid))
    grid, lines = _read_irregular(data.decode("utf-8-sig"), dialect, path)
    return under_header(grid, header, lambda: lines)


def _find_separator(sample: str, header: Header) -> str:
    def evidence(separator: str) -> tuple[int, float]:
        rows = [row for row in _Dialect(separator, separator != "\t").head(sample) if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0, 0
        names = 0 if isinstance(header, bool) else max(known_names(row, header) for row in rows)
        split, regular = widths.total() / len(rows), max(widths.values()) / len(rows)
        return (names if names > 1 else 0), (split + regular / 10 if split >= 0.5 else 0)

    found = {separator: evidence(separator) for separator in _SEPARATORS if separator in sample}
    best = max(found, key=found.__getitem__, default=None)
    return best if best and any(found[best]) else _NO_SEPARATOR


def _bare_quotes(data: bytes) -> bool:
    """Excel quotes a TSV's cells as it does a CSV's, but most programs write them as they are."""
    return b'"' not in data or not pl.Series([data]).cast(pl.String).str.contains(_QUOTED_TSV)[0]


def _checked_width(rows: list[list[str]], path: Path) -> int:
    width = max(map(len, rows), default=0)
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    return max(width, 1)


def _read_regular(data: bytes, dialect: _Dialect, width: int) -> pl.DataFrame:
    return pl.read_csv(
        data,
        has_header=False,
        separator=dialect.separator,
        quote_char='"' if dialect.quoted else None,
        schema={f"column_{index}": pl.String for index in range(width)},
        missing_columns="insert",
    )


def _first_lines(grid: pl.DataFrame) -> pl.Series:
    if grid.is_empty():
        return counted_from(1, 0)()
    spans = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)).cast(pl.Int64) + 1
    return grid.select(spans.cum_sum() - spans + 1).to_series()


def _read_irregular(text: str, dialect: _Dialect, path: Path) -> tuple[pl.DataFrame, pl.Series]:
    reader = dialect.reader(re.sub(r"\r+\n", "\n", text).replace("\r", "\n"), strict=True)
    rows, lines = [], [1]
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {lines[-1]}: a quoted cell does not end properly ({error}). "
            'Close the quote, and write a quote inside a cell as "".'
        ) from None
    cells = pl.Series(rows, dtype=pl.List(pl.String)).to_frame("row")
    grid = cells.select(
        pl.col("row").list.get(index, null_on_oob=True).replace("", None).alias(str(index))
        for index in range(_checked_width(rows, path))
    )
    return grid, pl.Series(lines[:-1], dtype=pl.Int64)
