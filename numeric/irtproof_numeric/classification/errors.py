"""How far a reported score lies from θ."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.quadrature import in_blocks
from irtproof_numeric.uncertainty import Value

TERMS = 6


class Errors(NamedTuple):
    """Of θ̂ − θ. `reliability` is the squared correlation of θ̂ with θ, and NaN at one θ.

    `at_limits` is the share of scores at an end of their range.
    """

    bias: Value
    sd: Value
    rmse: Value
    reliability: Value
    at_limits: Value


def terms(theta: Floats, score: Floats, variance: Floats | float, at_limits: Any) -> Floats:
    """What is averaged, as [person, term]. Each θ̂ has the mean `score` and this variance.

    Both are counted from the middle of the population, so that their moments do not cancel.
    """
    return np.column_stack([theta, score, theta**2, theta * score, score**2 + variance, at_limits])


def figures(means: Any, least_variance: float) -> Any:
    """The fields of `Errors`, from the means of the `terms`, which may be complex."""
    x, y, xx, xy, yy, at_limits = means
    true, shared, observed = xx - x * x, xy - x * y, yy - y * y
    variance = true - 2 * shared + observed
    variance *= variance.real > 0
    varies = min(true.real, observed.real) > least_variance
    reliability = shared**2 / (true * observed) if varies else math.nan
    return np.array(
        [y - x, variance**0.5, (variance + (y - x) ** 2) ** 0.5, reliability, at_limits]
    )


@dataclass(frozen=True)
class ListedScores:
    """`chances` gives P(outcome | θ) as [θ, outcome], and `scores` has each outcome's θ̂."""

    chances: Callable[[Floats], Floats]
    scores: Floats
    limits: Sequence[float] = ()

    def at(self, theta: Sequence[float]) -> list[Errors]:
        points = as_floats(theta)
        mean, *others = in_blocks(self._moments, points).T
        return [_exact(means) for means in terms(0 * points, mean - points, *others)]

    def over(self, population: Population) -> Errors:
        centre = distribution_of(population).centre

        def columns(theta: Floats) -> Floats:
            mean, *others = self._moments(theta).T
            return terms(theta - centre, mean - centre, *others)

        return _exact(Group(population).mean(columns, floor=1e-13))

    def _moments(self, theta: Floats) -> Floats:
        """The mean and variance of θ̂, and its chance of being at a limit, as [θ, 3]."""
        chances = self.chances(theta)
        mean = chances @ self.scores
        variance = (chances * (self.scores - mean[:, None]) ** 2).sum(axis=1)
        return np.column_stack([mean, variance, chances @ np.isin(self.scores, self.limits)])


def _exact(means: Floats) -> Errors:
    return Errors(*(Value(figure, margin=0) for figure in figures(means, 1e-10).tolist()))
