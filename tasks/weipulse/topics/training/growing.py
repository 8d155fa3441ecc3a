"""Guess labels for unlabelled posts: first by keywords, then by what those posts have in common."""

import numpy as np
import polars as pl

from weipulse.topics.corpora.keywords import Topic
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.strings import as_texts
from weipulse.topics.methods.bayes import plain_weights
from weipulse.topics.methods.examples import FOLDS, Examples, inverse_frequency, row_sums
from weipulse.topics.methods.weighting import score, weighting_of
from weipulse.topics.tables import as_corpus
from weipulse.topics.training.duplicates import deal_folds, group_alike
from weipulse.topics.training.reading import ROW, ReadCorpus, Workshop, read_terms

_ROUNDS = 3
# After each round, this share of the posts, the least clear, teach nothing.
_UNCLEAR_SHARE = 0.2
# With fewer keyword matches than this for each topic, guesses beyond them would be noise.
_ENOUGH_MATCHES = 20


def guess_labels(topics: list[Topic], posts: pl.DataFrame, analyzer: Analyzer) -> pl.DataFrame:
    """A corpus of the keywords, their examples, and the `posts` (`text`, `uid`) that are clear."""
    written = [(text, topic.name) for topic in topics for text in topic.keywords + topic.examples]
    seeds = as_corpus(pl.DataFrame(written, ["text", "topic"], orient="row"), guessed=True)
    pool = pl.concat([seeds, as_corpus(posts, guessed=True)])
    corpus = read_terms(pool.to_arrow(), analyzer, Workshop())
    pool, names = pool[corpus.table[ROW]], pl.Series([topic.name for topic in topics])
    groups = group_alike(corpus.signatures)
    # One of each set of near-duplicates, or a campaign's form letter would define its topic.
    is_post = pool["topic"].is_null().to_numpy() & (groups == np.arange(len(groups)))

    hints = np.sqrt(_count_keywords(topics, pool["text"], analyzer))
    labels, is_clear = hints.argmax(axis=1), (_margins(hints) > 0) & is_post
    if is_clear.sum() >= _ENOUGH_MATCHES * len(topics):
        for _ in range(_ROUNDS):
            scores = hints + _second_opinion(corpus, groups, labels, is_clear, len(topics))
            labels, margins = scores.argmax(axis=1), _margins(scores)
            is_clear = is_post & (margins > np.quantile(margins[is_post], _UNCLEAR_SHARE))
    return pl.concat([seeds, pool.with_columns(topic=names.gather(labels)).filter(is_clear)])


def _count_keywords(topics: list[Topic], texts: pl.Series, analyzer: Analyzer) -> np.ndarray:
    # A Latin keyword must be a whole word, so Latin words are set apart on both sides.
    def spaced(text: pl.Series) -> pl.Series:
        return text.str.replace_all("[a-z]+", " $0 ")

    cleaned = spaced(analyzer.cleaner.clean(texts))
    keywords = (spaced(analyzer.cleaner.fold(as_texts(topic.keywords))) for topic in topics)
    found = (cleaned.str.extract_many(each.to_list(), overlapping=True) for each in keywords)
    return np.column_stack([matches.list.n_unique() for matches in found])


def _margins(scores: np.ndarray) -> np.ndarray:
    ranked = np.sort(scores, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def _second_opinion(
    corpus: ReadCorpus, groups: np.ndarray, labels: np.ndarray, teaches: np.ndarray, topics: int
) -> np.ndarray:
    """Naive Bayes scores from the other folds, so that no post confirms its own label."""
    labels, folds = labels.astype(np.int32), deal_folds(groups, labels)
    vocabulary, ones = corpus.vocabulary, np.ones(len(labels), np.float32)
    examples = Examples(vocabulary, corpus.rows, topics, labels, ones, groups, folds)
    holding = row_sums(examples.texts_holding(examples.everything, len(vocabulary)))
    weights = inverse_frequency(holding, len(labels)) * (holding > 1)
    weighting = weighting_of(vocabulary.edges, weights)
    scores = np.empty((len(labels), topics))
    for fold in range(FOLDS):
        sums = examples.summed_weights(np.flatnonzero(teaches & (folds != fold)), weighting)
        bayes = weighting_of(vocabulary.edges, weights, plain_weights(sums, weights > 0))
        scores[folds == fold] = score(bayes, corpus.rows, np.flatnonzero(folds == fold))
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / scores.std()
