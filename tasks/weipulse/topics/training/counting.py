"""The job that counts, for each term of a corpus of any size, the texts that hold it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine import Job, Split, Task
from weipulse.engine.arrays import as_arrow
from weipulse.topics.language.strings import as_texts, in_chunks
from weipulse.topics.language.terms import FORM, PAIR, SORT_SHIFT, find_terms
from weipulse.topics.model_file import read_analyzer

COUNTS = pa.schema({"term": pa.uint64(), "texts": pa.int64()})
_MERGED_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class CountTerms(Job):
    """Gives `terms`: each partition's `most_terms` commonest, which include the corpus's."""

    analyzer: str
    most_terms: int
    # Pairs are most of the terms, and in a corpus of any size those seen once add nothing.
    least_texts_for_a_pair: int

    split_bytes: ClassVar[int] = 16 << 20
    partition_bytes: ClassVar[int] = 32 << 20

    @property
    def side_data(self) -> tuple[str, ...]:
        return (self.analyzer,)

    def map(self, split: Split, task: Task) -> Iterable[tuple[int, pa.RecordBatch]]:
        analyzer = task.load(self.analyzer, read_analyzer)
        for batch in split.batches(["text"], rows=8192):
            for texts in in_chunks(as_texts(batch["text"]), 4 << 20):
                found = find_terms(analyzer.tokens(texts)).hashes
                terms, counts = np.unique(found, return_counts=True)
                owners = terms % np.uint64(task.partitions)
                for partition in range(task.partitions):
                    owned = owners == partition
                    columns = [as_arrow(terms[owned]), as_arrow(counts[owned])]
                    yield partition, pa.RecordBatch.from_arrays(columns, schema=COUNTS)

    def reduce(
        self, partition: int, batches: Iterable[pa.RecordBatch], task: Task
    ) -> Iterable[tuple[str, pa.Table]]:
        def summed(frames: list[pl.DataFrame]) -> pl.DataFrame:
            return pl.concat(frames).group_by("term").agg(pl.sum("texts"))

        held: list[pl.DataFrame] = []
        for batch in batches:
            held.append(pl.DataFrame(batch))
            if sum(map(len, held[1:])) > max(_MERGED_AT_ONCE, len(held[0])):
                held = [summed(held)]
        is_pair = (pl.col("term") // (1 << int(SORT_SHIFT))).is_between(PAIR, FORM)
        kept = summed(held).filter(~is_pair | (pl.col("texts") >= self.least_texts_for_a_pair))
        yield "terms", kept.top_k(self.most_terms, by=["texts", "term"]).to_arrow()
