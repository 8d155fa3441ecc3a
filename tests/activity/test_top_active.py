from datetime import UTC, date, datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import weipulse
from tests.support import scrambled_runners
from weipulse.errors import InputError

MIDNIGHT = datetime(2024, 3, 1, 16, tzinfo=UTC)  # 2 March in Shanghai
COLUMNS = ["uid", "total", "posts", "reposts", "comments"]
SCHEMA = {"uid": pl.Int64, "time": pl.Datetime("us", "UTC"), "kind": pl.String}

events = st.lists(
    st.tuples(
        st.integers(-3, 8) | st.sampled_from([-(2**63), 2**63 - 1, 9_192_765_976]),
        st.sampled_from([-86_400, -1e-6, 0, 3600, 86_400 - 1e-6, 86_400]).map(
            lambda seconds: MIDNIGHT + timedelta(seconds=seconds)
        ),
        st.sampled_from(["post", "repost", "comment"]),
    ),
    max_size=80,
)


def by_duckdb(frame, top, weights=(1, 1, 1)):
    return duckdb.execute(
        """select uid, posts + reposts + comments, posts, reposts, comments from (
             select uid, count_if(kind = 'post') posts, count_if(kind = 'repost') reposts,
                    count_if(kind = 'comment') as comments,
                    posts * $3 + reposts * $4 + comments * $5 score
             from frame where time >= $1 and time < $1 + interval 24 hour group by uid)
           where score > 0 order by score desc, uid limit $2""",
        [MIDNIGHT, top, *weights],
    ).fetchall()


@given(
    events,
    st.integers(1, 12),
    st.sampled_from([(1, 1, 1), (3, 0, 1), (0.5, 2, 0.25)]),
    scrambled_runners,
    st.sampled_from([None, 1, 7]),
    st.booleans(),
)
def test_ranking_equals_duckdbs_ties_included(tmp_path, rows, top, weights, runner, group, sort):
    frame = pl.DataFrame(sorted(rows, key=lambda r: r[1]) if sort else rows, SCHEMA, orient="row")
    frame.write_parquet(tmp_path / "events.parquet", row_group_size=group)
    given_as = tmp_path / "events.parquet" if group else frame
    found = weipulse.top_active(
        given_as, "2024-03-02", "2024-03-02", top, weights=weights, runner=runner
    )
    assert found.select(COLUMNS).rows() == by_duckdb(frame, top, weights)


def test_a_mapper_that_sums_and_hands_on_many_times(monkeypatch):
    monkeypatch.setattr("weipulse.activity.jobs._MOST_USERS_IN_A_MAPPER", 250_000)
    monkeypatch.setattr("weipulse.activity.tally._WAITING_EVENTS", 300_000)
    random = np.random.default_rng(1)
    uids = np.concatenate([np.full(500_000, 7), random.integers(0, 400_000, 900_000)])
    kinds = pl.Series(["comment", "repost", "post"]).gather(np.arange(len(uids)) % 9 // 4)
    frame = pl.DataFrame({"uid": uids, "kind": kinds}).with_columns(time=MIDNIGHT)
    found = weipulse.top_active(frame, top=500, runner=weipulse.engine.LocalRunner(threads=1))
    assert found.select(COLUMNS).rows() == by_duckdb(frame, 500)


@pytest.mark.parametrize(
    "times",
    [
        [datetime(2024, 3, 1, 23, 59), datetime(2024, 3, 2)],  # noqa: DTZ001
        [date(2024, 3, 1), date(2024, 3, 2)],
        ["2024-03-01 23:59:59", "2024-03-02T00:00:00"],
        ["2024-03-01T15:59:59Z", "2024-03-02T00:00:00+08:00"],
        [1709308799, 1709308800],
        [1709308799999, 1709308800000],
    ],
)
@pytest.mark.parametrize("form", ["polars", "pandas", "parquet", "records"])
def test_columns_in_the_types_that_people_keep(times, form, tmp_path):
    columns = {"uid": ["1", "2"], "time": times, "kind": ["Post", "转发"]}
    pd.DataFrame(columns).to_parquet(tmp_path / "events.parquet")
    given_as = {
        "polars": pl.LazyFrame(columns),
        "pandas": pd.DataFrame(columns),
        "parquet": [tmp_path],
        "records": pl.DataFrame(columns).to_dicts(),
    }[form]
    assert weipulse.top_active(given_as, "2024-03-02").select(COLUMNS).rows() == [(2, 1, 0, 1, 0)]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"uid": [1, None]}, {}, "no uid"),
        ({"uid": ["abc"]}, {}, "64-bit integer"),
        ({"user": [1]}, {}, "no column named uid"),
        ({"uid": [1], "kind": ["like"]}, {}, "kind 'like'"),
        ({"uid": [1], "Kind": [2]}, {}, "exactly 'kind'"),
        ({"uid": [1], "kind": [3]}, {}, "kind '3'"),
        ({"uid": [1]}, {"since": "2024-01-01"}, "no column named time"),
        ({"uid": [1], "time": ["01/02/2024"]}, {"since": "2024-01-01"}, "01/02/2024"),
        ({"uid": [1]}, {"top": 0}, "at least 1"),
        ({"uid": [1]}, {"weights": (1, -1, 1)}, "three weights"),
        ({"uid": [1]}, {"since": "2024-01-02", "until": "2024-01-01"}, "is after"),
    ],
)
def test_bad_input_names_its_cause(columns, options, message):
    with pytest.raises(InputError, match=message):
        weipulse.top_active(pl.DataFrame(columns), **options)
