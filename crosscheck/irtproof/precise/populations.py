"""One record for each kind of population: its masses and its expectations."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import gmpy2
import numpy as np

from irtproof.precise import integrals
from irtproof.precise.arithmetic import GUARD_BITS, Real, bits_to_write, exact, to_mpfr
from irtproof.precise.definitions import Model
from irtproof.precise.integrals import End, Integrand, Panel, normal_above
from irtproof.precise.polygon import polygon_of
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.continuous import Continuous
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import (
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)

PANEL_SDS = 4
# With S the highest summed score and d the digits, the time to average over a population grows as
# S d² for the items' probabilities and as S² d for their convolution. These cap the two products.
MOST_ITEM_WORK = 10**7
MOST_SCORE_WORK = 10**8


class Distribution(ABC):
    """What the precise route needs of a population. Methods work at MPFR's present precision."""

    is_continuous = True
    normal: Normal | None = None
    """Its parameters, if it is normal."""
    landmarks: Sequence[Number]
    """The θ between which, or around which, its people are."""
    spread_bits: float
    """Its narrowness, or its smallest weight, shrinks a variance by at most this many bits."""

    @abstractmethod
    def mass(self, low: End, high: End, goal: int) -> tuple[Real, Real]:
        """A lower and an upper bound on P(low ≤ θ < high), for low < high, at goal + 64 bits."""

    @abstractmethod
    def expectation(self, f: Integrand, goal: int, low: End, high: End) -> Real:
        """E[f(θ); low ≤ θ < high], for an f that is smooth there and grows no faster than θ²."""

    def average(self, f: Integrand, goal: int) -> Real:
        return self.expectation(f, goal, -math.inf, math.inf)


class _Normal(Distribution):
    def __init__(self, normal: Normal) -> None:
        self.normal, self.mean, self.sd = normal, Fraction(normal.mean), Fraction(normal.sd)
        self.landmarks, self.spread_bits = [normal.mean], 2 * abs(math.log2(normal.sd))

    def mass(self, low: End, high: End, goal: int) -> tuple[Real, Real]:
        z = [gmpy2.mpfr(x if math.isinf(x) else (x - self.mean) / self.sd) for x in (low, high)]
        near, far = map(normal_above, z if z[0] >= 0 else (-z[1], -z[0]))
        # Rounding z by a share 2^−(goal + 64) changes a tail by about z² times that share, and
        # z² < 2^32 within MPFR's range. So each tail is wrong by far less than this slack.
        slack = near * gmpy2.exp2(-goal)
        return max(0, near - far - slack), near - far + slack

    def expectation(self, f: Integrand, goal: int, low: End, high: End) -> Real:
        mean, sd = to_mpfr(self.mean), to_mpfr(self.sd)
        first, last = ((gmpy2.mpfr(end) - mean) / sd for end in (low, high))

        def weighted(z: Real) -> Real:
            return np.array(f(mean + sd * z), dtype=object) * gmpy2.exp(-z * z / 2)

        panel = partial(integrals.plain_panel, weighted, goal)

        def panels(start: int, stop: int) -> list[Panel]:
            """They double in width away from the mean, as ever fewer of their digits count."""
            doubling = [PANEL_SDS << k for k in range(max(-start, stop).bit_length())]
            inside = (z for z in (0, *doubling, *(-z for z in doubling)) if start < z < stop)
            marks = [start, *sorted(inside), stop] if start < stop else []
            ends = [min(max(gmpy2.mpfr(z), first), last) for z in marks]
            return [panel(a, b) for a, b in pairwise(ends) if a < b]

        def reach(size: Real) -> int:
            """A z with exp(−z²/2) ≤ size × 2^−(goal + guard bits), so that the rest is nothing."""
            z = math.sqrt(2 * math.log(2) * (goal + GUARD_BITS - min(0, gmpy2.log2(size))))
            return PANEL_SDS * math.ceil(z / PANEL_SDS)

        # First as far as the density's own peak asks, then as far as the smallest integral does.
        inner = reach(gmpy2.exp(-(max(first, -last, 0) ** 2) / 2))
        centre = integrals.refined(panel, panels(-inner, inner), goal)
        sizes = np.sum([panel.size for panel in centre], axis=0)
        outer = reach(min(filter(None, sizes), default=1))
        whole = panels(-outer, -inner) + centre + panels(inner, outer)
        return integrals.total(panel, whole, goal) / gmpy2.sqrt(2 * gmpy2.const_pi())


