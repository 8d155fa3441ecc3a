"""Read a file as rows of any length, before knowing what they mean."""

import re
import unicodedata
from pathlib import Path

import polars as pl

from weipulse.tabular.read import LINE, read_table
from weipulse.tabular.unpacking import read_bytes
from weipulse.text import as_utf8

ROWS_SNIFFED = 2000
_QUOTABLE = ("\t", ",", ";", "|")
_SEPARATORS = (*_QUOTABLE, "，", "；", "、")
# Workbooks, Parquet, JSON objects, and text that names its separator as Excel does.
_TABLE_START = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1")
_TEXT_TABLE_START = re.compile(r'[\s\[]*\{\s*"|"?sep=')
_JSON_LIST_START = re.compile(r'\s*(\[\s*)?\[\s*["\d\]]')


def read_rows(path: Path, separator: str | None) -> tuple[pl.DataFrame, str | None]:
    """Each row's `cells` and `LINE`, and the separator: None in a table, a space for plain lists.

    A header that the format keeps apart becomes row 0.
    """
    data = read_bytes(path)
    if _TABLE_START.match(data):
        return _from_table(read_table(path, header=False))
    text = str(as_utf8(data, path), "utf-8-sig")
    if _TEXT_TABLE_START.match(text):
        return _from_table(read_table(path, header=False))
    if (lists := _json_lists(text)) is not None:
        return lists.to_frame("cells").with_row_index(LINE, 1), " "
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = pl.Series([text]).str.split("\n")[0]
    separator = separator or find_separator(lines)
    if separator in _QUOTABLE and '"' in text:
        return _from_table(read_table(path, header=False, separator=separator))[0], separator
    rows = split_lines(lines, separator).to_frame("cells").with_row_index(LINE, 1)
    has_text = lines.str.replace_all(separator, "", literal=True).str.contains(r"\S")
    return rows.filter(has_text), separator


def find_separator(lines: pl.Series) -> str:
    """Spaces separate items only where little else does: "whole milk" is one item."""
    sample = lines.head(ROWS_SNIFFED).str.strip_chars(" ").str
    holding = {mark: sample.contains(mark, literal=True).sum() for mark in _SEPARATORS}
    best = max(_SEPARATORS, key=holding.__getitem__)
    return best if 3 * holding[best] > sample.contains(" ", literal=True).sum() else " "


def split_lines(lines: pl.Series, separator: str) -> pl.Series:
    if separator != " ":
        return lines.str.split(separator).list.eval(pl.element().str.strip_chars())
    if lines.str.contains(r"[^\S ]|  ").any():
        lines = lines.str.replace_all(r"\s+", " ")
    return lines.str.strip_chars().str.split(" ")


def _from_table(table: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    table = table.with_columns(pl.col(pl.String).str.normalize("NFC").str.replace_all("\xa0", " "))
    cells = table.drop(LINE)
    if lists := [name for name, kind in cells.schema.items() if kind.is_nested()]:
        return table.select(LINE, cells=lists[0]), " "
    if not cells.width:
        return table.clear(), None
    rows = table.select(LINE, cells=pl.concat_list(pl.exclude(LINE)))
    if cells.columns[0].startswith("column_"):
        return rows, None
    return pl.concat([pl.DataFrame({LINE: [0], "cells": [cells.columns]}), rows]), None


def _json_lists(text: str) -> pl.Series | None:
    """The baskets of one JSON list, or of a list on each line; None if it is neither."""
    if not (start := _JSON_LIST_START.match(text)):
        return None
    whole = text if start[1] else "[" + re.sub(r"\]\s*\n\s*\[", "],[", text) + "]"
    try:
        return pl.Series([whole]).str.json_decode(pl.List(pl.List(pl.String)))[0]
    except pl.exceptions.PolarsError:
        return None
