"""The density that a `Density` table stands for: straight lines between its nodes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.population import Density


class Polygon(NamedTuple):
    """The density is `heights` at the rising `knots`, linear between them and 0 outside."""

    knots: Floats
    heights: Floats

    def at(self, theta: Floats) -> Floats:
        """Each end's part is positive, so a height near 0 keeps its digits."""
        k = np.clip(np.searchsorted(self.knots, theta), 1, len(self.knots) - 1)
        left, right = self.knots[k - 1], self.knots[k]
        mixed = self.heights[k - 1] * (right - theta) + self.heights[k] * (theta - left)
        return np.where((left <= theta) & (theta <= right), mixed / (right - left), 0)

    def between(self, low: float, high: float) -> "Polygon":
        low, high = np.clip([low, high], self.knots[0], self.knots[-1])
        knots = np.r_[low, self.knots[(low < self.knots) & (self.knots < high)], high]
        return Polygon(knots, self.at(knots))

    def mirrored(self) -> "Polygon":
        return Polygon(-self.knots[::-1], self.heights[::-1])

    @property
    def areas(self) -> Floats:
        return np.diff(self.knots) * (self.heights[:-1] + self.heights[1:]) / 2

    def quantile(self, shares: Floats) -> Floats:
        """The least θ that has each share of the area below it, for shares in (0, 1]."""
        areas = self.areas
        below = np.r_[0, np.cumsum(areas)]
        k = np.searchsorted(below / below[-1], shares) - 1
        part = np.clip((shares * below[-1] - below[k]) / areas[k], 1e-300, 1)
        left = self.heights[k] / (self.heights[k] + self.heights[k + 1])
        along = part / (left + np.sqrt((1 - part) * left**2 + part * (1 - left) ** 2))
        return np.asarray(self.knots[k] + along * (self.knots[k + 1] - self.knots[k]))


@lru_cache(maxsize=8)
def polygon_of(density: Density) -> Polygon:
    nodes, weights = as_floats(density.nodes), as_floats(density.weights)
    knots = np.r_[2 * nodes[0] - nodes[1], nodes, 2 * nodes[-1] - nodes[-2]]
    widths = (knots[2:] - knots[:-2]) / 2
    weights = weights / weights.sum()
    upward = np.diff(nodes) * np.diff(weights / widths) / 12
    upward = np.clip(upward, -weights[1:] / 3, weights[:-1] / 3)
    return Polygon(knots, np.pad((weights - np.diff(np.pad(upward, 1))) / widths, 1))
