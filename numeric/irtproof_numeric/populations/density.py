"""The density that a `Density` table stands for: straight lines between its nodes."""

import numpy as np

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.population import Density
from irtproof_numeric.populations.distribution import Distribution, log_mass
from irtproof_numeric.quadrature import Quadrature, gauss_legendre


class Polygon(Distribution):
    """The density is `heights` at the rising `knots`, linear between them and 0 outside."""

    def __init__(self, knots: Floats, heights: Floats) -> None:
        self.knots, self.heights, self.span = knots, heights, (knots[0], knots[-1])

    def fine_rule(self, edges: Floats) -> Quadrature:
        nodes, weights = gauss_legendre(np.union1d(self._between(edges[0], edges[-1])[0], edges))
        return nodes, weights * self._at(nodes)

    def log_weight(self, low: float, high: float) -> float:
        return log_mass(_areas(*self._between(low, high)).sum())

    def quantiles(self, shares: Floats, low: float = -np.inf, high: float = np.inf) -> Floats:
        knots, heights = self._between(low, high)
        if low > -np.inf:
            knots, heights = knots[::-1], heights[::-1]
        areas = _areas(knots, heights)
        before = np.r_[0, np.cumsum(areas)]
        k = np.searchsorted(before / before[-1], shares) - 1
        part = np.clip((shares * before[-1] - before[k]) / areas[k], 1e-300, 1)
        first = heights[k] / (heights[k] + heights[k + 1])
        along = part / (first + np.sqrt((1 - part) * first**2 + part * (1 - first) ** 2))
        return np.asarray(knots[k] + along * (knots[k + 1] - knots[k]))

    def outline(self, theta: Floats) -> tuple[Floats, Floats]:
        knots, heights = self._between(theta[0], theta[-1])
        return knots, heights / heights.max()

    def _at(self, theta: Floats) -> Floats:
        """A sum of two positive terms, so a height near 0 keeps its digits."""
        k = np.clip(np.searchsorted(self.knots, theta), 1, len(self.knots) - 1)
        left, right = self.knots[k - 1], self.knots[k]
        mixed = self.heights[k - 1] * (right - theta) + self.heights[k] * (theta - left)
        return np.where((left <= theta) & (theta <= right), mixed / (right - left), 0)

    def _between(self, low: float, high: float) -> tuple[Floats, Floats]:
        """The knots and heights of the part from `low` to `high`."""
        ends = np.clip([low, high], *self.span)
        inside = (ends[0] < self.knots) & (self.knots < ends[1])
        first, last = self._at(ends)
        return np.r_[ends[0], self.knots[inside], ends[1]], np.r_[first, self.heights[inside], last]


def _areas(knots: Floats, heights: Floats) -> Floats:
    return np.abs(np.diff(knots)) * (heights[:-1] + heights[1:]) / 2


def polygon_of(density: Density) -> Polygon:
    nodes, weights = as_floats(density.nodes), as_floats(density.weights)
    knots = np.r_[2 * nodes[0] - nodes[1], nodes, 2 * nodes[-1] - nodes[-2]]
    widths = (knots[2:] - knots[:-2]) / 2
    weights = weights / weights.sum()
    upward = np.diff(nodes) * np.diff(weights / widths) / 12
    upward = np.clip(upward, -weights[1:] / 3, weights[:-1] / 3)
    return Polygon(knots, np.pad((weights - np.diff(np.pad(upward, 1))) / widths, 1))
