"""Read files, and recognise what each of their tables holds."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.progress import track
from weipulse.tabular.read import parse_sheets
from weipulse.tabular.sheet import Sheet, known_names, plain_name
from weipulse.tabular.unpacking import map_bytes
from weipulse.text import decode
from weipulse.weibo.importers import files, special_files
from weipulse.weibo.importers.generic import NAMES, generic_layout, letters
from weipulse.weibo.importers.layout import Layout
from weipulse.weibo.importers.tools import TOOL_LAYOUTS

_UNRECOGNISED = "no columns for a user and a time"


@dataclass(frozen=True)
class Source:
    """One table of one file."""

    name: str
    sheet: Sheet
    layout: Layout
    fields: pl.DataFrame
    # What the file's name and folder say of the author.
    uid: int | None = None
    nickname: str | None = None


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    # The reason for each file or sheet that holds no Weibo records.
    skipped: dict[str, str] = field(default_factory=dict)


class _HeaderNames:
    """Every name that marks a row as the header, however it is spaced."""

    def __init__(self, chosen: Iterable[str]) -> None:
        marks = (mark for layout in TOOL_LAYOUTS for mark in layout.marks)
        self._names = set(map(letters, [*marks, *" ".join(NAMES.values()).split(), *chosen])) - {""}

    def __contains__(self, name: object) -> bool:
        return letters(name) in self._names


def read_sources(paths: Mapping[Path, bool], columns: Mapping[str, str]) -> Found:
    """`paths` is as `find_files` gives it, and `columns` names the columns of some fields.

    A file that was named by itself is never skipped, and nor is a damaged one: both are errors.
    """
    if unknown := columns.keys() - NAMES.keys():
        raise InputError(f"{min(unknown)!r} is not a field. Choose from: {', '.join(NAMES)}.")
    chosen = {field: plain_name(name) for field, name in columns.items()}
    header_names = _HeaderNames(chosen.values())
    found = Found()
    with track("Reading files", len(paths)) as advance:
        for path, was_named in paths.items():
            if not was_named and (reason := files.reason_to_pass_over(path)):
                found.skipped[files.printable(path)] = reason
            else:
                in_file = _recognise(path, _sheets(path, header_names, chosen), chosen, was_named)
                found.sources += in_file.sources
                found.skipped |= in_file.skipped
            advance(1)
    present = {name for source in found.sources for name in source.sheet.cells.columns}
    if absent := set(chosen.values()) - present - {""}:
        raise InputError(f"No imported table has a column {min(absent)!r}. Check --column.")
    return found


def _sheets(path: Path, names: _HeaderNames, chosen: Mapping[str, str]) -> dict[str, Sheet]:
    """The file's tables, by what to add to its name if there are several."""
    data, suffix = map_bytes(path), files.suffix_of(path)
    if data[: len(special_files.SQLITE_START)] == special_files.SQLITE_START:
        return {f" ({name})": sheet for name, sheet in special_files.database_sheets(path).items()}
    if suffix in files.DATABASE_SUFFIXES:
        return {}

    def as_lines() -> Sheet | None:
        if suffix not in ("", *files.TEXT_SUFFIXES) or data[:2] == b"PK":
            return None
        text = decode(data, path)
        return special_files.spider_sheet(text) or special_files.plain_sheet(text)

    try:
        sheets = parse_sheets(data, path, names)
    except InputError:
        # Free text need not keep a table's rules for quotes.
        if lines := as_lines():
            return {"": lines}
        first_line = data[:1000].decode(errors="ignore").partition("\n")[0]
        if suffix == ".txt" and known_names(re.split(r"[\t,;|]", first_line), names) < 2:
            return {}
        raise
    if len(sheets) != 1:
        return {f" (sheet {number})": sheet for number, sheet in enumerate(sheets, 1)}
    return {"": sheets[0] if _layout(sheets[0].cells, chosen) else as_lines() or sheets[0]}


def _recognise(
    path: Path, sheets: Mapping[str, Sheet], chosen: Mapping[str, str], was_named: bool
) -> Found:
    name = files.printable(path)
    found = Found(skipped={} if sheets else {name: "no table in it"})
    for part, written in sheets.items():
        sheet = _as_its_tool_spells(written, chosen)
        if layout := _layout(sheet.cells, chosen):
            found.sources.append(_source(path, name + part, sheet, layout))
        else:
            found.skipped[name + part] = _UNRECOGNISED
    if found.sources or not was_named:
        return found
    if not sheets:
        raise InputError(f"Cannot import {name}: there is no table in it.")
    columns = ", ".join(column[:30] for column in next(iter(sheets.values())).cells.columns[:20])
    raise InputError(
        f"Cannot import {name}: {_UNRECOGNISED}. It has: {columns or 'none'}. "
        "Name them with --column uid=NAME --column time=NAME."
    )


def _as_its_tool_spells(sheet: Sheet, chosen: Mapping[str, str]) -> Sheet:
    """An export headed `Create Time` has the same quirks as one headed `create_time`."""
    exact = set(sheet.cells.columns)
    if exact & {*chosen.values()} or any(exact.issuperset(tool.marks) for tool in TOOL_LAYOUTS):
        return sheet
    present = {letters(name): name for name in sheet.cells.columns}
    for layout in TOOL_LAYOUTS:
        if layout.known_however_spaced and all(letters(mark) in present for mark in layout.marks):
            wanted = (name for name in layout.names - exact if letters(name) in present)
            renamed = sheet.cells.rename({present[letters(name)]: name for name in wanted})
            return replace(sheet, cells=renamed)
    return sheet


def _layout(cells: pl.DataFrame, chosen: Mapping[str, str]) -> Layout | None:
    present = set(cells.columns)
    tool = next((layout for layout in TOOL_LAYOUTS if present.issuperset(layout.marks)), None)
    if tool and present.isdisjoint(chosen.values()):
        return tool
    return generic_layout(cells, chosen) or tool


def _source(path: Path, name: str, sheet: Sheet, layout: Layout) -> Source:
    fields = layout.fields(sheet.cells)
    if not layout.uid_in_file_name:
        return Source(name, sheet, layout, fields)
    uid, nickname = files.author_of(path)
    if not uid and ("uid" not in fields or fields["uid"].is_null().all()):
        raise InputError(
            f"{name} is an export of {layout.tool}, which gives the author only in the file's "
            "name. Name it <uid>.csv again, or add a column 'uid'."
        )
    return Source(name, sheet, layout, fields, uid, nickname)
