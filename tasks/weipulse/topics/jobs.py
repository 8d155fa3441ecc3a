"""kNN as a job: a mapper keeps k candidates for each text, and the vote follows.

A model of one shard votes in the mapper. With more, every text is mapped once for each shard, and
the reducer merges the shards' candidates before it votes.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine import FileRange, Job, Split, Task
from weipulse.engine.arrays import as_arrow, as_numpy
from weipulse.store.files import file_size
from weipulse.topics.language.analyzer import Tokens
from weipulse.topics.language.strings import as_texts, in_chunks
from weipulse.topics.methods.candidates import merge
from weipulse.topics.model_file import ShardReader, read_classifier

_BATCH_ROWS = 8192
_SUMMARISED_ROWS = 32_768
# A row group cannot be split, yet takes seconds to classify. So several tasks, called lanes, each
# read a large file and take a share of its rows.
_LANE_BYTES = 512 << 10
_MOST_LANES = 4


@dataclass(frozen=True)
class ClassifyTexts(Job):
    """From Parquet files with a unique `id` and a `text`, to `topics`: `id`, topic, confidence."""

    model: str
    shards: int
    k: int
    least_confidence: float = 0

    split_bytes: ClassVar[int] = 32 << 20
    partition_bytes: ClassVar[int] = 64 << 20
    columns: ClassVar[tuple[str, ...]] = ("id", "text")

    @property
    def side_data(self) -> tuple[str, ...]:
        return (self.model,)

    def inputs(self, files: Iterable[tuple[str, dict[str, int]]]) -> list[FileRange]:
        """Each file comes with values that its rows get as extra columns."""
        tagged = []
        for path, constants in files:
            lanes = 1
            while lanes < min(_MOST_LANES, file_size(path) / _LANE_BYTES):
                lanes *= 2
            tagged += [
                (shard, FileRange(path, tag=json.dumps([shard, lane, lanes, constants])))
                for shard in range(self.shards)
                for lane in range(lanes)
            ]
        # In order of shard, so that a task seldom needs more than one.
        return [piece for _, piece in sorted(tagged, key=lambda pair: pair[0])]

    def map(self, split: Split, task: Task) -> Iterable[tuple[int, pa.RecordBatch]]:
        classifier = task.load(self.model, read_classifier)
        for shard, gathered in self._gather(split):
            index, rows = task.load(self.model, ShardReader(shard)), self.prepare(gathered, task)
            start = 0
            for texts in in_chunks(as_texts(rows["text"])):
                chunk, start = rows.slice(start, len(texts)), start + len(texts)
                tokens = classifier.analyzer.tokens(texts)
                found = classifier.search(tokens, [index], self.k)
                sent = chunk.select("id") if shard else self.carry(chunk, tokens)
                if self.shards == 1:
                    sent = sent.hstack(classifier.decide(found, self.least_confidence))
                else:
                    sent = sent.with_columns(shard=shard, candidates=pl.Series(found))
                owners = _spread(chunk["id"].to_numpy(), task.partitions)
                for partition in np.unique(owners).tolist():
                    for batch in sent.filter(owners == partition).to_arrow().to_batches():
                        yield partition, batch

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterable[tuple[str, pa.Table]]:
        frames: Iterable[pl.DataFrame] = map(pl.DataFrame, batches)
        if self.shards > 1:
            frames = self._merge_shards(list(frames), task).iter_slices(_SUMMARISED_ROWS)
        for decided in _at_least(frames, _SUMMARISED_ROWS):
            task.count("texts", decided.height)
            for name, table in self.summarise(decided, task):
                yield name, table.to_arrow()

    def prepare(self, rows: pl.DataFrame, task: Task) -> pl.DataFrame:
        """The rows to classify, with the `text` to read."""
        return rows

    def carry(self, rows: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
        """What `summarise` needs beside the topic."""
        return rows.select("id")

    def summarise(self, decided: pl.DataFrame, task: Task) -> Iterator[tuple[str, pl.DataFrame]]:
        yield "topics", decided

    def _gather(self, split: Split) -> Iterator[tuple[int, pl.DataFrame]]:
        by_shard = defaultdict(list)
        for piece in split.pieces:
            by_shard[json.loads(piece.tag)[0]].append(piece)
        for shard, pieces in by_shard.items():
            frames = (frame for piece in pieces for frame in self._read_lane(piece))
            for rows in _at_least(frames, _BATCH_ROWS):
                yield shard, rows

    def _read_lane(self, piece: FileRange) -> Iterator[pl.DataFrame]:
        _, lane, lanes, constants = json.loads(piece.tag)
        for batch in Split((piece,)).batches(self.columns, _BATCH_ROWS):
            if lanes > 1:
                batch = batch.filter(
                    as_arrow(_spread(as_numpy(batch["id"]), lanes, salt=1) == lane)
                )
            for name, value in constants.items():
                batch = batch.append_column(name, as_arrow(np.full(len(batch), value, np.int32)))
            yield pl.DataFrame(batch)

    def _merge_shards(self, frames: list[pl.DataFrame], task: Task) -> pl.DataFrame:
        by_shard = defaultdict(list)
        for frame in frames:
            by_shard[frame["shard"][0]].append(frame)
        aligned = [pl.concat(by_shard[shard]).sort("id") for shard in range(self.shards)]
        found = merge([frame["candidates"].to_numpy() for frame in aligned])
        decided = task.load(self.model, read_classifier).decide(found, self.least_confidence)
        return aligned[0].drop("shard", "candidates").hstack(decided)


def _spread(ids: np.ndarray, ways: int, salt: int = 0) -> np.ndarray:
    mixed = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(32 + 16 * salt)) % np.uint64(ways)


def _at_least(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Join small frames, since each costs about as much to start on as a thousand rows."""
    held: list[pl.DataFrame] = []
    held_rows = 0
    for frame in frames:
        held.append(frame)
        held_rows += frame.height
        if held_rows >= rows:
            yield pl.concat(held, rechunk=True)
            held, held_rows = [], 0
    if held_rows:
        yield pl.concat(held, rechunk=True)
