"""Stand-in ids for records that came without Weibo's own.

A stand-in is a negative hash of the record and of how often it has occurred in its file, so the
same file always gives the same ids. They are stored: this hash must never change.
"""

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import room
from weipulse.engine.threads import in_threads
from weipulse.store.weibo_tables import Kind

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Few enough to stay in the cache, and enough that threads seldom wait for the interpreter.
_BLOCK_ROWS = 8192
_PADDINGS = pl.Series([" " * size for size in range(8)])


def stand_in_ids(events: pl.DataFrame) -> pl.Series:
    """Repeats are counted within each `file`; those with the same `label` are one record.

    Both columns are optional.
    """
    has_text = pl.col("text").is_not_null()
    kind = pl.col("kind").fill_null(Kind.POST)
    numbers = events.select(
        "uid",
        pl.col("time").dt.epoch("us"),
        # Many sources do not tell a repost from a post, so that alone makes no new record.
        pl.when(has_text & (kind == Kind.REPOST)).then(Kind.POST).otherwise(kind).alias("kind"),
        pl.when(kind == Kind.COMMENT).then("target_id").alias("target_id"),
    )
    content = _hash_texts(events["text"])
    for column in numbers:
        content = _mix(content + column.cast(pl.Int64).fill_null(0).to_numpy().view(np.uint64))
    hashed = _mix(content + _occurrences(events, pl.Series("content", content)) * _GOLDEN)
    return pl.Series("id", -(hashed >> np.uint64(2)).view(np.int64) - 1)


def is_repeated(numbers: pl.Series) -> pl.Series:
    """`Series.is_duplicated`, but several times quicker where repeats are few."""
    ordered = np.sort(numbers.to_numpy())
    return numbers.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())


def _occurrences(events: pl.DataFrame, content: pl.Series) -> np.ndarray:
    counts = np.zeros(len(content), np.uint64)
    repeated = is_repeated(content)
    if not repeated.any():
        return counts
    rows = events.select(
        content,
        "kind",
        row=pl.int_range(pl.len()),
        file=events.get_column("file", default=0),
        label=events.get_column("label", default=pl.lit(None, pl.String)),
    ).filter(repeated)
    rows = rows.sort("file", "content", "label", "kind", "row", nulls_last=True)
    is_another = pl.col("label").is_null() | pl.col("label").ne_missing(pl.col("label").shift())
    counts[rows["row"]] = rows.select(is_another.cum_sum().over("file", "content") - 1).to_series()
    return counts


def _mix(values: np.ndarray, scratch: np.ndarray | None = None) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    values ^= np.right_shift(values, np.uint64(30), out=scratch)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= np.right_shift(values, np.uint64(27), out=scratch)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= np.right_shift(values, np.uint64(31), out=scratch)
    return values


def _hash_texts(texts: pl.Series) -> np.ndarray:
    """The sum of a text's length and its 8-byte words, each mixed with its place. No text gives 0.

    Polars' own hash may change between releases, and numba takes longer to load than this.
    """
    if texts.null_count() == len(texts):
        return np.zeros(len(texts), np.uint64)
    sums = texts.str.len_bytes().fill_null(0).to_numpy().astype(np.uint64)
    filled = np.flatnonzero(sums)
    pieces = pl.concat([_PADDINGS, texts], rechunk=True)

    def add_words(start: int) -> None:
        rows = filled[start : start + _BLOCK_ROWS]
        lengths = sums[rows].view(np.int64)
        # Arrow lays strings end to end, and padding after each text makes the next start a word.
        order = np.column_stack([rows + len(_PADDINGS), -lengths & 7]).astype(np.uint32).ravel()
        padded = pieces.gather(order).to_arrow(compat_level=pl.CompatLevel.oldest())
        sums[rows] += _sum_words(padded.buffers()[2], lengths)

    in_threads(add_words, range(0, len(filled), _BLOCK_ROWS))
    return sums


def _sum_words(padded: pa.Buffer, lengths: np.ndarray) -> np.ndarray:
    word_counts = (lengths + 7) >> 3
    ends = word_counts.cumsum()
    firsts = ends - word_counts
    words, places = room(ends[-1], np.uint64), room(ends[-1], np.uint64)
    words[:] = np.frombuffer(padded, "<u8", len(words))
    words[ends - 1] <<= (8 * (-lengths & 7)).view(np.uint64)
    # A running sum that starts again with each text.
    places.fill(_GOLDEN)
    places[firsts[1:]] -= word_counts[:-1].view(np.uint64) * _GOLDEN
    words += places.cumsum(out=places)
    return np.add.reduceat(_mix(words, scratch=places), firsts)
