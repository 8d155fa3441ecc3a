import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from weipulse.weibo.crawl.seen import SeenIds

EDGES = [0, 2**26 - 1, 2**26, 2**32 - 1, 2**32, 2**33 + 1, 2**53 + 1, 2**63, 2**64 - 2, 2**64 - 1]
ids = st.sampled_from(EDGES) | st.integers(0, 2**64 - 1) | st.integers(0, 50)


@given(st.lists(st.lists(ids)))
def test_it_acts_as_a_set_across_saves(batches):
    seen, oracle = SeenIds(), set()
    for batch in batches:
        assert list(seen.add_new(batch)) == sorted(set(batch) - oracle)
        oracle |= set(batch)
        seen = SeenIds(seen.to_bytes())
    assert (list(seen), len(seen)) == (sorted(oracle), len(oracle))
    assert [id_ in seen for id_ in EDGES] == [id_ in oracle for id_ in EDGES]


def test_large_batches_are_exact_too():
    first, second = np.random.default_rng(0).integers(2**26 - 10**5, 2**26 + 10**5, (2, 100_000))
    seen = SeenIds()
    assert list(seen.add_new([2**64 - 1] * 20_000)) == [2**64 - 1]
    seen.add_new(first)
    assert list(seen.add_new(second)) == sorted(set(second.tolist()) - set(first.tolist()))
