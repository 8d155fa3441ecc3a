"""Classifying and training beside the peers, and how time and memory grow."""

import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import partial

import numpy as np
import polars as pl

from benchmarks.harness import WEIPULSE, Figure, Race, best_of, run_command
from benchmarks.topics import peers
from benchmarks.topics.inputs import corpus, corpus_file, spliced
from weipulse.store.weibo_tables import EVENTS
from weipulse.topics.model import TopicModel
from weipulse.workspace import Workspace


def run(quick: bool) -> Iterator[Race | Figure]:
    training = corpus("weibo21", "train", 800 if quick else None)
    texts, _ = spliced(corpus("weibo21", "test"), 1500 if quick else 127_456)
    train_seconds, model = best_of(partial(TopicModel.train, *training), runs=1)
    seconds, ours = best_of(partial(model.predict, texts))
    case = f"{len(texts):,} posts of {np.mean([len(text) for text in texts]):.0f} characters"
    yield Figure(case, len(texts) / seconds, "posts a second")
    for name, peer, target, runs in (
        ("jieba + scikit-learn kNN", peers.jieba_knn, 25, 1),
        ("rjieba + LinearSVC", peers.rjieba_svc, 2, 3),
        ("rjieba + fastText", peers.rjieba_fasttext, 2, 3),
    ):
        peer_seconds, theirs = best_of(partial(peer(training), texts), runs, warm_up=False)
        # Different classifiers cannot give the same answers, but they must be doing the same job.
        assert (ours["topic"] == pl.Series(list(map(str, theirs)))).mean() > 0.5, name
        yield Race(case, seconds, name, peer_seconds, target)
    peer_seconds, _ = best_of(partial(peers.best_svc, training), runs=1, warm_up=False)
    case = f"training on {len(training[0]):,} posts (weipulse also cross-validates)"
    yield Race(case, train_seconds, "rjieba + LinearSVC, words and characters", peer_seconds)

    def timed(case: str, model: TopicModel, k: int | None = None) -> Figure:
        model.predict(texts[:10])
        seconds, _ = best_of(partial(model.predict, texts, k=k), runs=1, warm_up=False)
        return Figure(f"the same posts, {case}", seconds, "s")

    yield from (timed(f"k = {k}", model, k) for k in (1, 10, 100, 300))
    larger = spliced(training, 10 * len(training[0]), same_topic=True)
    yield timed("ten times the training set", TopicModel.train(*larger))
    for options in ({"method": "classic"}, {"method": "bayes"}, {"segmenter": "rjieba"}):
        yield timed(f"`{next(iter(options.values()))}`", TopicModel.train(*training, **options))
    yield from _commands(2000 if quick else 1_000_000)


def _commands(count: int) -> Iterator[Figure]:
    texts, _ = spliced(corpus("weibo21", "train"), count)
    with tempfile.TemporaryDirectory() as home:

        def command(*arguments: object) -> tuple[float, float, dict]:
            seconds, megabytes, output = run_command(
                [WEIPULSE, "topics", *map(str, arguments), "--home", home, "--json"]
            )
            return seconds, megabytes, json.loads(output)

        yield Figure(
            "`topics train` on weibo21", command("train", corpus_file("weibo21", "train"))[0], "s"
        )
        pl.DataFrame({"text": texts[:10]}).write_csv(few := f"{home}/few.csv")
        yield Figure("`topics classify` on 10 posts", command("classify", few)[0], "s", at_most=1.5)
        events = pl.DataFrame({"text": texts}).with_row_index("id")
        events = events.with_columns(
            uid=pl.col("id") % 50_000, kind=0, time=datetime(2024, 3, 31, tzinfo=UTC)
        )
        absent = {name: pl.lit(None) for name in EVENTS.schema if name not in events}
        with Workspace.open(home=home).store.publish() as publication:
            publication.replace(EVENTS, {"day": date(2024, 3, 31)}, events.with_columns(**absent))
        seconds, megabytes, output = command("classify")
        assert output["posts"] == count
        case = f"`topics classify` on a stored day of {count:,} posts, with words and top posts"
        yield Figure(case, seconds, "s")
        yield Figure("its peak memory", megabytes, "MB", at_most=2048)
