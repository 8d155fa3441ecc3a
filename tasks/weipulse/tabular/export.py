"""Write a table so that Excel shows Chinese text and long ids intact, and runs no formula."""

import io
import os
from pathlib import Path

import polars as pl

from weipulse.errors import InputError

FORMATS = ("csv", "xlsx", "parquet")
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
# Excel keeps 15 digits of a number.
_TOO_LONG_FOR_A_NUMBER = r"^-?\d{12,}$"
_FORMULA_START = r"^[\s]*[=+\-@＝＋－＠]|^[\t\r]"


def _is_id(name: str) -> bool:
    return name in ("id", "uid", "user", "session", "follower", "followed") or name.endswith(
        ("_id", "_uid")
    )


def ids_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """JavaScript and spreadsheets round 64-bit numbers."""
    return frame.cast(
        {
            name: pl.String
            for name, kind in frame.schema.items()
            if kind.is_integer() and _is_id(name)
        }
    )


def table_bytes(frame: pl.DataFrame, file_format: str) -> bytes:
    buffer = io.BytesIO()
    if file_format == "parquet":
        frame.write_parquet(buffer)
    elif file_format == "csv":
        _write_csv(_flat(frame), buffer)
    else:
        _write_xlsx(_flat(frame), buffer)
    return buffer.getvalue()


def write_table(frame: pl.DataFrame, path: Path) -> None:
    file_format = path.suffix.lower().lstrip(".")
    if file_format not in FORMATS:
        raise InputError(f"Cannot tell how to write {path}: end it with .csv, .xlsx or .parquet.")
    write_whole(path, table_bytes(frame, file_format))


def write_whole(path: Path, data: bytes) -> None:
    """A file that was there stays as it was unless all of the new one is written."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    frame = ids_as_text(frame)
    cells = []
    for name, kind in frame.schema.items():
        column = pl.col(name)
        if isinstance(kind, pl.List):
            if isinstance(kind.inner, pl.Struct):
                column = column.list.eval(pl.element().struct.json_encode())
            column = column.cast(pl.List(pl.String)).list.join(" | ")
        elif isinstance(kind, pl.Struct):
            column = column.struct.json_encode()
        elif isinstance(kind, pl.Datetime) and kind.time_zone:
            column = column.dt.to_string("%Y-%m-%d %H:%M:%S%:z")
        elif isinstance(kind, pl.Categorical | pl.Enum) or kind == pl.String:
            column = column.cast(pl.String)
        cells.append(column)
    return frame.select(cells)


def _write_csv(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    def inert(name: str) -> pl.Expr:
        text = pl.col(name)
        formula = text.str.contains(_FORMULA_START) & ~text.str.contains(r"^-\d+(\.\d+)?$")
        return (
            pl.when(formula)
            .then("'" + text)
            # A trailing tab keeps the digits as text, as Weibo crawlers' own exports do.
            .when(text.str.contains(_TOO_LONG_FOR_A_NUMBER))
            .then(text + "\t")
            .otherwise(text)
            .alias(name)
        )

    texts = [name for name, kind in frame.schema.items() if kind == pl.String]
    headers = pl.DataFrame({"name": frame.columns}, {"name": pl.String}).select(inert("name"))
    frame = frame.with_columns(map(inert, texts))
    frame.columns = headers["name"].to_list()
    frame.write_csv(buffer, include_bom=True)


def _write_xlsx(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    from xlsxwriter import Workbook

    if frame.height > _SHEET_ROWS:
        raise InputError(
            f"{frame.height:,} rows do not fit in an Excel sheet. Write .csv or .parquet instead."
        )
    options = {"constant_memory": True, "nan_inf_to_errors": True}
    with Workbook(buffer, options | {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        # Left alone, xlsxwriter turns some strings into formulas and links.
        sheet.add_write_handler(
            str,
            lambda _, row, column, text, *style: sheet.write_string(
                row, column, text[:_CELL_CHARACTERS], *style
            ),
        )
        sheet.freeze_panes(1, 0)
        for index, column in enumerate(frame.head(200).cast(pl.String).iter_columns()):
            lengths = [len(column.name), *column.str.len_bytes().drop_nulls()]
            sheet.set_column(index, index, min(60, max(lengths) + 2))
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        finite = pl.col(pl.Float64, pl.Float32).replace([float("inf"), float("nan")], None)
        for number, row in enumerate(frame.with_columns(finite).iter_rows(), start=1):
            sheet.write_row(number, 0, row)
