"""A labelled corpus as the methods see it, and the sums that they start from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import kernel
from weipulse.topics.language.vocabulary import Rows, Vocabulary
from weipulse.topics.methods.weighting import Weighting, room_for_a_row, weigh

FOLDS = 5


@dataclass(frozen=True)
class Examples:
    vocabulary: Vocabulary
    rows: Rows
    topics: int
    # The rest has a value for each row. Near-duplicates share a group, and so a fold.
    labels: np.ndarray
    importance: np.ndarray
    is_impartial: np.ndarray
    groups: np.ndarray
    folds: np.ndarray

    @property
    def everything(self) -> np.ndarray:
        return np.arange(len(self.labels))

    def outside(self, fold: int) -> np.ndarray:
        return np.flatnonzero(self.folds != fold)

    def texts_holding(self, chosen: np.ndarray, terms: int) -> np.ndarray:
        """For each of the first `terms` terms and each topic, how many chosen rows hold it."""
        counts = np.zeros((terms, self.topics), np.float32)
        _count_texts(self.rows, self.labels, chosen, counts)
        return counts

    def summed_weights(self, chosen: np.ndarray, weighting: Weighting) -> np.ndarray:
        sums = np.zeros((len(weighting.term_weights), self.topics), np.float32)
        _sum_weights(weighting, self.rows, self.labels, self.importance, chosen, sums)
        return sums


class Fitted(NamedTuple):
    """`rehearse(known, unseen)` gives both sets' points as if only `known` had been labelled."""

    weighting: Weighting
    points: np.ndarray
    rehearse: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def inverse_frequency(holding: np.ndarray, texts: int) -> np.ndarray:
    return (np.log((1 + texts) / (1 + holding)) + 1) * (holding > 0)


def row_sums(matrix: np.ndarray) -> np.ndarray:
    """Several times faster than `sum` over the few columns of a tall matrix."""
    return np.einsum("ij->i", matrix)


@kernel
def _count_texts(rows: Rows, labels: np.ndarray, chosen: np.ndarray, counts: np.ndarray) -> None:
    for row in chosen:
        for term in rows.terms[rows.starts[row] : rows.starts[row + 1]]:
            if term < len(counts):
                counts[term, labels[row]] += 1


@kernel
def _sum_weights(
    weighting: Weighting,
    rows: Rows,
    labels: np.ndarray,
    importance: np.ndarray,
    chosen: np.ndarray,
    sums: np.ndarray,
) -> None:
    terms, values = room_for_a_row(rows)
    for row in chosen:
        for at in range(weigh(weighting, rows, row, terms, values)):
            sums[terms[at], labels[row]] += importance[row] * values[at]
