"""Machine operations that Numba has no spelling for: bit counts, atomics, unchecked views and 512-bit vectors.

All of it is target-independent LLVM IR. Where a CPU has narrower registers or lacks an instruction, LLVM
splits or emulates it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from sqlmine.kernels.support.compiling import config

View = Any  # what `view` returns: indexed like an array, from 0 up
WORD_LANES, INT_LANES, BYTE_LANES = 8, 16, 64  # 64-bit, 32-bit and 8-bit values in a vector

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, bits: int) -> None:
        self.llvm = ir.VectorType(ir.IntType(bits), 512 // bits)
        super().__init__(f"Vector{bits}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Vector, (self.llvm.element.width,)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _operation(signature: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic from a function that emits its IR, and one from its argument types to its signature."""

    def define(emit: Callable[..., Any]) -> Any:
        def typed(typing: Any, *given: Any) -> Any:
            def generate(context: Any, builder: Any, call: Any, packed: Any) -> Any:
                result = emit(_Emitter(context, builder, call.args[0]), *cgutils.unpack_tuple(builder, packed[0]))
                return context.get_dummy_value() if result is None else result

            call = signature(*map(types.unliteral, given))
            return call.return_type(types.StarArgTuple.from_types(call.args)), generate

        typed.__name__, typed.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typed)

    return define


class _Emitter:
    """An IR builder that also knows the Numba types of the operation's arguments."""

    def __init__(self, context: Any, builder: Any, arguments: Any) -> None:
        self.context, self.builder, self.arguments = context, builder, arguments

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def llvm(self, name: str, result: Any, *values: Any) -> Any:
        """Call an LLVM intrinsic that is overloaded on the type of its first argument."""
        kind = values[0].type
        suffix = f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else str(kind)
        prototype = ir.FunctionType(result, [value.type for value in values])
        return self.call(cgutils.get_or_insert_function(self.module, prototype, f"llvm.{name}.{suffix}"), values)

    def address(self, values: Any, index: Any, span: int = 1) -> Any:
        """Point at `values[index]`, where `values` is the first argument. `span` elements must exist there."""
        if isinstance(self.arguments[0], types.Array):
            array = self.context.make_array(self.arguments[0])(self.context, self.builder, values)
            for reached in (index, self.add(index, _I64(span - 1))) if config.BOUNDSCHECK and span else ():
                cgutils.do_boundscheck(self.context, self.builder, reached, array.nitems)
            values = array.data
        return self.gep(values, [index], inbounds=True)

    def vector_address(self, values: Any, index: Any, vector: Any) -> Any:
        return self.bitcast(self.address(values, index, vector.count), vector.as_pointer())

    def count_true(self, flags: Any) -> Any:
        return self.ctpop(self.zext(self.bitcast(flags, ir.IntType(flags.type.count)), _I64))

    def splat(self, vector: Any, value: Any) -> Any:
        value = self.trunc(value, vector.element) if value.type != vector.element else value
        single = self.insert_element(vector(ir.Undefined), value, _I32(0))
        return self.permute(single, single, [0] * vector.count)

    def permute(self, first: Any, second: Any, lanes: list[int]) -> Any:
        return self.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))


def _view_type(values: Any) -> Any:
    return values if config.BOUNDSCHECK else types.CPointer(values.dtype)


@_operation(lambda values, start: _view_type(values)(values, types.int64))
def view(emit: _Emitter, values: Any, start: Any) -> Any:
    """Return `values[start:]` as a bare pointer: one register, and no test for negative indices.

    Under NUMBA_BOUNDSCHECK it is an array instead, so that every access is checked."""
    address = emit.address(values, start, 0)
    if not config.BOUNDSCHECK:
        return address
    array = emit.context.make_array(emit.arguments[0])(emit.context, emit.builder, values)
    array.data, array.nitems = address, emit.sub(array.nitems, start)
    array.shape = cgutils.pack_array(emit.builder, [array.nitems])
    return impl_ret_borrowed(emit.context, emit.builder, emit.arguments[0], array._getvalue())


def _viewed_type(field: Any) -> Any:
    if hasattr(field, "instance_class"):
        return types.BaseTuple.from_types([_viewed_type(inner) for inner in field], field.instance_class)
    return _view_type(field) if isinstance(field, types.Array) and isinstance(field.dtype, types.Number) else field


