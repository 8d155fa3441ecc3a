"""The tasks of `weibo_daily`."""

import logging
from datetime import datetime
from typing import Any

from airflow.sdk.exceptions import AirflowRescheduleException

from weipulse.orchestration.hook import WeiboHook
from weipulse.orchestration.notices import send_notice
from weipulse.orchestration.run import Run
from weipulse.orchestration.steps import ending

log = logging.getLogger(__name__)


def choose_rankings(run: Run) -> list[str | None]:
    """Check the form and the settings, and list whom to rank: everyone, and each group."""
    from weipulse.names import known_groups

    log.info("Analysing %s on the %s engine.", run.window(), run.settings.engine)
    groups = run.chosen("group", known_groups(run.settings, run.workspace.store.snapshot()))
    return [*groups] if run.form["group"] else [None, *groups]


def choose_crawls(run: Run, rankings: list[str | None]) -> list[str]:
    """List the groups to crawl. With none, only imported data is analysed."""
    groups = run.settings.groups.items()
    return [name for name, group in groups if name in rankings and group.is_crawled]


def crawl(run: Run) -> dict[str, Any]:
    """Fetch what is new for one group. While its request budget is spent, it holds no worker."""
    from weipulse.weibo.crawl import steps

    assert run.scope
    secret = WeiboHook(run.settings.airflow.connection).get_secret()
    crawled = steps.crawl(run.workspace, run.scope, run.window(), secret=secret, wait=False)
    if resume_at := crawled.get("resume_at"):
        log.warning("Waiting until %s for the request budget, or for another crawl.", resume_at)
        raise AirflowRescheduleException(datetime.fromisoformat(resume_at))
    return crawled


def import_inbox(run: Run) -> dict[str, Any]:
    """Import the exports that were left in the home's `inbox` folder."""
    from weipulse.weibo.importers import steps

    return steps.import_inbox(run.workspace)


def upload(run: Run) -> dict[str, int]:
    """Put the events to rank where the workers can read them: on HDFS, for the Hadoop engine."""
    from weipulse.activity.ranking import Question

    question = Question.asked(run.settings, run.window())
    return run.workspace.runner.upload(question.event_files(run.workspace.store.snapshot()))


def count_and_heap(run: Run) -> dict[str, Any]:
    """Count each user's activity, and keep a heap of the most active in each partition."""
    from weipulse.activity import steps

    return steps.count_and_heap(run.workspace, run.window(), group=run.scope, top=run.form["top"])


def merge_heaps(run: Run, counted: dict[str, Any]) -> dict[str, Any]:
    """Merge the heaps into the exact ranking, and publish it."""
    from weipulse.activity import steps

    return steps.merge_heaps(run.workspace, counted)


def classify(run: Run) -> dict[str, Any]:
    """Give each post a topic."""
    from weipulse.topics import steps

    return steps.classify(run.workspace, run.window(), k=run.form["k"])


def notify_jumps(run: Run, classified: dict[str, Any]) -> dict[str, int]:
    """Send a notice if a topic's share jumped on the run's day."""
    # A window's earlier days were told of by their own runs.
    jumps = [jump for jump in classified["jumps"] if jump["day"] == str(run.day)]
    if not jumps:
        return {"jumps": 0, "notices": 0}
    text = "\n".join(
        f"{jump['topic']}: {jump['share']:.0%} of posts, against a usual {jump['usual']:.0%}"
        for jump in jumps
    )
    log.info("%s", text)
    sent = send_notice(run, "jump", f"weipulse: topics jumped on {run.day}", text)
    return {"jumps": len(jumps), "notices": sent}


def report(run: Run) -> dict[str, Any]:
    """Write the report, marked as incomplete if a crawl or import that feeds it fell short."""
    shortfalls = [
        (failure.scope, str(failure))
        for failure in run.failures()
        if failure.task_id in (crawl.__name__, import_inbox.__name__)
    ]
    shortfalls += [
        (crawled["group"], note)
        for crawled in run.results_of(crawl.__name__)
        for note in crawled["notes"]
    ]
    incomplete = [text for group, text in shortfalls if not run.scope or group in (None, run.scope)]
    return ending.write_report(
        run, run.window(), group=run.scope, top=run.form["top"], incomplete=incomplete
    )
