from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weipulse.weibo import ids
from weipulse.weibo.counts import parse_count, parse_counts
from weipulse.weibo.dates import parse_time, parse_times

MOMENT = datetime(2024, 3, 5, 10, 30, tzinfo=UTC)
SPELLINGS = [
    *("2024-03-05 18:30:00", "2024-03-05T18:30", "2024-03-05 18:30 ", "2024/3/5 18:30"),
    *("2024.03.05 6:30 PM", "2024年03月05日 18:30", "2024年3月5日下午6时30分"),
    "２０２４-03-05 18:30",
    *("2024-03-05T10:30:00.000Z", "2024-03-05 18:30:00+08:00", "2024-03-05 07:00:00-0330"),
    *("Tue Mar 05 18:30:00 +0800 2024", "Tue, 5 Mar 2024 10:30:00 GMT", "March 5, 2024 18:30"),
    *("1709634600", "1709634600000", "1709634600.0", "20240305183000", "45356.7708333"),
]  # fmt: skip
NO_TIMES = ["", "n/a", "0", "2024", "2024-02-30", "24-03-05", "05/03/2024", "1.71E+09", "昨天"]


def time_of_id(mid):
    seconds = pl.select(ids.seconds_in_id(pl.lit(mid, pl.Int64))).item()
    return seconds and datetime.fromtimestamp(seconds, UTC)


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_of_a_time(text):
    assert parse_time(text) == parse_times(pl.Series([text]))[0] == MOMENT


def test_spellings_mixed_in_one_column():
    times = parse_times(pl.Series([None, *SPELLINGS, *NO_TIMES]))
    assert times.to_list() == [None, *[MOMENT] * len(SPELLINGS), *[None] * len(NO_TIMES)]


@pytest.mark.parametrize(
    ("text", "beijing"),
    [
        ("刚刚", "2024-01-01 00:10"),
        ("20分钟前", "2023-12-31 23:50"),
        ("2小时前", "2023-12-31 22:10"),
        ("今天00:05", "2024-01-01 00:05"),
        ("昨天 09:00", "2023-12-31 09:00"),
        ("12月30日 08:00", "2023-12-30 08:00"),
        ("01-01", "2024-01-01 00:00"),
    ],
)
def test_relative_times_follow_beijings_calendar(text, beijing):
    now = datetime(2023, 12, 31, 16, 10, 42, tzinfo=UTC)
    assert parse_time(text, now) == datetime.fromisoformat(f"{beijing}+08:00")


def test_another_zone_with_its_changes_of_clock():
    texts = ["2024-07-01 12:00", "2024-03-10 02:30", "2024-11-03 01:30"]
    times = parse_times(pl.Series(texts), "America/New_York")
    assert [time.hour for time in times] == [16, 7, 5]


@pytest.mark.parametrize(
    ("value", "count"),
    [
        *[
            (388, 388),
            ("1,102", 1102),
            ("2.7万", 27_000),
            ("1.31亿", 131_000_000),
            ("100万+", 10**6),
        ],
        *[
            ("12.0", 12),
            ("1.2E+03", 1200),
            ("1.200", 1200),
            ("1.000", None),
            ("-1", None),
            (None, None),
        ],
    ],
)
def test_counts(value, count):
    assert parse_count(value) == parse_counts(pl.Series([str(value)]))[0] == count


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[
            ("5492443184\t", 5492443184),
            ("5492443184.0", 5492443184),
            ('="5492443184"', 5492443184),
        ],
        *[("5.492443184E+09", 5492443184), ("5,492,443,184", 5492443184), ("５４９", 549)],
        *[("5.49244E+09", None), ("4.75E+15", None), ("0", None), ("1.5", None), ("9" * 19, None)],
    ],
)
def test_an_id_is_taken_only_with_every_digit(text, number):
    assert ids.parse_id(text) == ids.parse_ids(pl.Series([text]))[0] == number


def test_bids():
    bids = pl.Series(["z0JH2lOMb", None, "好", "ZZZZZZZZZ", "OgHLUyXYP"])
    assert ids.ids_from_bids(bids).to_list() == [
        3501756485200075,
        None,
        None,
        None,
        5039815108333719,
    ]


@given(st.integers(ids.SMALLEST_ID, 10**17))
def test_a_bid_gives_its_id_back(mid):
    assert ids.id_from_bid(ids.bid_from_id(mid)) == mid


def test_the_time_inside_an_id():
    stated = datetime(2024, 2, 26, 3, 43, 10, tzinfo=UTC)
    assert abs(time_of_id(5005631411454357) - stated).total_seconds() <= 2
    assert time_of_id(ids.id_at(MOMENT, 99)) == MOMENT
    assert time_of_id(12345678901) is None


pieces = st.sampled_from([*"0129-/:. T+,e万月", "2024", "03", "2024-03-05", " 18:30", "天前", "٣"])


@settings(max_examples=150)
@given(st.lists(pieces, max_size=8).map("".join))
def test_a_column_is_read_as_its_values_are_one_by_one(text):
    column = pl.Series([text])
    assert parse_times(column)[0] == parse_time(text)
    assert parse_counts(column)[0] == parse_count(text)
    assert ids.parse_ids(column)[0] == ids.parse_id(text)
