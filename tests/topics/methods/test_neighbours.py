import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weipulse.topics.methods import candidates
from weipulse.topics.methods.classic import TERMS_A_TEXT, InvertedIndex, information_gain
from weipulse.topics.methods.dense_index import DenseIndex


def unit_vectors(random, count, dimensions, coarse):
    scores = (
        random.integers(0, 3, (count, dimensions))
        if coarse
        else random.normal(0, 2, (count, dimensions))
    )
    vectors = np.exp(scores)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@given(
    st.integers(1, 700), st.integers(2, 16), st.integers(1, 90), st.booleans(), st.integers(1, 4)
)
def test_dense_search_equals_a_full_scan_ties_included(count, dimensions, k, coarse, shards):
    random = np.random.default_rng(count)
    points, queries = (unit_vectors(random, n, dimensions, coarse) for n in (count, 20))
    parts = np.array_split(np.arange(count), shards)
    found = candidates.merge([DenseIndex.build(points[p], p).search(queries, k) for p in parts])

    distances = np.zeros((20, count), np.float32)
    for dimension in range(dimensions):
        distances += 0.5 * (queries[:, [dimension]] - points[:, dimension]) ** 2
    expected = np.argsort(distances, axis=1, kind="stable")[:, :k]
    examples, cosines = candidates.unpack(found[:, :count])
    assert np.array_equal(examples, expected)
    assert np.allclose(cosines, np.take_along_axis(queries @ points.T, expected, 1), atol=1e-5)
    assert (found[:, count:] == candidates.NOBODY).all()


@given(st.integers(1, 200), st.integers(1, 30))
def test_sparse_search_finds_the_largest_cosines(count, k):
    random = np.random.default_rng(count)
    terms = random.random((count + 10, 400)).argsort(axis=1)[:, :TERMS_A_TEXT]
    values = unit_vectors(random, count + 10, TERMS_A_TEXT, coarse=False)
    points, dense = (
        np.stack([terms, values], axis=1).astype(np.float32),
        np.zeros((count + 10, 400)),
    )
    np.put_along_axis(dense, terms, values, axis=1)

    found = InvertedIndex.build(points[10:], np.arange(count)).search(points[:10], k)
    for row, exact in zip(found, dense[:10] @ dense[10:].T, strict=True):
        examples, cosines = candidates.unpack(row[row < candidates.NOBODY])
        assert cosines == pytest.approx(np.sort(exact[exact > 0])[::-1][:k], abs=1e-5)
        assert cosines == pytest.approx(exact[examples], abs=1e-5)


def test_the_largest_sum_of_similarities_wins_not_the_most_neighbours():
    distances = np.array([[0.1, 0.7, 0.7, np.inf], [np.inf] * 4], np.float32)
    found = distances.view(np.int32).astype(np.int64) << 32 | np.array([0, 1, 2, 0])
    winners, shares = candidates.vote(found, 4, np.array([1, 0, 0], np.int32), 2, 0)
    assert winners.tolist() == [1, candidates.UNCLASSIFIED]
    assert shares == pytest.approx([0.6, 0])


def test_information_gain_is_mutual_information():
    from sklearn.metrics import mutual_info_score

    random = np.random.default_rng(0)
    labels, holds = random.integers(0, 3, 60), random.random((5, 60)) < 0.3
    gain = information_gain(holds @ np.eye(3)[labels], np.bincount(labels)) / 60
    expected = [[mutual_info_score(word, labels == topic) for topic in range(3)] for word in holds]
    assert np.allclose(gain, expected)
