import json
from pathlib import Path

import polars as pl
import pytest

from tests.topics.support import train_on, write_corpus
from weipulse.demo.posts import generate_posts
from weipulse.errors import InputError
from weipulse.topics import results, steps, stored
from weipulse.topics.tables import MODELS

TEXTS, LABELS = generate_posts(300, seed=1)


def ids_by_role(workspace):
    return {p.keys["role"]: p.note["id"] for p in workspace.store.snapshot().partitions(MODELS)}


def test_a_worse_model_is_kept_out_and_a_better_one_keeps_its_forerunner(workspace):
    weak = train_on(workspace, *generate_posts(25, seed=5))
    good = train_on(workspace, TEXTS, LABELS)
    assert good["promoted"]
    assert good["candidate_accuracy"] > good["current_accuracy"]
    worse = train_on(workspace, *generate_posts(40, seed=6), method="classic")
    assert worse["compared"]
    assert not worse["promoted"]
    assert ids_by_role(workspace) == {"current": good["id"], "previous": weak["id"]}
    stored.restore_previous(workspace.store)
    assert ids_by_role(workspace) == {"current": weak["id"], "previous": good["id"]}
    assert not list(Path(workspace.store.root, "_scratch").iterdir())


def test_the_old_model_gets_no_credit_for_texts_it_has_memorised(workspace):
    first, second = train_on(workspace, TEXTS, LABELS), train_on(workspace, TEXTS, LABELS)
    assert second["promoted"]
    assert second["compared"] == 300
    assert second["current_accuracy"] == first["accuracy"] < 1


def test_keywords_do_not_replace_labels_but_labels_replace_keywords(workspace, home):
    steps.model_in_use(workspace)
    assert train_on(workspace, TEXTS, LABELS)["promoted"]
    (home / "mine.toml").write_text('[a]\nkeywords="足球"\n[b]\nkeywords="股票"', encoding="utf-8")
    trained = steps.train(workspace, keywords=home / "mine.toml")
    assert not steps.promote(workspace, steps.evaluate(workspace, trained))["promoted"]


def test_steps_survive_json_and_promotion_can_run_twice(workspace, home):
    write_corpus(home / "labelled.csv", TEXTS, LABELS)
    trained = json.loads(json.dumps(steps.train(workspace, corpus="labelled.csv", k=7)))
    evaluated = json.loads(json.dumps(steps.evaluate(workspace, trained)))
    assert steps.promote(workspace, evaluated) == steps.promote(workspace, evaluated)
    assert ids_by_role(workspace) == {"current": trained["id"]}
    assert results.model(workspace.store.snapshot())["k"] == 7


def test_a_model_promoted_meanwhile_is_the_one_to_beat(workspace, home):
    corpus = write_corpus(home / "few.csv", *generate_posts(25, seed=5))
    evaluated = steps.evaluate(workspace, steps.train(workspace, corpus=corpus))
    train_on(workspace, TEXTS, LABELS)
    assert not steps.promote(workspace, evaluated)["promoted"]


def test_a_damaged_model_is_named_and_training_replaces_it(workspace):
    train_on(workspace, TEXTS, LABELS)
    model, _ = steps.model_in_use(workspace)
    Path(model.files[0]).write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        steps.classify_texts(workspace, model, pl.Series(TEXTS))
    assert train_on(workspace, TEXTS[:50], LABELS[:50])["promoted"]


def test_a_bad_corpus_leaves_everything_as_it_was(workspace):
    before = train_on(workspace, TEXTS, LABELS)
    with pytest.raises(InputError, match=r"absent\.csv"):
        steps.train(workspace, corpus="absent.csv")
    assert ids_by_role(workspace) == {"current": before["id"]}
    assert not list(Path(workspace.store.root, "_scratch").iterdir())
