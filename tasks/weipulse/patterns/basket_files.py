"""Read a file of baskets: one a line, a long table of id and item, or a one-hot table."""

import re
from pathlib import Path

import polars as pl
import pyarrow as pa

from weipulse.errors import InputError
from weipulse.patterns.basket_rows import ROWS_SNIFFED, find_separator, read_rows, split_lines
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.inputs import as_item_lists
from weipulse.patterns.one_hot_rows import one_hot_baskets, one_hot_header
from weipulse.tabular.read import LINE

_ROWS_ABOVE_HEADER = 10
_ID_SUFFIX = r"(?:id|no|number|code|name|编号|号|名称|名)?"
# In order of preference, since a table of orders may name the customer too.
_ID_NAMES = (
    rf"(?:transaction|basket|order|invoice|receipt|bill|session|visit|交易|订单|会话|小票){_ID_SUFFIX}|tid",
    rf"(?:user|customer|member|visitor|用户|会员|顾客|客户){_ID_SUFFIX}|uid",
    "id|编号",
)
_ITEM_NAMES = (
    rf"(?:item|product|article|stock|sku|page|url|path|tag|商品|产品|物品|页面)s?{_ID_SUFFIX}",
    "(?:item|product)?description",
)
_NUMBERED_ITEM = re.compile(r"(?:items?|products?|basket|商品)\d*")
_SEPARATOR_NAMES = {" ": "space", "\t": "tab"}


def read_baskets(
    path: Path,
    *,
    separator: str | None = None,
    id_column: str | None = None,
    item_column: str | None = None,
) -> tuple[Baskets, str]:
    """The baskets, and in words how the file was understood.

    With `separator` alone, each line is a basket. Columns go by name, or by number from 1.
    """
    if (id_column is None) != (item_column is None):
        raise InputError("A long table needs both --id and --item.")
    given = {name: mark for mark, name in _SEPARATOR_NAMES.items()}.get(separator or "", separator)
    rows, used = read_rows(path, given)
    if rows.is_empty():
        raise InputError(f"{path} holds no baskets. Put one on each line, such as: milk,bread")
    if id_column and item_column:
        return _from_long_table(path, *_chosen_columns(path, rows, id_column, item_column))
    if not separator:
        if header := _find_header(rows):
            return _from_long_table(path, *header)
        if (names_at := one_hot_header(rows)) is not None:
            return _as_baskets(one_hot_baskets(path, rows[names_at:]), "line"), "a one-hot table"
        if used != " " and _could_be_long_table(rows):
            raise InputError(
                f"{path}, line {rows[LINE][0]}: each row could be a basket of two items, or an id "
                f"and an item. Add --separator {_name_of(used or ',')} for baskets, or else "
                "--id 1 --item 2."
            )
    rows = rows[1:] if _has_numbered_header(rows) else rows
    layout = "a basket a row" + (f", split at {_name_of(used)}" if used else "")
    return _as_baskets(rows.select(id=LINE, items="cells"), "line"), layout


def _name_of(separator: str) -> str:
    return _SEPARATOR_NAMES.get(separator, repr(separator))


def _has_numbered_header(rows: pl.DataFrame) -> bool:
    """Such as `Item 1, Item 2`, unless those are the items."""
    names = _first_names(rows)
    is_numbered = bool(names) and all(_NUMBERED_ITEM.fullmatch(_plain(name)) for name in names)
    return is_numbered and not rows["cells"][1:].explode().is_in(names).any()


def _plain(name: str | None) -> str:
    return re.sub(r"[\W_]", "", name or "").casefold()


def _first_names(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows["cells"].fill_null([])[0] if name]


def _find_header(rows: pl.DataFrame) -> tuple[pl.DataFrame, int, int] | None:
    """The rows under a header that names an id and an item, and those two columns."""
    for row, cells in enumerate(rows["cells"].head(_ROWS_ABOVE_HEADER)):
        names = [_plain(name) for name in cells]
        ids, items = (
            [at for form in forms for at, name in enumerate(names) if re.fullmatch(form, name)]
            for forms in (_ID_NAMES, _ITEM_NAMES)
        )
        if ids and items and _is_header(rows, row, ids[0], items[0]):
            return rows[row + 1 :], ids[0], items[0]
    return None


def _is_header(rows: pl.DataFrame, row: int, id_at: int, item_at: int) -> bool:
    """A basket of `user` and `page` would have its items elsewhere too, and rows of any length."""
    header, below = rows["cells"][row], rows["cells"][row + 1 : row + ROWS_SNIFFED]
    others = below.filter(below.list.get(id_at, null_on_oob=True).ne_missing(header[id_at]))
    return not others.list.contains(header[item_at]).any()


def _chosen_columns(
    path: Path, rows: pl.DataFrame, id_column: str, item_column: str
) -> tuple[pl.DataFrame, int, int]:
    if id_column.isdecimal() and item_column.isdecimal() and int(id_column) * int(item_column):
        header = _find_header(rows)
        return header[0] if header else rows, int(id_column) - 1, int(item_column) - 1
    for row, cells in enumerate(rows["cells"].head(_ROWS_ABOVE_HEADER)):
        names = [_plain(name) for name in cells]
        if _plain(id_column) in names and _plain(item_column) in names:
            return rows[row + 1 :], names.index(_plain(id_column)), names.index(_plain(item_column))
    raise InputError(
        f"{path} has no columns named {id_column} and {item_column}. Its first row has: "
        f"{', '.join(_first_names(rows)[:20])}."
    )


def _from_long_table(
    path: Path, rows: pl.DataFrame, id_at: int, item_at: int
) -> tuple[Baskets, str]:
    ids, items = (
        pl.col("cells").list.get(at, null_on_oob=True).replace("", None) for at in (id_at, item_at)
    )
    pairs = rows.select(LINE, id=ids, items=items)
    if len(orphans := pairs.filter(pl.col("id").is_null() & pl.col("items").is_not_null())):
        raise InputError(f"{path}, line {orphans[LINE][0]}: an item has no id. Fill it in.")
    if pairs["items"].null_count() == len(pairs):
        raise InputError(f"{path} has no items in column {item_at + 1}.")
    pairs = pairs.drop_nulls()
    layout = f"ids in column {id_at + 1} and items in column {item_at + 1}"
    if pairs["id"].is_unique().all():
        # With one row for each id, a cell lists the whole basket.
        cells = pairs["items"]
        return _as_baskets(
            pairs.select("id", items=split_lines(cells, find_separator(cells))), "basket"
        ), layout
    return _as_baskets(pairs.group_by("id", maintain_order=True).agg("items"), "basket"), layout


def _could_be_long_table(rows: pl.DataFrame) -> bool:
    cells = rows["cells"].list
    if not (cells.len() == 2).all():
        return False
    first, second = cells.first(), cells.last()
    in_both = first.filter(first.is_in(second.implode()))
    is_full = second.ne_missing("").all() and not second.null_count()
    return is_full and not first.is_unique().all() and in_both.str.contains(r"^\d+$").all()


def _as_baskets(baskets: pl.DataFrame, noun: str) -> Baskets:
    items = as_item_lists(baskets["items"].list.filter(pl.element() != ""))
    table = pa.Table.from_arrays([baskets["id"].to_arrow(), items], ["id", "items"])
    return Baskets([table], id_column="id", noun=noun)