def _viewed_value(context: Any, builder: Any, field: Any, value: Any) -> Any:
    if hasattr(field, "instance_class"):
        inner = zip(field, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(
            builder, _viewed_type(field), [_viewed_value(context, builder, *one) for one in inner]
        )
    return value if field == _viewed_type(field) else context.make_array(field)(context, builder, value).data


def _views(typing: Any, arrays: Any) -> Any:
    """Return a named tuple with a view in place of each array of numbers, also in the named tuples within it."""
    result = _viewed_type(arrays)

    def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        return impl_ret_borrowed(context, builder, result, _viewed_value(context, builder, arrays, arguments[0]))

    return result(arrays), generate


views: Any = intrinsic(_views)


def _word_or_vector(value: Any) -> Any:
    return value if isinstance(value, Vector) else types.int64


@_operation(lambda value: _word_or_vector(value)(_word_or_vector(value)))
def popcount(emit: _Emitter, value: Any) -> Any:
    """Count the set bits of a word, or of each lane."""
    return emit.llvm("ctpop", value.type, value)


@_operation(lambda word: types.int64(types.int64))
def lowest_bit(emit: _Emitter, word: Any) -> Any:
    """Return the position of the lowest set bit of a word that is not 0."""
    return emit.cttz(word, cgutils.true_bit)


@_operation(lambda word: types.int64(types.int64))
def highest_bit(emit: _Emitter, word: Any) -> Any:
    return emit.sub(_I64(63), emit.ctlz(word, cgutils.true_bit))


@_operation(lambda word: types.int64(types.int64))
def scramble(emit: _Emitter, word: Any) -> Any:
    """Hash a word, one to one, so that every bit depends on all the others."""
    for multiplier in (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D):
        word = emit.mul(emit.xor(word, emit.lshr(word, _I64(32))), _I64(multiplier))
    return emit.xor(word, emit.lshr(word, _I64(32)))


@_operation(lambda vector: types.int64(vector))
def fold(emit: _Emitter, vector: Any) -> Any:
    """Hash a vector to a word by NH (Black et al., 1999): add a key to each 32 bits, and sum the products of pairs."""
    halves, words = Vector(32).llvm, Vector(64).llvm
    keys = halves([pow(0x9E3779B1, lane + 1, 2**31 - 1) for lane in range(INT_LANES)])
    pairs = emit.bitcast(emit.add(emit.bitcast(vector, halves), keys), words)
    products = emit.mul(emit.and_(pairs, words([2**32 - 1] * WORD_LANES)), emit.lshr(pairs, words([32] * WORD_LANES)))
    return emit.llvm("vector.reduce.add", _I64, products)


@_operation(lambda values, index: types.none(values, types.int64))
def prefetch(emit: _Emitter, values: Any, index: Any) -> None:
    address = emit.bitcast(emit.address(values, index, 0), cgutils.voidptr_t)
    prototype = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(emit.module, prototype, "llvm.prefetch.p0")
    emit.call(function, [address, _I32(0), _I32(3), _I32(1)])


@_operation(lambda words, index, amount: types.int64(words, types.int64, types.int64))
def fetch_add(emit: _Emitter, words: Any, index: Any, amount: Any) -> Any:
    """Add atomically and return the old value. Writes made before it are seen by whoever reads the sum."""
    return emit.atomic_rmw("add", emit.address(words, index), amount, "acq_rel")


@_operation(lambda words, index: types.int64(words, types.int64))
def atomic_load(emit: _Emitter, words: Any, index: Any) -> Any:
    return emit.load_atomic(emit.address(words, index), "acquire", 8, typ=_I64)


@_operation(lambda values, index: Vector(values.dtype.bitwidth)(values, types.int64))
def load(emit: _Emitter, values: Any, index: Any) -> Any:
    vector = Vector(emit.arguments[0].dtype.bitwidth).llvm
    return emit.load(emit.vector_address(values, index, vector), align=1)


@_operation(lambda values, index, vector: types.none(values, types.int64, vector))
def store(emit: _Emitter, values: Any, index: Any, vector: Any) -> None:
    emit.store(vector, emit.vector_address(values, index, vector.type), align=4)


@_operation(lambda value: Vector(64)(types.int64))
def words_of(emit: _Emitter, value: Any) -> Any:
    return emit.splat(Vector(64).llvm, value)


@_operation(lambda value: Vector(32)(types.int64))
def ints_of(emit: _Emitter, value: Any) -> Any:
    return emit.splat(Vector(32).llvm, value)


@_operation(lambda a, b: a(a, a))
def minimum(emit: _Emitter, a: Any, b: Any) -> Any:
    return emit.llvm("smin", a.type, a, b)


@_operation(lambda a, b: a(a, a))
def maximum(emit: _Emitter, a: Any, b: Any) -> Any:
    return emit.llvm("smax", a.type, a, b)


@_operation(lambda words: types.int64(words))
def total(emit: _Emitter, words: Any) -> Any:
    return emit.llvm("vector.reduce.add", _I64, words)


@_operation(lambda words: types.boolean(words))
def any_set(emit: _Emitter, words: Any) -> Any:
    return emit.llvm("vector.reduce.or", ir.IntType(1), emit.icmp_signed("!=", words, words.type(None)))


@_operation(lambda vector: types.int64(vector))
def nonzero_lanes(emit: _Emitter, vector: Any) -> Any:
    """Return a bit for each lane that is not 0."""
    flags = emit.icmp_signed("!=", vector, vector.type(None))
    return emit.zext(emit.bitcast(flags, ir.IntType(flags.type.count)), _I64)


@_operation(lambda vector, lanes: vector(vector, types.int64))
def fill_lanes(emit: _Emitter, vector: Any, lanes: Any) -> Any:
    """Set every bit of each lane that has a bit in `lanes`."""
    count = vector.type.count
    flags = emit.bitcast(emit.trunc(lanes, ir.IntType(count)), ir.VectorType(ir.IntType(1), count))
    return emit.or_(vector, emit.sext(flags, vector.type))


@_operation(lambda vector, value: vector(vector, types.int64))
def shift_in(emit: _Emitter, vector: Any, value: Any) -> Any:
    """Move each lane one up, and put `value` in the first."""
    lanes = vector.type.count
    return emit.permute(vector, emit.splat(vector.type, value), [lanes, *range(lanes - 1)])


@_operation(lambda vector, lanes, filler: vector(vector, types.int64, types.int64))
def keep_first(emit: _Emitter, vector: Any, lanes: Any, filler: Any) -> Any:
    kept = emit.icmp_signed("<", vector.type(list(range(vector.type.count))), emit.splat(vector.type, lanes))
    return emit.select(kept, vector, emit.splat(vector.type, filler))


@_operation(lambda vector, limit: types.int64(vector, types.int64))
def count_below(emit: _Emitter, vector: Any, limit: Any) -> Any:
    """Count the lanes that are less than `limit`."""
    return emit.count_true(emit.icmp_signed("<", vector, emit.splat(vector.type, limit)))


def _kept_lanes_table(module: Any) -> Any:
    """For each mask of eight lanes: the numbers of those that it keeps, and then zeros."""
    if "sqlmine.kept_lanes" not in module.globals:
        row_type = ir.VectorType(ir.IntType(8), 8)
        rows = (([lane for lane in range(8) if mask >> lane & 1] + [0] * 8)[:8] for mask in range(256))
        cgutils.global_constant(module, "sqlmine.kept_lanes", ir.ArrayType(row_type, 256)(list(map(row_type, rows))))
    return module.globals["sqlmine.kept_lanes"]


@_operation(lambda values, index, vector, floor: types.int64(values, types.int64, vector, types.int64))
def store_above(emit: _Emitter, values: Any, index: Any, vector: Any, floor: Any) -> Any:
    """Store the lanes that are greater than `floor` side by side, then anything up to a whole vector. Count them."""
    kept = emit.icmp_signed(">", vector, emit.splat(vector.type, floor))
    table, stored = _kept_lanes_table(emit.module), _I64(0)
    for half in (range(8), range(8, 16)):
        lanes, flags = emit.permute(vector, vector, list(half)), emit.permute(kept, kept, list(half))
        row = emit.gep(table, [_I64(0), emit.zext(emit.bitcast(flags, ir.IntType(8)), _I64)], inbounds=True)
        sources, packed = emit.zext(emit.load(row, align=8), lanes.type), lanes.type(ir.Undefined)
        for lane in map(_I32, range(8)):  # LLVM makes this one permute. Its own compress is slow without AVX-512
            packed = emit.insert_element(packed, emit.extract_element(lanes, emit.extract_element(sources, lane)), lane)
        emit.store(packed, emit.vector_address(values, emit.add(index, stored), lanes.type), align=4)
        stored = emit.add(stored, emit.count_true(flags))
    return stored


@_operation(lambda words: types.none(words))
def transpose(emit: _Emitter, words: Any) -> None:
    """Transpose the 64 by 64 bit matrix in `words[:64]`, by swapping ever smaller off-diagonal blocks."""
    matrix_type = ir.VectorType(_I64, 64)
    address = emit.vector_address(words, _I64(0), matrix_type)
    matrix = emit.load(address, align=8)
    for block in (32, 16, 8, 4, 2, 1):
        low_columns = sum(1 << column for column in range(64) if not column & block)
        partner = emit.permute(matrix, matrix, [row ^ block for row in range(64)])
        turns = matrix_type([64 - block if row & block else block for row in range(64)])
        kept = matrix_type([~low_columns if row & block else low_columns for row in range(64)])
        turned = emit.llvm("fshl", matrix_type, partner, partner, turns)
        matrix = emit.xor(turned, emit.and_(emit.xor(matrix, turned), kept))
    emit.store(matrix, address, align=8)


def _define_operator(symbol: Any, instruction: str, arity: int = 2) -> None:
    class Typing(AbstractTemplate):
        key = symbol

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return arguments[0](*arguments) if isinstance(arguments[0], Vector) and len(set(arguments)) == 1 else None

    infer_global(symbol)(Typing)
    lower_builtin(symbol, *[Vector] * arity)(
        lambda context, builder, call, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.invert, "not_", 1)
_define_operator(operator.neg, "neg", 1)
for _symbol, _instruction in {
    "and_": "and_",
    "or_": "or_",
    "xor": "xor",
    "add": "add",
    "sub": "sub",
    "lshift": "shl",
}.items():
    _define_operator(getattr(operator, _symbol), _instruction)
