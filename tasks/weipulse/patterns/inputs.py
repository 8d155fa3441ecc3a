"""Turn baskets in any usual Python form into a column of item lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse.engine.arrays import Array, as_arrow
from weipulse.errors import InputError
from weipulse.patterns.arrays import as_lists, starts_from
from weipulse.patterns.numbering import as_dictionary
from weipulse.patterns.python_lists import number_items

_FORMS = "Pass a list of item lists, a column of lists, or a one-hot frame."


def as_item_lists(transactions: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(transactions, str | bytes):
        raise InputError(f"The transactions are one string. {_FORMS}")
    if isinstance(transactions, pa.Array | pa.ChunkedArray | pl.Series):
        return _from_column(pl.Series(transactions))
    if isinstance(transactions, pa.Table | pa.RecordBatch | pl.DataFrame):
        return _from_frame(pl.DataFrame(transactions))
    if hasattr(transactions, "iloc") and transactions.ndim == 2:
        return _from_pandas(transactions)
    if hasattr(transactions, "tocsr"):
        return _from_sparse(transactions, range(transactions.shape[1]))
    if isinstance(transactions, np.ndarray) and transactions.ndim == 2:
        return _from_matrix(transactions, range(transactions.shape[1]))
    try:
        baskets = transactions if isinstance(transactions, list) else list(transactions)
        return _coded(*number_items(baskets))
    except UnicodeEncodeError as error:
        raise InputError(f"The item {error.object!r} is not valid text.") from None
    except TypeError as error:
        raise InputError(f"These are not transactions: {error}. {_FORMS}") from None


def _coded(starts: Array, codes: Array, names: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, names))
    if all(issubclass(kind, str) for kind in kinds):
        column = pl.Series(names, dtype=pl.String).to_arrow()
    elif all(issubclass(kind, int | np.integer) for kind in kinds):
        try:
            column = as_arrow(np.array(names, np.int64))
        except OverflowError:
            raise InputError("An item is too large a number. Pass the items as strings.") from None
    else:
        found = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputError(f"Items must be all strings or all whole numbers, but they are {found}.")
    indices = as_arrow(codes.astype(np.uint32, copy=False).view(np.int32))
    return as_lists(starts, pa.DictionaryArray.from_arrays(indices, column, safe=False))


def _from_column(lists: pl.Series) -> pa.Array:
    inner = getattr(lists.dtype, "inner", None)
    if inner is None or not (
        inner.is_integer() or inner in (pl.String, pl.Categorical, pl.Enum, pl.Null)
    ):
        raise InputError(f"A column of {lists.dtype} does not hold lists of strings or numbers.")
    if inner not in (pl.Int32, pl.Int64):
        inner = pl.Int64 if inner.is_integer() else pl.String
    lists = lists if lists.dtype == pl.List(inner) else lists.cast(pl.List(inner))
    column = lists.to_arrow()
    if column.null_count or column.values.null_count:
        column = lists.fill_null([]).list.drop_nulls().to_arrow()
    return pa.LargeListArray.from_arrays(column.offsets, as_dictionary(column.values))


def _from_frame(frame: pl.DataFrame) -> pa.Array:
    lists = [column for column in frame if column.dtype.is_nested()]
    if len(lists) == 1:
        return _from_column(lists[0])
    return _from_matrix(frame.to_numpy(), frame.columns)


def _from_pandas(frame: Any) -> pa.Array:
    names = frame.columns.tolist()
    if len(set(names)) < len(names):
        raise InputError("Two columns of the one-hot frame have the same name. Rename one.")
    if len(names) and hasattr(frame, "sparse"):
        return _from_sparse(frame.sparse.to_coo(), names)
    return _from_matrix(frame.to_numpy(), names)


def _from_sparse(matrix: Any, names: Sequence[Any]) -> pa.Array:
    rows = matrix.tocsr(copy=True)
    rows.eliminate_zeros()
    _check_one_hot(rows.data)
    return _coded(rows.indptr.astype(np.int64), rows.indices, list(names))


def _from_matrix(matrix: Array, names: Sequence[Any]) -> pa.Array:
    _check_one_hot(matrix)
    held = matrix.astype(bool, copy=False)
    return _coded(starts_from(held.sum(axis=1)), held.nonzero()[1], list(names))


def _check_one_hot(values: Array) -> None:
    try:
        if values.dtype == bool or ((values == 0) | (values == 1)).all():
            return
    except (TypeError, ValueError):
        pass
    raise InputError(
        "A table is read as one-hot, and may hold only True, False, 0 and 1. For a long table, "
        "first group the items into a list for each id."
    )
