import random
from itertools import chain

import numpy as np
import pytest

from weipulse.patterns.arrays import starts_from
from weipulse.patterns.counting import count_codes


@pytest.mark.parametrize("lengths", [[0], [0, 0, 1, 2, 5], [0, 30, 60], [1] * 600 + [5000]])
def test_short_and_long_baskets_count_each_code_once(lengths):
    draw = random.Random(0)
    baskets = [draw.choices(range(20), k=draw.choice(lengths)) for _ in range(3000)] + [[]]
    starts = starts_from(np.array(list(map(len, baskets))))
    counts, company = count_codes(starts, np.fromiter(chain(*baskets), np.uint32), 21)
    holding = [[len(basket) for basket in baskets if code in basket] for code in range(21)]
    assert counts.tolist() == list(map(len, holding))
    assert company.tolist() == list(map(sum, holding))
