"""Recognise and read a one-hot table among a file's rows."""

from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.patterns.basket_rows import ROWS_SNIFFED
from weipulse.tabular.read import LINE

_YES, _NO = r"1(\.0*)?(e\+?0+)?|true", r"0(\.0*)?(e\+?0+)?|false"
_SET, _FLAG = f"(?i)^({_YES})$", f"(?i)^({_YES}|{_NO})$"


def one_hot_header(rows: pl.DataFrame) -> int | None:
    """The row that names the items, if most rows are mostly flags."""
    cells = rows["cells"].head(ROWS_SNIFFED)
    flags = cells.list.filter(pl.element().str.contains(_FLAG)).list
    is_data = (flags.len() >= 2) & (2 * flags.len() >= cells.list.len())
    header = (is_data.arg_max() or 0) - 1
    if header < 0 or 2 * is_data.sum() < len(cells) - header:
        return None
    # Baskets of numbers can hold 0 and 1 too, but only once each.
    has_repeats = (flags.n_unique() < flags.len()).any()
    return header if has_repeats or not cells[header].str.contains(r"^\d+$").any() else None


def one_hot_baskets(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` start at the header. Columns of row numbers, or of text alone, are passed over."""
    names, below = rows["cells"][0].fill_null(""), rows[1:]
    held = {}
    for place, name in enumerate(names):
        values = below["cells"].list.get(place, null_on_oob=True).fill_null("")
        is_flag = values.str.contains(_FLAG)
        wrong = below[LINE].filter(~is_flag & (values != ""))
        if not name or not is_flag.any() or (len(wrong) and not place and values.is_unique().all()):
            continue
        if len(wrong):
            raise InputError(f"{path}, line {wrong[0]}: {name} must be 1, 0, true or false.")
        if name in held:
            raise InputError(f"{path}, line {rows[LINE][0]}: two columns are named {name}.")
        held[name] = pl.when(pl.lit(values.str.contains(_SET))).then(pl.lit(name))
    if not held:
        raise InputError(f"{path}, line {rows[LINE][0]}: a one-hot table needs its items' names.")
    return below.select(id=LINE, items=pl.concat_list(held.values()))
