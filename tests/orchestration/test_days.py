from datetime import date, datetime
from types import SimpleNamespace

import pytest

from weipulse.errors import InputError
from weipulse.orchestration.run import Run


def run_of(run_type, logical_date, run_after=None, **form):
    """Airflow gives these times in UTC. A run from the REST API may have no logical date."""
    dag_run = SimpleNamespace(
        run_type=run_type,
        logical_date=logical_date and datetime.fromisoformat(logical_date),
        run_after=datetime.fromisoformat(run_after or logical_date),
    )
    fields = dict.fromkeys(["day", "window", "group", "engine"]) | form
    return Run({"dag_run": dag_run, "params": fields})


@pytest.mark.parametrize(
    ("run", "day"),
    [
        (run_of("scheduled", "2024-03-09T18:00Z"), "2024-03-09"),
        (run_of("manual", "2024-03-10T15:59Z"), "2024-03-09"),
        (run_of("manual", "2024-03-10T16:00Z"), "2024-03-10"),
        (run_of("manual", None, "2024-03-10T17:00Z"), "2024-03-10"),
        (run_of("manual", "2024-03-10T12:00Z", day="2021-05-04"), "2021-05-04"),
        (run_of("manual", "2024-03-10T12:00Z", day=""), "2024-03-09"),
        (run_of("backfill", "2023-12-31T18:00Z", "2024-06-01T00:00Z"), "2023-12-31"),
    ],
)
def test_a_run_analyses_the_day_asked_for_or_the_last_whole_day(home, run, day):
    assert run.day == date.fromisoformat(day)


def test_the_day_is_cut_in_the_configured_zone(home):
    (home / "weipulse.toml").write_text('zone = "America/New_York"')
    assert run_of("scheduled", "2024-03-10T03:00Z").day == date(2024, 3, 8)


def test_a_window_ends_on_the_day(home):
    window = run_of("manual", "2024-03-10T12:00Z", window=7).window()
    assert (window.first_day, window.last_day) == (date(2024, 3, 3), date(2024, 3, 9))


def test_a_day_to_come_is_refused(home):
    with pytest.raises(InputError, match="2999-01-01 has not begun"):
        run_of("manual", "2024-03-10T12:00Z", day="2999-01-01").window()


def test_a_backfill_that_would_run_one_day_over_and_over_is_refused(home):
    with pytest.raises(InputError, match="Leave Day empty"):
        run_of("backfill", "2024-03-09T18:00Z", day="2024-01-01").window()
