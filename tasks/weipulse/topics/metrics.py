"""How well predicted topics match the true ones. An unclassified text counts as wrong."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

SWEPT_K = (1, 3, 5, 10, 20, 30, 50, 100)


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def measure(
    topics: Sequence[str],
    truth: np.ndarray,
    predicted: np.ndarray,
    by_bayes: np.ndarray,
    by_k: Mapping[int, np.ndarray],
) -> dict[str, Any]:
    """Topics come by number, with -1 for unclassified, which is `confusion`'s last column."""
    confusion = _confusion(len(topics), truth, predicted)
    ours, theirs = _by_topic(confusion), _by_topic(_confusion(len(topics), truth, by_bayes))
    texts = confusion.sum(axis=1)
    return {
        "texts": len(truth),
        "accuracy": accuracy(truth, predicted),
        "macro_f1": float(ours["f1"][texts > 0].mean()),
        "bayes_accuracy": accuracy(truth, by_bayes),
        "bayes_macro_f1": float(theirs["f1"][texts > 0].mean()),
        "unclassified": int(confusion[:, -1].sum()),
        "classes": [
            {"topic": topic, "texts": int(texts[row])}
            | {name: float(values[row]) for name, values in ours.items()}
            | {f"bayes_{name}": float(values[row]) for name, values in theirs.items()}
            for row, topic in enumerate(topics)
        ],
        "confusion": confusion.tolist(),
        "sweep": [{"k": k, "accuracy": accuracy(truth, won)} for k, won in by_k.items()],
    }


def _confusion(topics: int, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    counts = np.zeros((topics, topics + 1), np.int64)
    np.add.at(counts, (truth, predicted), 1)
    return counts


def _by_topic(confusion: np.ndarray) -> dict[str, np.ndarray]:
    right, given, due = confusion.diagonal(), confusion.sum(axis=0)[:-1], confusion.sum(axis=1)
    return {
        "precision": right / np.maximum(1, given),
        "recall": right / np.maximum(1, due),
        "f1": 2 * right / np.maximum(1, given + due),
    }
