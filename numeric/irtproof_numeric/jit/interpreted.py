"""Kernels run by Python, under NUMBA_DISABLE_JIT=1, so that a debugger can step through them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with the arithmetic that it has when compiled."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_as_compiled, arguments), **named)

    return call


class _Widening(np.ndarray[Any, Any]):
    """Compiled code reads an int8 into 64 bits. NumPy would keep 8, and overflow."""

    def __getitem__(self, index: Any) -> Any:
        element = super().__getitem__(index)
        return np.int64(element) if isinstance(element, np.integer) else element


def _as_compiled(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_compiled, value))
    if isinstance(value, np.ndarray) and value.dtype.type is np.void:  # fields as attributes
        return value.view((np.record, value.dtype))
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8:
        return value.view(_Widening)
    return value
