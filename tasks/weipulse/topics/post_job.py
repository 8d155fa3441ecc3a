"""The daily job: classify stored posts, count their words, and keep the most engaging."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from weipulse.engine import Task
from weipulse.store.parquet import read_parquet
from weipulse.store.weibo_tables import Kind
from weipulse.topics.jobs import ClassifyTexts
from weipulse.topics.language.analyzer import Tokens
from weipulse.topics.posts import text_to_classify
from weipulse.topics.tables import EVERYONE, EXCERPT_CHARACTERS, POST_TOPICS, TOP_POSTS

TOP_POSTS_A_DAY = 5
SUBJECT = ["day", "group", "topic"]
_ENGAGEMENT = ("likes", "reposts", "comments")


@dataclass(frozen=True)
class ClassifyPosts(ClassifyTexts):
    """Files come with their `day` and a `bundle`: a run of days that is published together.

    For each bundle it gives `posts`, and partial `sizes`, `words` and `top` by `SUBJECT`.
    """

    # Each group's name with a file of its members.
    members: tuple[tuple[str, str], ...] = ()
    # A file from `find_originals`.
    originals: str | None = None

    columns: ClassVar[tuple[str, ...]] = (
        *("id", "uid", "time", "kind", "text", "target_text"),
        *_ENGAGEMENT,
    )

    @property
    def side_data(self) -> tuple[str, ...]:
        originals = [self.originals] if self.originals else []
        return (self.model, *originals, *(path for _, path in self.members))

    def prepare(self, rows: pl.DataFrame, task: Task) -> pl.DataFrame:
        posts = rows.filter(pl.col("kind") != Kind.COMMENT)
        if self.originals:
            posts = posts.join(task.load(self.originals, _read_frame), on="id", how="left")
            posts = posts.with_columns(pl.coalesce("target_text", "original"))
        return posts.select(
            *("bundle", "day", "id", "uid", "time"),
            engagement=pl.sum_horizontal(_ENGAGEMENT),
            # A repost's own words seldom show why it has its topic, so it is never a top post.
            excerpt=pl.when(kind=Kind.POST).then(pl.col("text").str.head(EXCERPT_CHARACTERS)),
            text=text_to_classify(),
        )

    def carry(self, rows: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        return rows.drop("text").with_columns(word=tokens.telling_words())

    def summarise(self, decided: pl.DataFrame, task: Task) -> Iterator[tuple[str, pl.DataFrame]]:
        for (bundle,), posts in decided.rename({"excerpt": "text"}).group_by("bundle"):
            yield f"{bundle}/posts", posts.select("day", *POST_TOPICS.schema)
            for group, theirs in self._by_group(posts, task):
                named = theirs.with_columns(group=pl.lit(group))
                words = named.select("day", "topic", "word").explode("word").drop_nulls()
                words = words.group_by(pl.all()).len("posts").with_columns(group=pl.lit(group))
                yield f"{bundle}/sizes", named.group_by(SUBJECT).len("size")
                yield f"{bundle}/words", words
                yield f"{bundle}/top", most_engaging(named.select("day", *TOP_POSTS.schema))

    def _by_group(self, posts: pl.DataFrame, task: Task) -> Iterator[tuple[str, pl.DataFrame]]:
        yield EVERYONE, posts
        for group in dict(self.members):
            files = (path for name, path in self.members if name == group)
            uids = pl.concat(task.load(path, _read_frame)["uid"] for path in files)
            yield group, posts.filter(pl.col("uid").is_in(uids.implode()))


def most_engaging(posts: pl.DataFrame) -> pl.DataFrame:
    ranked = posts.drop_nulls("text").sort("engagement", "id", descending=[True, False])
    return ranked.filter(pl.int_range(pl.len()).over(SUBJECT) < TOP_POSTS_A_DAY)


def _read_frame(path: str) -> pl.DataFrame:
    return pl.DataFrame(read_parquet(path))
