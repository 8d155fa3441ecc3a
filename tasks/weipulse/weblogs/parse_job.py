"""The first job: from raw lines to each day's hits and dropped requests."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine import FileRange, Job, Split, Task
from weipulse.engine.arrays import as_arrow, as_numpy
from weipulse.engine.kernels import kernel
from weipulse.engine.lines import ArchiveError, read_lines
from weipulse.store.parquet import ROW_GROUP_ROWS
from weipulse.weblogs.columns import (
    as_batch,
    as_names,
    as_times,
    day_named,
    rows_by_day,
    take,
)
from weipulse.weblogs.key import fingerprint, load_key
from weipulse.weblogs.parsing.fields import VERDICT_NAMES, Verdict
from weipulse.weblogs.parsing.scanner import FULL_LINES, Lines, Scanner
from weipulse.weblogs.parsing.splitting import LONGEST_LINE
from weipulse.weblogs.rules import ReadingRules

CHUNK_BYTES = 1 << 20
# A log is known again by its first bytes, and by its last bytes so far.
TAIL_BYTES = 4096
EDGE_LINES = 32
_EXPECTED_LINES = FULL_LINES + CHUNK_BYTES // 10
_OUTPUT = b"output"
_VERDICTS = pl.Series(VERDICT_NAMES).to_arrow().cast(pa.string())
_VERDICT_COUNT = len(Verdict)
_Named: TypeAlias = tuple[str, int, pa.RecordBatch]


@dataclass
class Stretch:
    """What a mapper read of one source, in one go."""

    source: int
    start: int
    end: int = 0
    lines: int = 0
    tail: str = ""
    tail_length: int = 0
    first_lines: list[int] = field(default_factory=list)
    last_lines: list[int] = field(default_factory=list)
    fault: str = ""


def tag_for(source: int, header: str) -> str:
    return json.dumps([source, header])


@dataclass(frozen=True)
class ParseLogs(Job):
    """Outputs `hits/DAY`, `drops/DAY` and `unparsed`, and `stretches` and `tallies` about them."""

    rules: str
    key_path: str

    # Pages and agents are cleaned once in each split, so few splits are best.
    split_bytes: ClassVar[int] = 384 << 20
    partition_bytes: ClassVar[int] = 2 << 30

    @property
    def side_data(self) -> tuple[str, ...]:
        return (self.key_path,)

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        rules = ReadingRules.from_json(self.rules)
        for lines, stretches in _scan(split, rules, task.load(self.key_path, load_key)):
            task.count("lines", sum(stretch.lines for stretch in stretches))
            task.count("hits", len(lines.hit_rows) if lines else 0)
            task.count("forwarded", lines.forwarded if lines else 0)
            for name, spread, batch in _outputs(lines, stretches, rules.zone):
                yield spread % task.partitions, batch.replace_schema_metadata({_OUTPUT: name})

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        waiting: defaultdict[str, list[pa.RecordBatch]] = defaultdict(list)
        rows = 0

        def flush() -> Iterator[tuple[str, pa.Table]]:
            while waiting:
                name, held = waiting.popitem()
                yield name, pa.Table.from_batches(held).unify_dictionaries()

        for batch in batches:
            waiting[batch.schema.metadata[_OUTPUT].decode()].append(batch.replace_schema_metadata())
            rows += batch.num_rows
            if rows >= 4 * ROW_GROUP_ROWS:
                yield from flush()
                rows = 0
        yield from flush()


def _scan(
    split: Split, rules: ReadingRules, key: bytes
) -> Iterator[tuple[Lines | None, list[Stretch]]]:
    scanner, stretches = Scanner(rules, key, _EXPECTED_LINES), []
    for piece in split.pieces:
        assert isinstance(piece, FileRange)
        source, header = json.loads(piece.tag)
        stretches.append(stretch := Stretch(source, piece.start))
        try:
            for offset, chunk in read_lines(
                piece.path, piece.start, piece.end, CHUNK_BYTES, LONGEST_LINE
            ):
                if scanner.is_full:
                    yield scanner.finish(), stretches
                    scanner, stretches = (
                        Scanner(rules, key, _EXPECTED_LINES),
                        [stretch := Stretch(source, offset)],
                    )
                stretch.lines += len(scanner.feed(chunk, header))
                stretch.end, stretch.tail_length = offset + len(chunk), min(len(chunk), TAIL_BYTES)
                stretch.tail = fingerprint(key, chunk[-TAIL_BYTES:])
        except ArchiveError as error:
            stretch.fault = error.cause
    yield scanner.finish() if scanner.lines else None, stretches


def _outputs(lines: Lines | None, stretches: list[Stretch], zone: str) -> Iterator[_Named]:
    """Each batch with its output's name, and a number that spreads the outputs over reducers."""
    lengths = np.array([stretch.lines for stretch in stretches])
    starts = np.cumsum(lengths) - lengths
    if lines:
        for stretch, start in zip(stretches, starts, strict=True):
            _note_edges(stretch, lines, slice(start, start + stretch.lines))
        source = np.repeat(np.array([each.source for each in stretches], np.int32), lengths)
        tallies: list[tuple] = []
        for kind, day, batch in _requests_by_day(lines, source, zone):
            yield f"{kind}/{day_named(day)}", day + (kind == "drops"), batch
            tallies += _tallies(day, batch)
        yield "tallies", 0, _as_json_rows(tallies)
        rows = np.flatnonzero(lines.verdict > int(Verdict.SKIPPED))
        within = np.searchsorted(starts, rows, "right") - 1
        places = {
            "start": as_arrow(np.array([each.start for each in stretches])[within]),
            "index": as_arrow(rows - starts[within]),
        }
        yield "unparsed", 1, as_batch(_line_columns(*_take_lines(lines, source, rows)) | places)
    yield "stretches", 0, _as_json_rows([vars(stretch) for stretch in stretches])


