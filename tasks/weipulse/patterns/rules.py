"""Association rules from frequent itemsets."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from weipulse.engine.arrays import Array, as_numpy, room
from weipulse.engine.kernels import kernel
from weipulse.errors import InputError
from weipulse.patterns.arrays import starts_of
from weipulse.patterns.compiled import lean, lowest_bit, pasted

MAX_RULES = 10_000_000
# Redundant rules take no room, but they do take time.
_EXAMINED_PER_RULE = 10
# An itemset this long has more subsets than any frame holds.
_TOO_LONG = 40
_ABSENT = -1


class Lattice(NamedTuple):
    """Finds an itemset by its key, the XOR of its items' random keys.

    No two itemsets share a key, and every subset that is looked up is there, so it is exact.
    """

    starts: Array
    item_keys: Array
    counts: Array
    keys: Array
    slots: Array
    is_closed: Array


def find_rules(
    itemsets: pl.DataFrame,
    transactions: int,
    confidence: Fraction,
    keep_redundant: bool,
    budget: int,
    margin: float = 0,
) -> pl.DataFrame:
    """Rules come in the order of their itemsets.

    With a `margin`, a rule is also redundant unless it beats the simpler ones by that many
    standard deviations.
    """
    lattice = _lattice_of(itemsets)
    # In Python's own integers, the highest count that each itemset's antecedents may have.
    distinct, which = np.unique(lattice.counts, return_inverse=True)
    above, below = confidence.as_integer_ratio()
    highest = [
        min(transactions, n * below // above) if above else transactions for n in distinct.tolist()
    ]
    limits = np.array(highest, np.int64)[which]

    budget = min(budget, 1 << 31)
    allowance = _EXAMINED_PER_RULE * max(budget, MAX_RULES)
    base = 0 if keep_redundant else transactions
    rules = room(3 * min(budget, 1 << 22), np.int32).reshape(-1, 3)
    found = _search(lattice, limits, base, float(margin), budget, allowance, rules)
    if found > budget:
        raise InputError(
            f"A confidence of {float(confidence):g} passes the budget of {budget:,} rules, so none "
            "was kept. Raise the confidence, the support or max_rules, or limit the length."
        )
    if found > len(rules):
        rules = np.empty((found, 3), np.int32)
        _search(lattice, limits, base, float(margin), budget, allowance, rules)
    return _with_metrics(itemsets, transactions, *rules[:found].T)


def _lattice_of(itemsets: pl.DataFrame) -> Lattice:
    lists = itemsets["items"].to_arrow()
    starts = starts_of(lists)
    items = lists.flatten().dictionary_encode()
    counts = itemsets["count"].cast(pl.Int64).to_numpy(writable=True)
    for seed in range(3):
        random_keys = np.random.default_rng(seed).integers(1, 1 << 63, len(items.dictionary))
        lattice = Lattice(
            starts,
            random_keys[as_numpy(items.indices, np.int32)],
            counts,
            np.zeros(len(counts), np.int64),
            np.full(4 << len(counts).bit_length(), _ABSENT, np.int32),
            np.ones(len(counts), np.bool_),
        )
        if not _index(lattice):
            continue
        if np.diff(starts).max(initial=0) >= _TOO_LONG or not _link_subsets(lattice):
            raise InputError(
                "Rules need every subset of each itemset, and some are missing. Pass all the "
                "itemsets, not closed, maximal or filtered ones, and filter the rules instead."
            )
        return lattice
    raise InputError("An itemset is listed twice. Pass the itemsets of a single run.")


def _with_metrics(
    itemsets: pl.DataFrame, total: int, whole: Array, antecedents: Array, consequents: Array
) -> pl.DataFrame:
    items, counts = itemsets["items"], itemsets["count"].cast(pl.Int64).to_numpy()
    both, before, after = counts[whole], counts[antecedents], counts[consequents]
    with np.errstate(divide="ignore", invalid="ignore"):
        conviction = before * (total - after) / (total * (before - both))
    return pl.DataFrame(
        {
            "antecedent": items.gather(antecedents),
            "consequent": items.gather(consequents),
            "count": both,
            "support": both / total,
            "confidence": both / before,
            "lift": both * total / (before * after),
            "leverage": (both * total - before * after) / total**2,
            "conviction": np.where(both == before, np.inf, conviction),
        }
    )


@pasted
def _keys_of(lattice: Lattice, itemset: int) -> Array:
    return lattice.item_keys[lattice.starts[itemset] : lattice.starts[itemset + 1]]


@lean
def _slot_of(lattice: Lattice, key: int) -> int:
    slots = lattice.slots
    slot = key & (len(slots) - 1)
    while slots[slot] != _ABSENT and lattice.keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@lean
def _find(lattice: Lattice, key: int) -> int:
    return lattice.slots[_slot_of(lattice, key)]


@kernel
def _index(lattice: Lattice) -> bool:
    """False if two keys are equal."""
    for itemset in range(len(lattice.counts)):
        for key in _keys_of(lattice, itemset):
            lattice.keys[itemset] ^= key
        slot = _slot_of(lattice, lattice.keys[itemset])
        if lattice.slots[slot] != _ABSENT:
            return False
        lattice.slots[slot] = itemset
    return True


@kernel
def _link_subsets(lattice: Lattice) -> bool:
    """Mark the itemsets that are not closed. False if a subset is missing."""
    for itemset in range(len(lattice.counts)):
        for key in _keys_of(lattice, itemset):
            if key != lattice.keys[itemset]:
                subset = _find(lattice, lattice.keys[itemset] ^ key)
                if subset == _ABSENT:
                    return False
                if lattice.counts[subset] == lattice.counts[itemset]:
                    lattice.is_closed[subset] = False
    return True


@kernel
def _search(
    lattice: Lattice,
    limits: Array,
    transactions: int,
    margin: float,
    budget: int,
    allowance: int,
    rules: Array,
) -> int:
    """Count the rules, and write as many as fit. With `transactions`, skip redundant ones.

    A consequent grows item by item. Confidence can only fall as it does, which ends the branch.
    """
    chosen = np.empty(_TOO_LONG, np.int64)
    found = 0
    for itemset in range(len(lattice.counts)):
        if transactions and not lattice.is_closed[itemset]:
            continue
        keys, size, item, moved = _keys_of(lattice, itemset), 0, 0, 0
        while size or item < len(keys):
            if item == len(keys) or size + 1 == len(keys):
                if not size:
                    break
                size -= 1
                moved ^= keys[chosen[size]]
                item = chosen[size] + 1
                continue
            antecedent = _find(lattice, lattice.keys[itemset] ^ moved ^ keys[item])
            if lattice.counts[antecedent] <= limits[itemset]:
                chosen[size] = item
                size += 1
                moved ^= keys[item]
                if not transactions or _improves(
                    lattice, itemset, antecedent, transactions, margin
                ):
                    if found < len(rules):
                        rules[found, 0], rules[found, 1] = itemset, antecedent
                        rules[found, 2] = _find(lattice, moved)
                    found += 1
                allowance -= 1
                if found > budget or allowance < 0:
                    return budget + 1
            item += 1
    return found


@lean
def _improves(
    lattice: Lattice, itemset: int, antecedent: int, transactions: int, margin: float
) -> bool:
    """Whether the rule is more confident than with any part of its antecedent, or with none."""
    counts, keys = lattice.counts, _keys_of(lattice, antecedent)
    whole_key, antecedent_key = lattice.keys[itemset], lattice.keys[antecedent]
    left_out = 0
    # A Gray code leaves out each choice of items in turn.
    for turn in range(1, 1 << len(keys)):
        left_out ^= keys[lowest_bit(np.uint64(turn))]
        both = counts[_find(lattice, whole_key ^ left_out)]
        rest = antecedent_key ^ left_out
        before = counts[_find(lattice, rest)] if rest else transactions
        if both * counts[antecedent] >= counts[itemset] * before:
            return False
        expected = counts[antecedent] * both / before
        deviation = (expected * (1 - both / before)) ** 0.5
        if margin and counts[itemset] - 0.5 < expected + margin * deviation:
            return False
    return True
