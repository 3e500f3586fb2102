"""A population of point masses."""

import math
from collections.abc import Callable

import numpy as np

from irtproof_numeric import quadrature
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.population import Discrete
from irtproof_numeric.populations.distribution import Distribution, log_mass
from irtproof_numeric.quadrature import Evidence, Integrand, Quadrature

# Up to this many point masses are summed one by one, in their own order.
FEW_POINTS = 256


class PointMasses(Distribution):
    def __init__(self, table: Discrete) -> None:
        self.nodes, self.weights = as_floats(table.nodes), as_floats(table.weights)
        self.shares = self.weights / math.fsum(self.weights)
        self.span = self.bulk = self.nodes.min(), self.nodes.max()
        self.is_summed = len(self.nodes) <= FEW_POINTS
        self._cumulative = np.cumsum(self.weights)
        self._cumulative /= self._cumulative[-1]

    def fine_rule(self, edges: Floats) -> Quadrature:
        inside = (edges[0] <= self.nodes) & (self.nodes <= edges[-1])
        distinct, places = np.unique(self.nodes[inside], return_inverse=True)
        return distinct, as_floats(np.bincount(places, self.shares[inside]))

    def log_weight(self, low: float, high: float) -> float:
        return log_mass(math.fsum(self._members(low, high)[1]))

    def quantiles(self, shares: Floats, low: float = -np.inf, high: float = np.inf) -> Floats:
        nodes, weights = self._members(low, high)
        inward = np.argsort(nodes if low == -np.inf else -nodes)
        covered = np.cumsum(weights[inward])
        return nodes[inward[np.searchsorted(covered / covered[-1], shares * (1 - 1e-14))]]

    def outline(self, theta: Floats) -> tuple[Floats, Floats]:
        """A histogram."""
        edges = theta[[0, *range(3, len(theta) - 1, 4), -1]]
        heights, _ = np.histogram(self.nodes, edges, weights=self.weights)
        return edges.repeat(2)[1:-1], heights.repeat(2) / heights.max()

    def draw(self, uniforms: Callable[[int], Floats]) -> Floats:
        return self.nodes[np.searchsorted(self._cumulative, uniforms(0), side="right")]

    def rule(self, breaks: tuple[float, ...], level: int) -> Quadrature:
        return (self.nodes, self.shares) if self.is_summed else super().rule(breaks, level)

    def mean(self, f: Integrand, low: float, high: float, floor: float | Floats) -> Floats:
        nodes, weights = self._members(low, high)
        return quadrature.weighted_sum(f, nodes, weights / weights.sum())

    def posterior(self, evidence: Evidence) -> Floats:
        return quadrature.posterior_by_sum(
            evidence, np.arange(evidence.rows), self.nodes, self.shares
        )

    def _members(self, low: float, high: float) -> Quadrature:
        inside = (low <= self.nodes) & (self.nodes < high) & (self.weights > 0)
        return self.nodes[inside], self.weights[inside]
