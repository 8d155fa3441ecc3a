import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings

from tests.support import scrambled_runners
from tests.topics.support import small_model
from weipulse.demo.posts import generate_posts
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.strings import as_texts
from weipulse.topics.language.terms import find_terms
from weipulse.topics.model import TopicModel
from weipulse.topics.training.duplicates import deal_folds, group_alike
from weipulse.topics.training.reading import Workshop, read_terms


def nonsense_in_threes(count):
    """Unrelated texts, each followed by two copies such as reposting makes."""
    chance = random.Random(0)
    texts = [
        "".join(chr(chance.randrange(0x4E00, 0x5600)) for _ in range(50)) for _ in range(count)
    ]
    return [copy for t in texts for copy in (t, f"【转】{t} http://t.cn/a", f"{t[:-3]}@某人 [赞]")]


def test_near_duplicates_share_a_fold_and_other_texts_spread_evenly():
    groups = group_alike(small_model().signatures(nonsense_in_threes(200)))
    assert np.array_equal(groups, np.arange(0, 600, 3).repeat(3))
    folds = deal_folds(groups, groups % 2)
    assert (folds.reshape(-1, 3) == folds[::3, None]).all()
    assert set(Counter(zip(folds, groups % 2, strict=True)).values()) == {60}


@pytest.mark.parametrize("method", ["learned", "classic", "bayes"])
def test_copies_cannot_make_random_labels_look_learnable(method):
    labels = np.random.default_rng(0).integers(0, 2, 300).repeat(3).astype(str)
    model = TopicModel.train(nonsense_in_threes(300), labels, method=method)
    assert model.about["quality"]["accuracy"] < 0.6


@settings(max_examples=8)
@given(scrambled_runners)
def test_counting_terms_does_not_depend_on_the_runner(runner):
    texts, labels = generate_posts(40, seed=3)
    analyzer, corpus = Analyzer.standard(), pl.DataFrame({"text": texts, "topic": labels})
    holding = Counter(find_terms(analyzer.tokens(as_texts(texts))).hashes.tolist())
    expected = sorted(holding, key=lambda term: (term >> 62, -holding[term], -term))
    read = read_terms(corpus.to_arrow(), analyzer, Workshop(runner))
    assert read.vocabulary.hashes.tolist() == expected
