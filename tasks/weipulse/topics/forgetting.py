"""Erase a user's posts from results, reviewed labels and the examples kept in models."""

from dataclasses import replace

import polars as pl

from weipulse.store import Partition, Publication, Store
from weipulse.store.files import file_system
from weipulse.store.snapshot import read_partitions
from weipulse.topics.daily import count_topics
from weipulse.topics.model_file import History, read_history, read_model, write_model
from weipulse.topics.tables import (
    MODELS,
    POST_TOPICS,
    REVIEWED,
    TOP_POSTS,
    TOPICS_LOCK,
    USER_TOPICS,
)


def erase_user(store: Store, uid: int) -> dict[str, int]:
    """Gives the rows erased, by table. Replaced files go at the store's next full sweep."""
    erased = {}
    with (
        store.lock(TOPICS_LOCK),
        store.scratch("forget") as scratch,
        store.publish() as publication,
    ):
        snapshot = store.snapshot()
        for table in (POST_TOPICS, USER_TOPICS, TOP_POSTS, REVIEWED):
            erased[table.name] = 0
            for part in snapshot.partitions(table):
                if theirs := int((read_partitions(table, [part], ["uid"])["uid"] == uid).sum()):
                    kept = read_partitions(table, [part]).filter(pl.col("uid").ne_missing(uid))
                    counts = {"posts": count_topics(kept)} if table is POST_TOPICS else {}
                    publication.replace(table, part.keys, kept, part.note | counts)
                    erased[table.name] += theirs
        models = snapshot.partitions(MODELS)
        erased[MODELS.name] = sum(_erase_examples(m, uid, publication, scratch) for m in models)
    store.remove_all_scratch("training")
    return erased


def _erase_examples(model: Partition, uid: int, publication: Publication, scratch: str) -> int:
    """The examples keep their points, which say only how like each topic they were."""
    examples, signatures = read_history(model.files[0])
    is_theirs = examples["uid"].eq_missing(uid)
    if is_theirs.any():
        blanked = examples.with_columns(pl.when(~is_theirs).then(pl.col("text", "uid")))
        history = History(blanked, signatures * ~is_theirs.to_numpy()[:, None])
        path = f"{scratch}/{model.keys['role']}.model"
        with file_system(path).create(path) as file:
            write_model(replace(read_model(model.files[0]), history=history), file)
        publication.replace(MODELS, model.keys, [path], model.note)
    return int(is_theirs.sum())
