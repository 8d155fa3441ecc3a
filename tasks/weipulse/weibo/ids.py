"""Weibo's ids: the number (mid), its base-62 form in addresses (bid), and the time inside it."""

import hashlib
import re
import string
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import polars as pl

from weipulse.weibo.counts import plain_number
from weipulse.weibo.spellings import PADDING, fill_unparsed

# No id of a post or comment is smaller, so a smaller one is some table's own row number.
SMALLEST_ID = 10**10
# Uids of users known only by a name or a hash lie at and below this.
PSEUDONYMS = -(2**60)

_ALPHABET = string.digits + string.ascii_lowercase + string.ascii_uppercase
_DIGIT_VALUES = np.array([max(_ALPHABET.find(chr(code)), 0) for code in range(256)], np.uint8)
# Four base-62 digits stand for seven decimal ones.
_GROUP = 10**7
_BID = "^[0-9a-zA-Z]{5,10}$"
_NUMBER = re.compile(r"[0-9]{1,19}(?:\.[0-9]{1,19})?(?:e\+?[0-9]{1,2})?")
# An id's upper bits count seconds from this moment. That holds for ids of 16 digits.
_CLOCK_START, _CLOCK_SHIFT = 515_483_463, 22
# An id's clock may differ from the stated time by this much.
CLOCK_SLACK_SECONDS = 60
_TIMED = (10**15, 10**16 - 1)


def parse_id(value: object) -> int | None:
    """A uid or id; None if it is not one, or if a spreadsheet dropped digits, as in 4.75E+15."""
    text = plain_number(str(value))
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    has_every_digit = int(number.as_tuple().exponent) <= 0
    return int(number) if has_every_digit and 0 < number < 2**63 and number % 1 == 0 else None


def parse_ids(texts: pl.Series) -> pl.Series:
    ids = texts.cast(pl.Int64, strict=False)
    if ids.null_count() > texts.null_count():
        ids = texts.str.strip_chars(PADDING).str.strip_suffix(".0").cast(pl.Int64, strict=False)
        texts = texts.set(texts.str.contains("(?i)[a-df-z]"), None)
    return fill_unparsed(ids.set(ids <= 0, None), texts, parse_id)


def ids_from_bids(bids: pl.Series) -> pl.Series:
    """Null where a value is not a bid."""
    ids = pl.Series(dtype=pl.Int64).clear(len(bids))
    if bids.null_count() == len(bids):
        return ids
    bids = bids.str.strip_chars(PADDING)
    places = bids.str.contains(_BID).arg_true()
    padded = bids.gather(places).str.pad_start(12, "0").str.join().item()
    digits = _DIGIT_VALUES[np.frombuffer(padded.encode(), np.uint8)].reshape(-1, 3, 4)
    groups = digits @ 62 ** np.arange(3, -1, -1)
    decoded = groups @ _GROUP ** np.arange(2, -1, -1)
    valid = (groups < _GROUP).all(axis=1) & (decoded >= SMALLEST_ID)
    return ids.scatter(places.filter(valid), decoded[valid])


def id_from_bid(bid: str) -> int | None:
    return ids_from_bids(pl.Series([bid], dtype=pl.String)).item()


def bid_from_id(mid: int) -> str:
    digits = []
    while mid:
        mid, group = divmod(mid, _GROUP)
        digits += [_ALPHABET[group // 62**place % 62] for place in range(4)]
    return "".join(reversed(digits)).lstrip("0")


def seconds_in_id(mid: pl.Expr) -> pl.Expr:
    """When it was written, in seconds since 1970, to within a few; null for an older id."""
    return pl.when(mid.is_between(*_TIMED)).then(mid // 2**_CLOCK_SHIFT + _CLOCK_START)


def id_at(time: datetime, serial: int = 0) -> int:
    """An id as Weibo would have given it at that time."""
    return (int(time.astimezone(UTC).timestamp()) - _CLOCK_START << _CLOCK_SHIFT) + serial


def pseudonyms_from_hashes(hashes: pl.Series) -> pl.Series:
    """Uids for MediaCrawler's `creator_hash`, the first 16 hex digits of the uid's SHA-256."""
    digits = hashes.str.extract(r"^\s*([0-9a-fA-F]{15})[0-9a-fA-F]\s*$")
    return PSEUDONYMS - digits.str.to_integer(base=16)


def pseudonym_of(uid_or_name: int | str) -> int:
    return PSEUDONYMS - int(hashlib.sha256(str(uid_or_name).encode()).hexdigest()[:15], 16)
