import polars as pl
import pytest

from tests.topics.support import DAY, FINANCE, SPORT, store_day, write_corpus
from weipulse.demo.posts import generate_posts
from weipulse.topics.tables import REVIEWED


@pytest.fixture(autouse=True)
def _in_a_folder_with_corpora(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus("train.csv", *generate_posts(300, seed=1))
    write_corpus("test.csv", *generate_posts(100, seed=2))


def test_train_evaluate_classify_restore(cli, tmp_path):
    crossed = cli("topics", "evaluate", "train.csv", "--json").json
    first = cli("topics", "train", "train.csv", "--json").json
    assert (
        first["accuracy"]
        == crossed["accuracy"]
        == cli("topics", "evaluate", "--json").json["accuracy"]
    )
    quality = cli("topics", "evaluate", "test.csv", "--json").json
    assert min(quality["accuracy"], quality["macro_f1"]) > 0.8
    assert len(quality["classes"]) == len(quality["confusion"]) == 10
    assert "bayes recall" in cli("topics", "evaluate", "test.csv").out

    (tmp_path / "posts.txt").write_text(f"{SPORT}\n哈哈\n{FINANCE}\n", "gbk")
    plain = cli("topics", "classify", "posts.txt", "--json", "--out", "out.xlsx").json["results"]
    assert [row["topic"] for row in plain] == ["体育", "unclassified", "财经"]
    assert pl.read_excel("out.xlsx")["line"].to_list() == [1, 2, 3]
    explained = cli("topics", "classify", "posts.txt", "--neighbours", 2, "--json").json["results"]
    assert [len(row.pop("neighbours")) for row in explained] == [2, 0, 2]
    assert explained == plain

    weaker = "topics", "train", "--method", "classic", "--k", 200
    assert not cli(*weaker, "--if-no-worse", "--json").json["promoted"]
    assert "topics restore" in cli(*weaker).out
    assert cli("topics", "restore", "--json").json["id"] == first["id"]


def test_from_keywords_through_review_to_a_measured_model(cli, workspace):
    texts, labels = generate_posts(600, seed=3)
    truth = dict(zip(texts, labels, strict=True))
    store_day(workspace, texts)
    assert "not been measured" in cli("topics", "classify").out
    assert cli("topics", "shares", "--by", "day", "--json").json["shares"][0]["day"] == str(DAY)

    reviewed = []
    for name in ("first.xlsx", "second.xlsx"):
        assert cli("topics", "review", "--count", 40, "--out", name, "--json").json["posts"] == 40
        assert "no labels yet" in cli("topics", "train", name).err
        sheet = pl.read_excel(name).with_columns(topic=pl.col("text").replace_strict(truth))
        sheet.with_columns(topic=pl.lit("休育")).write_excel(name)
        assert "line 2: '休育' is not a topic" in cli("topics", "train", name).err
        sheet.write_excel(name)
        reviewed.extend(sheet["text"])
        trained = cli("topics", "train", name, "--json").json
        assert (trained["kind"], trained["labelled"]) == ("reviewed", len(reviewed))
    assert set(workspace.store.snapshot().read(REVIEWED)["text"]) == set(reviewed)
    assert "80 reviewed posts" in cli("topics", "shares").out
    assert "may hold labels" in cli("topics", "review", "--out", "first.xlsx").err


def test_a_reviewed_sheet_joins_the_corpus_that_was_trained_on(cli):
    cli("topics", "train", "train.csv")
    cli("topics", "review", "test.csv", "--count", 10, "--out", "sheet.csv")
    pl.read_csv("sheet.csv").with_columns(topic="suggested").write_csv("sheet.csv")
    trained = cli("topics", "train", "sheet.csv", "--json").json
    assert (trained["kind"], trained["labelled"]) == ("labelled", 310)


def test_edited_keywords_make_the_next_model(cli, home, tmp_path):
    assert cli("topics", "keywords", "--json").json["file"] == str(home / "topics.toml")
    (home / "topics.toml").write_text('[美食]\nkeywords="火锅"\n[宠物]\nkeywords="猫咪"', "utf-8")
    assert cli("topics", "train", "--json").json["kind"] == "keywords"
    (tmp_path / "posts.txt").write_text("今晚吃火锅\n我家猫咪", "utf-8")
    found = cli("topics", "classify", "posts.txt", "--json").json["results"]
    assert [row["topic"] for row in found] == ["美食", "宠物"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.csv"], "absent.csv"),
        (["train", "train.csv", "--method", "svm"], "not a method"),
        (["train", "train.csv", "--posts", "test.csv"], "without a corpus"),
        (["classify", "--k", 0], "k must be"),
        (["classify", "--neighbours", 1], "for a file"),
        (["evaluate"], "no topic model yet"),
        (["restore"], "no earlier model"),
        (["review"], "no unlabelled posts"),
        (["shares", "--group", "nobody"], "nobody"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, arguments, message):
    result = cli("topics", *arguments)
    assert result.code == 2
    assert message in result.err
