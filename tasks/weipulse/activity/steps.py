"""The daily run's two steps, one job each."""

from typing import Any

import polars as pl

from weipulse.activity.jobs import HEAP_SCHEMA, HEAPS, CountAndHeap, MergeHeaps
from weipulse.activity.ranking import Question, counted_rows, described
from weipulse.activity.tables import RANKINGS
from weipulse.engine import JobResult, Runner
from weipulse.errors import PermanentError
from weipulse.settings import Settings
from weipulse.store import Snapshot
from weipulse.window import Window
from weipulse.workspace import Workspace

_SCRATCH_LABEL = "heaps"


def count_and_heap(
    workspace: Workspace, window: Window, *, group: str | None = None, top: int | None = None
) -> dict[str, Any]:
    question = Question.asked(workspace.settings, window, group, top)
    snapshot = workspace.store.snapshot()
    folder = workspace.store.new_scratch(_SCRATCH_LABEL)
    heaps = run_count(workspace.runner, workspace.settings, snapshot, question, folder)
    return {
        "question": question.to_json(),
        "folder": folder,
        "files": len(heaps.parts(HEAPS)),
        "counters": heaps.counters,
        "inputs": question.fingerprint(snapshot, workspace.settings),
    }


def merge_heaps(workspace: Workspace, counted: dict[str, Any]) -> dict[str, Any]:
    # The heaps stay until the store is swept, so that this step can be run again alone.
    question = Question.from_json(counted["question"])
    heaps = JobResult.in_folder(counted["folder"])
    if len(heaps.parts(HEAPS)) != counted["files"]:
        raise PermanentError("The counts that this step merges are gone. Run the count again.")
    if question.keys is None:
        raise PermanentError(f"Only rankings of whole days are published, not {question.window}.")
    rows = run_merge(workspace.runner, question, heaps)
    ranking = described(
        question, workspace.settings, workspace.store.snapshot(), rows, counted["counters"]
    )
    boards = [
        ranking.users.with_columns(board=pl.lit("active")),
        ranking.noticed.with_columns(board=pl.lit("noticed")),
    ]
    note = {"top": question.top, "inputs": counted["inputs"], "counters": counted["counters"]}
    with workspace.store.publish() as publication:
        publication.replace(RANKINGS, question.keys, pl.concat(boards, how="diagonal"), note)
    return {
        "events": ranking.events,
        "active_users": ranking.active_users,
        "ranked": len(ranking.users),
        "lower_bounds": len(ranking.unsure),
    }


def run_count(
    runner: Runner,
    settings: Settings,
    snapshot: Snapshot,
    question: Question,
    folder: str | None = None,
) -> JobResult:
    members = question.member_files(snapshot, settings)
    job = CountAndHeap(question.boards, question.weights, members, settings.zone)
    return runner.run(job, question.event_files(snapshot), folder)


def run_merge(runner: Runner, question: Question, heaps: JobResult) -> pl.DataFrame:
    merged = runner.run(MergeHeaps(question.boards, question.weights), heaps.parts(HEAPS))
    return counted_rows(question, pl.DataFrame(merged.read(HEAPS, HEAP_SCHEMA)))


def forget_user(workspace: Workspace, uid: int) -> None:
    """Drop the published rankings that hold the user. They are counted again when asked for."""
    store = workspace.store
    held = store.snapshot().read(RANKINGS, columns=[*RANKINGS.keys, "uid"]).filter(uid=uid)
    with store.publish() as publication:
        for keys in held.select(RANKINGS.keys).unique().to_dicts():
            publication.drop(RANKINGS, keys)
    store.remove_all_scratch(_SCRATCH_LABEL)
