"""Counts as Weibo and spreadsheets spell them: 388, "1,102", "2.7万", "100万+"."""

import re
import unicodedata
from decimal import Decimal

import polars as pl

from weipulse.weibo.spellings import PADDING, fill_unparsed

_UNITS = {
    "": 1,
    "千": 10**3,
    "k": 10**3,
    "万": 10**4,
    "萬": 10**4,
    "w": 10**4,
    "亿": 10**8,
    "億": 10**8,
}
_COUNT = re.compile(
    rf"([0-9]{{1,18}}(?:\.[0-9]{{1,18}})?(?:e\+?[0-9]{{1,2}})?) ?([{''.join(_UNITS)}]?)\+?"
)
# A point is a separator only where a whole number cannot have a decimal point.
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:(?:[, ][0-9]{3})+|(?:\.[0-9]{3}){2,}|\.(?!000)[0-9]{3})")


def plain_number(text: str) -> str:
    """Without full-width digits, thousands separators, or the quotes that guard it in Excel."""
    text = unicodedata.normalize("NFKC", text).strip(PADDING).strip("='\"").lower()
    return re.sub(r"\D", "", text) if _THOUSANDS.fullmatch(text) else text


def parse_count(value: object) -> int | None:
    """None if it is not a count. "100万+" gives its floor."""
    match = _COUNT.fullmatch(plain_number(str(value)))
    # 1.000 is one or a thousand.
    if not match or re.fullmatch(r"[1-9][0-9]{0,2}\.000", match[0]):
        return None
    count = Decimal(match[1]) * _UNITS[match[2]]
    return int(count) if count < 2**63 and count == int(count) else None


def parse_counts(texts: pl.Series) -> pl.Series:
    counts = texts.cast(pl.Int64, strict=False)
    return fill_unparsed(counts.set(counts < 0, None), texts, parse_count)
