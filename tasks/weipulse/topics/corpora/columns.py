"""Find the texts and the labels in a table, by its header or else by what the columns hold."""

from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.read import LINE, read_table
from weipulse.tabular.unpacking import inner_name, read_bytes

# In order of preference.
_TEXT_NAMES = (
    *("text", "正文", "微博正文", "content", "内容", "微博内容", "文本", "body", "sentence"),
    *("review", "text_a", "评论内容", "post", "title", "标题"),
)
_LABEL_NAMES = (
    *("topic", "label_name", "label_desc", "label_text", "label", "labels", "category", "class"),
    *("类别", "分类", "标签", "主题", "cat"),
)
_TITLE_NAMES = ("title", "标题")
_FASTTEXT_LABEL = "__label__"
_WHOLE_LINES = "\x1f"
_LONGEST_HEADING = 12


def read_labelled_table(path: Path) -> pl.DataFrame:
    """`text`, `topic` and `LINE`, either of the first two perhaps null, and any named columns."""
    # Dropping zeros lets the mark be found in UTF-16 too.
    if _FASTTEXT_LABEL.encode() in read_bytes(path)[:2000].replace(b"\0", b""):
        return _from_fasttext(_read(path, whole_lines=True))
    table = _read(path)
    text = _named(table, _TEXT_NAMES)
    label = _named(table, _LABEL_NAMES)
    if text is None and label is None:
        return _from_unnamed(table, path)
    text = text or _longest(table.drop(label or []), path)
    label = label or _label_column(table.drop(text), path)
    if isinstance(table.schema[label], pl.List):
        table = table.with_columns(pl.col(label).list.first())
    return table.with_columns(text=_with_title(table, text), topic=label)


def read_texts(path: Path) -> pl.DataFrame:
    """`line`, `id` if the table has one, and `text`. A .txt file has a text on each line."""
    table = _read(path, whole_lines=inner_name(path).suffix.lower() in ("", ".txt"))
    text = _named(table, _TEXT_NAMES) or _longest(table, path)
    ids = [name for name in table.columns if name == "id"]
    return table.select(pl.col(LINE).alias("line"), *ids, text=_with_title(table, text))


def _read(path: Path, *, whole_lines: bool = False) -> pl.DataFrame:
    names = (*_TEXT_NAMES, *_LABEL_NAMES)
    table = read_table(path, header=names, separator=_WHOLE_LINES if whole_lines else None)
    if table.is_empty():
        raise InputError(f"{path} holds no texts.")
    return table


def _named(table: pl.DataFrame, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in table.columns), None)


def _with_title(table: pl.DataFrame, text: str) -> pl.Expr:
    parts = [name for name in _TITLE_NAMES if name in table.columns and name != text]
    words = pl.col(text).list.join("") if isinstance(table.schema[text], pl.List) else pl.col(text)
    return _joined([*map(pl.col, parts), words])


def _joined(parts: list[pl.Expr]) -> pl.Expr:
    return pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)


def _longest(table: pl.DataFrame, path: Path) -> str:
    # Ids and links can be longer than short texts, so only what is not ASCII counts in full.
    cells = pl.col(pl.String)
    sizes = table.select((cells.str.len_bytes() - 0.8 * cells.str.len_chars()).sum())
    if not sizes.width:
        raise InputError(f"{path} has no column of texts. Add one, headed 'text'.")
    return max(sizes.columns, key=lambda name: sizes[name].item())


def _label_column(table: pl.DataFrame, path: Path) -> str:
    columns = list(table.select(pl.col(pl.String)))
    if len(columns) > 1:
        columns = [column for column in columns if 1 < column.n_unique() <= len(column) / 2]
    if len(columns) != 1:
        raise InputError(
            f"{path}: cannot tell which column holds the labels. Give each row a text and a "
            "label, and head their columns 'text' and 'label'."
        )
    return columns[0].name


def _from_unnamed(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    if "column_1" in table.columns and table.width > 3:
        table = _rejoined(table)
    text = _longest(table, path)
    table = table.select(LINE, text=text, topic=_label_column(table.drop(text), path))
    # A header in words that are not known here would become a topic with one example.
    first, is_alone = table.row(0, named=True), table["topic"].is_unique()
    is_header = len(first["text"] or "") <= _LONGEST_HEADING and is_alone[0] and is_alone.sum() == 1
    return table.slice(1) if is_header and table.height > 20 else table


def _rejoined(table: pl.DataFrame) -> pl.DataFrame:
    """Mend a table of two columns in which some texts hold the separator, unquoted."""
    cells = table.drop(LINE)
    if cells.to_series(-1).null_count() < len(cells) / 2:
        return table
    parts = cells.select(pl.concat_list(pl.all()).list.drop_nulls()).to_series()
    if parts.list.first().n_unique() <= parts.list.last().n_unique():
        label, text = (
            cells.to_series(0),
            cells.select(_joined([pl.exclude("column_1")])).to_series(),
        )
    else:
        label, text = (
            parts.list.last(),
            parts.list.reverse().list.slice(1).list.reverse().list.join(" "),
        )
    return table.select(LINE, label=label, text=text)


def _from_fasttext(table: pl.DataFrame) -> pl.DataFrame:
    line, label = pl.first(), rf"{_FASTTEXT_LABEL}([^\s,]+)"
    text = line.str.replace_all(rf"{label}\s*,?", "").str.strip_chars()
    # fastText needs spaces between Chinese words. Posts have none, so they are taken out again.
    text = text.str.replace_all(r" +([^\x00-\x7f])", "$1").replace("", None)
    return table.select(LINE, text=text, topic=line.str.extract(label))
