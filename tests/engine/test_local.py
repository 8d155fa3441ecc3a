import bz2
import gzip
import lzma
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weipulse.engine import FileRange, Job, LocalRunner
from weipulse.engine.job import job_from_json, job_to_json
from weipulse.engine.lines import read_lines
from weipulse.engine.output import JobResult, closing_beside, write_outputs
from weipulse.errors import InputError, JobError

COUNTS = pa.schema({"word": pa.string(), "count": pa.int64()})


@dataclass(frozen=True)
class CountWords(Job):
    from_lines: bool = False
    fail_in: tuple[str, ...] = ()

    def map(self, split, task):
        if "map" in self.fail_in:
            raise InputError("bad map")
        if self.from_lines:
            chunks = (c for p in split.pieces for _, c in read_lines(p.path, p.start, p.end, 7))
            words = [w for chunk in chunks for w in str(chunk, "utf-8").splitlines()]
        else:
            words = [w for batch in split.batches(["word"]) for w in batch["word"].to_pylist()]
        task.count("words", len(words))
        for word in words:
            yield len(word) % task.partitions, pa.record_batch({"word": [word]})

    def reduce(self, partition, batches, task):
        counts = Counter(word for batch in batches for word in batch["word"].to_pylist())
        yield "counts", pa.table([list(counts), list(counts.values())], schema=COUNTS)
        if "reduce" in self.fail_in:
            raise InputError("bad reduce")


def counted(result):
    return dict(zip(*result.read("counts", COUNTS).to_pydict().values(), strict=True))


words = st.lists(st.text("ab微", max_size=6), max_size=40)
runners = st.builds(
    LocalRunner,
    threads=st.integers(1, 3),
    memory_budget=st.sampled_from([0, 50, 1 << 20]),
    split_bytes=st.integers(5, 400),
    partitions=st.integers(1, 9),
)


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


@given(words, runners, st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress, zstd]))
def test_each_line_is_read_once_however_the_file_is_cut(tmp_path, words, runner, compress):
    path = tmp_path / "words"
    path.write_bytes(compress("".join(f"{word}\n" for word in words).encode()))
    result = runner.run(CountWords(from_lines=True), [str(path)])
    assert counted(result) == Counter(words)
    assert result.counters.get("words", 0) == len(words)


@given(words, runners, st.integers(1, 10), st.booleans())
def test_each_row_is_read_once_from_files_and_tables(tmp_path, words, runner, group_rows, on_disk):
    table = pa.table({"word": pa.array(words, pa.string())})
    pq.write_table(table, tmp_path / "words.parquet", row_group_size=group_rows)
    output = str(tmp_path / "out") if on_disk else None
    result = runner.run(CountWords(), [str(tmp_path / "words.parquet"), table], output)
    assert counted(result) == Counter(words * 2)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_range_holds_the_lines_that_start_in_it(tmp_path, compress):
    (tmp_path / "words").write_bytes(compress(b"one\ntwo\nthree\nfour"))
    inputs = [FileRange(str(tmp_path / "words"), 2, 9)]
    assert counted(LocalRunner().run(CountWords(True), inputs)) == {"two": 1, "three": 1}


@pytest.mark.parametrize("step", ["map", "reduce"])
def test_a_tasks_error_reaches_the_caller(step):
    table = pa.table({"word": ["a", "bb", "ccc"] * 9})
    with pytest.raises(InputError, match=f"bad {step}"):
        LocalRunner(2, split_bytes=20, partitions=3).run(CountWords(fail_in=(step,)), [table])


def test_a_cancelled_runner_fails_instead_of_giving_part_of_a_result():
    runner = LocalRunner()
    runner.cancel()
    with pytest.raises(JobError, match="stopped"):
        runner.run(CountWords(), [pa.table({"word": ["a"]})])


def test_unreadable_inputs_are_named(tmp_path):
    (tmp_path / "cut.parquet").write_bytes(b"PAR1 and no more")
    pq.write_table(pa.table({"other": [1]}), tmp_path / "other.parquet")
    for name, cause in [("no", "No such"), ("cut", "not a whole Parquet"), ("other", "no column")]:
        with pytest.raises(InputError, match=f"{name}.parquet.*{cause}"):
            LocalRunner().run(CountWords(), [str(tmp_path / f"{name}.parquet")])


def test_a_job_travels_as_json():
    job = CountWords(True, ("map", "reduce", pa.record_batch({"word": ["微", None]})))
    assert job_from_json(job_to_json(job)) == job


def test_outputs_that_take_turns_lose_no_row_when_their_files_are_closed(tmp_path):
    rows = [(f"out/{row % 40}", pa.table({"row": [row]})) for row in range(120)]
    with closing_beside() as close:
        write_outputs(str(tmp_path), 0, rows, close)
    result = JobResult.in_folder(str(tmp_path))
    assert len(result.parts("out/7")) == 3
    for first in range(40):
        found = result.read(f"out/{first}", rows[0][1].schema)["row"].to_pylist()
        assert found == [first, first + 40, first + 80]


def test_a_file_that_fails_to_close_is_an_error():
    def fail():
        raise OSError("No space left")

    (file := ExitStack()).callback(fail)
    with pytest.raises(OSError, match="No space"), closing_beside() as close:
        close(file)
