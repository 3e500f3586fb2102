"""Distributions of θ on the fast route: one file for each kind, found by its exact type."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from irtproof_numeric.data.continuous import Continuous
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import (
    Density,
    Discrete,
    Normal,
    Population,
    require_population,
)
from irtproof_numeric.populations.continuous import Piecewise
from irtproof_numeric.populations.density import polygon_of
from irtproof_numeric.populations.discrete import PointMasses
from irtproof_numeric.populations.distribution import Distribution
from irtproof_numeric.populations.normal import Gaussian
from irtproof_numeric.quadrature import Quadrature

_OWNERS: dict[type, Callable[[Any], Distribution]] = {
    Normal: Gaussian,
    Density: lru_cache(maxsize=8)(polygon_of),
    Discrete: lru_cache(maxsize=8)(PointMasses),
    Continuous: lru_cache(maxsize=8)(Piecewise),
}


def distribution_of(population: Population) -> Distribution:
    require_population(population)
    return _OWNERS[type(population)](population)


def nodes_and_weights(
    population: Population, *, breaks: Iterable[Number] = (), level: int = 0
) -> Quadrature:
    """Σ w f(θ) is the population's mean of f. See `Distribution.rule`."""
    return distribution_of(population).rule(tuple(map(float, breaks)), level)
