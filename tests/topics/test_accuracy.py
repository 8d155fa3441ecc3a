import numpy as np
import polars as pl
import pytest
from opencc import OpenCC

from tests.topics.support import reference_corpus
from weipulse.topics.model import TopicModel


@pytest.fixture(scope="module")
def weibo21(shared_data):
    model = TopicModel.train(*reference_corpus(shared_data, "weibo21", "train"))
    return model, *reference_corpus(shared_data, "weibo21", "test")


def test_real_posts_in_either_script(weibo21):
    model, texts, labels = weibo21
    quality = model.evaluate(texts, labels)
    assert quality["accuracy"] >= 0.81 > quality["bayes_accuracy"]
    traditional = model.evaluate(map(OpenCC("s2tw").convert, texts), labels)
    assert quality["accuracy"] - traditional["accuracy"] < 0.01


def test_cross_validation_foretells_accuracy_on_new_posts(weibo21):
    model, texts, labels = weibo21
    unseen = model.evaluate(texts, labels)["unseen_accuracy"]
    assert model.about["quality"]["accuracy"] == pytest.approx(unseen, abs=0.025)


def test_confidence_is_the_chance_of_being_right(weibo21):
    model, texts, labels = weibo21
    found = model.predict(texts).with_columns(right=pl.col("topic") == pl.Series(labels))
    for quarter in np.array_split(found.sort("confidence").drop("topic").to_numpy(), 4):
        confidence, accuracy = quarter.mean(axis=0)
        assert confidence == pytest.approx(accuracy, abs=0.06)
