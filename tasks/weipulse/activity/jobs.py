"""The two chained heap jobs.

A user's whole count meets in one partition before any heap, so the merged heaps are exact.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from weipulse.activity import columns
from weipulse.activity.boards import EQUAL_WEIGHTS, Board, Weights
from weipulse.activity.heap import best_users
from weipulse.activity.tally import PartialCounts, TotalCounts, deal
from weipulse.engine import Job, Split, Task
from weipulse.engine.blocks import Block
from weipulse.store.parquet import read_parquet
from weipulse.window import DEFAULT_ZONE, Window

HEAPS = "heaps"
HEAP_SCHEMA = pa.schema(
    [("board", pa.string())] + [(n, pa.int64()) for n in ("uid", "total", "reposts", "comments")]
)
# A mapper hands on its counts and starts afresh at this size, which bounds its memory.
_MOST_USERS_IN_A_MAPPER = 11_000_000
_SLOTS_PER_BATCH = 1 << 19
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
    partition_bytes = 512 << 20

    @property
    def side_data(self) -> tuple[str, ...]:
        return self.members or ()

    def map(self, split: Split, task: Task) -> Iterator[tuple[int, pa.RecordBatch]]:
        boards = [Board(*board) for board in self.boards]
        counts = [PartialCounts() for _ in boards]
        for block in split.blocks(dictionaries=["kind"]):
            for number, uids, kinds in self._events(block, boards):
                counts[number].add(uids, kinds)
                if counts[number].users > _MOST_USERS_IN_A_MAPPER:
                    yield from self._hand_on(number, counts[number], task)
                    counts[number] = PartialCounts()
        for number, remaining in enumerate(counts):
            yield from self._hand_on(number, remaining, task)

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[str, pa.Table]]:
        totals: dict[int, TotalCounts] = defaultdict(TotalCounts)
        for batch in batches:
            number = int(batch.schema.metadata[b"board"])
            totals[number].add(batch["uid"].to_numpy(), batch["packed"].to_numpy())
        for number, counts in sorted(totals.items()):
            board = Board(*self.boards[number])
            task.count(f"{board.name}_users", counts.users)
            task.count(f"{board.name}_events", counts.events)
            yield HEAPS, _heap_table(board, counts.slots, self.weights)

    def _events(self, block: Block, boards: list[Board]) -> Iterator[tuple[int, NDArray, NDArray]]:
        """Each board's uids and kinds. Times are read only where a window cuts the block."""
        first, last = self._time_bounds(block, boards)
        touched = {n: b for n, b in enumerate(boards) if b.start <= last and first < b.end}
        cut = {n for n, b in touched.items() if first < b.start or b.end <= last}
        has_kinds = "kind" in block.schema.names
        names = sorted({board.column for board in touched.values()})
        names += ["kind"] * has_kinds + ["time"] * bool(cut)
        for batch in block.batches(names) if touched else ():
            kind = batch["kind"] if has_kinds else pa.array(np.zeros(len(batch), np.int8))
            kinds = columns.kinds(kind, block.source)
            if cut:
                times = columns.microseconds(batch["time"], self.zone, block.source)
            for number, board in touched.items():
                users = batch[board.column]
                wanted = (board.start <= times) & (times < board.end) if number in cut else None
                if board.column != "uid" and users.null_count:
                    known = users.is_valid().to_numpy(zero_copy_only=False)
                    users, wanted = users.fill_null(0), known if wanted is None else wanted & known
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
        self, number: int, counts: PartialCounts, task: Task
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        slots = counts.slots
        pieces = [
            slots[at : at + _SLOTS_PER_BATCH] for at in range(0, len(slots), _SLOTS_PER_BATCH)
        ]
        for piece in pieces + counts.overflow:
            if self.members is not None:
                groups = [task.load(path, _read_uids) for path in self.members]
                piece = piece[
                    np.isin(piece[:, 0], np.concatenate([np.empty(0, np.int64), *groups]))
                ]
            uids, packed, edges = deal(piece, task.partitions)
            batch = pa.record_batch(
                {"uid": uids, "packed": packed}, metadata={"board": str(number)}
            )
            for partition in range(task.partitions):
                yield partition, batch[edges[partition] : edges[partition + 1]]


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
        names = heaps["board"].to_numpy()
        counts = np.column_stack([column.to_numpy() for column in heaps.columns[1:]])
        for board in (Board(*fields) for fields in self.boards):
            yield HEAPS, _heap_table(board, counts[names == board.name], self.weights)


def _heap_table(board: Board, counts: NDArray[np.int64], weights: Weights) -> pa.Table:
    best = counts[best_users(counts, weights, board.top)]
    return pa.table([pa.repeat(board.name, len(best)), *best.T], schema=HEAP_SCHEMA)


def _read_uids(path: str) -> NDArray[np.int64]:
    return read_parquet(path, ["uid"])["uid"].to_numpy()
