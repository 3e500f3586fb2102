"""Whether two formulas are equal: by proof, by counterexample, or unknown."""

import random
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import sympy
from sympy import Expr, Rational, Symbol

from irtproof_derivations.proof.algebra import vanishes

POINTS = 40
_DIGITS = 50


class Comparison(NamedTuple):
    """`points` counts where both sides were real and agreed. `values` are where they differ."""

    verdict: Literal["proved", "different", "unknown"]
    points: int
    counterexample: Mapping[str, float] | None = None
    values: tuple[float, float] | None = None


def compare(left: Expr, right: Expr) -> Comparison:
    """Compare wherever both sides are defined and real."""
    agreed = 0
    for point in sample_points(sorted(left.free_symbols | right.free_symbols, key=str)):
        x, y = (side.xreplace(point).evalf(_DIGITS) for side in (left, right))
        if not (x.is_Number and y.is_Number and x.is_finite and y.is_finite):
            continue
        # A value that cancels to 0 comes out as noise with no precision.
        if abs(x - y) > max(abs(x), abs(y), 1e-60) * 1e-40:
            where = {symbol.name: float(value) for symbol, value in point.items()}
            return Comparison("different", agreed, where, (float(x), float(y)))
        agreed += 1
    proved = agreed > 0 and vanishes(_in_exponentials(left - right))
    return Comparison("proved" if proved else "unknown", agreed)


def _in_exponentials(expression: Expr) -> Expr:
    functions = sympy.functions.elementary
    periodic = (
        functions.trigonometric.TrigonometricFunction,
        functions.hyperbolic.HyperbolicFunction,
    )
    return expression.rewrite(sympy.erfc, sympy.erf).rewrite(*periodic, sympy.exp)


def sample_points(variables: list[Symbol]) -> Iterator[dict[Symbol, Rational]]:
    """Short decimals that meet the variables' assumptions.

    The first half lie in (0, 1) and rise in alphabetical order, so that they make a legal item:
    c below d, and thresholds in order. The rest have either sign.
    """
    generator = random.Random(0)
    grid = max(100, 10 * len(variables))
    for trial in range(POINTS):
        if trial < POINTS // 2:
            numerators = sorted(generator.sample(range(1, grid), len(variables)))
        else:
            numerators = generator.sample(range(-8 * grid, 8 * grid), len(variables))
        values = (
            _admissible(x, Rational(n, grid)) for x, n in zip(variables, numerators, strict=True)
        )
        point = dict(zip(variables, values, strict=True))
        if all(sympy.check_assumptions(value, x) for x, value in point.items()):
            yield point


def _admissible(variable: Symbol, value: Rational) -> Rational:
    if variable.is_integer:
        value = sympy.ceiling(10 * value)
    if variable.is_nonpositive:
        return -abs(value)
    return abs(value) if variable.is_nonnegative else value
