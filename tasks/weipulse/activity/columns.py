"""Turn the uid, time and kind columns, in the types that people keep them in, into arrays."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from weipulse.engine.arrays import as_numpy
from weipulse.engine.blocks import Block
from weipulse.engine.kernels import kernel
from weipulse.errors import InputError

_KIND_NAMES = (
    ("post", "posts", "original", "原创", "微博", "0"),
    ("repost", "reposts", "retweet", "转发", "1"),
    ("comment", "comments", "reply", "评论", "2"),
)
_KINDS = {name: code for code, names in enumerate(_KIND_NAMES) for name in names}
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 10**11


def _values(column: pa.Array, name: str, source: str) -> NDArray:
    if column.null_count:
        raise InputError(f"{source} has rows with no {name}. Fill them in or drop them.")
    sign = "u" if pa.types.is_unsigned_integer(column.type) else "i"
    return as_numpy(column, f"{sign}{column.type.byte_width}")


def uids(column: pa.Array, source: str) -> NDArray[np.int64]:
    try:
        return _values(column.cast(pa.int64()), "uid", source)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"Each uid in {source} must be a 64-bit integer: {error}") from None


def others_answered(batch: pa.RecordBatch, column: str) -> tuple[pa.Array, NDArray[np.bool_]]:
    """Whom each event answers, and whether that is someone else who is known."""
    answered = pc.coalesce(batch[column], batch["uid"])
    return answered, as_numpy(pc.not_equal(answered, batch["uid"]).cast(pa.int8()), np.bool_)


def has_kinds(block: Block) -> bool:
    """With no kinds at all, every event is a post. Kinds that would go unread are refused."""
    names = block.schema.names
    if "kind" not in names and ("/kind=" in block.source or "kind" in map(str.lower, names)):
        raise InputError(f"In {block.source}, kinds must be in a column named exactly 'kind'.")
    return "kind" in names


def kinds(column: pa.Array, source: str) -> NDArray[np.int8]:
    if pa.types.is_integer(column.type):
        codes = _values(column, "kind", source)
        if len(codes) and not 0 <= codes.min() <= codes.max() < len(_KIND_NAMES):
            raise _unknown_kind(codes[(codes < 0) | (codes >= len(_KIND_NAMES))][0], source)
        return _read_only(codes.astype(np.int8, copy=False))
    encoded = column.dictionary_encode()
    names = encoded.dictionary.to_pylist()
    known = np.array([_KINDS.get(str(name).strip().lower(), -1) for name in names], np.int8)
    indices = _values(encoded.indices, "kind", source)
    codes = _looked_up(known, _read_only(indices.astype(np.int32, copy=False)))
    if len(codes) and codes.min() < 0:
        raise _unknown_kind(names[indices[codes.argmin()]], source)
    return _read_only(codes)


@kernel
def _looked_up(known: NDArray[np.int8], indices: NDArray[np.int32]) -> NDArray[np.int8]:
    """numpy's `take` would first copy the indices to 64 bits."""
    codes = np.empty(len(indices), np.int8)
    for row in range(len(indices)):
        codes[row] = known[np.uint32(indices[row])]
    return codes


def _unknown_kind(value: object, source: str) -> InputError:
    return InputError(
        f"{source} has the kind '{value}'. Use post, repost and comment, or 0, 1 and 2."
    )


def microseconds(column: pa.Array, zone: str, source: str) -> NDArray[np.int64]:
    """Times without an offset are in `zone`; integers are epoch seconds or milliseconds."""
    if pa.types.is_integer(column.type):
        numbers = _values(column, "time", source).astype(np.int64)
        if len(numbers) and numbers.max() >= 1000 * _MILLISECONDS_FROM:
            raise InputError(f"The times in {source} are too large for epoch seconds or ms.")
        return np.where(numbers < _MILLISECONDS_FROM, numbers * 1000, numbers) * 1000
    if not pa.types.is_timestamp(column.type):
        column = _as_timestamps(column, source)
    if column.type.tz is None:
        column = pc.assume_timezone(column, zone, ambiguous="earliest", nonexistent="latest")
    exact = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return _values(exact.view(pa.int64()), "time", source)


def _as_timestamps(column: pa.Array, source: str) -> pa.Array:
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(pa.timestamp("us", zone))
    raise InputError(
        f"The times in {source} must be datetimes, dates, epoch numbers or ISO 8601 text, all "
        f"with an offset or all without. The first is '{column[0]}'."
    )


def selected(values: NDArray, wanted: NDArray[np.bool_] | None) -> NDArray:
    return values if wanted is None else _read_only(values[wanted])


def _read_only(values: NDArray) -> NDArray:
    """Arrow's arrays are read-only, and numba would compile again for ones that are not."""
    values.flags.writeable = False
    return values
