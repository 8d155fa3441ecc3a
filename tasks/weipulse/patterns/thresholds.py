"""Supports and confidences as exact fractions, so that a set on the threshold is never lost."""

import math
import operator
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from weipulse.errors import InputError

Share: TypeAlias = float | str | Fraction | Decimal

# With no support given, a pattern must be seen this often, and in this share of the transactions.
_FEWEST_BY_DEFAULT = 3
_LEAST_SHARE_BY_DEFAULT = Fraction(1, 5000)
_SIMPLE_DENOMINATOR = 10**7


def parse_support(support: Share) -> Fraction:
    share = _parse(support, "support")
    if not 0 < share <= 1:
        raise InputError(
            f"A support of {support} is not a share above 0 and up to 1, such as 0.01 or 1%. "
            "For a number of transactions use --min-count (min_count in Python)."
        )
    return share


def parse_confidence(confidence: Share) -> Fraction:
    share = _parse(confidence, "confidence")
    if not 0 <= share <= 1:
        raise InputError(f"A confidence of {confidence} is not from 0 to 1, such as 0.5 or 50%.")
    return share


def whole_number(value: int, name: str) -> int:
    try:
        if operator.index(value) >= 1:
            return operator.index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")


def count_for(share: Fraction, transactions: int) -> int:
    return max(1, math.ceil(share * transactions))


def default_count(transactions: int) -> int:
    """The lowest count worth trying when none was asked for."""
    fewest = _FEWEST_BY_DEFAULT if transactions >= 30 else min(2, max(1, transactions))
    return max(fewest, count_for(_LEAST_SHARE_BY_DEFAULT, transactions))


def support_for(count: int, transactions: int) -> str:
    """The shortest decimal that asks for exactly `count` transactions."""
    digits = 1
    while True:
        scaled = count * 10**digits // transactions
        if scaled and count_for(Fraction(scaled, 10**digits), transactions) == count:
            return f"{Decimal(scaled).scaleb(-digits).normalize():f}"
        digits += 1


def _parse(share: Share, name: str) -> Fraction:
    text = str(share).strip().replace("％", "%")
    try:
        # Fraction would work out every digit of 1e999999999.
        if len(text.lower().partition("e")[2]) > 4:
            raise ValueError(text)
        exact = Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{share!r} is not a {name}. Write it as 0.05, 5% or 1/20.") from None
    # A float such as 5 / 7 means that fraction, and not the sixteen digits that it prints as.
    simple = exact.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if isinstance(share, float) and float(simple) == share else exact
