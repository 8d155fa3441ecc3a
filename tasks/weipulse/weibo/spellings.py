"""Parse a column whole where it is spelled the usual way, and by distinct value elsewhere."""

from collections.abc import Callable
from typing import Any

import polars as pl

# With the byte-order mark that some crawlers write again whenever they append to a file.
PADDING = " \t\r\n\xa0\u3000\ufeff"


def fill_unparsed(parsed: pl.Series, texts: pl.Series, parse: Callable[[str], Any]) -> pl.Series:
    """`parsed`, with `parse(text)` wherever it is null and there is a text."""
    if parsed.null_count() == texts.null_count():
        return parsed
    places = (parsed.is_null() & texts.is_not_null()).arg_true()
    odd = texts.gather(places)
    distinct = odd.unique()
    values = pl.Series([parse(text) for text in distinct], dtype=parsed.dtype)
    return parsed.clone().scatter(places, odd.replace_strict(distinct, values))
