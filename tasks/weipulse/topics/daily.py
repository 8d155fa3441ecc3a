"""Classify stored days with the model in use, and publish their results."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import polars as pl

from weipulse.engine import JobResult
from weipulse.engine.threads import in_threads
from weipulse.store import Partition, Publication, Snapshot, Table
from weipulse.store.files import file_size
from weipulse.store.parquet import read_parquet, write_parquet
from weipulse.store.weibo_tables import EVENTS, MEMBERS
from weipulse.topics.classifier import checked_k
from weipulse.topics.jumps import BASELINE_DAYS
from weipulse.topics.language.vocabulary import FILLERS
from weipulse.topics.post_job import SUBJECT, ClassifyPosts, most_engaging
from weipulse.topics.posts import find_originals
from weipulse.topics.results import distinctiveness, events_mark, members_marks
from weipulse.topics.tables import POST_TOPICS, TOP_POSTS, TOPIC_WORDS, USER_TOPICS
from weipulse.window import Window
from weipulse.workspace import Workspace

WORDS_A_DAY = 40
_BUNDLE_BYTES = 16 << 20
# In a longer window, days with no posts are passed over instead of published as empty.
_MOST_EMPTY_DAYS = 366
_DAY_ZERO = date(1970, 1, 1)


def model_fields(workspace: Workspace, model: Partition, k: int | None) -> dict[str, Any]:
    """The fields that every classifying job starts with."""
    settings, about = workspace.settings.topics, model.note
    chosen = checked_k(k) or settings.k or about["k"]
    return {
        "model": model.files[0],
        "shards": about["shards"],
        "k": chosen if about["k"] else len(about["topics"]),
        "least_confidence": settings.least_confidence,
    }


def days_to_classify(snapshot: Snapshot, window: Window, model: Partition) -> list[date]:
    """The window's days and, after a change of model, the earlier ones that jumps are judged by."""
    days = {
        part.day for table in (EVENTS, POST_TOPICS) for part in snapshot.partitions(table, window)
    }
    first, last = window.first_day, window.last_day
    if first and last and (last - first).days < _MOST_EMPTY_DAYS:
        days.update(first + timedelta(n) for n in range((last - first).days + 1))
    if first:
        before = Window.ending_on(first - timedelta(1), BASELINE_DAYS, window.zone)
        earlier = snapshot.partitions(POST_TOPICS, before)
        days.update(part.day for part in earlier if part.note["model"] != model.note["id"])
    return sorted(days)


def classify_days(
    workspace: Workspace, days: Sequence[date], model: Partition, k: int | None
) -> None:
    store = workspace.store
    snapshot = store.snapshot()
    events = {day: snapshot.partition(EVENTS, day=day) for day in days}
    bundles = _bundle(events)
    with store.scratch("topics") as scratch:
        originals = find_originals(snapshot, [part for part in events.values() if part])
        if originals.height:
            write_parquet(f"{scratch}/originals.parquet", originals.to_arrow())
        groups = snapshot.partitions(MEMBERS)
        job = ClassifyPosts(
            **model_fields(workspace, model, k),
            members=tuple((group.keys["group"], path) for group in groups for path in group.files),
            originals=f"{scratch}/originals.parquet" if originals.height else None,
        )
        inputs = job.inputs(
            (path, {"bundle": number, "day": (day - _DAY_ZERO).days})
            for number, bundle in enumerate(bundles)
            for day in bundle
            for path in _files(events[day])
        )
        result = workspace.runner.run(job, inputs, f"{scratch}/out") if inputs else JobResult({})
        if job.originals:
            workspace.runner.discard_uploads([job.originals])
        with store.publish() as publication:
            note = {"model": model.note["id"], "k": job.k, "members": members_marks(snapshot)}
            publisher = _Publisher(publication, events, note)
            for number, bundle in enumerate(bundles):
                publisher.publish(bundle, _finish(result, number))


def _files(partition: Partition | None) -> tuple[str, ...]:
    return partition.files if partition else ()


def _bundle(events: dict[date, Partition | None]) -> list[list[date]]:
    bundles: list[list[date]] = []
    room = 0
    for day, partition in events.items():
        size = sum(map(file_size, _files(partition)))
        if size > room or not bundles:
            bundles.append([])
            room = _BUNDLE_BYTES
        bundles[-1].append(day)
        room -= size
    return bundles


def _finish(result: JobResult, bundle: int) -> dict[str, pl.DataFrame]:
    """Each table's rows for a bundle's days, in an order that no runner affects."""

    def read(name: str) -> pl.DataFrame:
        parts = result.parts(f"{bundle}/{name}")
        rows = pl.concat(pl.DataFrame(read_parquet(str(path))) for path in parts)
        return rows.with_columns(pl.col("day").cast(pl.Date))

    if not result.parts(f"{bundle}/posts"):
        return {}
    posts = read("posts").sort("time", "id")
    rows = {
        POST_TOPICS.name: posts,
        USER_TOPICS.name: posts.group_by("day", "uid", "topic").len("posts").sort("uid", "topic"),
    }
    if result.parts(f"{bundle}/top"):
        top = most_engaging(read("top"))
        rows[TOP_POSTS.name] = top.sort("group", "topic", maintain_order=True)
    if result.parts(f"{bundle}/words"):
        rows[TOPIC_WORDS.name] = _distinctive_words(read("words"), read("sizes"))
    return rows


def _distinctive_words(words: pl.DataFrame, sizes: pl.DataFrame) -> pl.DataFrame:
    size, posts = pl.col("size"), pl.col("posts")
    sizes = sizes.group_by(SUBJECT).agg(size.sum())
    shares = sizes.select(*SUBJECT, share=size / size.sum().over("day", "group"))
    return (
        words.lazy()
        .group_by(*SUBJECT, "word")
        .agg(posts.sum())
        .with_columns(everywhere=posts.sum().over("day", "group", "word"))
        .filter(posts > 1, ~pl.col("word").is_in(FILLERS.split()))
        .join(shares.lazy(), on=SUBJECT)
        .with_columns(expected=pl.col("everywhere") * pl.col("share"))
        .filter(posts > pl.col("expected"))
        .sort("group", "topic", -distinctiveness(), "word")
        .filter(pl.int_range(pl.len()).over(SUBJECT) < WORDS_A_DAY)
        .collect()
    )


@dataclass(frozen=True)
class _Publisher:
    publication: Publication
    events: dict[date, Partition | None]
    note: dict[str, Any]

    def publish(self, days: list[date], rows: dict[str, pl.DataFrame]) -> None:
        by_day = {name: frame.partition_by("day", as_dict=True) for name, frame in rows.items()}

        def rows_of(table: Table, day: date) -> pl.DataFrame | None:
            return by_day.get(table.name, {}).get((day,))

        def publish_day(day: date) -> None:
            keys, posts = {"day": day}, rows_of(POST_TOPICS, day)
            note = self.note | {
                "events": events_mark(self.events[day]),
                "posts": count_topics(posts),
            }
            self.publication.replace(POST_TOPICS, keys, [] if posts is None else posts, note)
            for table in (USER_TOPICS, TOPIC_WORDS, TOP_POSTS):
                if (found := rows_of(table, day)) is None:
                    self.publication.drop(table, keys)
                else:
                    self.publication.replace(table, keys, found)

        in_threads(publish_day, days)


def count_topics(posts: pl.DataFrame | None) -> dict[str, int]:
    return {} if posts is None else dict(sorted(posts["topic"].value_counts().rows()))
