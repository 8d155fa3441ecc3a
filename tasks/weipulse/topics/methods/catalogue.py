"""The three methods, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weipulse.errors import InputError
from weipulse.topics.language.vocabulary import Rows
from weipulse.topics.methods import bayes, classic, learned
from weipulse.topics.methods.candidates import Index
from weipulse.topics.methods.dense_index import DenseIndex
from weipulse.topics.methods.examples import Examples, Fitted
from weipulse.topics.methods.weighting import Weighting


@dataclass(frozen=True)
class Method:
    fit: Callable[[Examples], Fitted]
    place: Callable[[Weighting, Rows, np.ndarray], np.ndarray]
    index: Callable[[np.ndarray, np.ndarray], Index]
    # None for a method that has no neighbours.
    usual_k: int | None
    # Squaring cosines quietens far neighbours, which would otherwise outvote a topic that has fewer
    # than k examples. In the learned space all cosines are high, so they are squared more often.
    squarings: int = 0


METHODS = {
    "learned": Method(learned.fit, learned.place, DenseIndex.build, usual_k=50, squarings=4),
    "classic": Method(
        classic.fit, classic.place, classic.InvertedIndex.build, usual_k=50, squarings=1
    ),
    "bayes": Method(bayes.fit, bayes.place, bayes.TopicIndex.build, usual_k=None),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"{name!r} is not a method. Use {', '.join(METHODS)}.")
    return METHODS[name]
