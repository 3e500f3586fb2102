"""A normal population, with full relative precision however far out a tail is."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from irtproof_numeric import quadrature
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.population import Normal
from irtproof_numeric.populations.distribution import Distribution, log_mass
from irtproof_numeric.quadrature import Evidence, Integrand, Quadrature

# In standard deviations: beyond REACH lies 1e-17 of a normal, and beyond FARTHEST nothing that
# float64 can hold.
REACH = 8.5
FARTHEST = 38.5


class Gaussian(Distribution):
    def __init__(self, normal: Normal) -> None:
        self.centre, self.sd = float(normal.mean), float(normal.sd)
        self.span = self.centre - FARTHEST * self.sd, self.centre + FARTHEST * self.sd
        self.bulk = self.centre - 3.5 * self.sd, self.centre + 3.5 * self.sd

    def fine_rule(self, edges: Floats) -> Quadrature:
        half_sds = np.clip(np.arange(*self.span, self.sd / 2), edges[0], edges[-1])
        theta, weights = quadrature.gauss_legendre(np.union1d(edges, half_sds))
        return theta, weights * self._density(theta)

    def log_weight(self, low: float, high: float) -> float:
        low, high = self._z(low), self._z(high)
        if low > -high:  # the lower tail keeps its digits, so mirror the upper one
            low, high = -high, -low
        outer, inner = float(log_ndtr(low)), float(log_ndtr(high))
        return inner + log_mass(-math.expm1(outer - inner))

    def quantiles(self, shares: Floats, low: float = -np.inf, high: float = np.inf) -> Floats:
        z: Floats = ndtri_exp(self.log_weight(low, high) + np.log(shares))
        return self.centre + self.sd * (z if low == -math.inf else -z)

    def outline(self, theta: Floats) -> tuple[Floats, Floats]:
        return theta, np.exp(-(((theta - self.centre) / self.sd) ** 2) / 2)

    def draw(self, uniforms: Callable[[int], Floats]) -> Floats:
        """Box & Muller (1958). The angle's sine comes from a tangent, which NumPy vectorises."""
        radius = np.sqrt(-2 * np.log(1 - uniforms(0)))
        tangent = np.tan(math.pi * uniforms(1))
        z: Floats = radius * 2 * tangent / (1 + tangent * tangent)
        return self.centre + self.sd * z

    def rule(self, breaks: tuple[float, ...], level: int) -> Quadrature:
        """80 nodes at level 0. They reach far enough past a break to resolve its outer side."""
        inner = sorted({z for z in map(self._z, breaks) if abs(z) < FARTHEST})
        low, high = -math.hypot(REACH, min([0, *inner])), math.hypot(REACH, max([0, *inner]))
        edges = quadrature.panel_edges([low, *inner, high], quadrature.PANEL_WIDTH, level)
        z, weights = quadrature.gauss_legendre(edges)
        return self.centre + self.sd * z, weights * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)

    def mean(self, f: Integrand, low: float, high: float, floor: float | Floats) -> Floats:
        origin = min(max(low, self.centre), high)
        low, densest, high = map(self._z, (low, origin, high))

        def density(u: Floats) -> Floats:
            """Relative to its greatest value, so that it cannot underflow at a far cut."""
            return np.exp(-u * (u / 2 + densest))[:, None]

        def weighted(u: Floats) -> Floats:
            return density(u) * f(origin + self.sd * u)

        reach = FARTHEST**2 / (math.hypot(FARTHEST, densest) + abs(densest))
        edges = np.unique(np.clip([low - densest, 0, high - densest], -reach, reach))
        weight = quadrature.integral(density, edges, floor=0)
        return quadrature.integral(weighted, edges, floor=floor * weight) / weight

    def posterior(self, evidence: Evidence) -> Floats:
        return quadrature.posterior_by_trapezoid(evidence, self.centre, self.sd)

    def mean_and_precision(self) -> tuple[float, float]:
        # A narrower prior would overflow, and this one already holds θ at the mean.
        return self.centre, max(self.sd, 1e-140) ** -2

    def _z(self, theta: float) -> float:
        return (theta - self.centre) / self.sd

    def _density(self, theta: Floats) -> Floats:
        return self.outline(theta)[1] / (self.sd * math.sqrt(2 * math.pi))
