"""Compare a new model with the one in use, on labelled texts that neither has learned from.

The new model answers as it did in cross-validation. So does the old one for a text that it was
trained on; other texts it classifies now, unless it was trained on a near-duplicate of them.
"""

from typing import Any

import polars as pl

from weipulse.topics.model import TopicModel
from weipulse.topics.model_file import History
from weipulse.topics.tables import UNCLASSIFIED
from weipulse.topics.training.duplicates import fingerprints, resemble_any
from weipulse.topics.training.reading import ROW, batches_of


def verdict(no_worse: bool, reason: str) -> dict[str, Any]:
    nothing = {"compared": 0, "candidate_accuracy": None, "current_accuracy": None}
    return {"no_worse": no_worse, "reason": reason, **nothing}


def compare(
    history: History, topics: list[str], corpus: str, current: TopicModel
) -> dict[str, Any]:
    """`history` and `topics` are the new model's, and `corpus` the file that it was trained on."""
    checked = history.examples.drop_nulls("held_out_answer")
    if checked.is_empty():
        if current.about["kind"] == "keywords":
            return verdict(True, "Neither model has labels to be measured on, so the newer wins.")
        return verdict(False, "The new model has only keywords, and the one in use has labels.")
    old = _unaided_answers(current, _texts_at(corpus, checked[ROW]))
    is_fair, truth = old.is_not_null(), checked["topic"]
    if not is_fair.any():
        return verdict(False, "The model in use has learned from every text that could judge it.")
    new = _named(checked["held_out_answer"], topics)
    new_right, old_right = ((answers == truth).filter(is_fair).sum() for answers in (new, old))
    compared = int(is_fair.sum())
    return {
        "no_worse": new_right >= old_right,
        "reason": f"Of {compared:,} held-out texts, the new model got {new_right:,} right "
        f"({new_right / compared:.1%}) and the one in use {old_right:,} "
        f"({old_right / compared:.1%}).",
        "compared": compared,
        "candidate_accuracy": new_right / compared,
        "current_accuracy": old_right / compared,
    }


def _texts_at(corpus: str, rows: pl.Series) -> pl.Series:
    texts, offset = [], 0
    for batch in batches_of(corpus, ["text"]):
        texts.append(batch.with_row_index(ROW, offset).filter(pl.col(ROW).is_in(rows.implode())))
        offset += batch.height
    return pl.concat(texts)["text"]


def _named(numbers: pl.Series, topics: list[str]) -> pl.Series:
    return numbers.replace_strict(range(-1, len(topics)), [UNCLASSIFIED, *topics], default=None)


def _unaided_answers(model: TopicModel, texts: pl.Series) -> pl.Series:
    """Null where the model has seen the label, and no cross-validation answer was kept."""
    examples, trained = model.contents.history
    is_labelled = ~examples["guessed"].to_numpy()
    signed = model.signatures(texts)
    kept = pl.DataFrame(
        {"key": fingerprints(trained), "answer": _named(examples["held_out_answer"], model.topics)}
    )
    kept = kept.drop_nulls().unique("key", keep="first")
    remembered = pl.Series(fingerprints(signed)).replace_strict(*kept, default=None)
    is_seen = pl.Series(resemble_any(signed, trained[is_labelled]))
    return remembered.cast(pl.String).zip_with(is_seen, model.predict(texts)["topic"])
