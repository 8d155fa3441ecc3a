"""The part of a model that every task needs: from tokens to candidates, and on to a topic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from weipulse.errors import InputError
from weipulse.topics.language.analyzer import Analyzer, Tokens
from weipulse.topics.language.terms import find_terms
from weipulse.topics.language.vocabulary import Vocabulary
from weipulse.topics.methods import candidates
from weipulse.topics.methods.candidates import MOST_NEIGHBOURS, NOBODY, Index
from weipulse.topics.methods.catalogue import METHODS
from weipulse.topics.methods.weighting import Weighting
from weipulse.topics.tables import UNCLASSIFIED

# Confidence is read from a table by the winner's share of the vote, so no rounding can vary.
_SHARE_STEPS = 1000


@dataclass(frozen=True)
class Classifier:
    topics: list[str]
    method: str
    k: int
    # How often a cosine is squared to give its vote.
    squarings: int
    analyzer: Analyzer
    vocabulary: Vocabulary
    weighting: Weighting
    # Each example's topic.
    labels: np.ndarray
    # For several k, the intercept and slope of a logistic curve from vote share to accuracy.
    calibration: dict[int, list[float]]

    def neighbour_count(self, asked: int | None) -> int:
        return (checked_k(asked) if METHODS[self.method].usual_k else None) or self.k

    def search(self, tokens: Tokens, indexes: Sequence[Index], k: int) -> np.ndarray:
        """Each text's k nearest candidates; none for a text with no evidence."""
        rows = self.vocabulary.rows(find_terms(tokens))
        chosen = np.flatnonzero(self.vocabulary.has_evidence(rows))
        queries = METHODS[self.method].place(self.weighting, rows, chosen)
        found = np.full((len(rows.starts) - 1, k), NOBODY, np.int64)
        found[chosen] = candidates.merge([index.search(queries, k) for index in indexes])
        return found

    def vote(self, found: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return candidates.vote(found, k, self.labels, len(self.topics), self.squarings)

    def decide(self, found: np.ndarray, least_confidence: float = 0) -> pl.DataFrame:
        """`topic` and `confidence`. A text with no evidence has a confidence of 0."""
        k = found.shape[1]
        winners, shares = self.vote(found, k)
        curve = self.calibration[min(self.calibration, key=lambda known: abs(np.log(known / k)))]
        table = _logistic(_features(np.linspace(0, 1, _SHARE_STEPS + 1)), curve).round(3)
        confidence = table[np.rint(shares * _SHARE_STEPS).astype(np.int64)]
        is_classified = (winners >= 0) & (confidence >= least_confidence)
        names = pl.Series([*self.topics, UNCLASSIFIED])
        return pl.DataFrame(
            {
                "topic": names.gather(np.where(is_classified, winners, len(self.topics))),
                "confidence": confidence * is_classified,
            }
        )


def checked_k(k: int | None) -> int | None:
    if k is not None and not 1 <= k <= MOST_NEIGHBOURS:
        raise InputError(f"k must be from 1 to {MOST_NEIGHBOURS:,}, not {k}.")
    return k


def fit_calibration(shares: np.ndarray, was_right: np.ndarray) -> list[float]:
    """Platt's scaling by Newton's method, with a mild pull to a flat curve for small corpora."""
    features, curve, pull = _features(shares), np.zeros(2), np.diag([0.5, 1.0])
    for _ in range(15):
        chance = _logistic(features, curve)
        curvature = features.T @ (features * (chance * (1 - chance))[:, None]) + pull
        curve += np.linalg.solve(curvature, features.T @ (was_right - chance) - pull @ curve)
    return curve.round(6).tolist()


def _features(shares: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(shares)), np.log((shares + 0.02) / (1.02 - shares))])


def _logistic(features: np.ndarray, curve: Sequence[float] | np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-(features * curve).sum(axis=1)))
