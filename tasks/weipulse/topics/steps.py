"""The steps that the DAGs and the command line run."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from weipulse.engine import LocalRunner, Runner
from weipulse.store import Partition
from weipulse.store.files import file_system
from weipulse.store.parquet import parquet_writer, write_parquet
from weipulse.topics import daily, results, stored
from weipulse.topics.classifier import checked_k
from weipulse.topics.forgetting import erase_user
from weipulse.topics.jobs import ClassifyTexts
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.dictionary import read_user_dictionaries
from weipulse.topics.methods.catalogue import method_named
from weipulse.topics.model import TopicModel
from weipulse.topics.model_file import DamagedModelError, read_about, read_history, write_model
from weipulse.topics.posts import unlabelled_posts
from weipulse.topics.tables import CORPUS_SCHEMA, TOPICS_LOCK, UNCLASSIFIED
from weipulse.topics.training import promotion
from weipulse.topics.training.fitting import fit_model
from weipulse.topics.training.reading import Workshop, read_terms
from weipulse.topics.training.sources import Sources
from weipulse.window import Window
from weipulse.workspace import Workspace

log = logging.getLogger(__name__)

# A model that grew by itself from fewer posts than this grows again each time they double.
_ENOUGH_POSTS = 5000
_ROW_GROUP_TEXTS = 4096


def classify(workspace: Workspace, window: Window, *, k: int | None = None) -> dict[str, Any]:
    """Give a topic to each post and repost of the days that the window touches."""
    checked_k(k)
    with workspace.store.lock(TOPICS_LOCK):
        model, notes = model_in_use(workspace)
        days = daily.days_to_classify(workspace.store.snapshot(), window, model)
        daily.classify_days(workspace, days, model, k)
        snapshot = workspace.store.snapshot()
    posts = dict(results.shares(snapshot, window).select("topic", "posts").rows())
    return {
        "days": len(days),
        "posts": sum(posts.values()),
        "unclassified": posts.get(UNCLASSIFIED, 0),
        "topics": posts,
        "model": model.note["id"],
        "jumps": results.jumps(snapshot, window).cast({"day": pl.String}).to_dicts(),
        "notes": notes,
    }


def classify_texts(
    workspace: Workspace, model: Partition, texts: pl.Series, *, k: int | None = None
) -> pl.DataFrame:
    """`topic` and `confidence` for each text, in order. Nothing is published."""
    job = ClassifyTexts(**daily.model_fields(workspace, model, k))
    rows = texts.to_frame("text").with_row_index("id").to_arrow()
    with workspace.store.scratch("texts") as scratch:
        paths = []
        for start in range(0, len(rows), _ROW_GROUP_TEXTS):
            paths.append(f"{scratch}/{start}.parquet")
            write_parquet(paths[-1], rows.slice(start, _ROW_GROUP_TEXTS))
        try:
            result = workspace.runner.run(job, job.inputs((path, {}) for path in paths))
        finally:
            workspace.runner.discard_uploads(paths)
    schema = pl.Schema({"id": pl.Int64, "topic": pl.String, "confidence": pl.Float64})
    return pl.DataFrame(result.read("topics", schema.to_arrow())).sort("id").drop("id")


def model_in_use(workspace: Workspace) -> tuple[Partition, list[str]]:
    """A home with no model grows one from keywords now, and the notes say so."""
    with workspace.store.lock(TOPICS_LOCK):
        snapshot = workspace.store.snapshot()
        model = stored.current_model(snapshot)
        if model:
            seen = model.note["sources"]["posts_seen"]
            is_young = model.note["automatic"] and model.note["guessed"] and seen < _ENOUGH_POSTS
            if not is_young or unlabelled_posts(snapshot).height < max(1, 2 * seen):
                return model, []
        # This runs here whatever the engine, since a step's one job is the classifying.
        sources = Sources.choose(workspace, [], None, None)
        trained = _train(workspace, sources, None, None, LocalRunner(), automatic=True)
        promote(workspace, trained, force=True)
        model = stored.required_model(workspace.store.snapshot())
    note = f"No model had been trained, so one was made. {results.describe(model.note)}"
    log.info("%s", note)
    return model, [note]


def train(
    workspace: Workspace,
    *,
    corpus: str | Path | Sequence[str | Path] | None = None,
    method: str | None = None,
    k: int | None = None,
    keywords: Path | None = None,
    posts: Path | None = None,
) -> dict[str, Any]:
    """Make a candidate model in the scratch. `corpus` may name reviewed sheets too."""
    named = [corpus] if isinstance(corpus, str | Path) else corpus or []
    paths = [workspace.settings.home / Path(path).expanduser() for path in named]
    return _train(
        workspace, Sources.choose(workspace, paths, keywords, posts), method, k, workspace.runner
    )


def _train(
    workspace: Workspace,
    sources: Sources,
    method: str | None,
    k: int | None,
    runner: Runner,
    *,
    automatic: bool = False,
) -> dict[str, Any]:
    settings = workspace.settings.topics
    method, k = (method or settings.method).lower(), checked_k(k) or settings.k
    method_named(method)
    analyzer = Analyzer.standard(
        settings.segmenter, read_user_dictionaries(settings.user_dictionaries)
    )
    spill = workspace.settings.home / "spill"
    spill.mkdir(parents=True, exist_ok=True)
    scratch = workspace.store.new_scratch("training")
    try:
        with parquet_writer(
            _corpus_in(scratch), CORPUS_SCHEMA.to_frame().to_arrow().schema
        ) as writer:
            for part in sources.read(workspace, analyzer):
                writer.write_table(part.to_arrow(), _ROW_GROUP_TEXTS)
        corpus = read_terms(_corpus_in(scratch), analyzer, Workshop(runner, spill))
        contents = fit_model(corpus, method, k, settings.shard_examples)
        about: dict[str, Any] = contents.about | {
            "sources": sources.describe(),
            "automatic": automatic,
        }
        with file_system(scratch).create(_model_in(scratch)) as file:
            write_model(replace(contents, about=about), file)
    except BaseException:
        workspace.store.remove_scratch(scratch)
        raise
    quality = about["quality"] or {}
    return {
        "scratch": scratch,
        **{name: about[name] for name in ("id", "kind", "method", "k", "labelled", "guessed")},
        **{name: quality.get(name) for name in ("accuracy", "macro_f1", "bayes_accuracy")},
        "dropped": dict(sources.dropped + Counter({"no word": corpus.wordless})),
    }


def evaluate(workspace: Workspace, trained: dict[str, Any]) -> dict[str, Any]:
    """Judge the candidate against the model in use."""
    current, scratch = stored.current_model(workspace.store.snapshot()), trained["scratch"]
    if current is None:
        return trained | {"rival": None} | promotion.verdict(True, "There was no model before.")
    judged = trained | {"rival": current.note["id"]}
    try:
        rival = TopicModel.load(current.files[0])
    except DamagedModelError:
        return judged | promotion.verdict(True, "The model in use is damaged.")
    history, topics = read_history(_model_in(scratch)), read_about(_model_in(scratch))["topics"]
    return judged | promotion.compare(history, topics, _corpus_in(scratch), rival)


def promote(
    workspace: Workspace, evaluated: dict[str, Any], *, force: bool = False
) -> dict[str, Any]:
    """Put the candidate to use if it is no worse, and keep the model that it replaces."""
    store, scratch = workspace.store, evaluated["scratch"]
    with store.lock(TOPICS_LOCK):
        current = stored.current_model(store.snapshot())
        in_use = current.note["id"] if current else None
        promoted = in_use == evaluated["id"]
        if not promoted and not force and evaluated["no_worse"] and in_use != evaluated["rival"]:
            evaluated = evaluate(workspace, evaluated)
        if not promoted and (force or evaluated["no_worse"]):
            stored.put_in_use(store, _model_in(scratch), read_about(_model_in(scratch)))
            promoted = True
    store.remove_scratch(scratch)
    shown = {name: value for name, value in evaluated.items() if name not in ("scratch", "rival")}
    return shown | {"promoted": promoted}


def forget_user(workspace: Workspace, uid: int) -> dict[str, int]:
    return erase_user(workspace.store, uid)


def _corpus_in(scratch: str) -> str:
    return f"{scratch}/corpus.parquet"


def _model_in(scratch: str) -> str:
    return f"{scratch}/candidate.model"
