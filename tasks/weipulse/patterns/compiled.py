"""What the kernels of this package need beyond the engine's."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types

from weipulse.engine.kernel_cache import cached
from weipulse.engine.kernels import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
_LEAN: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

# numba makes a float of a sum of signed and unsigned 64-bit numbers.
signed = cast(Callable[[Any], int], np.int64)


def lean(function: F) -> F:
    """A helper that allocates nothing, and so can skip counting references to its arrays.

    Those atomic counts would cost more than the search itself, which takes nanoseconds a step.
    """
    return cast(F, numba.njit(forceinline=True, **_LEAN)(function))


def lean_kernel(function: F) -> F:
    """The same, to be called from Python."""
    return cast(F, cached(numba.njit(**_LEAN)(function)))


def pasted(function: F) -> F:
    """A helper that returns a slice, which `lean` ones must not. It takes on its caller's ways."""
    return cast(F, numba.njit(inline="always")(function))


@intrinsic
def _popcount(typing: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


popcount = cast(Callable[[Any], Any], _popcount)


@intrinsic
def _lowest_bit(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


lowest_bit = cast(Callable[[Any], int], _lowest_bit)


@intrinsic
def _take_ticket(typing: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate


# Give `counter[0]` and add one to it, as a single step that no other thread can come between.
take_ticket = cast(Callable[[Any], int], _take_ticket)


@intrinsic
def _read_at(typing: Any, kind: Any, address: Any, index: Any) -> Any:
    number = kind.instance_type

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.inttoptr(arguments[1], context.get_data_type(number).as_pointer())
        return builder.load(builder.gep(data, [arguments[2]]))

    return number(kind, types.int64, types.int64), generate


# `array[index]`, given the array's type and address. A kernel can take no list of arrays quickly.
read_at = cast(Callable[[Any, int, int], int], _read_at)


@intrinsic
def _borrowed(typing: Any, given: Any) -> Any:
    def unowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        for place, part in enumerate(getattr(kind, "types", ())):
            inner = unowned(context, builder, part, builder.extract_value(value, place))
            value = builder.insert_value(value, inner, place)
        return value

    return given(given), lambda context, builder, _, values: unowned(
        context, builder, given, *values
    )


# The same tuples of arrays, with no count of references kept. The caller must keep them alive.
borrowed = cast(Callable[[Any], Any], _borrowed)
