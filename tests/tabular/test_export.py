import csv
from datetime import UTC, date, datetime

import openpyxl
import polars as pl
import pytest

from weipulse.errors import InputError
from weipulse.tabular.export import write_table

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", " =cmd", "{=A1}", "https://example.org/"]
FRAME = pl.DataFrame({"=text": FORMULAS}).with_columns(
    id=5039815108333719,
    name=pl.lit("微博"),
    change=-3,
    pages=pl.lit(["=a", "/b"]),
    day=date(2024, 3, 2),
    time=datetime(2024, 3, 2, tzinfo=UTC),
    conviction=float("inf"),
)


def test_a_workbook_holds_text_as_text(tmp_path):
    write_table(FRAME, tmp_path / "out.XLSX")
    sheet = openpyxl.load_workbook(tmp_path / "out.XLSX").active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (text, "s", None) for text in ["=text", *FORMULAS]
    ]
    assert [cell.value for cell in sheet[2][1:5]] == ["5039815108333719", "微博", -3, "=a | /b"]


def test_a_csv_has_a_bom_whole_ids_and_no_live_formula(tmp_path):
    write_table(FRAME, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [header[0], *(row[0] for row in rows[:5])] == [f"'{t}" for t in ["=text", *FORMULAS[:5]]]
    assert rows[0][1:6] == ["5039815108333719\t", "微博", "-3", "'=a | /b", "2024-03-02"]


def test_parquet_keeps_the_types(tmp_path):
    write_table(FRAME, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(FRAME)


def test_an_unknown_format_or_place_is_refused(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, message in [("out.txt", "end it with"), ("folder.csv", "Cannot write")]:
        with pytest.raises(InputError, match=message):
            write_table(FRAME, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.csv"]
