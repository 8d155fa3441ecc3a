"""Choose the posts most worth labelling, and take their labels back from the sheet."""

import difflib
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.read import LINE, read_table
from weipulse.topics.corpora.labelled import Spellings, keep_complete
from weipulse.topics.model import TopicModel
from weipulse.topics.tables import REVIEWED, TOPICS_LOCK, UNCLASSIFIED
from weipulse.topics.training.duplicates import group_alike
from weipulse.workspace import Workspace

# The label for a post that belongs to none of the topics.
NO_TOPIC = UNCLASSIFIED
_SHEET_COLUMNS = ("topic", "suggested", "confidence", "text", "uid")
_LARGEST_SHEET_BYTES = 64 << 20
# A post of a few words is often doubtful, but its label teaches little.
_TELLING_LENGTH = 60


def choose_posts(model: TopicModel, posts: pl.DataFrame, count: int) -> pl.DataFrame:
    """A sheet of doubtful posts, with no near-duplicates and nothing that is labelled already."""
    examples, trained = model.contents.history
    labelled = trained[~examples["guessed"].to_numpy()]
    groups = group_alike(np.concatenate([labelled, model.signatures(posts["text"])]))
    is_new = (groups == np.arange(len(groups)))[len(labelled) :]
    decided = model.predict(posts["text"]).rename({"topic": "suggested"})
    sheet = posts.hstack(decided).filter(is_new).filter(pl.col("confidence") > 0)
    length = pl.col("text").str.len_chars().clip(upper_bound=_TELLING_LENGTH)
    worth = sheet.select((1 - pl.col("confidence")) * length).to_series().to_numpy()
    # Drawn by worth, not ranked by it: the most doubtful posts alone are mostly oddities.
    draws = np.random.default_rng(0).exponential(size=len(worth)) / (worth**2 + 1e-9)
    chosen = sheet[np.argsort(draws, kind="stable")[:count]]
    return chosen.with_columns(topic=pl.lit(None, pl.String)).select(_SHEET_COLUMNS)


def is_sheet(path: Path) -> bool:
    if path.suffix.lower() not in (".xlsx", ".xls", ".csv", ".parquet") or not path.is_file():
        return False
    if path.stat().st_size > _LARGEST_SHEET_BYTES:
        return False
    return {"topic", "suggested", "text"} <= set(read_table(path, header=_SHEET_COLUMNS).columns)


def read_sheet(path: Path, topics: list[str], dropped: Counter[str]) -> pl.DataFrame:
    rows = keep_complete(read_table(path, header=_SHEET_COLUMNS), dropped)
    if rows.is_empty():
        raise InputError(
            f"{path} has no labels yet. Write each post's topic in the column 'topic'."
        )
    known = [*topics, NO_TOPIC]
    rows = rows.with_columns(Spellings(known).unify(rows["topic"]))
    for line, topic in rows.filter(~pl.col("topic").is_in(known)).select(LINE, "topic").rows():
        close = difflib.get_close_matches(topic, known, n=1, cutoff=0.5)
        raise InputError(
            f"{path}, line {line}: {topic!r} is not a topic"
            + (f" (did you mean {close[0]}?)" if close else "")
            + f". Use one of {', '.join(known)}, or first add it to the keywords or the corpus."
        )
    uid = pl.col("uid") if "uid" in rows.columns else pl.lit(None)
    return rows.select("text", "topic", uid=uid.cast(pl.Int64, strict=False))


def remember(workspace: Workspace, sheets: list[pl.DataFrame]) -> pl.DataFrame:
    """Store the sheets' labels, and give all that are stored. A text's latest label holds."""
    with workspace.store.lock(TOPICS_LOCK):
        labels = pl.concat([workspace.store.snapshot().read(REVIEWED), *sheets])
        labels = labels.unique("text", keep="last").sort("text")
        if sheets:
            with workspace.store.publish() as publication:
                publication.replace(REVIEWED, {}, labels)
    return labels
