"""Frequent itemsets and association rules from Python."""

import logging
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from weipulse.engine import LocalRunner
from weipulse.errors import InputError
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.inputs import as_item_lists
from weipulse.patterns.mining import mine
from weipulse.patterns.request import Kind, Request
from weipulse.patterns.rules import MAX_RULES, find_rules
from weipulse.patterns.thresholds import Share, parse_confidence, whole_number

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def frequent_itemsets(
    transactions: Any,
    min_support: Share | None = None,
    *,
    min_count: int | None = None,
    kind: Kind = "all",
    max_length: int | None = None,
    max_itemsets: int | None = None,
    groups: int | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Each frequent itemset's sorted `items`, `count` and `support`, most frequent first.

    `transactions` are lists of strings or of whole numbers, an Arrow or Polars column of such
    lists, or a one-hot frame or matrix, dense or sparse. `min_support` is a share such as 0.01,
    "1%" or "1/3". With neither it nor `min_count`, one is chosen and logged.

    `kind` is "all", "closed" or "maximal"; `max_length` then keeps the short ones among those.
    Past `max_itemsets`, a ValueError names a count that fits, and has it as `min_count`.
    """
    request = Request(min_support, min_count, kind, max_length, max_itemsets, groups)
    runner = LocalRunner(None if threads is None else whole_number(threads, "threads"))
    lists = as_item_lists(transactions)
    narrow = pa.int32() if lists.type.value_type.value_type == pa.int32() else None
    baskets = Baskets([pa.Table.from_arrays([lists], ["items"])], item_type=narrow)
    mined = mine(runner, baskets, request, threads)
    for note in mined.notes:
        log.warning("%s", note)
    return mined.itemsets


def association_rules(
    itemsets: pl.DataFrame,
    min_confidence: Share = 0.5,
    *,
    keep_redundant: bool = True,
    max_rules: int = MAX_RULES,
) -> pl.DataFrame:
    """The rules among all the itemsets that `frequent_itemsets` found.

    Columns: `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift`, `leverage` and
    `conviction`. A rule is redundant if fewer items predict its consequent as well, or if its
    antecedent predicts more items just as often.
    """
    _check_frame(itemsets)
    transactions = round(itemsets["count"][0] / itemsets["support"][0]) if len(itemsets) else 0
    confidence, budget = parse_confidence(min_confidence), whole_number(max_rules, "max_rules")
    return find_rules(itemsets, transactions, confidence, keep_redundant, budget)


def to_mlxtend(itemsets: pl.DataFrame) -> "pd.DataFrame":
    """The frame that `mlxtend.frequent_patterns.association_rules` takes."""
    import pandas as pd

    _check_frame(itemsets)
    sets = pd.Series(list(map(frozenset, itemsets["items"].to_list())), dtype=object)
    return pd.DataFrame({"support": itemsets["support"].to_numpy(), "itemsets": sets})


def _check_frame(itemsets: Any) -> None:
    if not isinstance(itemsets, pl.DataFrame) or {"items", "count", "support"} - {
        *itemsets.columns
    }:
        raise InputError("Pass the frame of items, count and support from frequent_itemsets.")
