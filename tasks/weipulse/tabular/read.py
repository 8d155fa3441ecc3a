"""Read a user's table, however it was saved."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from functools import reduce
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.delimited import read_delimited
from weipulse.tabular.json_records import read_json
from weipulse.tabular.sheet import (
    Header,
    Sheet,
    check_size,
    column_names,
    counted_from,
    plain_name,
    under_header,
)
from weipulse.tabular.unpacking import check_expansion, inner_name, map_bytes
from weipulse.text import Data, as_utf8, not_text

# No header is read as this name, since headers lose their capitals.
LINE = "Line"
_JSON_LINES = (".jsonl", ".ndjson")
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"')
_FAR_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def read_table(
    path: str | Path, *, header: bool | Collection[str] = True, separator: str | None = None
) -> pl.DataFrame:
    """CSV, TSV, Excel, JSON, JSON Lines or Parquet, compressed or not, as trimmed strings.

    `header` is True, False, or the names that a header might have: the row near the top that has
    most of them is the header, and if none has any there is no header. Names come in lower case,
    or as `column_1`... Empty cells are null, and empty rows are left out. Lists in JSON or Parquet
    stay lists. The last column, `LINE`, is each row's line; in JSON and Parquet, its number.
    """
    names = header if isinstance(header, bool) else set(map(plain_name, header))
    sheets = parse_sheets(map_bytes(Path(path)), Path(path), names, separator)
    if not sheets:
        return pl.DataFrame(schema={LINE: pl.Int64})
    sheet = sheets[0]
    if sheet.broken_lines:
        raise InputError(f"{path}, line {sheet.broken_lines[0]}: not a JSON object. Mend the line.")
    if not sheet.cells.width:
        return pl.DataFrame(schema={LINE: pl.Int64})
    cells = sheet.cells.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    unused = [c.name for c in cells if c.name.startswith("column_") and c.null_count() == len(c)]
    has_value = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return cells.with_columns(sheet.lines().alias(LINE)).filter(has_value).drop(unused)


def parse_sheets(
    data: Data, path: Path, header: Header, separator: str | None = None
) -> list[Sheet]:
    """Every table in a file, untidied. Only a workbook has several. Names must be plain."""
    if data[:4] in (_ZIP, _OLD_EXCEL):
        return _read_workbook(data[:], path, header)
    suffix = inner_name(path).suffix.lower()
    if suffix == ".parquet" or data[:4] == data[-4:] == _PARQUET:
        return [_read_parquet(data[:], path)]
    data = as_utf8(data, path)
    if re.fullmatch(rb"(?:\xef\xbb\xbf)?\s*+", data):
        return []
    try:
        if suffix in (".json", *_JSON_LINES) or _JSON_START.match(data):
            return [read_json(data[:], path, one_a_line=suffix in _JSON_LINES)]
        return [read_delimited(data, path, header, separator)]
    except (UnicodeDecodeError, pl.exceptions.ComputeError):
        raise not_text(path) from None


def _read_workbook(data: bytes, path: Path, header: Header) -> list[Sheet]:
    import fastexcel

    try:
        if data.startswith(_ZIP):
            _check_workbook(zipfile.ZipFile(io.BytesIO(data)), path, len(data))
        book = fastexcel.read_excel(data)
        grids = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(
            f"{path} is not an Excel workbook that can be opened. Unpack it if it is an archive, "
            "or save it again without a password."
        ) from None
    return [under_header(grid, header, counted_from(1, len(grid))) for grid in grids if len(grid)]


def _check_workbook(archive: zipfile.ZipFile, path: Path, size: int) -> None:
    check_expansion(path, size, sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (
            corner := _FAR_CORNER.search(archive.open(name).read(4096))
        ):
            columns = reduce(
                lambda number, letter: 26 * number + letter - ord("A") + 1, corner[1], 0
            )
            check_size(path, int(corner[2]), columns)


def _read_parquet(data: bytes, path: Path) -> Sheet:
    try:
        scan = pl.scan_parquet(data)
        check_size(path, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        while nested := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
            frame = frame.unnest(nested, separator=".")
        cells = pl.DataFrame(
            column.cast(pl.List(pl.String) if column.dtype.is_nested() else pl.String, strict=False)
            for column in frame
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{path} is not a Parquet table that can be read ({cause}).") from None
    cells.columns = column_names(cells.columns, cells.width)
    return Sheet(cells, counted_from(1, cells.height))
