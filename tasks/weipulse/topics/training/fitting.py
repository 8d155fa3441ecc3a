"""Fit a method to a corpus, and measure it by cross-validation as it is fitted."""

import math
import uuid
from datetime import UTC, datetime

import numpy as np
import polars as pl

from weipulse.engine.threads import in_threads
from weipulse.errors import InputError
from weipulse.topics.classifier import Classifier, checked_k, fit_calibration
from weipulse.topics.methods.candidates import NOBODY, vote
from weipulse.topics.methods.catalogue import METHODS, Method, method_named
from weipulse.topics.methods.examples import FOLDS, Examples, Fitted
from weipulse.topics.metrics import SWEPT_K, measure
from weipulse.topics.model_file import Contents, History
from weipulse.topics.training.duplicates import deal_folds, group_alike
from weipulse.topics.training.reading import ReadCorpus

SHARD_EXAMPLES = 500_000
# Cross-validation looks at no more than this many texts, which is ample for three digits.
_MOST_CHECKED = 30_000
# What a guessed label counts for, beside one that a person gave.
GUESS_IMPORTANCE = 0.15
# With no labels there is nothing to calibrate on. This curve keeps confidence below 0.8.
_CAUTIOUS_CALIBRATION = [-0.15, 0.33]


def examples_of(corpus: ReadCorpus) -> tuple[list[str], Examples]:
    topics = corpus.table["topic"].unique().sort().to_list()
    if len(topics) < 2:
        raise InputError(
            f"Every usable text in the corpus is labelled {topics[0]!r}. A model needs at least "
            "two topics; add examples of what is not that topic."
        )
    labels = corpus.table["topic"].cast(pl.Enum(topics)).to_physical().to_numpy().astype(np.int32)
    importance = np.where(corpus.table["guessed"], GUESS_IMPORTANCE, 1).astype(np.float32)
    groups = group_alike(corpus.signatures)
    return topics, Examples(
        corpus.vocabulary,
        corpus.rows,
        len(topics),
        labels,
        importance / importance.max(),
        corpus.table["impartial"].to_numpy(),
        groups,
        deal_folds(groups, labels),
    )


def fit_model(
    corpus: ReadCorpus, method_name: str, k: int | None, shard_examples: int = SHARD_EXAMPLES
) -> Contents:
    method, bayes = method_named(method_name), METHODS["bayes"]
    topics, examples = examples_of(corpus)
    k = _choose_k(method, checked_k(k), examples)
    fitted = method.fit(examples)
    yardstick = fitted if method is bayes else bayes.fit(examples)

    impartial = np.flatnonzero(examples.is_impartial)
    checked = np.sort(np.random.default_rng(0).permutation(impartial)[:_MOST_CHECKED])
    truth = examples.labels[checked]
    swept = sorted({k, *SWEPT_K}) if method.usual_k else [k]
    votes = _cross_validate(method, fitted, examples, checked, swept)
    by_bayes = _cross_validate(bayes, yardstick, examples, checked, [len(topics)])[len(topics)][0]
    calibration = {
        each: fit_calibration(shares[won >= 0], (won == truth)[won >= 0])
        if len(checked)
        else _CAUTIOUS_CALIBRATION
        for each, (won, shares) in votes.items()
    }
    classifier = Classifier(
        topics,
        method_name,
        k,
        method.squarings,
        corpus.analyzer,
        corpus.vocabulary,
        fitted.weighting,
        _voters(method, examples),
        calibration,
    )
    sweep = {each: won for each, (won, _) in votes.items()} if method.usual_k else {}
    guessed = int(corpus.table["guessed"].sum())
    labelled = corpus.table.height - guessed
    shards = np.split(fitted.points, range(shard_examples, len(fitted.points), shard_examples))
    about = {
        "id": uuid.uuid4().hex[:12],
        "trained": datetime.now(UTC).isoformat(timespec="seconds"),
        "kind": ("reviewed" if labelled else "keywords") if guessed else "labelled",
        "labelled": labelled,
        "guessed": guessed,
        "method": method_name,
        "k": k if method.usual_k else None,
        "topics": topics,
        "segmenter": corpus.analyzer.segmenter,
        "shards": len(shards),
        "quality": measure(topics, truth, votes[k][0], by_bayes, sweep) if len(checked) else None,
    }
    answers = pl.Series("held_out_answer", dtype=pl.Int32).extend_constant(
        None, len(examples.labels)
    )
    table = corpus.table.with_columns(answers.scatter(checked, votes[k][0]))
    return Contents(
        about, classifier, shards, yardstick.weighting, History(table, corpus.signatures)
    )


def _choose_k(method: Method, asked: int | None, examples: Examples) -> int:
    if method.usual_k is None:
        return examples.topics
    return asked or min(method.usual_k, math.isqrt(len(examples.labels)))


def _voters(method: Method, examples: Examples) -> np.ndarray:
    return examples.labels if method.usual_k else np.arange(examples.topics, dtype=np.int32)


def _cross_validate(
    method: Method, fitted: Fitted, examples: Examples, checked: np.ndarray, swept: list[int]
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each k, the vote on each checked text by the examples outside its fold."""
    found = np.full((len(checked), max(swept)), NOBODY, np.int64)

    def search(fold: int) -> None:
        known, is_unseen = examples.outside(fold), examples.folds[checked] == fold
        if len(known) and is_unseen.any():
            points, queries = fitted.rehearse(known, checked[is_unseen])
            found[is_unseen] = method.index(points, known).search(queries, max(swept))

    in_threads(search, range(FOLDS))
    voters = _voters(method, examples)
    return {k: vote(found, k, voters, examples.topics, method.squarings) for k in swept}
