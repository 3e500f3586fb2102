"""Kernels that only borrow their caller's arrays."""

from typing import cast

import numba

from irtproof_numeric.jit.cache import keep_on_disk
from irtproof_numeric.jit.kernels import Function, kernel


def borrowing_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so need not count references to arrays.

    In a loop with branches, each slice and each array passed on costs two atomic instructions.
    """
    if numba.config.DISABLE_JIT:
        return kernel(function)
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    keep_on_disk(compiled)
    return cast(Function, compiled)
