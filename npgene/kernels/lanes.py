"""Sixteen numbers that compiled code treats as one, so that sixteen splits run at once.

Lanes hold float32, uint16, int32 or booleans and have Python's operators, whose result is of the
earlier of those kinds; a plain number beside them is repeated in each lane. LLVM turns them into
whatever vector instructions the processor has. In memory they are the rows of a C-ordered array of
`WIDTH` columns. Rows are checked only under NUMBA_BOUNDSCHECK=1.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

from npgene.kernels.compiled import helper, inlined

WIDTH = 16
_LINE = 64  # bytes in a cache line
_USUAL_SPLITS = 11  # the default of `splits`

type Lanes = Any
intrinsic: Any = _intrinsic  # type checkers cannot tell that callers omit the first parameter


class _LanesType(types.Type):
    def __init__(self, kind: str, element: ir.Type) -> None:
        self.vector = ir.VectorType(element, WIDTH)
        super().__init__(name=f"lanes_{kind}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


_FLOAT = _LanesType("float", ir.FloatType())
_INT = _LanesType("int", ir.IntType(32))
_SHORT = _LanesType("short", ir.IntType(16))
_BOOL = _LanesType("bool", ir.IntType(1))


def _kind(*operands: Any) -> _LanesType:
    """The lanes that these operands are brought to."""
    if any(each == _FLOAT or isinstance(each, types.Float) for each in operands):
        return _FLOAT
    if any(each in (_SHORT, types.uint16) for each in operands):
        return _SHORT
    return _BOOL if all(each == _BOOL for each in operands) else _INT


def _convert(context: Any, builder: Any, value: Any, source: Any, target: _LanesType) -> Any:
    if not isinstance(source, _LanesType):
        number = {_FLOAT: types.float32, _INT: types.int32, _SHORT: types.uint16}[target]
        value = context.cast(builder, value, source, number)
        first = builder.insert_element(target.vector(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INT.vector(None))
    if source == target:
        return value
    if (source, target) == (_INT, _SHORT):
        return builder.trunc(value, target.vector)
    if source in (_BOOL, _SHORT):
        return (builder.uitofp if target == _FLOAT else builder.zext)(value, target.vector)
    return (builder.sitofp if target == _FLOAT else builder.fptosi)(value, target.vector)


def _operation(result: Any, operands: tuple, kinds: tuple, emit: Callable[..., Any]) -> tuple:
    """An intrinsic's signature and code: convert each operand to its kind, then `emit`."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = zip(values, operands, kinds, strict=True)
        return emit(builder, *(_convert(context, builder, *operand) for operand in each))

    return result(*operands), code


def _call(builder: Any, name: str, result: ir.Type, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _binary(functions: tuple, emit: Callable[..., Any], result: Any = None) -> None:
    def typer(a: Any, b: Any) -> Any:
        ours = isinstance(a, _LanesType) or isinstance(b, _LanesType)
        return (result or _kind(a, b)) if ours else None

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = (_kind(*signature.args),) * 2
        operation = _operation(signature.return_type, signature.args, kinds, emit)[1]
        return operation(context, builder, signature, values)

    for function in functions:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, _LanesType, types.Any)(code)
        lower_builtin(function, types.Number, _LanesType)(code)


def _arithmetic(on_ints: str, on_floats: str = "") -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        if a.type == _FLOAT.vector:
            return getattr(builder, on_floats)(a, b, flags=("contract",))
        return getattr(builder, on_ints)(a, b)

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_ordered if a.type == _FLOAT.vector else builder.icmp_signed
        return compare(sign, a, b)

    return emit


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(_comparison(sign)(builder, a, b), a, b)


_binary((operator.add, operator.iadd), _arithmetic("add", "fadd"))
_binary((operator.sub, operator.isub), _arithmetic("sub", "fsub"))
_binary((operator.mul, operator.imul), _arithmetic("mul", "fmul"))
_binary((operator.truediv,), _arithmetic("", "fdiv"))
_binary((operator.and_,), _arithmetic("and_"))
_binary((operator.or_,), _arithmetic("or_"))
_binary((operator.xor,), _arithmetic("xor"))
_binary((operator.rshift,), _arithmetic("ashr"))
_binary((np.minimum,), _extreme("<"))
_binary((np.maximum,), _extreme(">"))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _binary((getattr(operator, _name),), _comparison(_sign), _BOOL)


def _unary(source: _LanesType, result: _LanesType, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, x: _operation(result, (x,), (source,), emit))


