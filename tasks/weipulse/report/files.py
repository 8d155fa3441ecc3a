"""Where saved reports are kept."""

from datetime import date
from pathlib import Path

from weipulse.settings import Settings
from weipulse.window import Window


def report_path(settings: Settings, window: Window, *labels: str | None) -> Path:
    """Such as `reports/2024-03-31/weibo_daily.fans.7-days.html`, filed by the last day."""
    days = window.whole_days or 1
    parts = [*filter(None, labels)] or ["report"]
    parts += [f"{days}-days"] * (days > 1)
    return settings.home / "reports" / str(window.last_day) / f"{'.'.join(parts)}.html"


def remove_reports(
    settings: Settings, *, ending_before: date | None = None, mentioning: str | None = None
) -> int:
    removed = [
        path
        for path in (settings.home / "reports").glob("????-??-??/*.html")
        if (ending_before and path.parent.name < str(ending_before))
        or (mentioning and mentioning.encode() in path.read_bytes())
    ]
    for path in removed:
        path.unlink(missing_ok=True)
    return len(removed)
