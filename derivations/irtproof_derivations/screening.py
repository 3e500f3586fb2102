"""Whether a definition gives probabilities, and which way they move with θ."""

from collections.abc import Iterator, Sequence
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy import Dummy, Expr, S, Symbol

from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, show

_POSITIVE = np.concatenate([np.arange(1, 256) / 32, np.geomspace(8, limits.MAGNITUDE, 120)])
_GRID = np.concatenate([-_POSITIVE[::-1], [0], _POSITIVE])
_BESIDE = np.array([-1, -0.1, -0.01, -0.001, 0, 0.001, 0.01, 0.1, 1])[:, None]
_ROUNDING = 1e-13
_DIGITS = 60
_NOISE = 1e-50
# SymPy simplifies by what was declared of a symbol, so a value must be as declared.
_DECLARED = {
    "positive": lambda x: x > 0,
    "negative": lambda x: x < 0,
    "nonnegative": lambda x: x >= 0,
    "nonpositive": lambda x: x <= 0,
    "nonzero": lambda x: x != 0,
    "integer": lambda x: x == int(x),
}


def refuse_for_all_parameters(P: Sequence[Expr], theta: Symbol) -> None:
    """Refuse a definition that is seen to leave [0, 1] whatever its parameters are."""
    real = {x: Dummy(real=True) for P_k in P for x in P_k.free_symbols if not x.is_real}
    for point in (S.Zero, *_centres(P, theta), theta):
        for k in reversed(range(len(P))):
            value = P[k].xreplace({theta: point})
            on_real_line = value.xreplace(real)
            if on_real_line.is_negative or (on_real_line - 1).is_positive:
                where = "at every θ" if point == theta else f"at θ = {point}"
                raise InputError(
                    f"P(X = {k}) is {value} {where}, which is outside [0, 1] whatever the"
                    " parameters are"
                )


def _centres(P: Sequence[Expr], theta: Symbol) -> list[Expr]:
    """Where a linear part such as θ − b or a θ + d is 0, and so where a curve changes most."""
    roots = set()
    for total in {total for P_k in P for total in P_k.atoms(sympy.Add)}:
        if total.is_polynomial(theta) and sympy.degree(total, theta) == 1:
            roots.add(-total.xreplace({theta: S.Zero}) / total.diff(theta))
    return sorted(roots, key=str)


class Screen:
    """Evaluates one item on a grid of θ in float64. What looks wrong is settled at 60 digits."""

    def __init__(
        self, P: Sequence[Expr], theta: Symbol, symbols: Sequence[Symbol], conditions: Sequence[Any]
    ) -> None:
        self._symbols = symbols
        self._declared = [
            (n, word)
            for n, x in enumerate(symbols)
            for word in _DECLARED
            if x.assumptions0.get(word)
        ]
        self._conditions = [(x, sympy.lambdify(symbols, x, dummify=True)) for x in conditions]
        self._centres = sympy.lambdify(symbols, _centres(P, theta), "scipy", dummify=True)
        self._floats, self._precise = (
            sympy.lambdify([theta, *symbols], list(P), module, dummify=True, cse=True)
            for module in ("scipy", "mpmath")
        )

    def direction(self, values: Sequence[Number]) -> int:
        """1 if every P(X ≥ k) rises on the grid, −1 if every one falls, and otherwise 0."""
        doubles = np.array(values, dtype=float)
        self._require_conditions(values, doubles)
        with np.errstate(all="ignore"):
            centres = np.array(self._centres(*doubles), dtype=float)
            beside = centres[abs(centres) <= limits.MAGNITUDE] + _BESIDE
            theta = np.sort(np.concatenate([_GRID, beside.ravel()]), kind="stable")
            P = np.array(np.broadcast_arrays(*self._floats(theta, *doubles), theta)[:-1])
            P = np.where(P.imag == 0, P.real, np.nan) if np.iscomplexobj(P) else P
            finite = np.isfinite(P.sum(axis=0))
        for point in _suspects(theta, P, finite):
            self._require_probabilities(float(point), values)
        if not finite.any():
            raise InputError("the probabilities overflow float64 at every θ")
        P = P[:, finite]
        if not (occurs := P.any(axis=1)).all():
            raise InputError(
                f"P(X = {occurs.argmin()}) is 0 at every θ, so that score cannot occur"
            )
        at_least = P[:0:-1].cumsum(axis=0)
        falls = (np.maximum.accumulate(at_least, axis=1) - at_least).max() > _ROUNDING
        rises = (at_least - np.minimum.accumulate(at_least, axis=1)).max() > _ROUNDING
        return int(rises) - int(falls)

    def _require_conditions(self, values: Sequence[Number], doubles: Any) -> None:
        for n, word in self._declared:
            if not _DECLARED[word](values[n]):
                must = "an integer" if word == "integer" else word
                raise InputError(f"{self._symbols[n]} must be {must}; got {show(values[n])}")
        for condition, holds in self._conditions:
            if not holds(*doubles):
                named = zip(self._symbols, values, strict=True)
                got = ", ".join(f"{x} = {show(value)}" for x, value in named if condition.has(x))
                raise InputError(f"the model needs {condition}; got {got}")

    def _require_probabilities(self, theta: float, values: Sequence[Number]) -> None:
        with mpmath.workdps(_DIGITS):
            exact = (mpmath.fdiv(*x.as_integer_ratio()) for x in (theta, *values))
            try:
                P = [mpmath.mpf(P_k) for P_k in self._precise(*exact)]
            except (ArithmeticError, TypeError, ValueError):
                P = [mpmath.nan]
            if any(map(mpmath.isnan, P)):
                raise InputError(f"the probabilities are undefined at θ = {theta:g}")
            for k in reversed(range(len(P))):
                if (excess := max(-P[k], P[k] - 1)) > _NOISE:
                    shown = mpmath.nstr(P[k], 6)
                    shown = f"1 + {mpmath.nstr(excess, 3)}" if shown == "1.0" else shown
                    raise InputError(f"P(X = {k}) is {shown} at θ = {theta:g}, outside [0, 1]")
            if abs(sum(P) - 1) > _NOISE:
                total = mpmath.nstr(sum(P), 15)
                raise InputError(f"the probabilities sum to {total}, not 1, at θ = {theta:g}")


def _suspects(theta: Any, P: Any, finite: Any) -> Iterator[float]:
    """For each sign of trouble, the θ nearest to 0 that shows it. It may be float64's own doing."""
    lowest = P.min(axis=0)
    with np.errstate(all="ignore"):
        plainly = (lowest < -_ROUNDING) | (abs(P.sum(axis=0) - 1) > _ROUNDING)
    for signs in (plainly, ~finite & (theta >= 0), ~finite & (theta < 0), lowest < 0):
        if signs.any():
            yield theta[signs][abs(theta[signs]).argmin()]