class _Table(Distribution):
    def __init__(self, table: Discrete | Density) -> None:
        self.landmarks = [min(table.nodes), max(table.nodes)]
        # Two numbers written in n bits differ by 2^−2n or more, and a variance squares that.
        self.spread_bits = 4 * bits_to_write([*table.nodes, *table.weights])


class _PointMasses(_Table):
    is_continuous = False

    def __init__(self, table: Discrete) -> None:
        super().__init__(table)
        weights = list(map(exact, table.weights))
        total = sum(weights)
        self.points = [(exact(x), w / total) for x, w in zip(table.nodes, weights, strict=True)]

    def mass(self, low: End, high: End, goal: int) -> tuple[Real, Real]:
        mass = sum(w for x, w in self.points if low <= x < high)
        return mass, mass

    def expectation(self, f: Integrand, goal: int, low: End, high: End) -> Real:
        inside = ((x, w) for x, w in self.points if low <= x < high)
        return sum(np.multiply(f(to_mpfr(x)), to_mpfr(w)) for x, w in inside)


class _Density(_Table):
    def __init__(self, table: Density) -> None:
        super().__init__(table)
        self.polygon = polygon_of(table)

    def mass(self, low: End, high: End, goal: int) -> tuple[Real, Real]:
        mass = self.polygon.below(high) - self.polygon.below(low)
        return mass, mass

    def expectation(self, f: Integrand, goal: int, low: End, high: End) -> Real:
        """The density is in the rule's weights, so its corners need no panels of their own."""
        polygon = self.polygon
        if polygon.below(low) >= polygon.below(high):
            return 0

        def panel(start: Fraction, stop: Fraction) -> Panel:
            if polygon.below(start) == polygon.below(stop):
                return Panel(start, stop, *(0 * whole.size,) * 3)
            moments = polygon.chebyshev_moments(
                start, stop, integrals.degree(goal), goal + GUARD_BITS
            )
            return integrals.weighted_panel(f, goal, start, stop, moments)

        whole: Panel = panel(
            Fraction(max(low, polygon.knots[0])), Fraction(min(high, polygon.knots[-1]))
        )
        return integrals.total(panel, [whole], goal)


_DISTRIBUTIONS: dict[type, Callable[[Any], Distribution]] = {
    Normal: _Normal,
    Discrete: _PointMasses,
    Density: _Density,
}


def distribution_of(population: Population) -> Distribution:
    if type(population) is Continuous:
        raise population.refusal(
            "is computed by SciPy in float64, so the precise route cannot guarantee digits for it;"
            " use the fast route, or give a Normal, a Density or a Discrete"
        )
    if type(population) not in _DISTRIBUTIONS:
        refuse_population(population)
    return _DISTRIBUTIONS[type(population)](population)


def require_feasible(bank: Bank, population: Distribution, digits: int) -> None:
    """Refuse an integral of the summed score's distribution that would take hours."""
    score = bank.max_score
    most = min(math.isqrt(MOST_ITEM_WORK // score), MOST_SCORE_WORK // score**2)
    if digits > most and population.is_continuous:
        fewer = f"ask for at most {most:,} digits, or " if most >= sys.float_info.dig else ""
        raise InputError(
            f"averaging {score + 1:,} summed scores over the population to {digits:,} digits could"
            f" take hours; {fewer}use the fast route, without digits"
        )


def moment_depth(population: Distribution, models: Sequence[Model], bits: int) -> int:
    """Below 2^−depth a mean or a variance in this population is taken to be 0.

    At the landmarks, a response pattern has a probability of about 2^−(the items' summed losses)
    or more, and the population can take `spread_bits` off that. The depth lies further down by
    twice the bits asked for.
    """
    landmarks = list(map(float, population.landmarks))
    losses = (max(map(model.loss, landmarks)) - GUARD_BITS for model in models)
    return 2 * bits + math.ceil(population.spread_bits) + sum(losses)
