"""The exponential, logarithm and logistic function, in forms that the compiler can vectorise.

A call to the C library keeps a loop from using SIMD instructions. These are straight-line
arithmetic, good to about one unit in the last place, and underflow gradually.
"""

import math
from typing import Any

import numpy as np
from numba import types

from irtproof_numeric.jit.kernels import formula, instruction

_LOG2_E = 1 / math.log(2)
# log 2 in two parts. The first ends in 21 zero bits, so its product with an exponent is exact.
_LOG_2_HEAD = float.fromhex("0x1.62e42fee00000p-1")
_LOG_2_TAIL = float.fromhex("0x1.a39ef35793c76p-33")
# Powers of 2 are kept 2^_HEADROOM too large until the last step, so that none is subnormal.
_HEADROOM = 64
# Adding this rounds to a whole number n, and leaves the exponent field of that 2ⁿ in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023 + _HEADROOM
# Here the field is 0, and so is the power.
_UNDERFLOW = -(1023 + _HEADROOM) * math.log(2)
# exp(r) = 1 + r + r² (even(r²) + r odd(r²)), and log((1 + t)/(1 − t)) = 2t + t³ series(t²).
_EXP_TERMS = tuple((1 / math.factorial(n), 1 / math.factorial(n + 1)) for n in range(12, 0, -2))
_LOG_TERMS = tuple(2 / n for n in range(21, 1, -2))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))

# The length of one SIMD pass of a compiled loop. What is left over runs many times slower.
PASS = 16


@instruction(lambda x, y, z: x * y + z)
def multiply_add(_context: Any, x: Any, y: Any, z: Any) -> Any:
    """x y + z, rounded once where the processor can."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return types.float64(types.float64, types.float64, types.float64), emit


@instruction(np.add)
def add_in_any_order(_context: Any, total: Any, term: Any) -> Any:
    """total + term, in a running sum that may be split over SIMD lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc"])

    return types.float64(types.float64, types.float64), emit


@instruction(np.maximum)
def larger(_context: Any, x: Any, y: Any) -> Any:
    """max(x, y) where neither is NaN, in a running maximum that may be split over SIMD lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flags = ["nnan", "nsz"]
        return builder.select(
            builder.fcmp_ordered(">", *arguments, flags=flags), *arguments, flags=flags
        )

    return types.float64(types.float64, types.float64), emit


@formula
def exp(x: float) -> float:
    """exp(x) for x ≤ 1, as 2ⁿ exp(r) with |r| ≤ log(2)/2 (Cody & Waite's reduction)."""
    x = _UNDERFLOW if x < _UNDERFLOW else x
    rounded = multiply_add(x, _LOG2_E, _ROUNDER)
    n = rounded - _ROUNDER
    r = multiply_add(n, -_LOG_2_TAIL, multiply_add(n, -_LOG_2_HEAD, x))
    square = r * r
    even, odd = _EXP_TERMS[0]
    for even_term, odd_term in _EXP_TERMS[1:]:
        even, odd = multiply_add(even, square, even_term), multiply_add(odd, square, odd_term)
    excess = multiply_add(square, multiply_add(odd, r, even), r)
    power = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
    return float(multiply_add(excess, 2.0**-_HEADROOM, 2.0**-_HEADROOM) * power)


@formula
def log(x: float) -> float:
    """log(x) for 0 < x ≤ 1e280, as n log(2) + log(1 + f) with 1 + f within a factor √2 of 1."""
    bits = np.float64(x * 2.0**_HEADROOM).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    f = np.int64(bits - (exponent << 52)).view(np.float64) - 1.0
    t = f / (2.0 + f)
    series = 0.0
    for term in _LOG_TERMS:
        series = multiply_add(series, t * t, term)
    n = float(exponent - _HEADROOM)
    return float(n * _LOG_2_HEAD + (f - (t * (f - t * t * series) - n * _LOG_2_TAIL)))


@formula
def sigmoids(z: float) -> tuple[float, float]:
    """σ(z) and σ(−z), each to full relative precision."""
    odds = exp(-abs(z))
    large = 1.0 / (1.0 + odds)
    small = odds * large
    return (large if z >= 0 else small), (small if z >= 0 else large)


@formula
def log_sigmoids(z: float) -> tuple[float, float]:
    """log σ(z) and log σ(−z), each to full relative precision."""
    odds = exp(-abs(z))
    total = 1.0 + odds
    # The second term puts back what that sum rounded away.
    shortfall = log(total) + (odds - (total - 1.0)) * (1.0 - odds / 2)
    return (z if z < 0 else 0.0) - shortfall, (-z if z > 0 else 0.0) - shortfall
