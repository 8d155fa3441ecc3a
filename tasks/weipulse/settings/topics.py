"""Settings of topic classification."""

from typing import Literal

from pydantic import Field

from weipulse.settings.section import HomePath, Section


class TopicSettings(Section):
    corpus: HomePath | None = Field(
        None, description="Labelled texts to train on: a table, or a folder for each topic."
    )
    keywords: HomePath | None = Field(
        None,
        description="Topics and keywords for training without a corpus; if unset, `topics.toml` "
        "in the home, or else the ten topics that come with weipulse.",
    )
    method: Literal["learned", "classic", "bayes"] = Field(
        "learned", description="How new models classify: `learned`, `classic` or `bayes`."
    )
    k: int | None = Field(
        None, ge=1, le=1000, description="How many neighbours vote; the method's own if unset."
    )
    segmenter: Literal["compiled", "rjieba", "jieba"] = Field(
        "compiled",
        description="What cuts words for new models: `compiled` (jieba's dictionary and method, "
        "on every core), `rjieba` or `jieba`.",
    )
    user_dictionaries: tuple[HomePath, ...] = Field(
        (), description="Files of extra words for new models, in jieba's format."
    )
    least_confidence: float = Field(
        0, ge=0, le=1, description="A post with less confidence than this is left unclassified."
    )
    shard_examples: int = Field(
        500_000, ge=1, description="A new model with more examples is cut into shards of this size."
    )
