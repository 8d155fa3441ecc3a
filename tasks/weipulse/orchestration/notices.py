"""Tell people of failed runs and topic jumps, through the notifiers that the settings name."""

import logging
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from weipulse.errors import WeipulseError
from weipulse.orchestration.operators import describe
from weipulse.orchestration.run import Run

if TYPE_CHECKING:
    from airflow.sdk import Context

    from weipulse.settings.airflow import AirflowSettings, NoticeKind, Notifier

log = logging.getLogger(__name__)


def send_notice(run: Run, kind: "NoticeKind", subject: str, text: str) -> int:
    """Give how many notifiers were told. One that fails does not keep the notice from the rest."""
    # The text goes in as a template's value, never as a template, since it can quote users' data.
    notice = {"kind": kind, "subject": subject, "text": text}
    chosen = [each for each in _notifiers(run.settings.airflow) if kind in each.on]
    problems = []
    for each in chosen:
        try:
            resolve_name(each.notifier)(**each.arguments)({**run.context, "notice": notice})
        except Exception as error:
            log.exception("%s did not send the notice.", each.notifier)
            problems.append(f"{each.notifier} did not send the notice: {describe(error)}")
    if problems:
        raise WeipulseError("; ".join(problems))
    return len(chosen)


def notify_failure(context: "Context") -> None:
    run = Run(context)
    error = context.get("exception")
    cause = describe(error) if isinstance(error, BaseException) else "The run failed."
    text = f"{cause}\n\nRun: {run.run_id}"
    # A run of `weipulse run` has no page to link to.
    if context["dag_run"].triggering_user_name != "dag_test":
        text += f"\n{context['ti'].log_url}"
    send_notice(run, "failure", f"weipulse: {run.dag_id} failed", text)


def _notifiers(settings: "AirflowSettings") -> list["Notifier"]:
    from weipulse.settings.airflow import Notifier

    mail = Notifier(
        notifier="airflow.providers.smtp.notifications.smtp.SmtpNotifier",
        arguments={
            "to": list(settings.email),
            "subject": "{{ notice.subject }}",
            "html_content": '<p style="white-space: pre-wrap">{{ notice.text | e }}</p>',
        },
    )
    return [mail, *settings.notifiers] if settings.email else list(settings.notifiers)
