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
from weipulse.topics.training.reading import ROW, Workshop, read_terms

_ROUNDS = 3
# After each round, this share of the posts, the least clear, teach nothing.
_UNCLEAR_SHARE = 0.2
# With fewer keyword matches than this for each topic, guesses beyond them would be noise.
_ENOUGH_MATCHES = 20
# What a reviewed post counts for beside a guessed one, and how many of them halve keywords' say.
_REVIEWED_IMPORTANCE = 4
_REVIEWED_TO_HALVE = 150
# A reviewed post that guided the guesses would make the model look better than it is, so one in
# this many guides none, and the model is measured on those.
_IMPARTIAL_ONE_IN = 4


def grow_corpus(
    topics: list[Topic], posts: pl.DataFrame, reviewed: pl.DataFrame, analyzer: Analyzer
) -> pl.DataFrame:
    """The `reviewed` corpus, the keywords and examples, and those `posts` that are clear."""
    written = [(text, topic.name) for topic in topics for text in topic.keywords + topic.examples]
    seeds = as_corpus(pl.DataFrame(written, ["text", "topic"], orient="row"), guessed=True)
    # Chosen by the text alone, so that later models are measured on the same posts too.
    is_impartial = pl.col("text").str.len_bytes() % _IMPARTIAL_ONE_IN == 0
    reviewed = reviewed.with_columns(impartial=is_impartial | ~is_impartial.any())
    pool = pl.concat([reviewed, seeds, as_corpus(posts, guessed=True)])
    corpus = read_terms(pool.to_arrow(), analyzer, Workshop())
    pool, names = pool[corpus.table[ROW]], pl.Series([topic.name for topic in topics])
    groups = group_alike(corpus.signatures)
    # One of each set of near-duplicates, or a campaign's form letter would define its topic.
    is_post = pool["topic"].is_null().to_numpy() & (groups == np.arange(len(groups)))
    given = pool["topic"].replace_strict(names, range(len(names)), default=-1).to_numpy()
    guides = (~pool["guessed"] & ~pool["impartial"]).to_numpy() & (given >= 0)

    hints = np.sqrt(_count_keywords(topics, pool["text"], analyzer))
    hints /= 1 + guides.sum() / _REVIEWED_TO_HALVE
    labels, is_clear = hints.argmax(axis=1), (_margins(hints) > 0) & is_post
    if is_clear.sum() >= _ENOUGH_MATCHES * len(topics):
        importance = np.where(guides, _REVIEWED_IMPORTANCE, 1).astype(np.float32)
        folds = deal_folds(groups, labels)
        for _ in range(_ROUNDS):
            taught = np.where(guides, given, labels).astype(np.int32)
            examples = Examples(
                corpus.vocabulary,
                corpus.rows,
                len(topics),
                taught,
                importance,
                guides,
                groups,
                folds,
            )
            scores = hints + _second_opinion(examples, is_clear | guides)
            labels, margins = scores.argmax(axis=1), _margins(scores)
            is_clear = is_post & (margins > np.quantile(margins[is_post], _UNCLEAR_SHARE))
    guessed = pool.with_columns(topic=names.gather(labels)).filter(is_clear)
    return pl.concat([reviewed, seeds, guessed])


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


def _second_opinion(examples: Examples, teaches: np.ndarray) -> np.ndarray:
    """Naive Bayes scores from the other folds, so that no post confirms its own label."""
    edges, folds = examples.vocabulary.edges, examples.folds
    holding = row_sums(examples.texts_holding(examples.everything, len(examples.vocabulary)))
    weights = inverse_frequency(holding, len(folds)) * (holding > 1)
    scores = np.empty((len(folds), examples.topics))
    for fold in range(FOLDS):
        teachers = np.flatnonzero(teaches & (folds != fold))
        sums = examples.summed_weights(teachers, weighting_of(edges, weights))
        bayes = weighting_of(edges, weights, plain_weights(sums, weights > 0))
        scores[folds == fold] = score(bayes, examples.rows, np.flatnonzero(folds == fold))
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / scores.std()
