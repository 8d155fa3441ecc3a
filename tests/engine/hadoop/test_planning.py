"""What needs no cluster."""

from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.hadoop.jobs import CountWords
from weipulse.engine import FileRange
from weipulse.engine.hadoop import planning, wire
from weipulse.engine.hadoop.submission import job_properties
from weipulse.settings.hadoop import HadoopSettings

MB = 1 << 20


@pytest.fixture(autouse=True)
def _plain_files(monkeypatch):
    monkeypatch.setattr("weipulse.engine.splits.is_compressed", lambda path: False)


def planned(sizes):
    measured = [(FileRange(f"/{n}", 0, size), size) for n, size in enumerate(sizes)]
    return planning.plan_tasks(CountWords(), measured)


@given(st.lists(st.integers(0, 900 * MB), max_size=30))
def test_every_byte_is_in_one_task_and_no_split_is_too_large(sizes):
    reached = Counter()
    for task in planned(sizes):
        assert task
        for split in task:
            assert sum(p.end - p.start for p in split.pieces) <= CountWords.split_bytes + 30
            for piece in split.pieces:
                assert piece.start == reached[piece.path]
                reached[piece.path] = piece.end
    assert [reached[f"/{n}"] for n in range(len(sizes))] == sizes


@pytest.mark.parametrize(
    ("sizes", "tasks"), [([20_000] * 365, 1), ([MB] * 100, 2), ([64 * MB] * 1600, 200)]
)
def test_tasks_grow_with_the_bytes_and_not_with_the_files(sizes, tasks):
    assert len(planned(sizes)) == tasks


def test_reducers_follow_the_job_then_the_setting_then_the_input():
    assert planning.count_partitions(CountWords(fixed_partitions=2), 1000 * MB, 9) == 2
    assert planning.count_partitions(CountWords(), 1000 * MB, 9) == 9
    assert planning.count_partitions(CountWords(), 1000 * MB) == 4
    assert planning.count_partitions(CountWords(), 0) == 1


def test_the_users_properties_win():
    settings = HadoopSettings(
        queue="night", container_memory_mb=6000, properties={"mapreduce.reduce.memory.mb": 9000}
    )
    found = job_properties(settings, hdfs=["hdfs://a"], splits="", maps=1, files={}, archives={})
    assert found["mapreduce.job.queuename"] == "night"
    assert (found["mapreduce.map.memory.mb"], found["mapreduce.reduce.memory.mb"]) == (
        "6000",
        "9000",
    )


@given(st.lists(st.lists(st.binary(max_size=50), max_size=9), max_size=5), st.integers(1, 600))
def test_batches_and_counters_survive_being_cut_into_values(monkeypatch, columns, part_bytes):
    monkeypatch.setattr(wire, "_PART_BYTES", part_bytes)
    batches = [pa.record_batch({"a": pa.array(rows, pa.binary())}) for rows in columns]
    values = []
    for batch in batches:
        values += [*wire.batch_values(batch), wire.counters_value({"批": 2**62})]
    counters = Counter()
    assert list(wire.batches_in(values, counters)) == batches
    assert counters["批"] == len(batches) * 2**62


def test_tables_keep_their_types(tmp_path):
    words = pa.array(["a", "b", "a"], pa.large_string())
    table = pa.table({"word": words.dictionary_encode(), "at": pa.array([1, 2, 3], "timestamp[s]")})
    tables = [("名/a", table), ("b", table.slice(1).select(["at"])), ("名/a", table[:0])]
    wire.write_tables(str(tmp_path / "tables"), tables)
    assert list(wire.read_tables(str(tmp_path / "tables"))) == tables
