from fractions import Fraction
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend import frequent_patterns as mlxtend

from tests.patterns.support import as_dict, by_definition
from weipulse import association_rules, frequent_itemsets, to_mlxtend
from weipulse.errors import InputError

ITEMS = [*"abcdef"]
METRICS = ["support", "confidence", "lift", "leverage", "conviction"]
basket_lists = st.lists(st.lists(st.sampled_from(ITEMS), min_size=1), min_size=1, max_size=30)


def sides(rules):
    return [(tuple(a), tuple(c)) for a, c in rules.select("antecedent", "consequent").rows()]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(basket_lists, st.integers(1, 3), st.sampled_from([0, 0.301, 0.701, 1]))
def test_itemsets_and_metrics_agree_with_mlxtend(baskets, count, confidence):
    baskets = baskets + baskets[:1] * count
    one_hot = pd.DataFrame(
        [[item in basket for item in ITEMS] for basket in baskets], columns=ITEMS
    )
    theirs = mlxtend.fpgrowth(one_hot, (count - 0.5) / len(baskets), use_colnames=True)
    ours = frequent_itemsets(one_hot, min_count=count)
    assert as_dict(ours) == {
        tuple(sorted(items)): round(support * len(baskets)) for support, items in theirs.to_numpy()
    }

    expected = mlxtend.association_rules(to_mlxtend(ours), len(baskets), min_threshold=confidence)
    rules = association_rules(ours, confidence)
    found = dict(zip(sides(rules), rules.select(METRICS).rows(), strict=True))
    assert len(found) == len(rules) == len(expected)
    for before, after, *metrics in expected[["antecedents", "consequents", *METRICS]].to_numpy():
        assert found[tuple(sorted(before)), tuple(sorted(after))] == pytest.approx(metrics)


@given(basket_lists, st.sampled_from([0, "1/3", 0.8]))
def test_redundant_rules_are_those_of_the_definition(baskets, confidence):
    counts = by_definition(baskets, 1) | {(): len(baskets)}
    closed = by_definition(baskets, 1, "closed")

    def confidence_of(before, after):
        return Fraction(counts[tuple(sorted(before + after))], counts[before])

    itemsets = frequent_itemsets(baskets, min_count=1)
    expected = [
        (before, after)
        for before, after in sides(association_rules(itemsets, confidence))
        if tuple(sorted(before + after)) in closed
        and all(
            confidence_of(part, after) < confidence_of(before, after)
            for size in range(len(before))
            for part in combinations(before, size)
        )
    ]
    assert sides(association_rules(itemsets, confidence, keep_redundant=False)) == expected


@pytest.mark.parametrize(("both", "only_a", "confidence"), [(7, 93, 0.07), (5, 2, 5 / 7)])
def test_a_rule_exactly_on_the_threshold_is_kept(both, only_a, confidence):
    itemsets = frequent_itemsets([["a", "b"]] * both + [["a"]] * only_a, min_count=1)
    assert (("a",), ("b",)) in sides(association_rules(itemsets, confidence))
    assert (("a",), ("b",)) not in sides(association_rules(itemsets, confidence + 1e-12))


def test_a_level_without_rules_is_no_error():
    baskets = map(list, ["abc"] * 2 + ["ab", "ac", "bc"] * 3)
    itemsets = frequent_itemsets(baskets, min_count=2)
    assert len(itemsets) == 7
    assert association_rules(itemsets, 0.9).is_empty()
    assert association_rules(itemsets, 0)["confidence"].max() == 5 / 8
    assert association_rules(itemsets.clear()).is_empty()


def test_rules_have_their_own_budget():
    itemsets = frequent_itemsets([range(8)], min_count=1)
    every_rule = 3**8 - 2**9 + 1
    assert len(association_rules(itemsets, max_rules=every_rule)) == every_rule
    with pytest.raises(InputError, match="budget of 6,049 rules"):
        association_rules(itemsets, max_rules=every_rule - 1)


def test_itemsets_that_cannot_give_rules_are_refused():
    closed = frequent_itemsets([["a", "b"], ["a"]], min_count=1, kind="closed")
    with pytest.raises(InputError, match="some are missing"):
        association_rules(closed)
    with pytest.raises(InputError, match="listed twice"):
        association_rules(closed.vstack(closed))
    with pytest.raises(InputError, match="from frequent_itemsets"):
        association_rules(to_mlxtend(closed))
