"""What the kernels of this package need beyond the engine's."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from weipulse.engine.kernel_cache import cached
from weipulse.engine.kernels import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
BLOCK = 16
ROUGH_BYTES = 32
LANES = 8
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
def _copy_block(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def block_at(kind: Any, array: Any, index: Any) -> Any:
            first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
            block = ir.VectorType(context.get_data_type(kind.dtype), BLOCK)
            return builder.bitcast(first, block.as_pointer())

        block = builder.load(block_at(source, *arguments[2:]), align=1)
        builder.store(block, block_at(target, *arguments[:2]), align=1)
        return context.get_dummy_value()

    return types.void(target, types.int64, source, types.int64), generate


# `target[to:to + BLOCK] = source[start:start + BLOCK]`, as vector moves with no loop.
copy_block = cast(Callable[[Any, int, Any, int], None], _copy_block)


@intrinsic
def _insert_in_block(
    typing: Any, values: Any, to: Any, start: Any, length: Any, before: Any, value: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        block = ir.VectorType(word, BLOCK)
        data = context.make_array(values)(context, builder, arguments[0]).data
        target, source = (
            builder.bitcast(builder.gep(data, [index]), block.as_pointer())
            for index in arguments[1:3]
        )

        def everywhere(number: Any) -> Any:
            first = builder.insert_element(
                block(ir.Undefined), builder.trunc(number, word), word(0)
            )
            return builder.shuffle_vector(first, first, block([0] * BLOCK))

        def either(comparison: str, first: Any, second: Any) -> Any:
            return builder.select(builder.icmp_unsigned(comparison, first, second), first, second)

        used, carried, new = map(everywhere, arguments[3:])
        is_used = builder.icmp_signed("<", block(list(range(BLOCK))), used)
        old = builder.select(is_used, builder.load(source, align=1), block([-1] * BLOCK))
        shifted = builder.shuffle_vector(old, carried, block([BLOCK, *range(BLOCK - 1)]))
        builder.store(either(">", shifted, either("<", old, new)), target, align=1)
        return builder.zext(builder.extract_element(old, word(BLOCK - 1)), ir.IntType(64))

    return types.int64(values, *[types.int64] * 5), generate


# One block of putting `value` among sorted 32-bit numbers, from `start` to `to`, with no branch.
# `length` of them are left, and `before` is what the call for the block before gave, or 0.
insert_in_block = cast(Callable[[Any, int, int, int, int, int], int], _insert_in_block)


@intrinsic
def _copy_roughly(typing: Any, values: Any, to: Any, start: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(values)(context, builder, arguments[0]).data
        step = ROUGH_BYTES * 8 // values.dtype.bitwidth
        vector = ir.VectorType(ir.IntType(8), ROUGH_BYTES).as_pointer()
        zero, stride = (context.get_constant(types.int64, number) for number in (0, step))
        with cgutils.for_range_slice(builder, zero, arguments[3], stride) as (done, _):
            target, source = (
                builder.bitcast(builder.gep(data, [builder.add(first, done)]), vector)
                for first in arguments[1:3]
            )
            builder.store(builder.load(source, align=1), target, align=1)
        return context.get_dummy_value()

    return types.void(values, types.int64, types.int64, types.int64), generate


# `values[to:to + length] = values[start:start + length]`, and up to `ROUGH_BYTES` more.
copy_roughly = cast(Callable[[Any, int, int, int], None], _copy_roughly)


@intrinsic
def _intersect_lanes(
    typing: Any, words: Any, shifts: Any, left: Any, right: Any, out: Any, width: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        lanes = ir.VectorType(word, LANES)
        data, by = (context.make_array(words)(context, builder, a).data for a in arguments[:2])

        def call(name: str, result: Any, value: Any) -> Any:
            kind = ir.FunctionType(result, [lanes])
            name = f"llvm.{name}.v{LANES}i64"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

        totals = cgutils.alloca_once_value(builder, lanes(None))
        with cgutils.for_range_slice(builder, word(0), arguments[5], word(LANES)) as (done, _):
            first, second, target, shift = (
                builder.bitcast(builder.gep(base, [builder.add(start, done)]), lanes.as_pointer())
                for base, start in (*((data, a) for a in arguments[2:5]), (by, word(0)))
            )
            both = builder.and_(builder.load(first, align=1), builder.load(second, align=1))
            builder.store(both, target, align=1)
            counts = builder.shl(call("ctpop", lanes, both), builder.load(shift, align=1))
            builder.store(builder.add(builder.load(totals), counts), totals)
        return call("vector.reduce.add", word, builder.load(totals))

    return types.int64(words, shifts, *[types.int64] * 4), generate


# Put the bits that `left` and `right` share at `out`, and add up each word's popcount << shift.
# `width` is a multiple of `LANES`: the compiler's own loop uses vectors only on far longer ones.
intersect_lanes = cast(Callable[[Any, Any, int, int, int, int], int], _intersect_lanes)
