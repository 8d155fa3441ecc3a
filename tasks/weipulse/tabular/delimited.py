"""CSV and its relatives. Polars reads a regular file, and the csv module an irregular one."""

import codecs
import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.sheet import (
    HEAD_ROWS,
    Header,
    Sheet,
    check_size,
    counted_from,
    is_surely_header,
    known_names,
    under_header,
)
from weipulse.text import Data

if TYPE_CHECKING:
    from _csv import Reader

MAX_CELL_CHARACTERS = 16 << 20
_SEPARATORS = "\t,;|"
# ASCII's unit separator: with it, each line is one cell.
_NO_SEPARATOR = "\x1f"
# Up to this many columns, rows need not be counted before they are read.
_NARROW = 64
_SAMPLE_BYTES = 1 << 17
_EXCEL_HINT = re.compile(r'\A\ufeff?"?sep=([\t,;|:])"?(?=\r?\n)')

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True

    def reader(self, text: str, strict: bool = False) -> "Reader":
        return csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def head(self, sample: str) -> list[list[str]]:
        return list(islice(self.reader(re.sub(r"\r(?!\n)", " ", sample)), HEAD_ROWS))


def read_delimited(data: Data, path: Path, header: Header, separator: str | None) -> Sheet:
    """`data` is UTF-8."""
    if b"\n" not in data[:_SAMPLE_BYTES].rstrip(b"\r\n"):
        data = data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data[:2] == b"x^":
        # Without a byte order mark, Polars would take this for zlib.
        data = b"\xef\xbb\xbf" + data[:]
    sample = data[:_SAMPLE_BYTES].decode("utf-8-sig", "ignore")
    if hint := _EXCEL_HINT.match(sample):
        separator, sample = hint[1], sample[hint.end() :]
        data = data[data.find(b"\n") :]
    separator = separator or _find_separator(sample, header)
    is_regular = _quotes_are_regular(data, separator)
    # Excel quotes the cells of a TSV or a single column as it does a CSV's, but few programs do.
    dialect = _Dialect(separator, quoted=is_regular or separator not in ("\t", _NO_SEPARATOR))
    width = _width(dialect.head(sample))
    if width > _NARROW:
        check_size(path, data[:].count(b"\n"), width, len(data))
    if is_regular or not dialect.quoted:
        regular = _read_regular(data if isinstance(data, bytes) else path, dialect, width)
        if regular is not None:
            return under_header(regular, header, partial(_first_lines, regular))
    grid, lines = _read_irregular(str(data, "utf-8-sig"), dialect, path)
    return under_header(grid, header, lambda: lines)


def _find_separator(sample: str, header: Header) -> str:
    first_line = sample[:2000].partition("\n")[0]
    for separator in _SEPARATORS:
        if is_surely_header(first_line.split(separator), header):
            return separator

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


def _quotes_are_regular(data: Data, separator: str) -> bool:
    """Whether quotes only open cells, close them, or stand doubled inside.

    Polars assumes so, and where they do not it can join two rows without an error.
    """
    codes = np.frombuffer(data, np.uint8)[3 * (data[:3] == codecs.BOM_UTF8) :]
    blocks = range(0, len(codes), _SAMPLE_BYTES)
    quotes = np.concatenate(
        [
            np.flatnonzero(codes[start : start + _SAMPLE_BYTES] == ord('"')) + start
            for start in blocks or [0]
        ]
    )
    # At either end of the file, clipping makes a quote its own neighbour.
    neighbours = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    strays = neighbours.tobytes().translate(None, f'{separator}"\r\n'.encode())
    return len(quotes) % 2 == 0 and not strays


def _width(rows: list[list[str]]) -> int:
    return max(map(len, rows), default=0) or 1


def _read_regular(source: bytes | Path, dialect: _Dialect, width: int) -> pl.DataFrame | None:
    # Rows further down may be wider than the first.
    for spare in (0, 2, 32):
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                source,
                glob=False,
                has_header=False,
                separator=dialect.separator,
                quote_char='"' if dialect.quoted else None,
                schema={f"column_{index}": pl.String for index in range(width + spare)},
                missing_columns="insert",
            )
    return None


def _first_lines(grid: pl.DataFrame) -> pl.Series:
    if grid.is_empty():
        return counted_from(1, 0)()
    spans = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)).cast(pl.Int64) + 1
    return grid.select(spans.cum_sum() - spans + 1).to_series()


def _read_irregular(text: str, dialect: _Dialect, path: Path) -> tuple[pl.DataFrame, pl.Series]:
    reader = dialect.reader(re.sub(r"(?<!\r)\r++\n", "\n", text).replace("\r", "\n"), strict=True)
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
    check_size(path, len(rows), _width(rows), len(text))
    cells = pl.Series(rows, dtype=pl.List(pl.String)).to_frame("row")
    grid = cells.select(
        pl.col("row").list.get(index, null_on_oob=True).replace("", None).alias(str(index))
        for index in range(_width(rows))
    )
    return grid, pl.Series(lines[:-1], dtype=pl.Int64)
