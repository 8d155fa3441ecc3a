"""Weigh a text's terms, and multiply them by a matrix with a column for each topic.

Every sum runs in a fixed order inside one text, so a result never depends on the rest of a batch.
"""

from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import inlined, kernel
from weipulse.topics.language.terms import MOST_REPEATS
from weipulse.topics.language.vocabulary import Rows

_DAMPED_COUNTS = (1 + np.log(np.maximum(1, np.arange(MOST_REPEATS + 1)))).astype(np.float32)
# Multiplying by these avoids a branch that the processor would guess wrong half of the time.
_ZERO_OR_ONE = np.array([0, 1], np.float32)


class Weighting(NamedTuple):
    """Terms past the end of `term_weights` weigh nothing. `edges` are the vocabulary's."""

    edges: np.ndarray
    term_weights: np.ndarray
    matrix: np.ndarray
    bias: np.ndarray


def weighting_of(
    edges: np.ndarray,
    term_weights: np.ndarray,
    matrix: np.ndarray | None = None,
    bias: np.ndarray | None = None,
) -> Weighting:
    matrix = np.zeros((0, 0)) if matrix is None else matrix
    bias = np.zeros(matrix.shape[1]) if bias is None else bias
    arrays = (np.ascontiguousarray(array, np.float32) for array in (term_weights, matrix, bias))
    return Weighting(edges, *arrays)


@inlined
def room_for_a_row(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    longest = 0
    for row in range(len(rows.starts) - 1):
        longest = max(longest, rows.starts[row + 1] - rows.starts[row])
    return np.empty(longest, np.uint32), np.empty(longest, np.float32)


@inlined
def weigh(weighting: Weighting, rows: Rows, row: int, terms: np.ndarray, values: np.ndarray) -> int:
    """Fill in the terms that weigh anything. Words, pairs and characters each get unit length."""
    first_pair, first_character = weighting.edges[0], weighting.edges[1]
    words = pairs = characters = zero = np.float32(0)
    found = 0
    for at in range(rows.starts[row], rows.starts[row + 1]):
        term = np.uint32(rows.terms[at])
        if term < len(weighting.term_weights):
            value = weighting.term_weights[term] * _DAMPED_COUNTS[rows.counts[at]]
            square = value * value
            words += square * _ZERO_OR_ONE[np.uint8(term < first_pair)]
            pairs += square * _ZERO_OR_ONE[np.uint8(first_pair <= term) & (term < first_character)]
            characters += square * _ZERO_OR_ONE[np.uint8(term >= first_character)]
            terms[found], values[found] = term, value
            found += value > zero
    words, pairs, characters = np.sqrt(words), np.sqrt(pairs), np.sqrt(characters)
    for at in range(found):
        length = words if terms[at] < first_pair else pairs
        values[at] /= length if terms[at] < first_character else characters
    return found


@inlined
def add_products(
    matrix: np.ndarray, terms: np.ndarray, values: np.ndarray, found: int, sums: np.ndarray
) -> None:
    """Four columns at a time, so that their sums stay in registers."""
    last = len(sums) - 1
    for first in range(0, len(sums), 4):
        a, b = np.uint32(first), np.uint32(min(first + 1, last))
        c, d = np.uint32(min(first + 2, last)), np.uint32(min(first + 3, last))
        sum_a, sum_b, sum_c, sum_d = sums[a], sums[b], sums[c], sums[d]
        for at in range(found):
            term, value = terms[at], values[at]
            sum_a += value * matrix[term, a]
            sum_b += value * matrix[term, b]
            sum_c += value * matrix[term, c]
            sum_d += value * matrix[term, d]
        sums[a], sums[b], sums[c], sums[d] = sum_a, sum_b, sum_c, sum_d


@kernel
def score(weighting: Weighting, rows: Rows, chosen: np.ndarray) -> np.ndarray:
    scores = np.empty((len(chosen), len(weighting.bias)), np.float32)
    terms, values = room_for_a_row(rows)
    for place, row in enumerate(chosen):
        found = weigh(weighting, rows, row, terms, values)
        for topic, bias in enumerate(weighting.bias):
            scores[place, topic] = bias
        add_products(weighting.matrix, terms, values, found, scores[place])
    return scores


@kernel
def root_softmax(scores: np.ndarray) -> np.ndarray:
    """The square roots of the probabilities that the scores stand for: a unit vector a row."""
    points = np.empty_like(scores)
    for row in range(len(scores)):
        highest, total = scores[row].max(), 0.0
        for topic in range(scores.shape[1]):
            points[row, topic] = np.exp((scores[row, topic] - highest) / 2)
            total += points[row, topic] * points[row, topic]
        for topic in range(scores.shape[1]):
            points[row, topic] /= np.sqrt(total)
    return points
