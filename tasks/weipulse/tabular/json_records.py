"""JSON Lines, and JSON documents that hold one list of records."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.sheet import Sheet, check_size, column_names, counted_from

MAX_NESTING = 100
_MOST_SHARED_BYTES = 1 << 14
_NOT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+'
_STEPS = np.array([(code in b"[{") - (code in b"]}") for code in range(256)])
_BLOCK = 1 << 16
# A whole object, and then another line.
_FIRST_OF_MANY = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")


def read_json(data: bytes, path: Path, one_a_line: bool) -> Sheet:
    """`data` is UTF-8. Nested names are joined by dots, as in `user.id`."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if (one_a_line and not re.match(rb"\s*\[", data)) or _FIRST_OF_MANY.match(data):
        return _read_lines(data, path)
    _check_nesting(pl.Series([data]).cast(pl.String), path)
    try:
        records = _records(_parse(data))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is JSON, but not a list of records such as [{{...}}, {{...}}].")
    cells = _flat_cells(_as_lines(records), path)
    return Sheet(cells, counted_from(1, cells.height))


def _read_lines(data: bytes, path: Path) -> Sheet:
    lines = pl.read_lines(data, name="text", row_index_name="line", row_index_offset=1)
    lines = lines.filter(pl.col("text").str.contains(r"\S"))
    _check_nesting(lines["text"], path)
    if lines["text"].str.contains(r"^\s*\{").all():
        with suppress(InputError):
            cells = _flat_cells(data, path)
            if cells.height == lines.height and not _misread(cells):
                return Sheet(cells, lambda: lines["line"].cast(pl.Int64))
    records, broken = {}, []
    for line, text in lines.select("line", "text").iter_rows():
        record = None
        with suppress(ValueError):
            record = _parse(text.rstrip(", "))
        if isinstance(record, dict):
            records[line] = record
        else:
            broken.append(line)
    cells = _flat_cells(_as_lines(list(records.values())), path)
    return Sheet(cells, lambda: pl.Series(list(records), dtype=pl.Int64), broken)


def _misread(cells: pl.DataFrame) -> bool:
    """Polars gives objects as text if any record has text there, and half an emoji as NUL."""
    return any(texts.str.contains(r'^\{"|\x00').any() for texts in cells.select(pl.col(pl.String)))


def _as_lines(records: list[dict[str, Any]]) -> bytes:
    _clear_stand_ins(records)
    return b"\n".join(map(_encode, records))


def _clear_stand_ins(records: list[dict[str, Any]]) -> None:
    """Where other records hold an object, `""`, `[]` or `"deleted"` means that there is none."""
    holders: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        for name in record:
            holders.setdefault(name, []).append(record)
    for name, having in holders.items():
        objects = [r[name] for r in having if isinstance(r[name], dict) and r[name]]
        if objects:
            for record in having:
                if not (isinstance(record[name], dict) and record[name]):
                    record[name] = None
            _clear_stand_ins(objects)


def _parse(text: str | bytes) -> Any:
    # Numbers stay as they were written, and NaN, which Python programs write, is no value.
    return json.loads(text, parse_float=str, parse_int=str, parse_constant=lambda _: None)


def _encode(record: Any) -> bytes:
    # Half of an emoji, which Weibo leaves where it cuts a text, cannot be encoded.
    return json.dumps(record, ensure_ascii=False).encode(errors="replace")


def _records(document: Any) -> list[Any]:
    """What stands beside the list, such as the `user` beside `weibo`, joins every record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    for name, value in document.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            shared = {k: v for k, v in document.items() if k != name and not isinstance(v, list)}
            if len(_encode(shared)) > _MOST_SHARED_BYTES:
                return value
            return [shared | record for record in value]
    return [document]


def _check_nesting(texts: pl.Series, path: Path) -> None:
    """Parsers recurse, so depth is measured before any of them sees the text."""
    opened = texts.str.count_matches("[", literal=True) + texts.str.count_matches("{", literal=True)
    for brackets in texts.filter(opened > MAX_NESTING).str.replace_all(_NOT_BRACKETS, ""):
        depth = 0
        for start in range(0, len(brackets), _BLOCK):
            codes = np.frombuffer(brackets[start : start + _BLOCK].encode(), np.uint8)
            depths = depth + _STEPS[codes].cumsum()
            if depths.max() > MAX_NESTING:
                raise InputError(f"{path} nests JSON deeper than the limit, {MAX_NESTING} levels.")
            depth = depths[-1]


def _flat_cells(lines: bytes, path: Path) -> pl.DataFrame:
    if not lines or lines.isspace():
        return pl.DataFrame()
    try:
        found = pl.scan_ndjson(lines, infer_schema_length=None).collect_schema()
        schema = {name: _as_text(kind) for name, kind in found.items()}
        leaves = list(_leaves(schema))
        check_size(path, lines.count(b"\n") + 1, len(leaves), len(lines))
        names = column_names([name for name, _ in leaves], len(leaves))
        columns = {name: leaf for name, (_, leaf) in zip(names, leaves, strict=True)}
        return pl.read_ndjson(lines, schema=schema).select(**columns)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"The records of {path} do not make one table ({cause}).") from None


def _as_text(kind: Any) -> Any:
    if isinstance(kind, pl.Struct) and kind.fields:
        return pl.Struct({field.name: _as_text(field.dtype) for field in kind.fields})
    return pl.List(pl.String) if isinstance(kind, pl.List) else pl.String


def _leaves(
    schema: Mapping[str, Any], parent: pl.Expr | None = None
) -> Iterator[tuple[str, pl.Expr]]:
    for index, (name, kind) in enumerate(schema.items()):
        # By place, because Polars reads some names, such as `*`, as patterns.
        column = pl.nth(index) if parent is None else parent.struct[index]
        if isinstance(kind, pl.Struct):
            yield from ((f"{name}.{n}", leaf) for n, leaf in _leaves(kind.to_schema(), column))
        else:
            yield name, column
