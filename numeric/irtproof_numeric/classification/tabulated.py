"""An operating characteristic that is known at a few θ, and interpolated between them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.classification.characteristic import (
    CategoryMeans,
    OperatingCharacteristic,
    Sides,
    moments,
)
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations import distribution_of, nodes_and_weights

# The grid's spacing at a cut, in standard errors. Further out it grows with the distance.
SPACING = 0.25
REACH = 4
_FINER = 8
_NEAR_ENOUGH = 1e-7


class Grid:
    """`theta` is dense at the cuts, and spans them and the population. It holds the `points`."""

    def __init__(
        self, cuts: Sequence[float], errors: Floats, points: Floats, population: Population
    ) -> None:
        self.cuts, self.population = list(cuts), population
        span = [*distribution_of(population).bulk, cuts[0] - REACH, cuts[-1] + REACH]
        edges = [min(span), *np.convolve(cuts, [0.5, 0.5])[1:-1], max(span)]
        pieces = []
        for k, (cut, error) in enumerate(zip(cuts, np.minimum(errors, 1), strict=True)):
            low, high = np.arcsinh((np.array(edges[k : k + 2]) - cut) / error)
            steps = np.linspace(low, high, int(np.ceil((high - low) / SPACING)) + 1)
            pieces.append(cut + error * np.sinh(steps[bool(k) :]))
        self._knots = np.concatenate(pieces)
        self.theta = np.concatenate([self._knots, points])
        places = np.arange(_FINER * (len(self._knots) - 1) + 1) / _FINER
        self.fine = np.interp(places, np.arange(len(self._knots)), self._knots)
        self.to_fine = self._interpolation(self.fine)
        breaks = [*cuts, *self._knots[::4]]
        nodes, self.weights = nodes_and_weights(population, breaks=breaks)
        self.to_nodes = self._interpolation(nodes)
        self.groups = np.searchsorted(cuts, nodes, "right") == np.arange(len(cuts) + 1)[:, None]

    def mean(self, values: Floats) -> float:
        """Over the population, of something that is known at `theta`."""
        return float(self.weights @ self.to_nodes @ values)

    def _interpolation(self, theta: Floats) -> Floats:
        """[θ, grid point]: the cubic through the four nearest knots, and level beyond the ends."""
        knots, theta = self._knots, theta.clip(*self._knots[[0, -1]])
        near = (np.searchsorted(knots, theta) - 2).clip(0, len(knots) - 4)[:, None] + np.arange(4)
        matrix = np.zeros((len(theta), len(self.theta)))
        for k in range(4):
            own, others = knots[near[:, k : k + 1]], knots[np.delete(near, k, axis=1)]
            factors = (theta[:, None] - others) / (own - others)
            matrix[np.arange(len(theta)), near[:, k]] = factors.prod(axis=1)
        return matrix


class Tabulated(OperatingCharacteristic):
    """`p` is P(category), as [grid point, category]."""

    def __init__(self, grid: Grid, p: Floats) -> None:
        self.grid, self.p, self.theta_cuts = grid, p, grid.cuts

    def sides(self, theta: Floats, cut: Integers) -> Sides:
        curves = np.array([np.interp(theta, self.grid.fine, each) for each in self._above])
        above = curves[cut, np.arange(len(theta))]
        return Sides(1 - above, above, _NEAR_ENOUGH)

    def over_population(self) -> CategoryMeans:
        weights = self.grid.groups * self.grid.weights
        sizes = weights.sum(axis=1)
        means = weights @ moments(self.grid.to_nodes @ self.p) / np.where(sizes, sizes, 1)[:, None]
        with np.errstate(divide="ignore"):
            return CategoryMeans(np.log(sizes), means.clip(0, 1))

    @cached_property
    def _above(self) -> Floats:
        above = np.cumsum(self.p[:, :0:-1], axis=1)[:, ::-1]
        return np.asarray((self.grid.to_fine @ above).T.clip(1e-12, 1 - 1e-12))
