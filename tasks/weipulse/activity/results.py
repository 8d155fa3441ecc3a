"""The ranking of any window and group."""

from weipulse.activity.ranking import Question, Ranking, described
from weipulse.activity.tables import RANKINGS
from weipulse.window import Window
from weipulse.workspace import Workspace


def ranking(
    workspace: Workspace, window: Window, group: str | None = None, top: int | None = None
) -> Ranking:
    """Read from what a daily run published if its inputs still stand, and counted otherwise."""
    settings, snapshot = workspace.settings, workspace.store.snapshot()
    question = Question.asked(settings, window, group, top)
    published = snapshot.partition(RANKINGS, **question.keys) if question.keys else None
    if (
        published
        and 1 <= question.top <= published.note["top"]
        and published.note["inputs"] == question.fingerprint(snapshot, settings)
    ):
        rows = snapshot.read(RANKINGS, None, None, **published.keys)
        return described(question, settings, snapshot, rows, published.note["counters"])

    from weipulse.activity.steps import run_count, run_merge

    heaps = run_count(workspace.runner, settings, snapshot, question)
    return described(
        question, settings, snapshot, run_merge(workspace.runner, question, heaps), heaps.counters
    )
