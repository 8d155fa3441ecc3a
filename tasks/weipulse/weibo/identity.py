"""Stand-in ids for records that came without Weibo's own.

A stand-in is a negative hash of the record and of how often it has occurred in its file, so the
same file always gives the same ids. They are stored: this hash must never change.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from weipulse.engine.threads import available_cores
from weipulse.store.weibo_tables import Kind

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Few enough to stay in the cache, and enough that threads seldom wait for the interpreter.
_BLOCK_ROWS = 4096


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


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def _hash_texts(texts: pl.Series) -> np.ndarray:
    """Polars' own hash may change between releases, and numba takes longer to load than this."""
    if texts.null_count() == len(texts):
        return np.zeros(len(texts), np.uint64)
    texts = texts.rechunk()
    blocks = (texts.slice(start, _BLOCK_ROWS) for start in range(0, len(texts), _BLOCK_ROWS))
    with ThreadPoolExecutor(available_cores()) as pool:
        return np.concatenate(list(pool.map(_hash_block, blocks)))


def _hash_block(block: pl.Series) -> np.ndarray:
    """The sum of a text's 8-byte words, each mixed with its place. No text gives 0."""
    texts = block.to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, 8 * texts.offset)
    # A null may still have bytes, and filling the texts' nulls would copy them all.
    lengths = block.str.len_bytes().fill_null(0).to_numpy().astype(np.int64)
    word_counts = (lengths + 7) // 8
    ends = word_counts.cumsum()
    firsts, every_word = ends - word_counts, np.arange(ends[-1])
    padded = data.to_pybytes() + bytes(8)
    word_at_byte = np.ndarray(len(padded) - 7, "V8", padded, strides=(1,))
    first_bytes = np.repeat(offsets[:-1] - 8 * firsts, word_counts)
    first_bytes += 8 * every_word
    words = word_at_byte[first_bytes].view("<u8")
    # A last word runs on into the next text; shifting drops those bytes.
    filled = lengths > 0
    words[ends[filled] - 1] <<= (-lengths[filled] % 8 * 8).view(np.uint64)
    places = np.repeat(1 - firsts, word_counts)
    places += every_word
    words += places.view(np.uint64) * _GOLDEN
    sums = lengths.astype(np.uint64)
    sums[filled] += np.add.reduceat(_mix(words), firsts[filled])
    return sums
