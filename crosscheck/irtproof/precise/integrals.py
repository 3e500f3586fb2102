"""Integrals of several functions at once, each to its own relative error, on MPFR."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import GUARD_BITS, Real, Reals, UnconfirmedError, mpfr, to_mpfr

Integrand: TypeAlias = Callable[[Real], Sequence[Real] | Reals]
End: TypeAlias = Fraction | float
"""An exact value of θ, or ±inf."""

MOST_PANELS = 2_000


class Panel(NamedTuple):
    """Over low to high: ∫ f, ∫ |f|, and how far the rule of half the nodes is from the first."""

    low: Real
    high: Real
    value: Reals
    size: Reals
    error: Reals


NewPanel: TypeAlias = Callable[[Real, Real], Panel]


def integrate(f: Integrand, ends: Sequence[Real], goal: int) -> Reals:
    """∫ f from the first of `ends` to the last. f must be smooth between each two."""
    panel = partial(plain_panel, f, goal)
    return total(panel, [panel(*pair) for pair in pairwise(ends)], goal)


def normal_above(z: Real) -> Real:
    return gmpy2.erfc(z / gmpy2.sqrt(2)) / 2


def total(new_panel: NewPanel, panels: list[Panel], goal: int) -> Reals:
    value: Reals = np.sum([panel.value for panel in refined(new_panel, panels, goal)], axis=0)
    return value


def refined(new_panel: NewPanel, panels: list[Panel], goal: int) -> list[Panel]:
    """Halve panels until each one's `error` is at most 2^−(2 goal/3) of the whole ∫ |f|.

    On a smooth f, doubling the nodes squares the relative error. So the full rule is wrong by about
    2^−(4 goal/3), which is below 2^−goal. That is no proof: callers confirm it at a second goal.
    """
    while len(panels) <= MOST_PANELS:
        allowed = np.sum([panel.size for panel in panels], axis=0) * gmpy2.exp2(-2 * goal // 3)
        rough = [bool((panel.error > allowed).any()) for panel in panels]
        if not any(rough):
            return panels
        before, panels = panels, []
        for panel, is_rough in zip(before, rough, strict=True):
            halves = pairwise((panel.low, (panel.low + panel.high) / 2, panel.high))
            panels += [new_panel(*half) for half in halves] if is_rough else [panel]
    raise UnconfirmedError(f"an integral had not converged on {MOST_PANELS:,} panels")


def degree(goal: int) -> int:
    """Of the polynomial through f on a panel: two nodes to three bits, and even when halved."""
    return 4 * math.ceil(goal / 6)


def plain_panel(f: Integrand, goal: int, low: Real, high: Real) -> Panel:
    n, half = degree(goal), (high - low) / 2
    rules = _clenshaw_curtis(n, goal) * half, _clenshaw_curtis(n // 2, goal) * half
    return _by_rules(f, goal, low, high, *rules)


def weighted_panel(f: Integrand, goal: int, low: Real, high: Real, moments: Reals) -> Panel:
    """For ∫ f w, given the integrals of w times each Chebyshev polynomial up to the `degree`."""
    rules = _weights(moments, goal), _weights(moments[: degree(goal) // 2 + 1], goal)
    return _by_rules(f, goal, low, high, *rules)


def _by_rules(f: Integrand, goal: int, low: Real, high: Real, fine: Reals, coarse: Reals) -> Panel:
    """`fine` weighs f at the nodes cos(kπ/n) of the panel, and `coarse` at every other one."""
    n = len(fine) - 1
    middle, half = to_mpfr((low + high) / 2), to_mpfr((high - low) / 2)
    values = np.array([f(middle + half * x) for x in _cosines(n, goal)[: n + 1]], dtype=object)
    value = fine @ values
    return Panel(low, high, value, abs(fine @ abs(values)), abs(value - coarse @ values[::2]))


@lru_cache(maxsize=32)
def _cosines(n: int, goal: int) -> Reals:
    with mpfr(goal + GUARD_BITS):
        return np.array([gmpy2.cos(gmpy2.const_pi() * k / n) for k in range(2 * n)])


@lru_cache(maxsize=32)
def _clenshaw_curtis(n: int, goal: int) -> Reals:
    """The weights for ∫ f on [−1, 1]."""
    with mpfr(goal + GUARD_BITS):
        moments = [0 if j % 2 else gmpy2.mpfr(2) / (1 - j * j) for j in range(n + 1)]
        return _weights(np.array(moments), goal)


def _weights(moments: Reals, goal: int) -> Reals:
    """The weights at cos(kπ/n) that give T_0, ..., T_n these integrals."""
    n, (used,) = len(moments) - 1, np.nonzero(moments)
    halved = np.array([2, *[1] * (n - 1), 2], dtype=object)
    cosines = _cosines(n, goal)[np.outer(np.arange(n + 1), used) % (2 * n)]
    weights: Reals = cosines @ (moments[used] / halved[used]) * 2 / n / halved
    return weights
