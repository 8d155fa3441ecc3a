from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.topics.support import DAY
from weipulse.topics.jumps import find_jumps


def jumps_in(counts, models=None):
    days = [DAY + timedelta(n) for n in range(len(counts))]
    rows = [
        (day, f"t{t}", int(n))
        for day, row in zip(days, counts, strict=True)
        for t, n in enumerate(row)
        if n
    ]
    daily = pl.DataFrame(rows, ["day", "topic", "posts"], orient="row")
    found = find_jumps(daily, dict(zip(days, models or "a" * len(days), strict=True)))
    return [((day - DAY).days, topic) for day, topic in found.select("day", "topic").rows()]


@pytest.mark.parametrize(("posts", "steadiness"), [(50, 1e6), (5000, 1e6), (5000, 20)])
def test_usual_variation_raises_hardly_any_flag_in_a_year(posts, steadiness):
    random = np.random.default_rng(0)
    counts = random.multinomial(posts, random.dirichlet([steadiness] * 10, 365))
    assert len(jumps_in(counts)) <= 2


def test_a_topic_that_was_never_seen_before_jumps():
    assert jumps_in([[100, 0]] * 7 + [[80, 20]]) == [(7, "t1")]


def test_nothing_is_flagged_without_a_fair_baseline():
    counts = [[90, 10]] * 7 + [[40, 60]]
    assert jumps_in(counts) == [(7, "t1")]
    assert jumps_in(counts[3:]) == []
    assert jumps_in(counts, models="aaaaaaab") == []
    assert jumps_in([*counts[:-1], [0, 10]]) == []
