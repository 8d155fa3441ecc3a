"""`TopicModel`: train, predict, evaluate, save and load, from Python."""

import io
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse import progress
from weipulse.engine.threads import in_threads
from weipulse.errors import InputError
from weipulse.tabular.export import write_whole
from weipulse.topics.language.analyzer import Analyzer, Tokens
from weipulse.topics.language.dictionary import read_user_dictionaries
from weipulse.topics.language.strings import as_texts, in_chunks
from weipulse.topics.language.terms import find_terms
from weipulse.topics.methods import candidates
from weipulse.topics.methods.bayes import TopicIndex
from weipulse.topics.metrics import SWEPT_K, accuracy, measure
from weipulse.topics.model_file import Contents, index_shard, read_model, write_model
from weipulse.topics.tables import as_corpus
from weipulse.topics.training.duplicates import resemble_any, signatures
from weipulse.topics.training.fitting import fit_model
from weipulse.topics.training.reading import Workshop, read_terms

T = TypeVar("T")


class TopicModel:
    """A kNN topic classifier, together with the way it cleans and segments text."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._classifier = contents.classifier

    @classmethod
    def train(
        cls,
        texts: Iterable[str | None],
        labels: Iterable[Any],
        *,
        method: str = "learned",
        k: int | None = None,
        segmenter: str = "compiled",
        user_dictionaries: Iterable[str | Path] = (),
    ) -> "TopicModel":
        """Labels become strings. `method` is `learned`, `classic` or `bayes`."""
        analyzer = Analyzer.standard(segmenter, read_user_dictionaries(user_dictionaries))
        corpus = read_terms(_labelled(texts, labels).to_arrow(), analyzer, Workshop())
        return cls(fit_model(corpus, method, k))

    @classmethod
    def load(cls, path: str | Path) -> "TopicModel":
        return cls(read_model(str(path)))

    def save(self, path: str | Path) -> None:
        write_model(self.contents, buffer := io.BytesIO())
        write_whole(Path(path), buffer.getvalue())

    @property
    def topics(self) -> list[str]:
        return self._classifier.topics

    @property
    def about(self) -> dict[str, Any]:
        """What kind of model this is and, under `quality`, how it did in cross-validation."""
        return self.contents.about

    def predict(
        self,
        texts: Iterable[str | None],
        *,
        k: int | None = None,
        neighbours: int = 0,
        least_confidence: float = 0,
    ) -> pl.DataFrame:
        """`topic` and `confidence` and, if asked for, the nearest training examples."""
        k = self._classifier.neighbour_count(k)
        if neighbours and self.about["k"] is None:
            raise InputError("A bayes model has no neighbours. Train a learned or classic one.")
        searched = max(k, self._classifier.neighbour_count(neighbours or k))

        def classify(tokens: Tokens) -> pl.DataFrame:
            found = self._classifier.search(tokens, self._indexes, searched)
            decided = self._classifier.decide(np.ascontiguousarray(found[:, :k]), least_confidence)
            return (
                decided.with_columns(self._describe(found[:, :neighbours]))
                if neighbours
                else decided
            )

        return pl.concat(self._for_each_chunk(classify, texts))

    def evaluate(self, texts: Iterable[str | None], labels: Iterable[Any]) -> dict[str, Any]:
        """Accuracy and more on labelled texts, beside naive Bayes and for several k.

        `seen` counts texts that have a near-duplicate in training, and `unseen_accuracy` leaves
        them out. A label that the model does not know counts as a mistake.
        """
        corpus, classifier = _labelled(texts, labels), self._classifier
        topics = self.topics + sorted(set(corpus["topic"].unique()) - set(self.topics))
        truth = corpus["topic"].cast(pl.Enum(topics)).to_physical().to_numpy()
        swept = sorted({classifier.k, *SWEPT_K}) if self.about["k"] else [classifier.k]
        every_topic = np.arange(len(self.topics), dtype=np.int32)
        bayes = replace(
            classifier, method="bayes", weighting=self.contents.yardstick, labels=every_topic
        )

        def answer(tokens: Tokens) -> np.ndarray:
            found = classifier.search(tokens, self._indexes, max(swept))
            guessed = bayes.search(tokens, [TopicIndex()], len(every_topic))
            votes = [
                bayes.vote(guessed, len(every_topic)),
                *(classifier.vote(found, k) for k in swept),
            ]
            return np.stack([winners for winners, _ in votes])

        by_bayes, *answers = np.hstack(self._for_each_chunk(answer, corpus["text"]))
        by_k = dict(zip(swept, answers, strict=True))
        predicted = by_k[classifier.k]
        is_new = ~resemble_any(self.signatures(corpus["text"]), self.contents.history.signatures)
        return measure(topics, truth, predicted, by_bayes, by_k if self.about["k"] else {}) | {
            "seen": int((~is_new).sum()),
            "unseen_accuracy": accuracy(truth[is_new], predicted[is_new]) if is_new.any() else None,
        }

    def signatures(self, texts: Iterable[str | None]) -> np.ndarray:
        """MinHash signatures, to compare with those of the training examples."""
        return np.concatenate(self._for_each_chunk(lambda t: signatures(find_terms(t)), texts))

    def _for_each_chunk(self, work: Callable[[Tokens], T], texts: Iterable[str | None]) -> list[T]:
        column, analyzer = as_texts(texts), self._classifier.analyzer

        def run(chunk: pl.Series) -> T:
            done = work(analyzer.tokens(chunk))
            advance(len(chunk))
            return done

        with progress.track("Classifying", len(column)) as advance:
            return in_threads(run, in_chunks(column))

    @cached_property
    def _indexes(self) -> list[candidates.Index]:
        shards = self.contents.shards
        firsts = accumulate(map(len, shards), initial=0)
        return [
            index_shard(self._classifier.method, points, first)
            for points, first in zip(shards, firsts, strict=False)
        ]

    def _describe(self, found: np.ndarray) -> pl.Series:
        is_real = found < candidates.NOBODY
        examples, cosines = candidates.unpack(found[is_real])
        described = self.contents.history.examples.select(
            pl.col("topic", "text").gather(examples),
            similarity=pl.Series(cosines.astype(float).round(4)),
        ).to_struct()
        starts = np.concatenate([[0], np.cumsum(is_real.sum(axis=1))])
        return pl.Series("neighbours", pa.LargeListArray.from_arrays(starts, described.to_arrow()))


def _labelled(texts: Iterable[str | None], labels: Iterable[Any]) -> pl.DataFrame:
    text, topic = as_texts(texts), as_texts(labels).str.strip_chars()
    if len(text) != len(topic) or not len(text):
        raise InputError(f"Give one label for each text, not {len(topic):,} for {len(text):,}.")
    if (topic == "").any():
        raise InputError(f"Text {(topic == '').arg_max()} (counting from 0) has no label.")
    return as_corpus(pl.DataFrame({"text": text, "topic": topic}))
