import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pytest

from weipulse.errors import InputError, PermanentError
from weipulse.store import Store, Table
from weipulse.store.files import LocalDisk
from weipulse.window import Window

VISITS = Table("visits", ("site", "day"), {"page": pl.String, "count": pl.Int64})
TOTALS = Table("totals", (), {"count": pl.Int64})
MONDAY = {"site": "博客", "day": date(2024, 1, 1)}
TUESDAY = {"site": "博客", "day": date(2024, 1, 2)}


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"), tmp_path / "locks")


def publish(store, count):
    with store.publish() as publication:
        for keys in (MONDAY, TUESDAY):
            publication.replace(VISITS, keys, pl.DataFrame({"page": ["/"], "count": [count]}))
        publication.replace(TOTALS, {}, pl.DataFrame({"count": [count]}))


def counts(snapshot):
    return [*snapshot.read(VISITS)["count"], *snapshot.read(TOTALS)["count"]]


def counts_for_duckdb(store):
    rows = duckdb.sql(f"select count from '{store.root}/visits/**/*.parquet'").fetchall()
    return [count for (count,) in rows]


def test_reading_selects_days_and_adds_keys(store):
    publish(store, 1)
    found = store.snapshot().read(VISITS, Window.ending_on("2024-01-02"), ["day", "site", "count"])
    assert found.rows() == [(date(2024, 1, 2), "博客", 1)]
    assert store.snapshot().read(VISITS, site="other").schema == pl.Schema(VISITS.schema)


def test_an_old_snapshot_stays_readable_while_other_programs_see_only_the_new(store):
    publish(store, 1)
    old = store.snapshot()
    publish(store, 2)
    assert (counts(old), counts(store.snapshot())) == ([1, 1, 1], [2, 2, 2])
    assert counts_for_duckdb(store) == [2, 2]


def test_an_empty_result_is_recorded_and_differs_from_none(store):
    with store.publish() as publication:
        publication.replace(VISITS, MONDAY, [], note={"lines": 0})
    assert store.snapshot().partition(VISITS, **MONDAY).note == {"lines": 0}
    assert store.snapshot().partition(VISITS, **TUESDAY) is None


def test_an_error_publishes_nothing_and_leaves_nothing(store):
    publish(store, 1)
    before = sorted(Path(store.root).rglob("*.*"))

    def fail_halfway():
        with store.publish() as publication:
            publication.replace(TOTALS, {}, pl.DataFrame({"count": [2]}))
            raise InputError("bad")

    with pytest.raises(InputError):
        fail_halfway()
    assert sorted(Path(store.root).rglob("*.*")) == before


def test_a_kill_between_any_two_file_calls_leaves_the_old_result_or_the_new(tmp_path):
    class Killed(BaseException):
        pass

    def dying(method, calls, last_call):
        def call(*arguments):
            if next(calls) >= last_call:
                raise Killed
            return method(*arguments)

        return call

    seen = []
    for last_call in itertools.count():
        store = Store(str(tmp_path / f"store{last_call}"), tmp_path / "locks")
        publish(store, 1)
        calls = itertools.count()
        with pytest.MonkeyPatch.context() as patch:
            for name in ("create", "move", "remove"):
                patch.setattr(LocalDisk, name, dying(getattr(LocalDisk, name), calls, last_call))
            try:
                publish(store, 2)
                break
            except Killed:
                pass
        seen.append(counts(store.snapshot()))
        store.sweep()
        assert counts_for_duckdb(store) == seen[-1][:2]
        publish(store, 3)
        assert (counts(store.snapshot()), counts_for_duckdb(store)) == ([3, 3, 3], [3, 3])
    assert [key for key, _ in itertools.groupby(seen)] == [[1, 1, 1], [2, 2, 2]]


def test_writers_under_a_lock_lose_no_update(store):
    publish(store, 0)

    def add_one(_):
        with store.lock("totals"), store.lock("totals"):
            publish(store, store.snapshot().read(TOTALS).item() + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(12)))
    assert counts(store.snapshot()) == [12, 12, 12]


def test_erasing_leaves_no_replaced_file(store):
    publish(store, 1)
    publish(store, 2)
    store.sweep(erase_replaced=True)
    assert list(Path(store.root).rglob("*.hidden")) == []
    assert counts(store.snapshot()) == [2, 2, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2, "novelty": 1}, "Upgrade"),
        ({"zone": "UTC"}, "cut in UTC"),
        ({"x": 1}, "damaged"),
    ],
)
def test_a_store_that_would_be_misread_is_refused(store, change, message):
    publish(store, 1)
    (manifest,) = Path(store.root, "_manifest").iterdir()
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(PermanentError, match=message):
        store.snapshot()


def test_a_key_cannot_leave_the_store(store):
    with pytest.raises(InputError, match="cannot name a site"):
        VISITS.folder({"site": "../x", "day": "2024-01-01"})


def test_going_back_a_manifest_loses_nothing_to_the_sweep(store, monkeypatch):
    publish(store, 1)
    publish(store, 2)
    max(Path(store.root, "_manifest").iterdir()).unlink()
    monkeypatch.setattr("weipulse.store.store._ABANDONED_SECONDS", -1)
    store.sweep()
    assert (counts(store.snapshot()), counts_for_duckdb(store)) == ([1, 1, 1], [1, 1])
