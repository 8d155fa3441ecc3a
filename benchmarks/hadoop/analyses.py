"""The three analyses on generated input. Each makes its input, and gives the work to be timed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from operator import itemgetter
from pathlib import Path

import polars as pl

from benchmarks.activity import SINCE, UNTIL, generate
from benchmarks.harness import INPUTS
from weipulse.activity.boards import Board
from weipulse.activity.jobs import HEAP_SCHEMA, HEAPS, CountAndHeap, MergeHeaps
from weipulse.demo.logs import write_logs
from weipulse.demo.posts import generate_posts
from weipulse.patterns import steps as patterns
from weipulse.topics import steps as topics
from weipulse.weblogs.steps import import_logs
from weipulse.workspace import Workspace

_LAST_DAY, _DAYS = date(2024, 3, 31), 4
_TRAINING_POSTS = 5000

# Gives something that must be equal on every engine.
Work = Callable[[], object]


@dataclass(frozen=True)
class Analysis:
    name: str
    records: str
    sizes: tuple[int, ...]
    prepare: Callable[[Workspace, int], Work]


def _activity(workspace: Workspace, events: int) -> Work:
    path = generate(events, min(events // 10, 5_000_000), "usual")
    boards = (Board.over(workspace.window(SINCE, UNTIL), 10),)

    def work() -> object:
        heaps = workspace.runner.run(CountAndHeap(boards), [str(path)])
        merged = workspace.runner.run(MergeHeaps(boards), heaps.parts(HEAPS))
        return sorted(pl.DataFrame(merged.read(HEAPS, HEAP_SCHEMA)).rows())

    return work


def _web_usage(workspace: Workspace, lines: int) -> Work:
    folder = INPUTS / f"scaling-logs-{lines}"
    if not folder.exists():
        draft = folder.with_suffix(".part")
        write_logs(draft, _LAST_DAY, _DAYS, lines // _DAYS)
        draft.rename(folder)

    def work() -> object:
        import_logs(workspace, [folder])
        window = workspace.days_ending_on(_LAST_DAY, _DAYS)
        counted = patterns.count_items(workspace, "main", window)
        published = patterns.publish_rules(workspace, patterns.mine_groups(workspace, counted))
        return [published[name] for name in ("transactions", "itemsets", "rules")]

    return work


def _posts(count: int) -> Path:
    path = INPUTS / f"scaling-posts-{count}.parquet"
    if not path.exists():
        INPUTS.mkdir(exist_ok=True)
        texts, labels = generate_posts(count, seed=count)
        pl.DataFrame({"text": texts, "label": labels}).write_parquet(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def _topics(workspace: Workspace, posts: int) -> Work:
    local = Workspace(workspace.settings)
    topics.promote(
        local, topics.evaluate(local, topics.train(local, corpus=_posts(_TRAINING_POSTS)))
    )
    model, _ = topics.model_in_use(local)
    texts = pl.read_parquet(_posts(posts))["text"]
    return lambda: topics.classify_texts(workspace, model, texts)["topic"].to_list()


def _training(workspace: Workspace, posts: int) -> Work:
    corpus = _posts(posts)
    return lambda: itemgetter("labelled", "k", "macro_f1")(topics.train(workspace, corpus=corpus))


ANALYSES = (
    Analysis("active users", "events", (1_000_000, 50_000_000, 200_000_000), _activity),
    Analysis("web usage", "lines", (40_000, 1_000_000, 8_000_000), _web_usage),
    Analysis("topics", "posts", (10_000, 200_000, 1_000_000), _topics),
)
TRAINING = Analysis("training", "posts", (50_000,), _training)
