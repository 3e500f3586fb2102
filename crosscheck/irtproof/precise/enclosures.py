"""Interval arithmetic on MPFR, which rounds each of its functions correctly in either direction.

mpmath's intervals lack erf and the inverse functions. Too small a value is [0, the least number].
"""

import math
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import gmpy2
from mpmath import libmp

from irtproof.precise.arithmetic import Real, to_mpf

Bounds: TypeAlias = tuple[Real, Real]

UNKNOWN: Bounds = (gmpy2.nan(), gmpy2.nan())
RISING = ("exp", "expm1", "log", "log1p", "sinh", "tanh", "asin", "atan", "asinh", "atanh")
FALLING = ("acos",)
GENTLE = ("sin", "cos", "erf")


class Enclosures:
    """Each operation of an expression, under its name there. What is undefined is `UNKNOWN`."""

    def __init__(self, bits: int) -> None:
        self.down = gmpy2.context(precision=bits, round=gmpy2.RoundDown)
        self.up = gmpy2.context(precision=bits, round=gmpy2.RoundUp)
        self.operations: dict[str, Any] = {
            "Add": lambda *terms: reduce(self._add, terms),
            "Mul": lambda *factors: reduce(self._multiply, factors),
            "Pow": self._power,
            "Pi": lambda: (self.down.const_pi(), self.up.const_pi()),
            "if_negative": _if_negative,
            **{name: self._monotone(name, 0, 1) for name in RISING},
            **{name: self._monotone(name, 1, 0) for name in FALLING},
            **{name: self._gentle(name) for name in GENTLE},
            "erfc": self._erfc,
            "erf_limit": lambda x: (gmpy2.mpfr(self._tail(x)),) * 2,
            "erf_rest": self._erf_rest,
        }

    def number(self, x: Fraction) -> Bounds:
        ratio = gmpy2.mpq(x.numerator, x.denominator)
        return gmpy2.mpfr(ratio, context=self.down), gmpy2.mpfr(ratio, context=self.up)

    def _add(self, x: Bounds, y: Bounds) -> Bounds:
        return _checked(self.down.add(x[0], y[0]), self.up.add(x[1], y[1]))

    def _multiply(self, x: Bounds, y: Bounds) -> Bounds:
        (a, b), (c, d), down, up = x, y, self.down.mul, self.up.mul
        if a >= 0:
            return _checked(down(a if c >= 0 else b, c), up(b if d >= 0 else a, d))
        if b <= 0:
            return _checked(down(a if d >= 0 else b, d), up(b if c >= 0 else a, c))
        if x is UNKNOWN:
            return UNKNOWN
        return _hull(_checked(down(a, d), up(a, c)), _checked(down(b, c), up(b, d)))

    def _power(self, x: Bounds, y: Bounds) -> Bounds:
        if y[0] != y[1] or not gmpy2.is_integer(y[0]):
            low, high = self._multiply(y, _checked(self.down.log(x[0]), self.up.log(x[1])))
            return _checked(self.down.exp(low), self.up.exp(high))
        n = int(y[0])
        if x is UNKNOWN or (n < 0 and x[0] <= 0 <= x[1]):
            return UNKNOWN
        points = (*x, gmpy2.zero()) if x[0] < 0 < x[1] else x
        return min(self.down.pow(p, n) for p in points), max(self.up.pow(p, n) for p in points)

    def _monotone(self, name: str, least: int, most: int) -> Any:
        down, up = getattr(self.down, name), getattr(self.up, name)
        return lambda x: _checked(down(x[least]), up(x[most]))

    def _erfc(self, x: Bounds) -> Bounds:
        """mpmath's, with guard bits and widened by a unit. MPFR's can take 100 times as long."""
        down, up = self.down, self.up
        if not -1e4 < x[0] <= x[1] < 1e4:
            return _checked(down.erfc(x[1]), up.erfc(x[0]))
        (_, low, low_exponent, _), (_, high, high_exponent, _) = (
            libmp.mpf_erfc(to_mpf(end)._mpf_, up.precision + 32) for end in x[::-1]
        )
        least, most = down.mul(low, down.exp2(low_exponent)), up.mul(high, up.exp2(high_exponent))
        return down.next_below(least), up.next_above(most)

    def _tail(self, x: Bounds) -> int:
        """±1 where erf x is so near it that much of the precision would cancel, and otherwise 0."""
        far = math.isqrt(self.up.precision) / 2
        return int(x[0] > far) - int(x[1] < -far)

    def _erf_rest(self, x: Bounds) -> Bounds:
        """erf x less its `_tail`."""
        side, erf, erfc = self._tail(x), self.operations["erf"], self.operations["erfc"]
        sign = self.number(Fraction(side)), self.number(Fraction(-side))
        rest: Bounds = self._multiply(sign[1], erfc(self._multiply(sign[0], x))) if side else erf(x)
        return rest

    def _gentle(self, name: str) -> Any:
        """One evaluation does for a function whose slope is at most 2, and erf is a slow one."""
        down, up = getattr(self.down, name), self.up

        def enclose(x: Bounds) -> Bounds:
            low, reach = down(x[0]), up.mul(2, up.sub(x[1], x[0]))
            high = low if x[0] == 0 else up.next_above(low)
            return self._add((low, high), (up.minus(reach), reach))

        return enclose


def _checked(low: Real, high: Real) -> Bounds:
    return (low, high) if low <= high else UNKNOWN


def _hull(x: Bounds, y: Bounds) -> Bounds:
    return UNKNOWN if x is UNKNOWN or y is UNKNOWN else (min(x[0], y[0]), max(x[1], y[1]))


def _if_negative(test: Bounds, then: Bounds, otherwise: Bounds) -> Bounds:
    if test is UNKNOWN:
        return UNKNOWN
    return then if test[1] < 0 else otherwise if test[0] >= 0 else _hull(then, otherwise)
