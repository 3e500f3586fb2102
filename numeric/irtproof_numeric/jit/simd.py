"""Eight float64 values that kernels load, multiply and store as one.

The compiler's own vectoriser will not hold several running sums in registers, which a convolution
needs. LLVM splits these vectors to fit whatever registers the processor has.
"""

# mypy: disable-error-code="untyped-decorator, misc"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.kernels import inlined, instruction

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType("lanes")


@inlined
def zero_rows(count: int) -> Floats:
    """A [count, LANES] array whose rows each lie in one cache line."""
    memory = np.zeros((count + 1) * LANES)
    skip = -(np.int64(memory.ctypes.data) // 8) % LANES
    return memory[skip : skip + count * LANES].reshape(count, LANES)


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@instruction(lambda rows, row: rows[row].copy())
def load(_context: Any, rows: Any, row: Any) -> Any:
    """rows[row], from a contiguous [n, LANES] array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, arguments), align=8)

    return _LANES(rows, types.int64), emit


@instruction(np.ndarray.__setitem__)
def store(_context: Any, rows: Any, row: Any, value: Any) -> Any:
    """rows[row] = value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_address(context, builder, signature, arguments), align=8)

    return types.void(rows, types.int64, _LANES), emit


@instruction(lambda: np.zeros(LANES))
def zero(_context: Any) -> Any:
    return _LANES(), lambda *_: ir.Constant(_VECTOR, None)


@instruction(lambda total, x, y: total + x * y)
def add_product(_context: Any, total: Any, x: Any, y: Any) -> Any:
    """total + x y, rounded once where the processor can."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), emit


@instruction(np.add)
def add(_context: Any, x: Any, y: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _context, builder, _, terms: builder.fadd(*terms)
