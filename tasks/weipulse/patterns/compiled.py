"""What the kernels of this package need beyond the engine's."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def lean(function: F) -> F:
    """A helper that allocates nothing, and so can skip counting references to its arrays.

    Those atomic counts would cost more than the search itself, which takes nanoseconds a step.
    """
    compile_lean = numba.njit(nogil=True, forceinline=True, error_model="numpy", _nrt=False)
    return cast(F, compile_lean(function))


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
