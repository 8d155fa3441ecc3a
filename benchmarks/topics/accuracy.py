"""Accuracy on the reference corpora: with labels, with keywords alone, and after a review."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from opencc import OpenCC

from benchmarks.harness import Figure
from benchmarks.topics import peers
from benchmarks.topics.inputs import corpus
from weipulse.topics import steps
from weipulse.topics.model import TopicModel
from weipulse.topics.posts import unlabelled_posts
from weipulse.topics.review import choose_posts
from weipulse.workspace import Workspace

# The least accuracy for `learned` and for `classic`.
_TARGETS = {
    "weibo21": (81.5, 68.7),
    "sogou10": (88.0, 78.7),
    "thuc_titles": (89.5, 80.1),
    "toutiao": (83.0, 73.2),
    "sib200_hans": (None, None),
}


def _percent_right(given: Sequence[str] | pl.Series, labels: list[str]) -> float:
    return 100 * float(np.mean(np.asarray(given) == np.asarray(labels)))


def run(quick: bool) -> Iterator[Figure]:
    most = 600 if quick else None
    for name, (learned, classic) in list(_TARGETS.items())[: 1 if quick else None]:
        training, (texts, labels) = corpus(name, "train", most), corpus(name, "test", most)
        model = TopicModel.train(*training)
        quality = model.evaluate(texts, labels)
        traditional = model.predict(map(OpenCC("s2tw").convert, texts))["topic"]
        textbook = TopicModel.train(*training, method="classic").predict(texts)["topic"]
        for case, percent, target in (
            ("`learned`", 100 * quality["accuracy"], learned),
            ("`learned`, no near-duplicates of training", 100 * quality["unseen_accuracy"], None),
            (
                "`learned`, traditional script",
                _percent_right(traditional, labels),
                100 * quality["accuracy"] - 1,
            ),
            ("LinearSVC", _percent_right(peers.best_svc(training)(texts), labels), None),
            ("`bayes`", 100 * quality["bayes_accuracy"], None),
            ("`classic`", _percent_right(textbook, labels), classic),
        ):
            yield Figure(f"accuracy on {name}: {case}", percent, "%", at_least=target)
    yield from _without_labels(most)


def _without_labels(most: int | None) -> Iterator[Figure]:
    truth = dict(zip(*corpus("weibo21", "train", most), strict=True))
    texts, labels = corpus("weibo21", "test", most)
    with tempfile.TemporaryDirectory() as home:
        workspace, posts, sheet = (
            Workspace.open(home=home),
            Path(home, "posts.csv"),
            Path(home, "sheet.csv"),
        )

        def trained(**sources: Path) -> TopicModel:
            steps.promote(workspace, steps.train(workspace, **sources), force=True)
            return TopicModel.load(steps.model_in_use(workspace)[0].files[0])

        pl.DataFrame({"text": list(truth)}).write_csv(posts)
        model = trained(keywords=Path(__file__).with_name("weibo21_keywords.toml"), posts=posts)
        percent = _percent_right(model.predict(texts)["topic"], labels)
        yield Figure("accuracy on weibo21: keywords, no labels", percent, "%", at_least=60)
        chosen = choose_posts(model, unlabelled_posts(workspace.store.snapshot(), posts), 500)
        chosen.with_columns(topic=pl.col("text").replace_strict(truth)).write_csv(sheet)
        percent = _percent_right(trained(corpus=sheet).predict(texts)["topic"], labels)
        yield Figure("accuracy on weibo21: keywords, 500 reviewed", percent, "%", at_least=72)
