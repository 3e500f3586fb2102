"""The part of a population with low ≤ θ < high, however small that part is."""

import math
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.quadrature import Integrand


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
        self._require_resolved()
        return self.log_weight() == -math.inf

    def share(self, low: float, high: float) -> float:
        """The share of the group with low ≤ θ < high; NaN for an empty group."""
        self._require_resolved()
        part = Group(self.population, max(low, self.low), min(high, self.high))
        return min(math.exp(part.log_weight() - self.log_weight()), 1.0)

    def innermost(self, share: float) -> float:
        """Of a group that is one tail, the θ nearest the cut among the outer `share` of it."""
        distribution = distribution_of(self.population)
        return float(distribution.quantiles(np.array([share]), self.low, self.high)[0])

    def mean(self, f: Integrand, *, floor: float | Floats) -> Floats:
        """The group's mean of each column of f(θ), converged to 12 digits or to within `floor`."""
        self._require_resolved()
        return distribution_of(self.population).mean(f, self.low, self.high, floor)

    def log_weight(self) -> float:
        """The log of the size, up to a constant of the population."""
        if self.low >= self.high:
            return -math.inf
        return distribution_of(self.population).log_weight(self.low, self.high)

    def _require_resolved(self) -> None:
        if self.low < self.high:
            distribution_of(self.population).require_resolved(self.low, self.high)
