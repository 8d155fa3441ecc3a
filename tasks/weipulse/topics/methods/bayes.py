"""Complement naive Bayes on words: the yardstick that the other methods are shown beside.

To share the search and the vote, each topic stands as one example, as near as it is probable.
"""

from typing import NamedTuple

import numpy as np

from weipulse.topics.language.vocabulary import Rows
from weipulse.topics.methods.examples import Examples, Fitted, inverse_frequency, row_sums
from weipulse.topics.methods.weighting import Weighting, root_softmax, score, weighting_of

_SMOOTHING = 0.3
# Complement scores differ little, so left alone every topic would seem about as probable.
_SHARPNESS = 3


def fit(examples: Examples) -> Fitted:
    nothing = np.zeros((0, examples.topics), np.float32)

    def rehearse(known: np.ndarray, unseen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return nothing, place(weigh_words(examples, known), examples.rows, unseen)

    return Fitted(weigh_words(examples, examples.everything), nothing, rehearse)


def complement_weights(sums: np.ndarray, is_used: np.ndarray, smoothing: float) -> np.ndarray:
    """A term speaks for a topic when it is rare in all the others."""
    elsewhere = np.maximum(row_sums(sums)[:, None] - sums, 0) + np.float32(smoothing)
    return -_log_shares(elsewhere, is_used)


def plain_weights(sums: np.ndarray, is_used: np.ndarray, smoothing: float = 0.17) -> np.ndarray:
    """Smoothing is in proportion to a topic's size, so that a rare term favours none of them."""
    sizes = np.einsum("ij->j", sums) + np.float32(1e-3)
    return _log_shares(sums + smoothing * sizes / sizes.mean(), is_used)


def _log_shares(sums: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    totals = np.einsum("ij,i->j", sums, is_used, dtype=np.float64)
    return np.log(sums / np.maximum(totals, 1e-9).astype(np.float32))


def weigh_words(examples: Examples, chosen: np.ndarray) -> Weighting:
    edges = examples.vocabulary.edges
    weights = inverse_frequency(row_sums(examples.texts_holding(chosen, edges[0])), len(chosen))
    sums = examples.summed_weights(chosen, weighting_of(edges, weights))
    matrix = complement_weights(sums, weights > 0, _SMOOTHING)
    return weighting_of(edges, weights, _SHARPNESS * matrix)


def place(weighting: Weighting, rows: Rows, chosen: np.ndarray) -> np.ndarray:
    scores = score(weighting, rows, chosen)
    knows_a_word = scores.any(axis=1, keepdims=True)
    return root_softmax(scores) ** 2 * knows_a_word


class TopicIndex(NamedTuple):
    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray) -> "TopicIndex":
        return cls()

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        distances = np.maximum(0, 1 - queries).view(np.int32).astype(np.int64)
        return np.sort(distances << 32 | np.arange(queries.shape[1]), axis=1)
