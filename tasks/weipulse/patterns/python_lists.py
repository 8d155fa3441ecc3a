"""Number the items in Python lists. Arrow's own converter takes longer than most mining does.

The loop holds the interpreter's lock, and calls only functions of CPython's stable interface.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core import types

from weipulse.engine.arrays import Array, room
from weipulse.engine.kernel_cache import cached


def _c_function(name: str, result: Any, *parameters: Any) -> Callable[..., int]:
    return cast(Callable[..., int], types.ExternalFunction(name, result(*parameters)))


_OBJECT = types.intp
_list_size = _c_function("PyList_Size", types.intp, _OBJECT)
_list_item = _c_function("PyList_GetItem", _OBJECT, _OBJECT, types.intp)
_dict_size = _c_function("PyDict_Size", types.intp, _OBJECT)
_dict_item = _c_function("PyDict_GetItem", _OBJECT, _OBJECT, _OBJECT)
_set_dict_item = _c_function("PyDict_SetItem", types.intc, _OBJECT, _OBJECT, _OBJECT)
_to_number = _c_function("PyLong_AsLongLong", types.int64, _OBJECT)
_new_number = _c_function("PyLong_FromLongLong", _OBJECT, types.int64)
_release = _c_function("Py_DecRef", types.void, _OBJECT)
_clear_error = _c_function("PyErr_Clear", types.void)

_REMEMBERED = 1 << 15
_LARGEST_SHARED_NUMBER = 256
_FAILED = -1


def number_items(baskets: list[Any]) -> tuple[Array, Array, list[Any]]:
    """Where each basket starts, each item's code, and the item that each code stands for.

    Raises TypeError for a basket that is not a collection, or an item that cannot be hashed.
    """
    starts = np.zeros(len(baskets) + 1, np.int64)
    if not _measure(id(baskets), starts):
        if any(issubclass(kind, str | bytes) for kind in set(map(type, baskets))):
            raise TypeError("a basket is one string, and not a list of items")
        return number_items(list(map(list, baskets)))
    codes = room(starts[-1], np.uint32)
    known: dict[Any, int] = {}
    if not _encode(id(baskets), starts, id(known), _has_large_numbers(baskets), codes):
        raise TypeError("an item is itself a collection")
    return starts, codes, list(known)


def _has_large_numbers(baskets: list[list[Any]]) -> bool:
    """Python makes a new object for each, so their addresses would never be seen twice."""
    sample = [item for basket in baskets[:: 1 + len(baskets) // 20] for item in basket[-3:]]
    return any(isinstance(item, int) and item > _LARGEST_SHARED_NUMBER for item in sample)


@cached
@numba.njit
def _measure(baskets: int, starts: Array) -> bool:
    for row in range(len(starts) - 1):
        basket = _list_item(baskets, row)
        length = _list_size(basket) if basket else _FAILED
        if length == _FAILED:
            _clear_error()
            return False
        starts[row + 1] = starts[row] + length
    return True


@cached
@numba.njit
def _encode(baskets: int, starts: Array, known: int, numbers: bool, codes: Array) -> bool:
    # Items that were seen lately skip the dictionary. They go by address, or else by value.
    recent = np.full((_REMEMBERED, 2), _FAILED, np.int64)
    for row in range(len(starts) - 1):
        basket = _list_item(baskets, row)
        encoded = codes[starts[row] : starts[row + 1]]
        for place in range(len(encoded)):
            item = _list_item(basket, place) if basket else 0
            key = _to_number(item) if numbers and item else item or _FAILED
            slot = (key ^ key >> 13) & (_REMEMBERED - 1)
            if key == _FAILED or recent[slot, 0] != key:
                if numbers:
                    _clear_error()
                recent[slot, 0] = key
                recent[slot, 1] = _code_of(item, known) if item else _FAILED
                if recent[slot, 1] == _FAILED:
                    _clear_error()
                    return False
            encoded[place] = recent[slot, 1]
    return True


@numba.njit
def _code_of(item: int, known: int) -> int:
    found = _dict_item(known, item)
    if found:
        return _to_number(found)
    code = _dict_size(known)
    boxed = _new_number(code)
    stored = boxed != 0 and _set_dict_item(known, item, boxed) == 0
    _release(boxed)
    return code if stored else _FAILED
