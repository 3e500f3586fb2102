"""Bounds on a formula's value at a point, from MPFR's correctly rounded functions.

SymPy's `evalf` can lose every digit to cancellation and not say so. Bounds only widen.
"""

import operator
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any, NamedTuple

import gmpy2
import sympy
from gmpy2 import mpfr, mpq
from sympy import Expr, Rational, S
from sympy.codegen.cfunctions import expm1, log1p

_EXACT_POWER = 1000
_SAME_NAME = "exp log erf sinh tanh asinh acosh atanh asin acos atan floor"
_MONOTONE = {getattr(sympy, name): name for name in _SAME_NAME.split()}
_MONOTONE |= {expm1: "expm1", log1p: "log1p"}
_IN_OTHER_TERMS: dict[type, Callable[[Expr], Expr]] = {
    sympy.tan: lambda x: sympy.sin(x) / sympy.cos(x),
    sympy.cot: lambda x: sympy.cos(x) / sympy.sin(x),
    sympy.sec: lambda x: 1 / sympy.cos(x),
    sympy.csc: lambda x: 1 / sympy.sin(x),
    sympy.cosh: lambda x: (sympy.exp(x) + sympy.exp(-x)) / 2,
    sympy.coth: lambda x: 1 / sympy.tanh(x),
    sympy.sech: lambda x: 1 / sympy.cosh(x),
    sympy.csch: lambda x: 1 / sympy.sinh(x),
    sympy.erfc: lambda x: 1 - sympy.erf(x),  # MPFR's own can take seconds
    sympy.ceiling: lambda x: -sympy.floor(-x, evaluate=False),
}


class Enclosure(NamedTuple):
    """The ends are one rational for as long as the value is known exactly."""

    lower: Any
    upper: Any

    @property
    def is_exact(self) -> bool:
        return isinstance(self.lower, mpq)

    @property
    def sign(self) -> int:
        if self.lower <= 0 <= self.upper and self.lower != self.upper:
            raise ArithmeticError("the sign is not known")
        return int(gmpy2.sign(self.lower))


def enclose(expression: Expr, point: Mapping[Expr, Rational], bits: int) -> Enclosure | None:
    """None unless every part of the formula is shown to be real and finite at the point."""
    try:
        return _Evaluator(point, bits).value(expression)
    except ArithmeticError:
        return None


def _exactly(number: Rational) -> Enclosure:
    return Enclosure(*[mpq(number.p, number.q)] * 2)


class _Evaluator:
    def __init__(self, point: Mapping[Expr, Rational], bits: int) -> None:
        self.point = point
        self.down = gmpy2.context(precision=bits, round=gmpy2.RoundDown)
        self.up = gmpy2.context(precision=bits, round=gmpy2.RoundUp)
        self.value = cache(self._value)

    def _value(self, part: Expr) -> Enclosure:
        part = self.point.get(part, part)
        if part.is_Rational:
            return _exactly(part)
        if part is S.Pi:
            return Enclosure(self.down.const_pi(), self.up.const_pi())
        if part is S.Exp1:
            return self._at_corners("exp", _exactly(S.One))
        if part.is_Add or part.is_Mul:
            operation = "add" if part.is_Add else "mul"
            return reduce(lambda x, y: self._combined(operation, x, y), map(self.value, part.args))
        if part.is_Pow:
            return self._power(self.value(part.base), self.value(part.exp))
        if isinstance(part, sympy.Piecewise):
            for arm, condition in part.args:
                if self._holds(condition):
                    return self.value(arm)
        elif isinstance(part, sympy.Function | sympy.Min | sympy.Max):
            return self._function(part, *map(self.value, part.args))
        raise ArithmeticError(f"no bounds for {part.func}")

    def _function(self, call: Expr, *arguments: Enclosure) -> Enclosure:
        x, function = arguments[0], call.func
        if function in _MONOTONE:
            return self._at_corners(_MONOTONE[function], x)
        if function in _IN_OTHER_TERMS:
            return self.value(_IN_OTHER_TERMS[function](call.args[0]))
        if function in (sympy.sin, sympy.cos):
            return self._wave(function.__name__, x)
        if all(argument.is_exact for argument in arguments):
            exact = function(*(Rational(*end.as_integer_ratio()) for end, _ in arguments))
            if exact.is_Rational:
                return _exactly(exact)
        if function is sympy.Abs:
            return self._absolute(x)
        if function in (sympy.sign, sympy.Heaviside):
            return self.value(function(x.sign, *call.args[1:]))
        if function in (sympy.Min, sympy.Max):
            ends = zip(*map(self._rounded, arguments), strict=True)
            return Enclosure(*map(min if function is sympy.Min else max, ends))
        raise ArithmeticError(f"no bounds for {function}")

    def _holds(self, condition: Any) -> bool:
        if isinstance(condition, sympy.Rel):
            difference = self._combined("sub", *map(self.value, condition.args))
            return bool(condition.func(difference.sign, 0))
        if isinstance(condition, sympy.And | sympy.Or | sympy.Not | sympy.ITE):
            return bool(condition.func(*map(self._holds, condition.args)))
        if condition is S.true or condition is S.false:
            return bool(condition)
        raise ArithmeticError(f"cannot decide {condition}")

    def _rounded(self, x: Enclosure) -> Enclosure:
        if not x.is_exact:
            return x
        return Enclosure(mpfr(x.lower, 0, self.down), mpfr(x.upper, 0, self.up))

    def _at_corners(self, name: str, x: Enclosure, y: Enclosure | None = None) -> Enclosure:
        """The range of a function that is monotone in each argument."""
        corners: list[tuple[Any, ...]] = [(end,) for end in self._rounded(x)]
        if y is not None:
            corners = [(*corner, end) for corner in corners for end in self._rounded(y)]
        lower = [getattr(self.down, name)(*corner) for corner in corners]
        upper = [getattr(self.up, name)(*corner) for corner in corners]
        if not all(map(gmpy2.is_finite, lower + upper)):
            raise ArithmeticError(f"{name} may not be real and finite")
        return Enclosure(min(lower), max(upper))

    def _combined(self, name: str, x: Enclosure, y: Enclosure) -> Enclosure:
        if x.is_exact and y.is_exact:
            return Enclosure(*[getattr(operator, name)(x.lower, y.lower)] * 2)
        return self._at_corners(name, x, y)

    def _absolute(self, x: Enclosure) -> Enclosure:
        lower, upper = self._rounded(x)
        return Enclosure(
            max(lower, self.down.minus(upper), mpfr(0)), max(upper, self.up.minus(lower))
        )

    def _power(self, base: Enclosure, exponent: Enclosure) -> Enclosure:
        n = exponent.lower
        if n <= 0 and not base.sign:
            raise ZeroDivisionError
        if not exponent.is_exact or n.denominator != 1:
            if base.lower < 0:
                raise ArithmeticError("the power may not be real")
        elif base.is_exact and abs(n) <= _EXACT_POWER:
            return Enclosure(*[base.lower ** int(n)] * 2)
        elif n.numerator.bit_length() > self.down.precision:
            raise OverflowError
        elif n.numerator % 2 == 0:
            base = self._absolute(base)
        return self._at_corners("pow", base, exponent)

    def _wave(self, name: str, x: Enclosure) -> Enclosure:
        """A sine or cosine moves no further than its argument does."""
        lower, upper = self._rounded(x)
        width = self.up.sub(upper, lower)
        if width > 2:
            return Enclosure(mpfr(-1), mpfr(1))
        start = self._at_corners(name, Enclosure(lower, lower))
        return Enclosure(self.down.sub(start.lower, width), self.up.add(start.upper, width))
