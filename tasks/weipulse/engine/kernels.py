"""The one way that hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import extending
from numba.core import event

from weipulse.engine.kernel_cache import cached

log = logging.getLogger(__name__)
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Free of the interpreter's lock, so threads run in parallel, and cached on disk."""
    return cast(F, cached(numba.njit(nogil=True, error_model="numpy")(function)))


def inlined(function: F) -> F:
    """A small helper that only kernels call."""
    return cast(F, numba.njit(nogil=True, forceinline=True, error_model="numpy")(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A few LLVM instructions that kernels call, without the definition's first parameter."""
    return extending.intrinsic(definition)


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("weipulse"):
            self.given = True
            log.warning("Compiling weipulse's inner loops. This happens once after installing.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def emit_prefetch(builder: ir.IRBuilder, pointer: ir.Value) -> None:
    """In an intrinsic: start fetching what is pointed to into the cache."""
    byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
    function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], kind)
    # For writing, two threads that share a table would steal its lines from each other.
    for_reading, keep_close, is_data = word(0), word(3), word(1)
    address = builder.bitcast(pointer, byte_pointer)
    builder.call(function, [address, for_reading, keep_close, is_data])


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel: start fetching `array[index]`, of a contiguous 1-D array, into the cache."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, builder.gep(data, [arguments[1]]))
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate
