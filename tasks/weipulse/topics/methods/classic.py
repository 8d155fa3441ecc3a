"""The textbook kNN: words chosen by information gain, tf-idf, and cosine over an inverted index."""

from typing import NamedTuple

import numpy as np

from weipulse.engine.kernels import kernel
from weipulse.topics.language.vocabulary import Rows
from weipulse.topics.methods.candidates import NOBODY, candidate, keep_if_nearer
from weipulse.topics.methods.examples import Examples, Fitted, row_sums
from weipulse.topics.methods.weighting import Weighting, weighting_of

WORDS_A_TOPIC = 500
TERMS_A_TEXT = 20
# A point is two rows: its terms' numbers, and their values, heaviest first and padded with zeros.
_TERM, _VALUE = 0, 1


def fit(examples: Examples) -> Fitted:
    def rehearse(known: np.ndarray, unseen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        trial = _choose_words(examples, known)
        return place(trial, examples.rows, known), place(trial, examples.rows, unseen)

    weighting = _choose_words(examples, examples.everything)
    return Fitted(weighting, place(weighting, examples.rows, examples.everything), rehearse)


def information_gain(holding: np.ndarray, topic_sizes: np.ndarray) -> np.ndarray:
    """Of each word about each topic against the rest, times the number of texts."""

    def spread(inside: np.ndarray, whole: np.ndarray) -> np.ndarray:
        def n_log_n(count: np.ndarray) -> np.ndarray:
            return count * np.log(np.maximum(count, 1))

        return n_log_n(whole) - n_log_n(inside) - n_log_n(whole - inside)

    holding = holding.astype(np.float64)
    texts, with_word = topic_sizes.sum(), row_sums(holding)[:, None]
    return (
        spread(topic_sizes, texts)
        - spread(holding, with_word)
        - spread(topic_sizes - holding, texts - with_word)
    )


def _choose_words(examples: Examples, chosen: np.ndarray) -> Weighting:
    edges = examples.vocabulary.edges
    holding = examples.texts_holding(chosen, edges[0])
    gain = information_gain(holding, np.bincount(examples.labels[chosen], None, examples.topics))
    best = np.unique(np.argsort(-gain.T, kind="stable")[:, :WORDS_A_TOPIC])
    best = best[row_sums(holding[best]) > 0]
    weights = np.zeros(len(holding))
    weights[best] = np.log(len(chosen) / row_sums(holding[best]))
    return weighting_of(edges, weights)


@kernel
def place(weighting: Weighting, rows: Rows, chosen: np.ndarray) -> np.ndarray:
    points = np.zeros((len(chosen), 2, TERMS_A_TEXT), np.float32)
    for number, row in enumerate(chosen):
        terms, values = points[number, _TERM], points[number, _VALUE]
        for at in range(rows.starts[row], rows.starts[row + 1]):
            term, slot = rows.terms[at], TERMS_A_TEXT - 1
            if term >= len(weighting.term_weights):
                continue
            value = np.float32(rows.counts[at]) * weighting.term_weights[term]
            if value > values[slot]:
                while slot and values[slot - 1] < value:
                    terms[slot], values[slot] = terms[slot - 1], values[slot - 1]
                    slot -= 1
                terms[slot], values[slot] = term, value
        squares = 1e-30
        for value in values:
            squares += value * value
        for slot in range(TERMS_A_TEXT):
            values[slot] /= np.sqrt(squares)
    return points


class InvertedIndex(NamedTuple):
    """For each term, the points that hold it and its values in them."""

    starts: np.ndarray
    points: np.ndarray
    values: np.ndarray
    examples: np.ndarray

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray) -> "InvertedIndex":
        rows, slots = np.nonzero(points[:, _VALUE])
        terms = points[rows, _TERM, slots].astype(np.int64)
        order = np.argsort(terms, kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(terms))])
        values = points[rows, _VALUE, slots]
        return cls(starts, rows[order].astype(np.uint32), values[order], examples)

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        return _search(self, queries, k)


@kernel
def _search(index: InvertedIndex, queries: np.ndarray, k: int) -> np.ndarray:
    found = np.full((len(queries), k), NOBODY, np.int64)
    cosines = np.zeros(len(index.examples), np.float32)
    touched = np.empty(len(cosines) + 1, np.uint32)
    for row in range(len(queries)):
        count, nearest = 0, found[row]
        for slot in range(TERMS_A_TEXT):
            term, value = int(queries[row, _TERM, slot]), queries[row, _VALUE, slot]
            if value > 0 and term < len(index.starts) - 1:
                for at in range(index.starts[term], index.starts[term + 1]):
                    point = touched[count] = index.points[at]
                    count += cosines[point] == 0
                    cosines[point] += value * index.values[at]
        for point in touched[:count]:
            distance = np.maximum(0, 1 - cosines[point])
            keep_if_nearer(nearest, candidate(distance, index.examples[point]))
            cosines[point] = 0
    return found
