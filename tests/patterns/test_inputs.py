import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from tests.patterns.support import as_dict, by_definition
from weipulse import frequent_itemsets
from weipulse.errors import InputError

WORDS = [["a", "b"], ["b", "c"], [], ["a", "b", "c"]]
NUMBERS = [[0, 1], [1, 2], [], [0, 1, 2]]
ONE_HOT = pd.DataFrame([[item in basket for item in "abc"] for basket in WORDS], columns=[*"abc"])


@pytest.mark.parametrize(
    ("transactions", "same_as"),
    [
        ([tuple(basket) for basket in WORDS], WORDS),
        ((set(basket) for basket in WORDS), WORDS),
        (pa.array([["z"], *WORDS]).slice(1), WORDS),
        (pa.chunked_array([WORDS[:1], WORDS[1:]]), WORDS),
        (pa.array([["a", None, "b"], ["b", "c"], None, ["a", "b", "c"]]), WORDS),
        (pl.Series(WORDS, dtype=pl.List(pl.Categorical)), WORDS),
        (pl.DataFrame({"id": range(4), "basket": WORDS}), WORDS),
        (pd.Series(WORDS), WORDS),
        (ONE_HOT, WORDS),
        (ONE_HOT.astype(int), WORDS),
        (ONE_HOT.astype(pd.SparseDtype(bool, False)), WORDS),
        (pl.DataFrame(ONE_HOT.to_dict("list")), WORDS),
        (ONE_HOT.to_numpy(), NUMBERS),
        (sparse.csr_array(ONE_HOT.to_numpy()), NUMBERS),
        ([np.array(basket, np.int16) for basket in NUMBERS], NUMBERS),
        (pa.array(NUMBERS, pa.list_(pa.uint8())), NUMBERS),
    ],
)
def test_every_form_gives_the_same_frame(transactions, same_as):
    found = frequent_itemsets(transactions, 0.25)
    assert as_dict(found) == by_definition(same_as, 1)
    assert found.equals(frequent_itemsets(same_as, 0.25))


@pytest.mark.parametrize("kind", [pl.Int16, pl.Int32, pl.Int64])
def test_a_column_of_lists_of_one_fixed_length(kind):
    baskets = [[1, 2], [1, 3]]
    found = frequent_itemsets(pl.Series(baskets, dtype=pl.Array(kind, 2)), min_count=1)
    assert as_dict(found) == by_definition(baskets, 1)


awkward_numbers = st.sampled_from([-1, -2, 0, 1 << 15, 1 << 16, -(1 << 63), (1 << 63) - 1])


@given(st.lists(st.lists(awkward_numbers)) | st.lists(st.lists(st.text(max_size=20), max_size=5)))
def test_any_numbers_or_strings_come_back_as_they_were(baskets):
    assert as_dict(frequent_itemsets(baskets, min_count=1)) == by_definition(baskets, 1)


@pytest.mark.parametrize(
    ("transactions", "cause"),
    [
        ("a b", "one string"),
        (["a b", "b c"], "one string"),
        ([1, 2], "not iterable"),
        (None, "not iterable"),
        ([[1, "a"]], "int and str"),
        ([["a", None]], "NoneType"),
        ([[1.5]], "float"),
        ([[1, [2]]], "itself a collection"),
        ([[1, 1 << 70]], "too large"),
        ([["\ud800"]], "not valid text"),
        (pl.Series([1, 2]), "does not hold lists"),
        (pd.DataFrame({"id": [1, 2], "item": ["a", "b"]}), "long table"),
        (pd.DataFrame({"a": [1.0, np.nan]}), "one-hot"),
    ],
)
def test_what_is_not_transactions_is_explained(transactions, cause):
    with pytest.raises(InputError, match=cause):
        frequent_itemsets(transactions, 0.5)


def test_reading_lists_leaves_their_items_as_they_were():
    item = "".join(["made", "here"])
    baskets = [[item]] * 100
    before = sys.getrefcount(item)
    frequent_itemsets(baskets, 0.5)
    assert sys.getrefcount(item) == before


@given(
    st.lists(st.lists(st.integers(0, 5), max_size=6), max_size=90),
    st.sampled_from([(1, 0), (1, -3), (9, 1000), (10**8, 0)]),
    st.sampled_from([pl.Int32, pl.Int64]),
)
def test_a_column_of_numbers_is_the_same_however_they_are_spread(baskets, spread, kind):
    step, first = spread
    baskets = [[first + step * item for item in basket] for basket in baskets * 4]
    found = frequent_itemsets(pl.Series(baskets, dtype=pl.List(kind))[1:], min_count=1)
    assert as_dict(found) == by_definition(baskets[1:], 1)
    assert found.is_empty() or found.schema["items"] == pl.List(kind)
