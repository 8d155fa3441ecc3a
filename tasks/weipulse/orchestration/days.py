"""Which day a run analyses."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from weipulse.errors import InputError
from weipulse.window import parse_day, today_in


def day_of_run(asked: str | None, started_for: datetime, zone: str) -> date:
    """The day asked for in the form, or else the last whole day before the run's logical date.

    Airflow's `ds` will not do: it is a date in UTC, and runs with no logical date lack it.
    """
    day_before = started_for.astimezone(ZoneInfo(zone)).date() - timedelta(days=1)
    day = parse_day(asked) if asked else day_before
    if day > today_in(zone):
        raise InputError(f"{day} has not begun in {zone}. Choose an earlier day.")
    return day
