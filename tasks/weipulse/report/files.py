"""Where saved reports are kept."""

import re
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
    settings: Settings, *, ending_before: date | None = None, listing_user: int | None = None
) -> int:
    removed = [
        path
        for path in (settings.home / "reports").glob("????-??-??/*.html")
        if (ending_before and path.parent.name < str(ending_before))
        or (listing_user is not None and str(listing_user) in _listed_users(path))
    ]
    for path in removed:
        path.unlink(missing_ok=True)
    return len(removed)


def _listed_users(path: Path) -> list[str]:
    """A report names every user in it, since its embedded downloads cannot be searched."""
    found = re.search(r'<meta name="uids" content="([^"]*)">', path.read_text("utf-8", "replace"))
    return found[1].split() if found else []
