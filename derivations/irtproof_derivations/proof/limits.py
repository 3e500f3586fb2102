"""Limits that hold for every value of the parameters.

SymPy's hold for most: it gives 1 for (a x + 1) / (a x + 2) as x grows, though a may be 0.
A limit that is not established here is NaN, of which nothing can be proved.
"""

from collections.abc import Mapping
from functools import lru_cache

import sympy
from sympy import Expr, S

from irtproof_derivations.proof.algebra import ANY_SIGN, Signs, is_real, signs, vanishes


def limit(function: Expr, variable: Expr, point: Expr, assumed: Mapping[Expr, Expr]) -> Expr:
    if point.is_infinite:
        return _far(sympy.powsimp(function, combine="exp"), variable, point, assumed)
    numerator, denominator = _near(function, variable, point)
    return S.NaN if 0 in _signs(denominator, assumed) else numerator / denominator


def _signs(expression: Expr, assumed: Mapping[Expr, Expr]) -> Signs:
    value = expression.xreplace(assumed)
    return signs(value) if is_real(value) else ANY_SIGN


def _far(function: Expr, variable: Expr, end: Expr, assumed: Mapping[Expr, Expr]) -> Expr:
    """The limit of a rational function of exponentials, taken part by part."""
    if not function.has(variable):
        return function
    if isinstance(function, sympy.exp):
        slope = function.exp.diff(variable) * sympy.sign(end)
        if slope.has(variable) or _signs(slope, assumed) not in ({1}, {-1}):
            return S.NaN
        return S.Infinity if _signs(slope, assumed) == {1} else S.Zero
    parts = [_far(part, variable, end, assumed) for part in function.args]
    if S.NaN in parts:
        return S.NaN
    if function.is_Add:
        return S.Infinity if S.Infinity in parts else sympy.Add(*parts)
    if function.is_Mul and S.Infinity not in parts:
        return sympy.Mul(*parts)
    if function.is_Pow and function.exp.is_Integer:
        base = parts[0]
        if function.exp > 0 or base is S.Infinity or 0 not in _signs(base, assumed):
            return base**function.exp
    return S.NaN


@lru_cache(maxsize=256)
def _near(function: Expr, variable: Expr, point: Expr) -> tuple[Expr, Expr]:
    """A numerator and denominator by L'Hôpital's rule, which needs both to be smooth."""
    quotient = sympy.together(function).as_numer_denom()
    if all(_is_entire(part, variable) for part in quotient):
        for _ in range(8):
            numerator, denominator = (part.subs(variable, point) for part in quotient)
            if not (vanishes(numerator) and vanishes(denominator)):
                return numerator, denominator
            quotient = [part.diff(variable) for part in quotient]
    return S.NaN, S.Zero


def _is_entire(part: Expr, variable: Expr) -> bool:
    if part == variable or not part.has(variable):
        return True
    whole_power = part.is_Pow and part.exp.is_Integer and part.exp > 0
    smooth = part.is_Add or part.is_Mul or whole_power or isinstance(part, sympy.exp | sympy.erf)
    return bool(smooth) and all(_is_entire(inner, variable) for inner in part.args)
