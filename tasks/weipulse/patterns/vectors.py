"""Steps on a whole block of numbers at once, with no branch. LLVM fits them to any processor."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types

from weipulse.engine.kernels import emit_prefetch, intrinsic

BLOCK = 16
LANES = 8
ROUGH_BYTES = 32
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_BLOCK = ir.VectorType(_INT32, BLOCK)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _at(builder: Any, data: Any, index: Any, vector: Any = _BLOCK) -> Any:
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _everywhere(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_BLOCK(ir.Undefined), builder.trunc(number, _INT32), _INT32(0))
    return builder.shuffle_vector(first, first, _BLOCK([0] * BLOCK))


def _call(builder: Any, name: str, result: Any, *given: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), given)


def _first_places(builder: Any, length: Any) -> Any:
    return builder.icmp_signed("<", _BLOCK(list(range(BLOCK))), _everywhere(builder, length))


def _count_true(builder: Any, flags: Any, length: Any) -> Any:
    used = builder.bitcast(builder.and_(flags, _first_places(builder, length)), ir.IntType(BLOCK))
    return builder.zext(builder.ctpop(used), _INT64)


@intrinsic
def _copy_block(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = _at(builder, _data(context, builder, source, arguments[2]), arguments[3])
        written = _at(builder, _data(context, builder, target, arguments[0]), arguments[1])
        builder.store(builder.load(read, align=1), written, align=1)
        return context.get_dummy_value()

    return types.void(target, types.int64, source, types.int64), generate


# `target[to:to + BLOCK] = source[start:start + BLOCK]`, of 32-bit numbers.
copy_block = cast(Callable[[Any, int, Any, int], None], _copy_block)


@intrinsic
def _count_below(typing: Any, values: Any, start: Any, length: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, values, arguments[0])
        block = builder.load(_at(builder, data, arguments[1]), align=1)
        below = builder.icmp_unsigned("<", block, _everywhere(builder, arguments[3]))
        return _count_true(builder, below, arguments[2])

    return types.int64(values, *[types.int64] * 3), generate


# How many of the block at `start`, or of its first `length` places, are below `value`.
count_below = cast(Callable[[Any, int, int, int], int], _count_below)


@intrinsic
def _count_unequal(typing: Any, values: Any, first: Any, second: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, values, arguments[0])
        blocks = (builder.load(_at(builder, data, start), align=1) for start in arguments[1:3])
        return _count_true(builder, builder.icmp_unsigned("!=", *blocks), arguments[3])

    return types.int64(values, *[types.int64] * 3), generate


# In how many places, or of the first `length`, the blocks at `first` and `second` differ.
count_unequal = cast(Callable[[Any, int, int, int], int], _count_unequal)


@intrinsic
def _insert_in_block(
    typing: Any, values: Any, to: Any, start: Any, length: Any, before: Any, value: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, values, arguments[0])
        target, source = (_at(builder, data, index) for index in arguments[1:3])

        def either(comparison: str, first: Any, second: Any) -> Any:
            return builder.select(builder.icmp_unsigned(comparison, first, second), first, second)

        carried, new = (_everywhere(builder, number) for number in arguments[4:])
        is_used = _first_places(builder, arguments[3])
        old = builder.select(is_used, builder.load(source, align=1), _BLOCK([-1] * BLOCK))
        shifted = builder.shuffle_vector(old, carried, _BLOCK([BLOCK, *range(BLOCK - 1)]))
        builder.store(either(">", shifted, either("<", old, new)), target, align=1)
        return builder.zext(builder.extract_element(old, _INT32(BLOCK - 1)), _INT64)

    return types.int64(values, *[types.int64] * 5), generate


# One block of putting `value` among sorted 32-bit numbers, from `start` to `to`.
# `length` of them are left, and `before` is what the call for the block before gave, or 0.
insert_in_block = cast(Callable[[Any, int, int, int, int, int], int], _insert_in_block)


@intrinsic
def _copy_roughly(typing: Any, values: Any, to: Any, start: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, values, arguments[0])
        step = _INT64(ROUGH_BYTES * 8 // values.dtype.bitwidth)
        vector = ir.VectorType(ir.IntType(8), ROUGH_BYTES)
        with cgutils.for_range_slice(builder, _INT64(0), arguments[3], step) as (done, _):
            target, source = (
                _at(builder, data, builder.add(first, done), vector) for first in arguments[1:3]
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
        lanes = ir.VectorType(_INT64, LANES)
        data = _data(context, builder, words, arguments[0])
        by = _data(context, builder, shifts, arguments[1])

        totals = cgutils.alloca_once_value(builder, lanes(None))
        with cgutils.for_range_slice(builder, _INT64(0), arguments[5], _INT64(LANES)) as (done, _):
            first, second, target = (
                _at(builder, data, builder.add(start, done), lanes) for start in arguments[2:5]
            )
            both = builder.and_(builder.load(first, align=1), builder.load(second, align=1))
            builder.store(both, target, align=1)
            shift = builder.load(_at(builder, by, done, lanes), align=1)
            counts = builder.shl(_call(builder, f"ctpop.v{LANES}i64", lanes, both), shift)
            builder.store(builder.add(builder.load(totals), counts), totals)
        return _call(builder, f"vector.reduce.add.v{LANES}i64", _INT64, builder.load(totals))

    return types.int64(words, shifts, *[types.int64] * 4), generate


# Put the bits that `left` and `right` share at `out`, and add up each word's popcount << shift.
# `width` is a multiple of `LANES`. The compiler's own loop uses vectors only on far longer ones.
intersect_lanes = cast(Callable[[Any, Any, int, int, int, int], int], _intersect_lanes)


@intrinsic
def _prefetch_block(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.inttoptr(arguments[0], _INT32.as_pointer())
        emit_prefetch(builder, first)
        emit_prefetch(builder, builder.gep(first, [_INT64(BLOCK - 1)]))
        return context.get_dummy_value()

    return types.void(types.int64), generate


# Start fetching the block at an address. Even a masked load waits for both of its cache lines.
prefetch_block = cast(Callable[[int], None], _prefetch_block)


@intrinsic
def _write_subsets(
    typing: Any, codes: Any, length: Any, items: Any, item: Any, starts: Any, first_start: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, offsets = (_data(context, builder, signature.args[n], arguments[n]) for n in (2, 4))
        used, bits = _first_places(builder, arguments[1]), ir.IntType(BLOCK)
        source = builder.inttoptr(arguments[0], _BLOCK.as_pointer())
        block = _call(
            builder, f"masked.load.v{BLOCK}i32.p0", _BLOCK, source, _INT32(4), used, _BLOCK(None)
        )
        optional = builder.bitcast(builder.trunc(block, used.type), bits)
        required = builder.xor(builder.bitcast(used, bits), optional)
        numbers = builder.lshr(block, _BLOCK([1] * BLOCK))
        wide = ir.VectorType(ir.IntType(items.dtype.bitwidth), BLOCK)
        cursor, choice = (cgutils.alloca_once_value(builder, v) for v in (arguments[3], bits(0)))
        sets = builder.shl(_INT64(1), builder.zext(builder.ctpop(optional), _INT64))
        with cgutils.for_range(builder, sets) as loop:
            start, chosen = builder.load(cursor), builder.load(choice)
            held = builder.or_(required, chosen)
            given = numbers, builder.bitcast(held, used.type), _BLOCK(ir.Undefined)
            packed = _call(builder, f"experimental.vector.compress.v{BLOCK}i32", _BLOCK, *given)
            builder.store(builder.zext(packed, wide), _at(builder, target, start, wide), align=1)
            builder.store(start, builder.gep(offsets, [builder.add(arguments[5], loop.index)]))
            builder.store(builder.add(start, builder.zext(builder.ctpop(held), _INT64)), cursor)
            builder.store(builder.and_(builder.sub(chosen, optional), optional), choice)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, items, types.int64, starts, types.int64), generate


# Given at most a block of codes at an address, write a set for each choice of the odd ones: those
# and all the even ones, halved. They go from `items[item]` on, and overwrite up to a block more.
write_subsets = cast(Callable[[int, int, Any, int, Any, int], None], _write_subsets)
