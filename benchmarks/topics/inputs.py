"""The reference corpora, and any number of distinct posts made from them."""

import random
from collections import Counter
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks.harness import SHARED_DATA
from weipulse.topics.corpora.labelled import Spellings, read_corpus

Corpus = tuple[list[str], list[str]]


def corpus_file(name: str, part: str) -> Path:
    return SHARED_DATA / "text" / f"{name}.{part}.tsv.xz"


@cache
def corpus(name: str, part: str, most: int | None = None) -> Corpus:
    rows = pl.concat(read_corpus(corpus_file(name, part), Counter(), Spellings()))[:most]
    return rows["text"].to_list(), rows["topic"].to_list()


def spliced(source: Corpus, count: int, *, same_topic: bool = False) -> Corpus:
    """Distinct texts, each the first half of one text and the second half of another."""
    chance, rows = random.Random(0), list(zip(*source, strict=True))
    partners = {
        topic: [t for t, own in rows if own == topic or not same_topic] for topic in set(source[1])
    }
    made: dict[str, str] = {}
    while len(made) < count:
        first, topic = chance.choice(rows)
        second = chance.choice(partners[topic])
        made[first[: len(first) // 2] + second[len(second) // 2 :]] = topic
    return list(made), list(made.values())
