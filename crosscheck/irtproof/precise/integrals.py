"""Integrals of several functions at once, each to its own relative error, on MPFR."""

import math
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import (
    GUARD_BITS,
    Real,
    Reals,
    UnconfirmedError,
    bits_to_write,
    exact,
    mpfr,
    to_mpfr,
)
from irtproof.precise.definitions import Model
from irtproof.precise.polygon import Polygon, polygon_of
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import (
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)

Integrand: TypeAlias = Callable[[Real], Sequence[Real] | Reals]
End: TypeAlias = Fraction | float
"""An exact value of θ, or ±inf."""

MOST_PANELS = 2_000
PANEL_SDS = 4
# With S the highest summed score and d the digits: the most S d², which goes with the time that the
# items' probabilities take, and the most S² d, which goes with that of the score's distribution.
MOST_ITEM_WORK = 10**7
MOST_SCORE_WORK = 10**8


class _Panel(NamedTuple):
    low: Real
    high: Real
    value: Reals
    size: Reals
    error: Reals


def integrate(f: Integrand, ends: Sequence[Real], goal: int) -> Reals:
    """∫ f from the first of `ends` to the last. f must be smooth between each two."""
    panel = partial(_panel, f, goal)
    return _value(_refined(panel, [panel(*pair) for pair in pairwise(ends)], goal))


def expectation(
    population: Population, f: Integrand, goal: int, low: End = -math.inf, high: End = math.inf
) -> Real:
    """E[f(θ); low ≤ θ < high], for an f that is smooth there and grows no faster than θ²."""
    if isinstance(population, Normal):
        return _normal_expectation(population, f, goal, low, high)
    if isinstance(population, Density):
        return _polygon_expectation(polygon_of(population), f, goal, low, high)
    if not isinstance(population, Discrete):
        refuse_population(population)
    return sum(np.multiply(f(to_mpfr(x)), to_mpfr(w)) for x, w in shares(population, low, high))


def require_feasible(bank: Bank, population: Population, digits: int) -> None:
    """Refuse an integral of the summed score's distribution that would take hours."""
    score = bank.max_score
    most = min(math.isqrt(MOST_ITEM_WORK // score), MOST_SCORE_WORK // score**2)
    if digits > most and not isinstance(population, Discrete):
        fewer = f"ask for at most {most:,} digits, or " if most >= sys.float_info.dig else ""
        raise InputError(
            f"averaging {score + 1:,} summed scores over the population to {digits:,} digits could"
            f" take hours; {fewer}use the fast route, without digits"
        )


def shares(population: Discrete, low: End, high: End) -> list[tuple[Fraction, Fraction]]:
    """The nodes with low ≤ θ < high, each with its probability."""
    nodes, weights = map(exact, population.nodes), list(map(exact, population.weights))
    total = sum(weights)
    return [(x, w / total) for x, w in zip(nodes, weights, strict=True) if low <= x < high]


def moment_depth(population: Population, models: Sequence[Model], bits: int) -> int:
    """Below 2^−depth a mean or a variance in this population is taken to be 0.

    That is twice the bits asked for, beyond the least that a response pattern's probability, a
    weight or the population's spread can make it.
    """
    if isinstance(population, Normal):
        points, own = [population.mean], 2 * abs(math.log2(population.sd))
    elif isinstance(population, Discrete | Density):
        points = [min(population.nodes), max(population.nodes)]
        own = 4 * bits_to_write([*population.nodes, *population.weights])
    else:
        refuse_population(population)
    losses = (max(model.loss(float(x)) for x in points) - GUARD_BITS for model in models)
    return 2 * bits + math.ceil(own) + sum(losses)


def normal_above(z: Real) -> Real:
    return gmpy2.erfc(z / gmpy2.sqrt(2)) / 2


def _normal_expectation(normal: Normal, f: Integrand, goal: int, low: End, high: End) -> Real:
    mean, sd = to_mpfr(normal.mean), to_mpfr(normal.sd)
    first, last = ((gmpy2.mpfr(end) - mean) / sd for end in (low, high))

    def weighted(z: Real) -> Real:
        return np.array(f(mean + sd * z), dtype=object) * gmpy2.exp(-z * z / 2)

    panel = partial(_panel, weighted, goal)

    def panels(start: int, stop: int) -> list[_Panel]:
        ends = [min(max(gmpy2.mpfr(z), first), last) for z in range(start, stop + 1, PANEL_SDS)]
        return [panel(a, b) for a, b in pairwise(ends) if a < b]

    def reach(size: Real) -> int:
        """A z beyond which the density is too small to matter to an integral of this size."""
        z = math.sqrt(2 * math.log(2) * (goal + GUARD_BITS - min(0, gmpy2.log2(size))))
        return PANEL_SDS * math.ceil(z / PANEL_SDS)

    inner = reach(gmpy2.exp(-(max(first, -last, 0) ** 2) / 2))
    found = _refined(panel, panels(-inner, inner), goal)
    sizes = np.sum([panel.size for panel in found], axis=0)
    outer = reach(min(filter(None, sizes), default=1))
    found = _refined(panel, panels(-outer, -inner) + found + panels(inner, outer), goal)
    return _value(found) / gmpy2.sqrt(2 * gmpy2.const_pi())


def _polygon_expectation(polygon: Polygon, f: Integrand, goal: int, low: End, high: End) -> Real:
    """The density times the polynomial through f is integrated exactly, so knots cost no more f."""
    if polygon.below(low) >= polygon.below(high):
        return 0

    def panel(start: Fraction, stop: Fraction) -> _Panel:
        n = _intervals(goal)
        if polygon.below(start) == polygon.below(stop):
            return _Panel(start, stop, *(0 * whole.size,) * 3)
        moments = polygon.chebyshev_moments(start, stop, n, goal + GUARD_BITS)
        rules = _weights(moments, goal), _weights(moments[: n // 2 + 1], goal)
        return _by_rules(f, goal, start, stop, *rules)

    whole: _Panel = panel(
        Fraction(max(low, polygon.knots[0])), Fraction(min(high, polygon.knots[-1]))
    )
    return _value(_refined(panel, [whole], goal))


def _value(panels: list[_Panel]) -> Reals:
    total: Reals = np.sum([panel.value for panel in panels], axis=0)
    return total


def _refined(
    new_panel: Callable[[Real, Real], _Panel], panels: list[_Panel], goal: int
) -> list[_Panel]:
    """Halve panels until the rule of half the nodes has two thirds of the bits on each.

    The whole rule has about twice as many as that one. Callers confirm it at a second goal.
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


def _intervals(goal: int) -> int:
    return 4 * math.ceil(goal / 6)


def _panel(f: Integrand, goal: int, low: Real, high: Real) -> _Panel:
    n, half = _intervals(goal), (high - low) / 2
    rules = _clenshaw_curtis(n, goal) * half, _clenshaw_curtis(n // 2, goal) * half
    return _by_rules(f, goal, low, high, *rules)


def _by_rules(f: Integrand, goal: int, low: Real, high: Real, fine: Reals, coarse: Reals) -> _Panel:
    """`fine` weighs f at the nodes cos(kπ/n) of the panel, and `coarse` at every other one."""
    n = len(fine) - 1
    middle, half = to_mpfr((low + high) / 2), to_mpfr((high - low) / 2)
    values = np.array([f(middle + half * x) for x in _cosines(n, goal)[: n + 1]], dtype=object)
    value = fine @ values
    return _Panel(low, high, value, abs(fine @ abs(values)), abs(value - coarse @ values[::2]))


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
