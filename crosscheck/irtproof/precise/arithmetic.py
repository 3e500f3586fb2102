"""Arithmetic at a chosen precision, and the loop that raises it until a value is confirmed.

A definition is written once, over an `Arithmetic`. Item quantities run on mpmath, enclosures on
mpmath's intervals, and bulk work (long sums, searches, integrals) on MPFR, which is several times
as quick. None of the three leaves a global precision changed.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import gmpy2
import mpmath
import numpy as np
from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext
from numpy.typing import NDArray

from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number

Real: TypeAlias = Any
"""A number of one of the three arithmetics. Results are mpmath's `mpf`."""
Reals: TypeAlias = NDArray[np.object_]

GUARD_BITS = 24


class UnconfirmedError(InputError):
    """The precise route cannot vouch for a value, and so gives none."""


@dataclass(frozen=True)
class Arithmetic:
    bits: int
    number: Callable[[Number], Real]
    exp: Callable[[Real], Real]
    log: Callable[[Real], Real]


@lru_cache(maxsize=256)
def mp(bits: int) -> Arithmetic:
    context = mpmath.MPContext()
    context.prec = bits

    def number(x: Number) -> Real:
        return context.make_mpf(libmp.from_rational(*x.as_integer_ratio(), bits, "n"))

    return Arithmetic(bits, number, context.exp, context.log)


@lru_cache(maxsize=16)
def iv(bits: int) -> Arithmetic:
    context = MPIntervalContext()
    context.prec = bits

    def number(x: Number) -> Real:
        numerator, denominator = x.as_integer_ratio()
        return context.mpf(numerator) / denominator

    return Arithmetic(bits, number, context.exp, context.log)


@contextmanager
def mpfr(bits: int, rounding: int = gmpy2.RoundToNearest) -> Iterator[Arithmetic]:
    """MPFR's operators round to the precision of the innermost such block."""
    try:
        with gmpy2.context(precision=bits, round=rounding, trap_underflow=True, trap_overflow=True):
            yield Arithmetic(bits, to_mpfr, gmpy2.exp, gmpy2.log)
    except (gmpy2.UnderflowResultError, gmpy2.OverflowResultError) as error:
        raise UnconfirmedError(
            "a value is too small or too large for the precise route, whose range is 2^±10⁹"
        ) from error


def to_mpfr(x: Real) -> Real:
    if isinstance(x, gmpy2.mpfr):
        return x
    if isinstance(x, mpmath.mpf):
        negative, mantissa, exponent, _ = x._mpf_
        return gmpy2.mpfr(-mantissa if negative else mantissa) * gmpy2.exp2(exponent)
    return gmpy2.mpfr(gmpy2.mpq(*x.as_integer_ratio()))


def to_mpf(x: Real) -> Real:
    """The same value as an ordinary mpf, whatever mpmath's global precision is."""
    if not isinstance(x, gmpy2.mpfr):
        return mpmath.mp.make_mpf(x._mpf_) if hasattr(x, "_mpf_") else mpmath.mpf(x)
    if not gmpy2.is_finite(x):
        return mpmath.mpf(float(x))
    mantissa, exponent = x.as_mantissa_exp()
    return mpmath.mp.make_mpf(libmp.from_man_exp(mantissa, int(exponent)))


def mpf_array(values: Iterable[Real], *shape: int) -> Reals:
    return np.fromiter(map(to_mpf, values), dtype=object).reshape(shape or -1)


def exact(x: Real) -> Fraction:
    numerator, denominator = x.as_integer_ratio()
    return Fraction(int(numerator), int(denominator))


def bits_for(digits: int) -> int:
    limits.require_count("digits", digits, most=limits.DIGITS)
    return math.ceil(digits * math.log2(10)) + 8


def bits_to_write(numbers: Iterable[Number]) -> int:
    """The length of the longest of these numbers as a ratio, which limits how nearly two cancel."""
    return max(
        (abs(part).bit_length() for x in numbers for part in x.as_integer_ratio()), default=0
    )


def slopes(f: Callable[[Real], Sequence[Real]], x: Real, step: Real) -> list[Real]:
    """The derivative of each of f's values, by a central difference."""
    return [(up - down) / (2 * step) for up, down in zip(f(x + step), f(x - step), strict=True)]


def curvatures(f: Callable[[Real], Sequence[Real]], x: Real, step: Real) -> list[Real]:
    """The second derivative of each of f's values, by a central difference."""
    values = zip(f(x + step), f(x), f(x - step), strict=True)
    return [(up - 2 * here + down) / (step * step) for up, here, down in values]


def confirmed(compute: Callable[[int], Sequence[Real]], bits: int, *, depth: int) -> list[Real]:
    """Values on which `compute(goal)` agrees with itself to `bits` bits at two rising goals.

    `compute(goal)` aims at an error of 2^−goal. Two zeros are no agreement, since a small term
    can be lost at both precisions: a value is 0 only when it is shown to be below 2^−depth.
    """
    goal = bits + 4
    before = compute(goal)
    goal += GUARD_BITS
    while goal <= 8 * (bits + depth + GUARD_BITS):
        after = compute(goal)
        deep = goal >= depth + GUARD_BITS
        pairs = zip(before, after, strict=True)
        values = [_settled(x, y, bits, depth if deep else None) for x, y in pairs]
        if all(value is not None for value in values):
            return [to_mpf(value) for value in values]
        before = after
        goal = 2 * goal if deep else min(2 * goal, max(goal, depth) + GUARD_BITS)
    raise UnconfirmedError(f"a value was still changing at {goal // 2:,} bits, so it is unknown")


def _settled(before: Real, after: Real, bits: int, depth: int | None) -> Real | None:
    before, after = to_mpf(before), to_mpf(after)
    if not mpmath.isfinite(after):
        return after if str(before) == str(after) else None
    if after and mpmath.mag(after - before) < mpmath.mag(after) - bits:
        return after
    return 0 if depth is not None and mpmath.mag(after) <= -depth else None
