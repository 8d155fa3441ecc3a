"""Find the rows that cannot be imported, and list them by file and line."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from weipulse.weibo.importers.sources import Source
from weipulse.weibo.spellings import PADDING

SCHEMA = {"file": pl.String, "line": pl.Int64, "reason": pl.String, "value": pl.String}
_SHOWN_CHARACTERS = 80


@dataclass(frozen=True)
class Check:
    failed: pl.Series
    reason: str | pl.Expr
    # The cell to show, which an expression for the reason sees as `value`.
    value: pl.Series


def find_faults(files: pl.Series, checks: Sequence[Check]) -> pl.DataFrame:
    """Each row's first fault, with its `place` among all rows and its `row` within its `file`."""
    found = [pl.DataFrame(schema={"place": pl.UInt32, "value": pl.String, "reason": pl.String})]
    for check in checks:
        places = check.failed.arg_true()
        if len(places):
            reason = pl.lit(check.reason) if isinstance(check.reason, str) else check.reason
            failed = pl.DataFrame({"place": places, "value": check.value.gather(places)})
            found.append(failed.with_columns(reason=reason))
    faults = pl.concat(found).unique("place", keep="first").sort("place")
    file = files.gather(faults["place"])
    return faults.with_columns(file, row=faults["place"] - files.search_sorted(file))


def list_rejections(sources: Sequence[Source], faults: pl.DataFrame) -> pl.DataFrame:
    """Empty rows and repeats of the header are no records, so they are left out."""
    by_file = faults.partition_by("file", as_dict=True)
    found = [pl.DataFrame(schema=SCHEMA)]
    for index, source in enumerate(sources):
        if (index,) in by_file:
            found.append(_faulty_rows(source, by_file[index,]))
        if lines := source.sheet.broken_lines:
            reason = "the line is cut short, or not in the form of the others"
            broken = {"file": source.name, "line": lines, "reason": reason, "value": None}
            found.append(pl.DataFrame(broken, SCHEMA))
    return pl.concat(found)


def _faulty_rows(source: Source, faults: pl.DataFrame) -> pl.DataFrame:
    cells = source.sheet.cells[faults["row"]]
    texts = [column.str.strip_chars(PADDING) for column in cells if column.dtype == pl.String]
    filled = sum((column.str.len_bytes() > 0).fill_null(False).cast(pl.Int32) for column in texts)
    names = sum(
        column.str.to_lowercase().is_in(cells.columns).fill_null(False).cast(pl.Int32)
        for column in texts
    )
    faults = faults.with_columns(filled=filled, names=names, first=pl.coalesce(*texts, eager=True))
    faults = faults.filter(pl.col("filled") > 0, pl.col("names") < 2)
    if faults.is_empty():
        return pl.DataFrame(schema=SCHEMA)
    is_note = (pl.col("filled") == 1) & (len(texts) > 2)
    return faults.select(
        file=pl.lit(source.name),
        line=source.sheet.lines().gather(faults["row"]),
        reason=pl.when(is_note)
        .then(pl.lit("a lone cell, such as a note or a crawl's start time"))
        .otherwise("reason"),
        value=pl.when(is_note).then("first").otherwise("value").str.head(_SHOWN_CHARACTERS),
    )
