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
    """Over low to high: ∫ f, ∫ |f|, and the error of a rule of half the order."""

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

    On a smooth f, doubling the order squares the relative error. So the full rule is wrong by about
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
    """By Gauss-Lobatto, which samples the ends, so a step just inside one is seen.

    The rule is exact to twice the `degree`. f's highest Legendre terms stand for the error at half
    of that.
    """
    nodes, weights, highest = _lobatto(degree(goal), goal)
    values, half = _sampled(f, low, high, nodes), (high - low) / 2
    error = abs(highest @ values).sum(axis=0)
    return Panel(low, high, weights @ values * half, weights @ abs(values) * half, error * half)


def weighted_panel(f: Integrand, goal: int, low: Real, high: Real, moments: Reals) -> Panel:
    """For ∫ f w, given the integrals of w times each Chebyshev polynomial up to the `degree`."""
    n = degree(goal)
    fine, coarse = _weights(moments, goal), _weights(moments[: n // 2 + 1], goal)
    values = _sampled(f, low, high, _cosines(n, goal)[: n + 1])
    value = fine @ values
    return Panel(low, high, value, abs(fine @ abs(values)), abs(value - coarse @ values[::2]))


def _sampled(f: Integrand, low: Real, high: Real, nodes: Reals) -> Reals:
    middle, half = to_mpfr((low + high) / 2), to_mpfr((high - low) / 2)
    return np.array([f(middle + half * x) for x in nodes], dtype=object)


@lru_cache(maxsize=32)
def _lobatto(n: int, goal: int) -> tuple[Reals, Reals, Reals]:
    """For an even n: the roots of (1 − x²) P′_n, their weights, and those times P_n−1 and P_n."""

    def newton(x: Real) -> tuple[Real, Real, Real]:
        before, P = x**0, x
        for k in range(1, n):
            xP = x * P
            before, P = P, xP + (xP - before) * k / (k + 1)
        return (x * P - before) / ((n + 1) * P), before, P

    x = np.sin(np.arange(n // 2 + 1) * np.pi / n)
    for _ in range(6):
        x -= newton(x)[0]
    with mpfr(goal + 2 * GUARD_BITS):
        x = np.array(list(map(gmpy2.mpfr, x)))
        step, before, P = newton(x)
        while max(abs(step)) > gmpy2.exp2(-goal - GUARD_BITS):
            x -= step
            step, before, P = newton(x)
        x, before, P = np.hstack([np.array([-x, -before, P])[:, :0:-1], [x, before, P]])
        weights = 2 / (n * (n + 1) * P * P)
        return x, weights, np.array([weights * before, weights * P])


@lru_cache(maxsize=32)
def _cosines(n: int, goal: int) -> Reals:
    with mpfr(goal + GUARD_BITS):
        return np.array([gmpy2.cos(gmpy2.const_pi() * k / n) for k in range(2 * n)])


def _weights(moments: Reals, goal: int) -> Reals:
    """The weights at cos(kπ/n) that give T_0, ..., T_n these integrals."""
    n, (used,) = len(moments) - 1, np.nonzero(moments)
    halved = np.array([2, *[1] * (n - 1), 2], dtype=object)
    cosines = _cosines(n, goal)[np.outer(np.arange(n + 1), used) % (2 * n)]
    weights: Reals = cosines @ (moments[used] / halved[used]) * 2 / n / halved
    return weights
