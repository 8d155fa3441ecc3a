"""Read a labelled corpus of any supported shape, a part at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.read import LINE
from weipulse.topics.corpora.columns import read_labelled_table
from weipulse.topics.corpora.folders import read_folders
from weipulse.topics.tables import as_corpus

_LONGEST_LABEL = 100


class Spellings:
    """Labels that differ only in letter case or width are one topic, spelled as first met."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._first: dict[str, str] = {}
        self.unify(pl.Series(list(known), dtype=pl.String))

    def unify(self, labels: pl.Series) -> pl.Series:
        met = (
            labels.drop_nulls().value_counts(name="rows").sort("rows", labels.name, descending=True)
        )
        spellings = met.to_series()
        plain = spellings.str.normalize("NFKC").str.to_lowercase()
        unified = [self._first.setdefault(*pair) for pair in zip(plain, spellings, strict=True)]
        return labels.replace(spellings, pl.Series(unified, dtype=pl.String))


def read_corpus(path: Path, dropped: Counter[str], spellings: Spellings) -> Iterator[pl.DataFrame]:
    """Frames of `CORPUS_SCHEMA`. What is left out is counted in `dropped`, by reason."""
    is_folders = path.is_dir() or path.suffix.lower() == ".zip"
    kept = 0
    for part in read_folders(path, dropped) if is_folders else [_read_table(path)]:
        usable = keep_complete(part, dropped)
        kept += usable.height
        yield as_corpus(usable.select("text", spellings.unify(usable["topic"])))
    if not kept:
        raise InputError(f"{path} has no text with a label.")


def keep_complete(rows: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    with_text = rows.drop_nulls("text")
    dropped["no text"] += rows.height - with_text.height
    dropped["no label"] += with_text["topic"].null_count()
    return with_text.drop_nulls("topic")


def _read_table(path: Path) -> pl.DataFrame:
    table = read_labelled_table(path)
    too_long = table.filter(pl.col("topic").str.len_chars() > _LONGEST_LABEL)
    if too_long.height:
        raise InputError(
            f"{path}, line {too_long[LINE][0]}: the label has over {_LONGEST_LABEL} characters. "
            "If a text runs over several lines, put it in quotes or on one line."
        )
    return table
