"""What to mine."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from weipulse.errors import InputError
from weipulse.patterns.thresholds import (
    Share,
    count_for,
    default_count,
    parse_support,
    whole_number,
)

Kind: TypeAlias = Literal["all", "closed", "maximal"]

MAX_ITEMSETS = 10_000_000
_MAX_GROUPS = 1000
_LARGEST = 1 << 31


@dataclass(frozen=True)
class Request:
    """With neither `min_support` nor `min_count`, a count is chosen."""

    min_support: Share | None = None
    min_count: int | None = None
    kind: Kind = "all"
    max_length: int | None = None
    max_itemsets: int | None = None
    groups: int | None = None

    def __post_init__(self) -> None:
        if self.min_support is not None:
            parse_support(self.min_support)
            if self.min_count is not None:
                raise InputError("Give a minimum support or a minimum count, not both.")
        if self.kind not in get_args(Kind):
            raise InputError(f"kind must be all, closed or maximal, not {self.kind!r}.")
        for name in ("min_count", "max_length", "max_itemsets", "groups"):
            if (value := getattr(self, name)) is not None:
                # Kernels count in 64 bits, and jobs travel as JSON, which has no numpy integers.
                object.__setattr__(self, name, min(whole_number(value, name), _LARGEST))
        if (self.groups or 1) > _MAX_GROUPS:
            raise InputError(f"There can be at most {_MAX_GROUPS} groups, not {self.groups}.")

    @property
    def budget(self) -> int:
        """Closed and maximal sets take far longer each, so a hopeless search must stop sooner."""
        return self.max_itemsets or (MAX_ITEMSETS if self.kind == "all" else MAX_ITEMSETS // 10)

    @property
    def chooses_support(self) -> bool:
        return self.min_support is None and self.min_count is None

    def lowest_count(self, transactions: int) -> int:
        if self.min_support is not None:
            return count_for(parse_support(self.min_support), transactions)
        return self.min_count or default_count(transactions)