def _requests_by_day(
    lines: Lines, source: np.ndarray, zone: str
) -> Iterator[tuple[str, int, pa.RecordBatch]]:
    hits, hit_rows, dropped_rows = _kept_and_dropped(lines.verdict, lines.hit_rows)
    for kind, rows in (("hits", hit_rows), ("drops", dropped_rows)):
        columns = _take_lines(lines, source, rows)
        for day, among in rows_by_day(columns[0], zone):
            arrays = _line_columns(*(column[among] for column in columns))
            if kind == "hits":
                chosen = hits[among]
                arrays |= {
                    "user": as_arrow(take(lines.user, chosen)),
                    "page": as_names(take(lines.page, chosen), lines.page_names),
                    "referrer": as_arrow(take(lines.referrer, chosen)),
                    "origin": as_arrow(take(lines.origin, chosen)),
                }
            yield kind, day, as_batch(arrays)


@kernel
def _kept_and_dropped(verdict: np.ndarray, hit_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """The hits that are kept, their rows, and the rows of all other requests."""
    hits, kept_rows = np.empty((2, len(hit_rows)), np.int32)
    is_kept, kept = np.zeros(len(verdict), np.bool_), 0
    for hit, row in enumerate(hit_rows):
        hits[kept], kept_rows[kept], is_kept[row] = hit, row, verdict[row] < Verdict.OTHER_HOST
        kept += is_kept[row]
    dropped_rows, dropped = np.empty(len(verdict), np.int32), 0
    for row in range(len(verdict)):
        dropped_rows[dropped] = row
        dropped += (verdict[row] < Verdict.SKIPPED) & ~is_kept[row]
    return hits[:kept], kept_rows[:kept], dropped_rows[:dropped]


def _take_lines(lines: Lines, source: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    return [take(column, rows) for column in (lines.time, lines.hash, source, lines.verdict)]


def _line_columns(
    time: np.ndarray, line: np.ndarray, source: np.ndarray, verdict: np.ndarray
) -> dict[str, pa.Array]:
    return {
        "time": as_times(time),
        "line": as_arrow(line),
        "source": as_arrow(source),
        "verdict": pa.DictionaryArray.from_arrays(as_arrow(verdict), _VERDICTS, safe=False),
    }


def _note_edges(stretch: Stretch, lines: Lines, rows: slice) -> None:
    hashes, verdicts = lines.hash[rows], lines.verdict[rows]
    first, last = (
        hashes[edge][verdicts[edge] < int(Verdict.SKIPPED)].tolist()
        for edge in (slice(4 * EDGE_LINES), slice(-4 * EDGE_LINES, None))
    )
    stretch.first_lines, stretch.last_lines = first[:EDGE_LINES], last[-EDGE_LINES:]


def _tallies(day: int, batch: pa.RecordBatch) -> Iterator[tuple]:
    """The day, and each source with its count of each verdict and its first and last time."""
    source, time, verdict = map(
        as_numpy, (batch["source"], batch["time"], batch["verdict"].indices)
    )
    edges = [0, *np.flatnonzero(source[1:] != source[:-1]) + 1, len(source)]
    for rows in (slice(*pair) for pair in pairwise(edges)):
        counts = zip(VERDICT_NAMES, _count_verdicts(verdict[rows]).tolist(), strict=True)
        verdicts = {name: count for name, count in counts if count}
        span = int(time[rows].min()), int(time[rows].max())
        yield str(day_named(day)), int(source[rows.start]), verdicts, *span


@kernel
def _count_verdicts(verdicts: np.ndarray) -> np.ndarray:
    # Neighbours count apart, or each addition would wait for the one before.
    counts = np.zeros((4, _VERDICT_COUNT), np.int64)
    for row in range(len(verdicts)):
        counts[row & 3, np.uint8(verdicts[row])] += 1
    return counts[0] + counts[1] + counts[2] + counts[3]


def _as_json_rows(values: list[Any]) -> pa.RecordBatch:
    return pa.record_batch(
        {"json": pl.Series([json.dumps(value) for value in values], dtype=pl.String).to_arrow()}
    )
