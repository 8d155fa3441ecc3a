"""The model in use in a home, and the one before it."""

from typing import Any

from weipulse.errors import InputError
from weipulse.store import Partition, Snapshot, Store
from weipulse.store.files import copy_file
from weipulse.topics.tables import MODELS, TOPICS_LOCK

_CURRENT, _PREVIOUS = {"role": "current"}, {"role": "previous"}


def current_model(snapshot: Snapshot) -> Partition | None:
    """Its one file is the model, and its note is `TopicModel.about`."""
    return snapshot.partition(MODELS, **_CURRENT)


def required_model(snapshot: Snapshot) -> Partition:
    model = current_model(snapshot)
    if model is None:
        raise InputError("This home has no topic model yet. Run `weipulse topics train`.")
    return model


def put_in_use(store: Store, path: str, about: dict[str, Any]) -> None:
    with store.lock(TOPICS_LOCK), store.scratch("model") as scratch:
        # Publishing takes a file out of the scratch, where a retry would look for it.
        copy_file(path, copy := f"{scratch}/topics.model")
        with store.publish() as publication:
            if old := current_model(store.snapshot()):
                publication.replace(MODELS, _PREVIOUS, old.files, old.note)
            publication.replace(MODELS, _CURRENT, [copy], about)


def restore_previous(store: Store) -> None:
    """The two models change places, so doing it again undoes it."""
    with store.lock(TOPICS_LOCK):
        previous = store.snapshot().partition(MODELS, **_PREVIOUS)
        if previous is None:
            raise InputError("There is no earlier model to go back to.")
        put_in_use(store, previous.files[0], previous.note)
