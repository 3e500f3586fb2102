"""Code that is generated at run time. Kernels call it by address, so none is compiled again."""

# mypy: disable-error-code="untyped-decorator, misc"

import hashlib
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba import types

from irtproof_numeric.jit.cache import keep_on_disk
from irtproof_numeric.jit.kernels import OPTIONS, formula, instruction

_POINTER = types.CPointer(types.float64)
_SIGNATURE = types.UniTuple(types.float64, 4)(
    types.int64,
    _POINTER,
    types.int64,
    types.float64,
    types.float64,
    _POINTER,
    _POINTER,
    types.int64,
)
_LOADED: dict[int, Any] = {}  # by address, which holds only in this process


def compiled(entry: Any, source: str, names: dict[str, Any]) -> int:
    """The address of `entry`, in which the function that `source` defines is a global name."""
    suffix = "_" + hashlib.sha256(source.encode()).hexdigest()[:32]
    defined: dict[str, Any] = {}
    exec(source, dict(names), defined)
    ((name, function),) = defined.items()
    own: Any = FunctionType(entry.__code__, entry.__globals__ | {name: formula(function)})
    # Machine code is linked, and kept on disk, by name.
    function.__qualname__, own.__qualname__ = name + suffix, entry.__name__ + suffix
    address = id(own)
    if not numba.config.DISABLE_JIT:
        own = numba.njit(**OPTIONS)(own)
        keep_on_disk(own)
        own.compile(_SIGNATURE)
        result = own.overloads[_SIGNATURE.args]
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    _LOADED[address] = own
    return address


@instruction(lambda address, *arguments: _LOADED[address](*arguments))
def call(
    _context: Any,
    address: Any,
    job: Any,
    values: Any,
    count: Any,
    low: Any,
    high: Any,
    theta: Any,
    out: Any,
    step: Any,
) -> Any:
    """Run the entry at an address that `compiled` gave."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        convention, shape = context.call_conv, (_SIGNATURE.return_type, _SIGNATURE.args)
        entry = builder.inttoptr(arguments[0], convention.get_function_type(*shape).as_pointer())
        callee: Callable[..., Any] = convention.call_function
        return callee(builder, entry, *shape, arguments[1:])[1]

    return _SIGNATURE.return_type(types.int64, *_SIGNATURE.args), emit


@instruction(lambda array, start: array.reshape(-1)[start:].view(float))
def pointer(_context: Any, array: Any, start: Any) -> Any:
    """The float64 numbers of a contiguous array, from its element `start` on.

    It does not keep the array alive, and a kernel frees its own arrays after their last mention.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(builder.gep(data, [arguments[1]]), context.get_value_type(_POINTER))

    return (_POINTER(array, types.int64), emit) if array.layout == "C" else None
