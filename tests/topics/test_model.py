import json
import random
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.topics.support import FINANCE, SPORT, small_model
from weipulse.demo.posts import generate_posts
from weipulse.errors import InputError
from weipulse.topics.model import TopicModel

each_method = pytest.mark.parametrize("method", ["learned", "classic", "bayes"])
TEXTS, LABELS = generate_posts(200, seed=2)


@each_method
def test_a_result_does_not_depend_on_the_batch_or_on_saving(method, tmp_path):
    model = small_model(method)
    together = model.predict(TEXTS)
    assert (together["topic"] == pl.Series(LABELS)).mean() > 0.8
    alone = pl.concat(model.predict([text]) for text in TEXTS[:20])
    assert_frame_equal(alone, together[:20], check_exact=True)
    model.save(tmp_path / "topics.model")
    reloaded = TopicModel.load(tmp_path / "topics.model")
    assert_frame_equal(reloaded.predict(TEXTS[::-1]).reverse(), together, check_exact=True)
    assert reloaded.about == model.about


def test_training_again_gives_the_same_model():
    again = TopicModel.train(*generate_posts(400, seed=1))
    assert_frame_equal(again.predict(TEXTS), small_model().predict(TEXTS), check_exact=True)


@each_method
def test_no_evidence_is_unclassified(method):
    blank = [
        "",
        None,
        "  ",
        "\ud800",
        "！！！",
        "@某人 http://t.cn/x",
        "哈哈哈哈",
        "的了",
        "饕餮",
        "2024",
    ]
    assert set(small_model(method).predict(blank).rows()) == {("unclassified", 0)}
    assert small_model(method).predict([]).columns == ["topic", "confidence"]


def test_a_lone_surrogate_does_not_spoil_its_text():
    assert small_model().predict([f"{SPORT}\ud83d"])["topic"].item() == "体育"


@each_method
def test_two_examples_are_enough(method):
    model = TopicModel.train(["足球 比赛", "股票 大涨"], [1, 2], method=method)
    assert model.predict(["股票跌了", "看足球"])["topic"].to_list() == ["2", "1"]


def test_a_topic_with_one_example_is_not_outvoted():
    texts, labels = generate_posts(400, seed=1)
    model = TopicModel.train([*texts, "红烧肉要小火慢炖，放冰糖和酱油"], [*labels, "美食"])
    found = model.predict(["红烧肉放冰糖，小火慢炖", SPORT])
    assert found["topic"].to_list() == ["美食", "体育"]


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        ([SPORT, FINANCE], ["a", "a"], {}, "at least two topics"),
        ([SPORT, FINANCE], ["a"], {}, "one label for each"),
        ([], [], {}, "one label for each"),
        ([SPORT, FINANCE], ["a", None], {}, "no label"),
        (["", "!!"], ["a", "b"], {}, "a word to learn"),
        ([SPORT] * 201, range(201), {}, "right way round"),
        ([SPORT, FINANCE], ["a", "b"], {"method": "svm"}, "not a method"),
        ([SPORT, FINANCE], ["a", "b"], {"k": 0}, "k must be"),
        ([SPORT, FINANCE], ["a", "b"], {"segmenter": "ik"}, "no segmenter"),
    ],
)
def test_a_corpus_that_cannot_make_a_model(texts, labels, options, message):
    with pytest.raises(InputError, match=message):
        TopicModel.train(texts, labels, **options)


def test_neighbours_come_nearest_first_and_change_no_result():
    found = small_model("classic").predict([SPORT, ""], k=3, neighbours=5)
    nearest = found["neighbours"][0].struct.unnest()
    assert nearest["topic"].to_list() == ["体育"] * 5
    assert nearest["similarity"].is_sorted(descending=True)
    assert set(nearest["text"]) <= set(generate_posts(400, seed=1)[0])
    assert found["neighbours"][1].is_empty()
    assert found.drop("neighbours").equals(small_model("classic").predict([SPORT, ""], k=3))
    with pytest.raises(InputError, match="no neighbours"):
        small_model("bayes").predict([SPORT], neighbours=1)


def test_evaluation_equals_scikit_learns():
    from sklearn import metrics

    texts, labels = [*TEXTS, "", SPORT], [*LABELS, "体育", "美食"]
    quality, model = small_model().evaluate(texts, labels), small_model()
    given = model.predict(texts)["topic"].to_list()
    topics = [row["topic"] for row in quality["classes"]]
    scores = metrics.precision_recall_fscore_support(labels, given, labels=topics, zero_division=0)
    for name, expected in zip(("precision", "recall", "f1", "texts"), scores, strict=True):
        assert [row[name] for row in quality["classes"]] == pytest.approx(expected)
    assert quality["macro_f1"] == pytest.approx(scores[2].mean())
    confusion = metrics.confusion_matrix(labels, given, labels=[*topics, "unclassified"])
    assert quality["confusion"] == confusion[:-1].tolist()
    assert quality["accuracy"] == metrics.accuracy_score(labels, given)
    assert quality["bayes_accuracy"] == small_model("bayes").evaluate(texts, labels)["accuracy"]
    nearest_only = metrics.accuracy_score(labels, model.predict(texts, k=1)["topic"])
    assert quality["sweep"][0] == {"k": 1, "accuracy": nearest_only}


def test_evaluation_tells_of_texts_that_were_trained_on():
    quality = small_model().evaluate(*generate_posts(400, seed=1))
    assert (quality["seen"], quality["unseen_accuracy"]) == (400, None)


def test_a_damaged_file_is_refused_or_still_right(tmp_path):
    small_model().save(path := tmp_path / "topics.model")
    whole, chance, refused = path.read_bytes(), random.Random(0), 0
    places = [chance.randrange(len(whole)) for _ in range(15)] + [
        *range(len(whole) - 900, len(whole), 23)
    ]
    flipped = (whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in places)
    for damaged in (b"", b"not a model", whole[: len(whole) // 2], *flipped):
        path.write_bytes(damaged)
        try:
            assert TopicModel.load(path).predict([SPORT]).equals(small_model().predict([SPORT]))
        except InputError as error:
            refused += "damaged" in str(error)
    assert refused >= 18


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "new.model", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade weipulse"):
        TopicModel.load(path)


def test_a_model_of_format_1_still_opens_and_answers_as_it_did():
    folder = Path(__file__).with_name("format_1")
    expected = pl.read_csv(folder / "answers.csv")
    found = TopicModel.load(folder / "topics.model").predict(expected["text"])
    assert_frame_equal(found, expected.drop("text"), abs_tol=0.01)


def test_a_classic_model_that_does_not_state_its_vote_keeps_the_plain_cosine(tmp_path):
    small_model("classic").save(tmp_path / "stated.model")
    with (
        zipfile.ZipFile(tmp_path / "stated.model") as stated,
        zipfile.ZipFile(tmp_path / "unstated.model", "w") as unstated,
    ):
        for name in stated.namelist():
            unstated.writestr(name, stated.read(name).replace(b'"squarings": 1, ', b""))
    models = (TopicModel.load(tmp_path / f"{name}.model") for name in ("stated", "unstated"))
    assert [model.contents.classifier.squarings for model in models] == [1, 0]
