from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weipulse.errors import InputError
from weipulse.window import Window


@pytest.mark.parametrize(
    "day", ["2024-03-02", " 2024/3/2", "2024.03.02", "2024年3月2日", "20240302"]
)
def test_a_day_is_cut_in_the_zone_however_it_is_spelled(day):
    window = Window.between(day, day)
    assert window.start == datetime(2024, 3, 1, 16, tzinfo=UTC)
    assert window.end == datetime(2024, 3, 2, 16, tzinfo=UTC)


def test_an_exact_end_is_included():
    window = Window.between("2024-03-02 08:00", "2024-03-02T00:00:00Z")
    assert window.microseconds == (1709337600_000000, 1709337600_000001)
    assert window.whole_days is None


@pytest.mark.parametrize("text", ["01/02/2024", "2024-13-01", "yesterday", "", "0001-01-01"])
def test_what_is_not_clearly_a_day_is_refused(text):
    with pytest.raises(InputError):
        Window.between(text, None)


@given(
    st.dates(date(2023, 1, 1), date(2025, 1, 1)),
    st.integers(1, 400),
    st.sampled_from(["Asia/Shanghai", "America/New_York", "Australia/Lord_Howe"]),
)
def test_the_window_before_holds_as_many_whole_days_across_clock_changes(day, days, zone):
    window = Window.ending_on(day, days, zone)
    assert (window.whole_days, window.before().whole_days, window.last_day) == (days, days, day)
    assert window.before().end == window.start
    assert Window.from_json(window.to_json()) == window


def test_a_window_longer_than_all_earlier_time_has_none_before_it():
    assert Window.between("0024-01-01", "2024-03-01").before() is None
