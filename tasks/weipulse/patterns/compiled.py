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
