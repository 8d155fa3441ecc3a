"""The tables of topics. The pages that read them import nothing heavier than Polars."""

import polars as pl

from weipulse.store import Table
from weipulse.store.times import TIME

# The topic of a text that gives no evidence for any.
UNCLASSIFIED = "unclassified"
# The `group` of rows that count every stored user.
EVERYONE = ""
# How much of a text is kept beside a result or in a model.
EXCERPT_CHARACTERS = 140
# Hold this lock to change any of these tables.
TOPICS_LOCK = "topics"

# One model file for each role, `current` and `previous`. The note describes the model.
MODELS = Table("topic_models", keys=("role",))

# Labels that people gave through `topics review`.
REVIEWED = Table("topic_reviews", schema={"text": pl.String, "topic": pl.String, "uid": pl.Int64})

# The note has `posts` by topic, the `model`'s id and the `events` that were classified.
POST_TOPICS = Table(
    "post_topics",
    keys=("day",),
    schema={
        "id": pl.Int64,
        "uid": pl.Int64,
        "time": TIME,
        "topic": pl.String,
        "confidence": pl.Float64,
    },
)

USER_TOPICS = Table(
    "user_topics", keys=("day",), schema={"uid": pl.Int64, "topic": pl.String, "posts": pl.Int64}
)

# A word was in `posts` of the topic's posts, where its use by all would have put it in `expected`.
TOPIC_WORDS = Table(
    "topic_words",
    keys=("day",),
    schema={
        "group": pl.String,
        "topic": pl.String,
        "word": pl.String,
        "posts": pl.Int64,
        "expected": pl.Float64,
    },
)

# `engagement` is likes + reposts + comments.
TOP_POSTS = Table(
    "topic_top_posts",
    keys=("day",),
    schema={
        "group": pl.String,
        "topic": pl.String,
        "id": pl.Int64,
        "uid": pl.Int64,
        "time": TIME,
        "engagement": pl.Int64,
        "text": pl.String,
    },
)

# What training reads. `uid` is the author's, if known. A label is `guessed` from keywords or else
# given by a person; it is `impartial` if it was given and has not guided any of the guesses.
CORPUS_SCHEMA = pl.Schema(
    {
        "text": pl.String,
        "topic": pl.String,
        "uid": pl.Int64,
        "guessed": pl.Boolean,
        "impartial": pl.Boolean,
    }
)


def as_corpus(frame: pl.DataFrame, *, guessed: bool = False) -> pl.DataFrame:
    usual = {"topic": None, "uid": None, "guessed": guessed, "impartial": not guessed}
    filled = frame.with_columns(pl.lit(usual[n]).alias(n) for n in usual if n not in frame)
    return filled.select(pl.col(name).cast(kind) for name, kind in CORPUS_SCHEMA.items())
