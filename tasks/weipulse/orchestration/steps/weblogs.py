"""The tasks of `weblog_daily`."""

import logging
from typing import Any

from weipulse.errors import InputError
from weipulse.orchestration.run import Run
from weipulse.orchestration.steps import ending
from weipulse.window import Window

log = logging.getLogger(__name__)


def choose_sites(run: Run) -> list[str]:
    """Check the form and the settings, and list the sites to analyse."""
    from weipulse.settings import DEFAULT_NAME

    log.info("Analysing %s on the %s engine.", _window(run), run.settings.engine)
    return run.chosen("site", run.settings.sites or [DEFAULT_NAME])


def collect_logs(run: Run) -> dict[str, Any]:
    """Find what is new in the site's logs."""
    from weipulse.weblogs import steps

    return steps.collect(run.workspace, _site(run))


def upload(run: Run, collected: dict[str, Any]) -> dict[str, int]:
    """Put the new logs where the workers can read them: on HDFS, for the Hadoop engine."""
    return run.workspace.runner.upload(collected["files"])


def preprocess(run: Run, collected: dict[str, Any]) -> dict[str, Any]:
    """Parse and clean the new lines, and publish them as page views."""
    from weipulse.weblogs import steps

    return steps.preprocess(run.workspace, collected)


def check_logs(run: Run, preprocessed: dict[str, Any]) -> None:
    """Fail if a log could not be read. The other logs are analysed all the same."""
    if faults := preprocessed["faults"]:
        raise InputError(" ".join(faults))


def sessionise(run: Run, preprocessed: dict[str, Any]) -> dict[str, Any]:
    """Find users, sessions, full paths and transactions for the days that gained page views."""
    from weipulse.weblogs import steps

    return steps.sessionise(run.workspace, preprocessed)


def count_items(run: Run) -> dict[str, Any]:
    """Count the pages of the window's transactions, and deal the frequent ones into groups."""
    from weipulse.patterns import steps

    return steps.count_items(run.workspace, _site(run), _window(run), support=run.form["support"])


def mine_groups(run: Run, counted: dict[str, Any]) -> dict[str, Any]:
    """Mine each group's FP-tree for the frequent sets of pages."""
    from weipulse.patterns import steps

    return steps.mine_groups(run.workspace, counted)


def audit(run: Run, mined: dict[str, Any]) -> dict[str, Any]:
    """Mine the most frequent pages again with mlxtend, and fail if the answers differ."""
    from weipulse.patterns import steps

    return steps.audit(run.workspace, mined)


def rules(run: Run, audited: dict[str, Any]) -> dict[str, Any]:
    """Derive the rules, and publish them with the sets of pages."""
    from weipulse.patterns import steps

    return steps.publish_rules(run.workspace, audited, confidence=run.form["confidence"])


def report(run: Run, preprocessed: dict[str, Any]) -> dict[str, Any]:
    """Write the site's report."""
    caveats = preprocessed["faults"] + preprocessed.get("advice", [])
    return ending.write_report(run, _window(run), site=run.scope, incomplete=caveats)


def _site(run: Run) -> str:
    assert run.scope
    return run.scope


def _window(run: Run) -> Window:
    return run.window(run.settings.patterns.window_days)
