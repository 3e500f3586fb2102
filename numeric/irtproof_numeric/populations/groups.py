"""The part of a population with low ≤ θ < high, however small that part is."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.population import (
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)
from irtproof_numeric.integrals import Integrand, integral, weighted_sum
from irtproof_numeric.populations.polygon import Polygon, polygon_of
from irtproof_numeric.quadrature import FARTHEST


class Group(NamedTuple):
    population: Population
    low: float = -math.inf
    high: float = math.inf

    @property
    def size(self) -> float:
        """The group's share of the population."""
        return Group(self.population).share(self.low, self.high)

    @property
    def is_empty(self) -> bool:
        return self.log_weight() == -math.inf

    def share(self, low: float, high: float) -> float:
        """The share of the group with low ≤ θ < high; NaN for an empty group."""
        part = Group(self.population, max(low, self.low), min(high, self.high))
        return min(math.exp(part.log_weight() - self.log_weight()), 1.0)

    def innermost(self, share: float) -> float:
        """Of a group that is one tail, the θ nearest the cut among the outer `share` of it."""
        sign = 1 if self.low == -math.inf else -1
        if isinstance(self.population, Normal):
            z = sign * float(ndtri_exp(self.log_weight() + math.log(share)))
            return float(self.population.mean) + float(self.population.sd) * z
        if isinstance(self.population, Density):
            part = self._part(self.population)
            inwards = part if sign == 1 else part.mirrored()
            return sign * float(inwards.quantile(np.array([share]))[0])
        if not isinstance(self.population, Discrete):
            refuse_population(self.population)
        nodes, weights = self._members(self.population)
        inward = np.argsort(sign * nodes)
        covered = np.cumsum(weights[inward])
        return float(nodes[inward[np.searchsorted(covered / covered[-1], share * (1 - 1e-14))]])

    def mean(self, f: Integrand, *, floor: float | Floats) -> Floats:
        """The group's mean of each column of f(θ), converged to 12 digits or to within `floor`."""
        if isinstance(self.population, Discrete):
            nodes, weights = self._members(self.population)
            return weighted_sum(f, nodes, weights / weights.sum())
        if isinstance(self.population, Density):
            part = self._part(self.population)
            part = part._replace(heights=part.heights / part.areas.sum())
            return integral(f, part.knots[[0, -1]], floor=floor, density=part)
        if not isinstance(self.population, Normal):
            refuse_population(self.population)
        low, high = self._standardised(self.population)
        densest = min(max(low, 0.0), high)
        sd = float(self.population.sd)
        origin = min(max(self.low, float(self.population.mean)), self.high)

        def density(u: Floats) -> Floats:
            """Relative to its greatest value, so that it cannot underflow at a far cut."""
            return np.exp(-u * (u / 2 + densest))[:, None]

        def weighted(u: Floats) -> Floats:
            return density(u) * f(origin + sd * u)

        reach = FARTHEST**2 / (math.hypot(FARTHEST, densest) + abs(densest))
        edges = np.unique([max(low - densest, -reach), 0, min(high - densest, reach)])
        weight = integral(density, edges, floor=0)
        return integral(weighted, edges, floor=floor * weight) / weight

    def _members(self, population: Discrete) -> tuple[Floats, Floats]:
        nodes, weights = as_floats(population.nodes), as_floats(population.weights)
        inside = (self.low <= nodes) & (nodes < self.high) & (weights > 0)
        return nodes[inside], weights[inside]

    def _part(self, population: Density) -> Polygon:
        return polygon_of(population).between(self.low, self.high)

    def _standardised(self, population: Normal) -> tuple[float, float]:
        mean, sd = float(population.mean), float(population.sd)
        return (self.low - mean) / sd, (self.high - mean) / sd

    def log_weight(self) -> float:
        """The log of the size, up to a constant of the population."""
        if self.low >= self.high:
            return -math.inf
        if isinstance(self.population, Discrete):
            return _log(math.fsum(self._members(self.population)[1]))
        if isinstance(self.population, Density):
            return _log(self._part(self.population).areas.sum())
        if not isinstance(self.population, Normal):
            refuse_population(self.population)
        low, high = self._standardised(self.population)
        if low > -high:  # the lower tail keeps its digits, so mirror the upper one
            low, high = -high, -low
        outer, inner = float(log_ndtr(low)), float(log_ndtr(high))
        return inner + _log(-math.expm1(outer - inner))


def _log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf
