"""The two chained heap jobs.

A user's whole count meets in one partition before any heap, so the merged heaps are exact.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from weipulse.activity import columns
from weipulse.activity.boards import EQUAL_WEIGHTS, Board, Weights
from weipulse.activity.heap import best_users
from weipulse.activity.tally import BUCKETS, KINDS, Counts, Tally, bucket_edges, merged
from weipulse.engine import Job, Split, Task
from weipulse.engine.arrays import as_arrow, as_numpy
from weipulse.engine.blocks import Block
from weipulse.store.parquet import read_parquet
from weipulse.window import DEFAULT_ZONE, Window

HEAPS = "heaps"
HEAP_SCHEMA = pa.schema(
    [("board", pa.string())] + [(n, pa.int64()) for n in ("uid", "posts", "reposts", "comments")]
)
# A mapper hands on its counts and starts afresh past these, to bound its memory and its counts.
_MOST_USERS_IN_A_MAPPER = 8_000_000
_MOST_EVENTS_IN_A_MAPPER = 1 << 31
_SHUFFLED_ROWS = 1 << 18
_ALL_TIME = Window().microseconds


@dataclass(frozen=True)
class CountAndHeap(Job):
    """Job 1: filter by time, count by user, and keep a heap of the best in each partition."""

    boards: tuple[Board, ...]
    weights: Weights = EQUAL_WEIGHTS
    # Parquet files of the uids to rank; None ranks everyone.
    members: tuple[str, ...] | None = None
    zone: str = DEFAULT_ZONE

    # The larger a split, the more of a user's events are summed before the shuffle.
    split_bytes = 1 << 30
    partition_bytes = 256 << 20

    @property
    def side_data(self) -> tuple[str, ...]:
        return self.members or ()

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        boards = [Board(*board) for board in self.boards]
        tallies: dict[int, Tally] = defaultdict(Tally)
        for block in split.blocks(dictionaries=["kind"]):
            for number, uids, kinds in self._events(block, boards):
                tally = tallies[number]
                tally.add(uids, kinds)
                if (
                    tally.users_so_far > _MOST_USERS_IN_A_MAPPER
                    or tally.events > _MOST_EVENTS_IN_A_MAPPER
                ):
                    yield from self._hand_on(number, tallies.pop(number).counts(), task)
        for number in sorted(tallies):
            yield from self._hand_on(number, tallies.pop(number).counts(), task)

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        runs = defaultdict(list)
        for batch in batches:
            by_kind = as_numpy(batch["by_kind"].flatten(), np.uint32).reshape(-1, KINDS)
            number = int(batch.schema.metadata[b"board"])
            runs[number].append(Counts(as_numpy(batch["uid"]), by_kind))
        for number in sorted(runs):
            board, heaps = Board(*self.boards[number]), []
            for counts in merged(runs.pop(number)):
                task.count(f"{board.name}_users", len(counts.uids))
                task.count(f"{board.name}_events", counts.by_kind.sum())
                heaps.append(_best(board, counts, self.weights))
            candidates = Counts(*map(np.concatenate, zip(*heaps, strict=True)))
            yield HEAPS, _heap_table(board, candidates, self.weights)

    def _events(self, block: Block, boards: list[Board]) -> Iterator[tuple[int, NDArray, NDArray]]:
        """Each board's uids and kinds. Times are read only where a window cuts the block."""
        first, last = self._time_bounds(block, boards)
        touched = {n: b for n, b in enumerate(boards) if b.start <= last and first < b.end}
        cut = {n for n, b in touched.items() if first < b.start or b.end <= last}
        has_kinds = columns.has_kinds(block)
        names = sorted({"uid", *(board.column for board in touched.values())})
        names += ["kind"] * has_kinds + ["time"] * bool(cut)
        for batch in block.batches(names) if touched else ():
            kind = batch["kind"] if has_kinds else as_arrow(np.zeros(len(batch), np.int8))
            kinds = columns.kinds(kind, block.source)
            if cut:
                times = columns.microseconds(batch["time"], self.zone, block.source)
            for number, board in touched.items():
                users = batch[board.column]
                wanted = (board.start <= times) & (times < board.end) if number in cut else None
                if board.column != "uid":
                    users, counts = columns.others_answered(batch, board.column)
                    wanted = counts if wanted is None else wanted & counts
                uids = columns.uids(users, block.source)
                yield number, columns.selected(uids, wanted), columns.selected(kinds, wanted)

    def _time_bounds(self, block: Block, boards: list[Board]) -> tuple[int, int]:
        windowed = any((board.start, board.end) != _ALL_TIME for board in boards)
        bounds = block.bounds("time") if windowed else None
        if bounds is None:
            return _ALL_TIME[0], _ALL_TIME[1] - 1
        first, last = columns.microseconds(bounds, self.zone, block.source)
        return int(first), int(last)

    def _hand_on(
        self, number: int, counts: Counts, task: Task
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Each partition gets a range of buckets, so its rows are already together."""
        by_kind = pa.FixedSizeListArray.from_arrays(as_arrow(counts.by_kind.reshape(-1)), KINDS)
        batch = pa.RecordBatch.from_arrays(
            [as_arrow(counts.uids), by_kind], ["uid", "by_kind"], metadata={"board": str(number)}
        )
        if self.members is not None:
            groups = [task.load(path, _read_uids) for path in self.members]
            is_member = np.isin(counts.uids, np.concatenate([counts.uids[:0], *groups]))
            batch = batch.filter(as_arrow(is_member))
        first_buckets = np.arange(task.partitions + 1) * BUCKETS // task.partitions
        edges = bucket_edges(as_numpy(batch["uid"]))[first_buckets]
        for partition, (start, end) in enumerate(pairwise(edges)):
            for at in range(start, end, _SHUFFLED_ROWS):
                yield partition, batch[at : min(end, at + _SHUFFLED_ROWS)]


@dataclass(frozen=True)
class MergeHeaps(Job):
    """Job 2: merge the partitions' heaps into one for each board, best user first."""

    boards: tuple[Board, ...]
    weights: Weights = EQUAL_WEIGHTS

    @property
    def partitions(self) -> int:
        return 1

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in split.batches(HEAP_SCHEMA.names):
            yield 0, batch.cast(HEAP_SCHEMA)

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        heaps = pa.Table.from_batches(batches, HEAP_SCHEMA)
        names = np.array(heaps["board"].to_pylist())
        rows = np.column_stack([as_numpy(column.combine_chunks()) for column in heaps.columns[1:]])
        for board in (Board(*fields) for fields in self.boards):
            own = rows[names == board.name]
            yield (
                HEAPS,
                _heap_table(board, Counts(own[:, 0].copy(), own[:, 1:].copy()), self.weights),
            )


def _best(board: Board, counts: Counts, weights: Weights) -> Counts:
    weights = weights if board.column == "uid" else EQUAL_WEIGHTS
    rows = best_users(counts.uids, counts.by_kind, weights, board.top)
    return Counts(counts.uids[rows], counts.by_kind[rows])


def _heap_table(board: Board, counts: Counts, weights: Weights) -> pa.Table:
    uids, by_kind = _best(board, counts, weights)
    name = board.name.encode()
    edges = np.arange(len(uids) + 1, dtype=np.int32) * len(name)
    names = pa.StringArray.from_buffers(len(uids), *map(pa.py_buffer, (edges, name * len(uids))))
    return pa.Table.from_arrays([names, *map(as_arrow, (uids, *by_kind.T))], schema=HEAP_SCHEMA)


def _read_uids(path: str) -> NDArray[np.int64]:
    return as_numpy(read_parquet(path, ["uid"])["uid"].combine_chunks())
