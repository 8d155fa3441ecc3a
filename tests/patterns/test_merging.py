import random
from collections import Counter
from itertools import chain, pairwise

import numpy as np
import pytest

from weipulse.patterns.arrays import starts_from
from weipulse.patterns.merging import merge_equal, merged_as_lists, merged_as_words
from weipulse.patterns.rows import DROPPED, WORD_BITS, renumbered, room_for_rows
from weipulse.patterns.sorting import sort_items


def listed(rows):
    spans = pairwise(rows.starts)
    return [(tuple(rows.items[a:b]), n) for (a, b), n in zip(spans, rows.weights, strict=True)]


@pytest.mark.parametrize("wanted", [3, 64, 65, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_merging_counts_the_same_sorted_sets(wanted, seed):
    """Lengths lie around the edges of blocks, and baskets repeat items or come in other orders."""
    draw = random.Random(seed)
    numbers = np.array(draw.sample([*range(wanted), *[DROPPED] * 80], wanted + 80), np.uint32)
    every_code = range(len(numbers))
    distinct = [
        choose(every_code, k=length)
        for length in (0, 1, 2, 3, 15, 16, 17, 32, 33, 63, 64, 65, 83)
        for choose in (draw.sample, draw.choices) * 5
    ]
    baskets = [draw.sample(basket, len(basket)) for basket in draw.choices(distinct, k=500)]
    sets = (tuple(sorted({*numbers[basket]} - {DROPPED})) for basket in baskets)
    expected = list(Counter(filter(None, sets)).items())
    codes = np.fromiter(chain.from_iterable(baskets), np.uint32)
    given = starts_from(np.array(list(map(len, baskets)))), codes, numbers

    def room():
        return room_for_rows(len(baskets), len(codes))

    assert listed(merged_as_lists(*given, wanted, room())) == expected
    assert listed(merge_equal(sort_items(renumbered(*given, room()), wanted))) == expected
    if wanted <= WORD_BITS:
        assert listed(merged_as_words(*given, room())) == expected
