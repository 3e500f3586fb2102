"""Whether two formulas are equal: by proof, by counterexample, or unknown."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, cast

import sympy
from gmpy2 import mpfr
from sympy import Expr, Rational, Symbol
from sympy.codegen.cfunctions import expm1, log1p

from irtproof_derivations.proof.algebra import vanishes
from irtproof_derivations.proof.enclosure import Enclosure, enclose

POINTS = 40
_QUICK_BITS, _MOST_BITS = 256, 1536
_AGREEMENT = 1e-30


class Comparison(NamedTuple):
    """`points` counts where both sides were real and agreed. `values` are where they differ."""

    verdict: Literal["proved", "different", "unknown"]
    points: int
    counterexample: Mapping[str, float] | None = None
    values: tuple[float, float] | None = None
    difference: str | None = None


def compare(left: Expr, right: Expr, declared: Mapping[Symbol, Expr] | None = None) -> Comparison:
    """Compare wherever both sides are defined.

    In a counterexample, each value of `declared` meets the assumptions of its symbol.
    """
    meanings = (declared or {}).items()
    variables = left.free_symbols.union(right.free_symbols, *(e.free_symbols for _, e in meanings))
    points = [
        point
        for point in sample_points(sorted(variables, key=str))
        if all(sympy.check_assumptions(e.xreplace(point), x) for x, e in meanings)
    ]
    found = _at_points(left, right, points, _QUICK_BITS)
    if found.verdict == "different":
        return found
    proved = _is_zero(left - right)
    if not (proved and found.points):
        found = _at_points(left, right, points, _MOST_BITS)
    # With no point at which both are defined, a proof would say nothing.
    if proved and found.points and found.verdict == "unknown":
        return Comparison("proved", found.points)
    return found


def _at_points(
    left: Expr, right: Expr, points: Sequence[Mapping[Symbol, Rational]], bits: int
) -> Comparison:
    """Different only where the bounds on the difference exclude 0."""
    difference = sympy.Add(left, sympy.Mul(-1, right, evaluate=False), evaluate=False)
    agreed = 0
    for point in points:
        gap = enclose(difference, point, bits)
        if gap is None:
            continue
        if gap.lower <= 0 <= gap.upper:
            agreed += gap.upper - gap.lower < _AGREEMENT
            continue
        x, y, gap = (
            cast(Enclosure, enclose(part, point, _MOST_BITS)) for part in (left, right, difference)
        )
        where = {symbol.name: float(value) for symbol, value in point.items()}
        values = float(mpfr(x.lower)), float(mpfr(y.lower))
        return Comparison("different", agreed, where, values, f"{mpfr(gap.lower):.3g}")
    return Comparison("unknown", agreed)


def _is_zero(expression: Expr) -> bool:
    """A choice is proved arm by arm, whatever its conditions are."""
    choices = sorted(expression.atoms(sympy.Piecewise), key=sympy.default_sort_key)
    if choices:
        return all(_is_zero(expression.xreplace({choices[0]: arm})) for arm, _ in choices[0].args)
    return vanishes(_in_exponentials(expression), across_cuts=True)


def _in_exponentials(expression: Expr) -> Expr:
    functions = sympy.functions.elementary
    periodic = (
        functions.trigonometric.TrigonometricFunction,
        functions.hyperbolic.HyperbolicFunction,
    )
    # Min and Max refuse an argument that is written with i.
    kept = {part: sympy.Dummy(real=True) for part in expression.atoms(sympy.Min, sympy.Max)}
    expression = expression.xreplace(kept).rewrite(sympy.erfc, sympy.erf).rewrite(log1p, sympy.log)
    return expression.rewrite(*periodic, expm1, sympy.exp)


def sample_points(variables: list[Symbol]) -> Iterator[dict[Symbol, Rational]]:
    """Short decimals that meet the variables' assumptions.

    The first half lie in (0, 1) and rise in alphabetical order, so that they make a legal item:
    c below d, and thresholds in order. The rest have either sign.
    """
    generator = random.Random(0)
    grid = 10 ** max(2, 1 + len(str(len(variables))))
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
