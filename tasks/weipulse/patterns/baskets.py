"""Where transactions are, and how to read them as numbered items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from weipulse.engine import Input, Split
from weipulse.engine.arrays import Array, as_arrow, as_numpy
from weipulse.engine.splits import measure
from weipulse.patterns.arrays import starts_of


@dataclass(frozen=True)
class Baskets:
    """Tables or Parquet files in which `column` holds lists of whole numbers or of strings.

    A message calls a basket by `noun` and its value in `id_column`, or else its place from 0.
    Baskets of more than `longest` items are passed over.
    """

    inputs: Sequence[Input]
    column: str = "items"
    id_column: str | None = None
    noun: str = "basket"
    longest: int | None = None
    # Of the items in the result, if not strings or 64-bit numbers.
    item_type: pa.DataType | None = None

    @property
    def whole(self) -> Split:
        return Split(tuple(piece for piece, _ in measure(self.inputs)))


class Batch(NamedTuple):
    """Basket b is `names[codes[starts[b]:starts[b + 1]]]`."""

    starts: Array
    codes: Array
    names: pa.Array
    # Which of the stored rows these are, if any were too long.
    kept: Array | None

    @property
    def size(self) -> int:
        return len(self.starts) - 1


def read_batches(split: Split, column: str, longest: int | None) -> Iterator[Batch]:
    for batch in split.batches([column]):
        lists, kept = batch.column(0), None
        starts = starts_of(lists)
        if longest and (lengths := np.diff(starts)).max(initial=0) > longest:
            kept = lengths <= longest
            lists = lists.take(as_arrow(np.flatnonzero(kept)))
            starts = starts_of(lists)
        items = lists.values.slice(lists.offsets[0].as_py(), starts[-1])
        if not pa.types.is_dictionary(items.type):
            items = items.dictionary_encode()
        yield Batch(starts, as_numpy(items.indices, np.uint32), items.dictionary, kept)


def places_in(known: pa.Array, names: pa.Array, absent: int) -> Array:
    """Where each of `names` stands in `known`."""
    places = pc.index_in(names, value_set=known)
    return as_numpy(places.fill_null(as_arrow(np.array([absent]).astype(np.int32))[0]), np.uint32)


def count_label_sets(baskets: Baskets, items: pa.Array, labels: Array) -> tuple[Array, Array]:
    """Cut baskets down to the labels of their items, which are few numbers from 0.

    Gives a one-hot row for each distinct result, and the number of baskets that have it.
    """
    bits = np.append(1 << labels.astype(np.int64), 0)
    tallies = [pl.DataFrame(schema={"mask": pl.Int64, "count": pl.UInt32})]
    for batch in read_batches(baskets.whole, baskets.column, baskets.longest):
        marks = bits[places_in(items, batch.names, len(items))][batch.codes]
        masks = np.bitwise_or.reduceat(marks, batch.starts[:-1][np.diff(batch.starts) > 0])
        tallies.append(pl.Series("mask", masks).value_counts())
    masks, weights = pl.concat(tallies).group_by("mask").sum().sort("mask").to_numpy().T
    return (masks[:, None] >> np.arange(labels.max() + 1) & 1).astype(bool), weights
