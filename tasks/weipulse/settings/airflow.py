"""Settings of the DAGs, and of the Airflow that `weipulse up` starts."""

from datetime import time
from typing import Any, Literal

from pydantic import Field

from weipulse.settings.section import Section

NoticeKind = Literal["failure", "jump"]


class Notifier(Section):
    notifier: str = Field(
        pattern=r"^\w+(\.\w+)+$", description="The import path of an Airflow notifier class."
    )
    arguments: dict[str, Any] = Field(
        default_factory=dict,
        description="Its arguments, which may hold `{{ notice.subject }}` and `{{ notice.text }}`.",
    )
    on: tuple[NoticeKind, ...] = Field(
        ("failure", "jump"), description="What it is told of: `failure`, `jump` or both."
    )


class AirflowSettings(Section):
    port: int = Field(8080, ge=1, le=65535, description="The port that `weipulse up` listens on.")
    run_at: time = Field(
        time(2), description="When the daily runs start, in `zone`. Read when `weipulse up` starts."
    )
    connection: str = Field(
        "weibo_default", description="The Airflow connection that holds the Weibo cookie or token."
    )
    email: tuple[str, ...] = Field(
        (), description="Mail failures and topic jumps here, through the connection `smtp_default`."
    )
    notifiers: tuple[Notifier, ...] = Field(
        (), description="Other Airflow notifiers to tell of failures and topic jumps."
    )
