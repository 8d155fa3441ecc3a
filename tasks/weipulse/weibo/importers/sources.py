"""Find the files under the given paths, and recognise what each one holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.read import parse_sheets
from weipulse.tabular.sheet import Sheet, plain_name
from weipulse.tabular.unpacking import inner_name, read_bytes
from weipulse.text import decode
from weipulse.weibo.importers.generic import NAMES, generic_layout, letters
from weipulse.weibo.importers.layout import Layout
from weipulse.weibo.importers.special_files import (
    SQLITE_START,
    database_sheets,
    plain_sheet,
    spider_sheet,
)
from weipulse.weibo.importers.tools import TOOL_LAYOUTS

_PLAIN_SUFFIXES = {"", ".txt", ".dat"}
_DATA_SUFFIXES = {
    *_PLAIN_SUFFIXES - {""},
    *(".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson", ".parquet", ".db", ".sqlite"),
}
# Copies are named like "5492443184 (2).csv". Eight digits from 2000 on are more likely a day.
_UID_IN_NAME = re.compile(r"(?!20\d{6}(?!\d))\d{5,12}(?!\d)")


class NotDataError(InputError):
    """The file is whole, but holds no Weibo records."""

    def __init__(self, path: Path, reason: str, advice: str = "") -> None:
        super().__init__(f"Cannot import {path}: {reason}.{advice}")
        self.reason = reason


@dataclass(frozen=True)
class Source:
    """One table of one file."""

    name: str
    sheet: Sheet
    layout: Layout
    fields: pl.DataFrame
    # What the file's place says of the author.
    uid: int | None = None
    nickname: str | None = None


class _HeaderNames:
    """Every name that marks a row as the header, however it is spaced."""

    def __init__(self, chosen: Iterable[str]) -> None:
        marks = (mark for layout in TOOL_LAYOUTS for mark in layout.marks)
        self._names = set(map(letters, [*marks, *" ".join(NAMES.values()).split(), *chosen])) - {""}

    def __contains__(self, name: object) -> bool:
        return letters(str(name)) in self._names


def find_files(paths: Iterable[str | Path]) -> dict[Path, bool]:
    """Each file once, and whether it was named itself rather than found in a folder."""
    files: dict[Path, tuple[Path, bool]] = {}
    for path in (Path(given).expanduser() for given in paths):
        if path.is_dir():
            for found in _walk(path):
                files.setdefault(found.resolve(), (found, False))
        else:
            files[path.resolve()] = (path, True)
    return dict(files.values())


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(f for f in folders if os.path.realpath(f"{parent}/{f}") not in visited)
        yield from (Path(parent, name) for name in sorted(names))


def reason_to_pass_over(path: Path) -> str | None:
    """For a file found in a folder: why its name alone shows that it is not data."""
    if path.name.startswith((".", "~$")):
        return "hidden or temporary"
    if inner_name(path).suffix.lower() not in _DATA_SUFFIXES or (
        path.exists() and not path.is_file()
    ):
        return "not a table, by its name"
    return None


class SourceReader:
    """`columns` names fields' columns in tables that are no crawler's export."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        if unknown := [field for field in columns if field not in NAMES]:
            raise InputError(f"{unknown[0]!r} is not a field. Choose from: {', '.join(NAMES)}.")
        self._chosen = {field: plain_name(name) for field, name in columns.items()}
        self._header_names = _HeaderNames(self._chosen.values())

    def read(self, path: Path) -> list[Source]:
        data = read_bytes(path)
        if data.startswith(SQLITE_START):
            return self._recognise(path, database_sheets(path))
        suffix = inner_name(path).suffix.lower()
        if suffix in (".db", ".sqlite"):
            raise NotDataError(path, "not an SQLite database")
        try:
            sheets = parse_sheets(data, path, self._header_names)
            numbered = len(sheets) > 1
            return self._recognise(
                path, {f"sheet {n}" * numbered: s for n, s in enumerate(sheets, 1)}
            )
        except InputError as error:
            if suffix not in {*_PLAIN_SUFFIXES, ".csv", ".tsv"}:
                raise
            text = decode(data, path)
            if sheet := spider_sheet(text) or plain_sheet(text):
                return self._recognise(path, {"": sheet})
            if (
                suffix in _PLAIN_SUFFIXES
                and not isinstance(error, NotDataError)
                and not self._has_header(text)
            ):
                raise NotDataError(path, "no table in it") from None
            raise

    def _has_header(self, text: str) -> bool:
        cells = re.split(r"[\t,;|]", text[:1000].partition("\n")[0])
        return sum(plain_name(cell) in self._header_names for cell in cells) > 1

    def _recognise(self, path: Path, sheets: Mapping[str, Sheet]) -> list[Source]:
        sources = []
        for part, sheet in sheets.items():
            if layout := self._layout(sheet.cells):
                name = printable(path) + (f" ({part})" if part else "")
                sources.append(
                    Source(
                        name,
                        sheet,
                        layout,
                        layout.fields(sheet.cells),
                        *_author(path, layout, sheet),
                    )
                )
        if sources:
            return sources
        if not sheets:
            raise NotDataError(path, "empty")
        names = ", ".join(name[:30] for name in next(iter(sheets.values())).cells.columns[:12])
        raise NotDataError(
            path,
            "no columns for a user and a time",
            f" It has: {names or 'none'}. Name them with --column uid=NAME --column time=NAME.",
        )

    def _layout(self, cells: pl.DataFrame) -> Layout | None:
        present = set(cells.columns)
        tool = next((layout for layout in TOOL_LAYOUTS if present.issuperset(layout.marks)), None)
        if tool and present.isdisjoint(self._chosen.values()):
            return tool
        return generic_layout(cells, self._chosen) or tool


def _author(path: Path, layout: Layout, sheet: Sheet) -> tuple[int | None, str | None]:
    """Two crawlers write `weibo/<nickname or uid>/<uid>.csv`, and the author nowhere else."""
    if not layout.uid_in_file_name:
        return None, None
    folder = path.absolute().parent
    uid = _UID_IN_NAME.match(path.name) or _UID_IN_NAME.fullmatch(folder.name)
    if not uid and not any(name in sheet.cells for name in layout.column_names("uid")):
        raise InputError(
            f"{path} is an export of {layout.tool}, which gives the author only in the file's "
            "name. Name it <uid>.csv again, or add a column 'uid'."
        )
    is_nickname = (
        uid and folder.parent.name in ("weibo", "weibo_data") and not folder.name.isdigit()
    )
    return int(
        uid[0]
    ) if uid else None, folder.name if is_nickname and folder.name.isprintable() else None


def printable(path: Path) -> str:
    """An archive from Windows can leave names in GBK, which Python holds as unprintable codes."""
    return os.fsencode(path).decode(errors="backslashreplace")
