"""Interval arithmetic on MPFR, which rounds each of its functions correctly in either direction.

mpmath's intervals lack erf and the inverse functions. Too small a value is [0, the least number].
"""

from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import gmpy2

from irtproof.precise.arithmetic import Real

Bounds: TypeAlias = tuple[Real, Real]

UNKNOWN: Bounds = (gmpy2.nan(), gmpy2.nan())
RISING = ("exp", "expm1", "log", "log1p", "erf", "sinh", "tanh", "asin", "atan", "asinh", "atanh")
FALLING = ("erfc", "acos")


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
            **{name: self._wave(name) for name in ("sin", "cos")},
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

    def _wave(self, name: str) -> Any:
        """A function whose slope is at most 1."""
        at_a_point = self._monotone(name, 0, 0)

        def enclose(x: Bounds) -> Bounds:
            width = self.up.sub(x[1], x[0])
            return self._add(at_a_point(x), (self.down.minus(width), width))

        return enclose


def _checked(low: Real, high: Real) -> Bounds:
    return (low, high) if low <= high else UNKNOWN


def _hull(x: Bounds, y: Bounds) -> Bounds:
    return UNKNOWN if x is UNKNOWN or y is UNKNOWN else (min(x[0], y[0]), max(x[1], y[1]))


def _if_negative(test: Bounds, then: Bounds, otherwise: Bounds) -> Bounds:
    if test is UNKNOWN:
        return UNKNOWN
    return then if test[1] < 0 else otherwise if test[0] >= 0 else _hull(then, otherwise)