floats = _unary(_FLOAT, _FLOAT, lambda builder, x: x)
ints = _unary(_INT, _INT, lambda builder, x: x)
last_lane = _unary(  # in every lane
    _FLOAT,
    _FLOAT,
    lambda builder, x: builder.shuffle_vector(x, x, _INT.vector([WIDTH - 1] * WIDTH)),
)
bits = _unary(_FLOAT, _INT, lambda builder, x: builder.bitcast(x, _INT.vector))
from_bits = _unary(_INT, _FLOAT, lambda builder, x: builder.bitcast(x, _FLOAT.vector))
sqrt = _unary(
    _FLOAT, _FLOAT, lambda builder, x: _call(builder, f"llvm.sqrt.v{WIDTH}f32", x.type, x)
)


@intrinsic
def lane_numbers(typing: Any) -> tuple:
    return _operation(_INT, (), (), lambda builder: _INT.vector(list(range(WIDTH))))


@intrinsic
def anywhere(typing: Any, condition: Any) -> tuple:
    """Whether a condition holds in some lane."""
    word = ir.IntType(WIDTH)

    def emit(builder: Any, flags: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.bitcast(flags, word), word(0))

    return _operation(types.boolean, (condition,), (_BOOL,), emit)


@intrinsic
def where(typing: Any, condition: Any, a: Any, b: Any) -> tuple:
    kind = _kind(a, b)
    return _operation(kind, (condition, a, b), (_BOOL, kind, kind), ir.IRBuilder.select)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, ir.VectorType]:
    array, row = signature.args[:2]
    vector = ir.VectorType(context.get_data_type(array.dtype), WIDTH)
    memory = context.make_array(array)(context, builder, values[0])
    index = context.cast(builder, values[1], row, types.intp)
    if vars(config)["BOUNDSCHECK"]:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(memory.shape, 0))
    return builder.gep(builder.bitcast(memory.data, vector.as_pointer()), [index]), vector


@intrinsic
def load(typing: Any, array: Any, row: Any) -> tuple:
    """A row of a float32, int32, uint16 or uint8 array."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(_row(context, builder, signature, values)[0], align=1)
        return builder.zext(loaded, _INT.vector) if array.dtype == types.uint8 else loaded

    return _kind(array.dtype)(array, row), code


@intrinsic
def store(typing: Any, array: Any, row: Any, lanes: Any) -> tuple:
    """Write a row of such an array."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _convert(context, builder, values[2], lanes, _kind(array.dtype))
        address, vector = _row(context, builder, signature, values)
        builder.store(builder.trunc(value, vector), address, align=1)
        return context.get_dummy_value()

    return types.none(array, row, lanes), code


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> tuple:
    """Ask for the cache line of an element, which may lie past the array's end."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(cgutils.int32_t, (0, 3, 1)))
        return context.get_dummy_value()

    return types.none(array, index), code


@intrinsic
def _pick(typing: Any, lanes: Any, lane: Any, array: Any, places: Any, row: Any) -> tuple:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[2]).data
        indices = context.make_array(places)(context, builder, values[3]).data
        at = builder.add(builder.mul(values[4], cgutils.intp_t(WIDTH)), values[1])
        value = builder.load(builder.gep(source, [builder.load(builder.gep(indices, [at]))]))
        return builder.insert_element(values[0], value, values[1])

    return lanes(lanes, types.intp, array, places, types.intp), code


@inlined
def gather(lanes: Lanes, array: np.ndarray, places: np.ndarray, row: int, used: int) -> Lanes:
    """`array.flat[places[row]]` in at least the first `used` lanes; the rest are those of `lanes`.

    Single loads beat the processors' own gathers, and the default of 11 splits can skip some.
    """
    for lane in range(_USUAL_SPLITS):
        lanes = _pick(lanes, lane, array, places, row)
    if used > _USUAL_SPLITS:
        for lane in range(_USUAL_SPLITS, WIDTH):
            lanes = _pick(lanes, lane, array, places, row)
    return lanes


@helper
def log(x: Lanes) -> Lanes:
    """The natural logarithm of positive numbers, from the exponent and a series for the rest."""
    exponent = (bits(x) - 0x3F3504F3) >> 23  # leaves a factor between 1/√2 and √2
    factor = from_bits(bits(x) - exponent * (1 << 23))
    t = (factor - 1) / (factor + 1)
    square = t * t
    return exponent * 0.6931471805599453 + t * (
        2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9))))
    )


@helper
def exp(x: Lanes) -> Lanes:
    """The exponential of numbers from −4 to 0: a series for a sixteenth, squared four times."""
    t = x * (1 / 16)
    less_one = t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    for _ in range(4):
        less_one = less_one * (less_one + 2)
    return less_one + 1


def rows(count: int, dtype: type = np.float32) -> np.ndarray:
    """An empty array of `count` × `WIDTH`, aligned so that no row crosses a cache line."""
    scratch: np.ndarray = np.empty(count * WIDTH + _LINE, dtype)
    skip = -scratch.__array_interface__["data"][0] % _LINE // scratch.itemsize
    return scratch[skip : skip + count * WIDTH].reshape(count, WIDTH)
