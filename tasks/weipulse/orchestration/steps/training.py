"""The tasks of `topics_train`."""

from pathlib import Path
from typing import Any

from weipulse.orchestration.run import Run


def train(run: Run) -> dict[str, Any]:
    """Train a candidate model on the labelled corpus."""
    from weipulse.topics import steps

    asked = run.form["corpus"]
    corpus = run.settings.home / Path(asked).expanduser() if asked else None
    return steps.train(run.workspace, corpus=corpus, method=run.form["method"], k=run.form["k"])


def evaluate(run: Run, trained: dict[str, Any]) -> dict[str, Any]:
    """Score the candidate, and the model in use, on posts held out from training."""
    from weipulse.topics import steps

    return steps.evaluate(run.workspace, trained)


def promote(run: Run, evaluated: dict[str, Any]) -> dict[str, Any]:
    """Put the candidate to use, unless it is worse than the model in use."""
    from weipulse.topics import steps

    return steps.promote(run.workspace, evaluated)
