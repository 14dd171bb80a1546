"""Prefetching, hash probes and short vectors, in portable LLVM for x86 and Arm alike.

Offsets count elements from the start of a C-contiguous array and are not checked. A vector takes
its type and length from `lanes`, a tuple such as `(np.float32(0),) * 16`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


def _vector_model(manager: Any, vector: Vector) -> Any:
    element = manager.lookup(vector.dtype).get_value_type()
    return models.PrimitiveModel(manager, vector, ir.VectorType(element, vector.count))


register_model(Vector)(_vector_model)


def _address(context: Any, builder: Any, signature: Any, args: Any, target: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), target.as_pointer())


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to fetch the cache line of `array.flat[offset]`. Any offset is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        word = ir.IntType(32)
        address = _address(context, builder, signature, args, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # read, keep, data

    return types.void(array, types.intp), generate


def _load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.count)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, context.get_value_type(vector))
        return builder.load(address, align=1)

    return vector(array, types.intp, lanes), generate


def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=1)

    return types.void(array, types.intp, vector), generate


def _accumulate(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Add the vector to the array in place."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, args[2].type)
        total = builder.fadd(builder.load(address, align=1), args[2], flags=["contract"])
        builder.store(total, address, align=1)

    return types.void(array, types.intp, vector), generate


def _agree(_: Any, left: Any, right: Any) -> Any:
    """1 if two integers of 0 or more are equal, else 0; `==` may compile to a branch."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        return builder.lshr(builder.sub(builder.xor(*args), word(1)), word(63))

    return types.int64(types.int64, types.int64), generate


def _choose(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """`chosen if condition else other`, without a branch."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.select(*args)
        value.set_metadata("unpredictable", builder.module.add_metadata([]))
        return value

    return chosen(types.boolean, chosen, chosen), generate


def _table_bits(_: Any, keys: Any) -> Any:
    """The logarithm of the size of a hash table in which so many keys seldom collide."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(64)
        slots = builder.or_(builder.shl(args[0], wide(2)), wide(1 << 10))
        return builder.sub(wide(64), builder.ctlz(slots, ir.IntType(1)(0)))

    return types.int64(types.int64), generate


def _probe(_: Any, keys: Any, key: Any, bits: Any) -> Any:
    """The slot of `key` among the first 2^bits int32 `keys`, or the free one (-1) that it takes.

    Both outcomes share one branch, which only a collision mispredicts.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, wide = ir.IntType(32), ir.IntType(64)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        key, bits = args[1:]
        spread = builder.zext(builder.mul(key, word(0x9E3779B1)), wide)  # Fibonacci hashing
        first = builder.lshr(spread, builder.sub(wide(32), bits))
        mask = builder.sub(builder.shl(wide(1), bits), wide(1))
        before, loop = builder.block, builder.append_basic_block()
        collided, found = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        slot = builder.phi(wide)
        held = builder.load(builder.gep(data, [slot]))
        foreign = builder.icmp_signed(">", builder.xor(held, key), word(0))
        builder.cbranch(foreign, collided, found).set_weights([1, 200])
        builder.position_at_end(collided)
        slot.add_incoming(first, before)
        slot.add_incoming(builder.and_(builder.add(slot, wide(1)), mask), collided)
        builder.branch(loop)
        builder.position_at_end(found)
        return slot

    return types.uint64(keys, types.int32, types.int64), generate


def _splat(_: Any, value: Any, lanes: Any) -> Any:
    """A vector with `value` in every lane."""
    vector = Vector(lanes.dtype, lanes.count)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(32)
        blank = context.get_value_type(vector)(ir.Undefined)
        first = builder.insert_element(blank, args[0], word(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(word, vector.count)(None))

    return vector(lanes.dtype, lanes), generate


def _arithmetic(instruction: str) -> Any:
    def lanewise(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return left(left, right), generate

    return intrinsic(lanewise)


prefetch, load, store, splat = map(intrinsic, (_prefetch, _load, _store, _splat))
accumulate, agree, choose = map(intrinsic, (_accumulate, _agree, _choose))
probe, table_bits = intrinsic(_probe), intrinsic(_table_bits)
add, multiply = _arithmetic("fadd"), _arithmetic("fmul")
