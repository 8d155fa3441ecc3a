"""Speed is from a list of raw texts to labels, with models trained on weibo21 and already loaded.
The texts are all different: each joins the halves of two real posts, and their lengths are those
of weibo21's. Every peer cleans with one regular expression and segments as its users would.
jieba + scikit-learn's kNN (tf-idf, cosine, k = 40) takes a minute, so it runs once, and the
others three times. Commands are timed whole, with imports, reading and writing.

Accuracy is on each corpus's test split, with default settings. LinearSVC is the best linear peer
that was found: words and character 1- and 2-grams, with tf-idf and relevance frequency. For the
rows with no labels, the keywords are in `benchmarks/topics/weibo21_keywords.toml`, the unlabelled
posts are weibo21's training texts, and the sheet from `review` gets their published labels.
"""

from collections.abc import Iterator

from benchmarks.harness import Figure, Race
from benchmarks.topics import accuracy, speed


def run(quick: bool) -> Iterator[Race | Figure]:
    yield from speed.run(quick)
    yield from accuracy.run(quick)
