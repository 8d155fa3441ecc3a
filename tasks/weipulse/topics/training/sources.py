"""Gather what a home's next model learns from: corpora, reviewed sheets, keywords and posts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from weipulse.errors import InputError
from weipulse.topics import review, stored
from weipulse.topics.corpora.keywords import keywords_file, read_keywords
from weipulse.topics.corpora.labelled import Spellings, read_corpus
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.posts import unlabelled_posts
from weipulse.topics.tables import as_corpus
from weipulse.topics.training.growing import grow_corpus
from weipulse.workspace import Workspace


@dataclass
class Sources:
    """With no `corpora`, a model grows from `keywords` over the file `posts` or stored posts."""

    corpora: list[Path] = field(default_factory=list)
    sheets: list[Path] = field(default_factory=list)
    keywords: Path | None = None
    posts: Path | None = None
    # Filled in while reading.
    dropped: Counter[str] = field(default_factory=Counter)
    posts_seen: int = 0

    @classmethod
    def choose(
        cls, workspace: Workspace, given: Sequence[Path], keywords: Path | None, posts: Path | None
    ) -> "Sources":
        """What is not given comes from the settings, or else from the model in use."""
        sheets = [path for path in given if review.is_sheet(path)]
        corpora = [path for path in given if path not in sheets]
        if corpora and (keywords or posts):
            raise InputError("Keywords and unlabelled posts are for training without a corpus.")
        if corpora or keywords or posts:
            return cls(corpora, sheets, keywords, posts)
        if workspace.settings.topics.corpus:
            return cls([workspace.settings.topics.corpus], sheets)
        current = stored.current_model(workspace.store.snapshot())
        earlier = current.note["sources"] if current else {}
        keywords, posts = (
            Path(p) if (p := earlier.get(n)) else None for n in ("keywords", "posts")
        )
        return cls([Path(path) for path in earlier.get("corpora", ())], sheets, keywords, posts)

    def describe(self) -> dict[str, Any]:
        return {
            "corpora": [str(path) for path in self.corpora],
            "keywords": self.keywords and str(self.keywords),
            "posts": self.posts and str(self.posts),
            "posts_seen": self.posts_seen,
        }

    def read(self, workspace: Workspace, analyzer: Analyzer) -> Iterator[pl.DataFrame]:
        """Frames of `CORPUS_SCHEMA`. The sheets' labels are stored, for later models too."""
        if self.corpora:
            spellings, topics = Spellings(), set[str]()
            for path in self.corpora:
                for part in read_corpus(path, self.dropped, spellings):
                    topics.update(part["topic"].unique())
                    yield part
            yield self._reviewed(workspace, sorted(topics))
            return
        described = read_keywords(self.keywords or keywords_file(workspace.settings))
        reviewed = self._reviewed(workspace, [topic.name for topic in described])
        posts = unlabelled_posts(workspace.store.snapshot(), self.posts)
        self.posts_seen = posts.height
        yield grow_corpus(described, posts, reviewed, analyzer)

    def _reviewed(self, workspace: Workspace, topics: list[str]) -> pl.DataFrame:
        sheets = [review.read_sheet(path, topics, self.dropped) for path in self.sheets]
        labels = review.remember(workspace, sheets)
        usable = labels.filter(pl.col("topic").is_in([*topics, review.NO_TOPIC]))
        self.dropped["reviewed under other topics"] += labels.height - usable.height
        return as_corpus(usable)
