"""What the fast route needs of a stopping rule. Each module of `rules` supplies it."""

import math
from collections.abc import Callable
from fractions import Fraction
from statistics import NormalDist
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.estimators import Estimator
from irtproof_numeric.sequential.response_tables import Answers, Patterns, ResponseTables

TIE = 1e-10
"""A statistic this close to a bound is on it, so that rounding never settles a tie."""


class Update(NamedTuple):
    """New answers[step, row] for the examinees in `rows`, and room for brackets[step, cut, row].

    The first `unjudged` steps need no bracket.
    """

    states: NDArray[Any]
    rows: Integers
    answers: Answers
    low: Floats
    high: Floats
    unjudged: int = 0


class Statistic(Protocol):
    """A quick bracket at every step, and the exact value for the few steps it leaves in doubt."""

    @property
    def initial(self) -> NDArray[Any]:
        """One examinee's state before the first item."""

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        """Add the answers to the states, and give the statistic's low and high after each."""

    def exact(self, patterns: Patterns) -> Floats:
        """The statistic as [pattern, cut]."""


def wald_bounds(rule: Rule) -> tuple[float, float]:
    """log(β/(1 − α)) and log((1 − β)/α) (Wald 1947)."""
    alpha, beta = Fraction(rule.alpha), Fraction(rule.beta)
    return math.log(beta) - math.log(1 - alpha), math.log(1 - beta) - math.log(alpha)


def normal_quantile(p: Number) -> float:
    """Φ⁻¹(p), taken from the nearer tail."""
    if p > 0.5:
        return -NormalDist().inv_cdf(float(1 - Fraction(p)))
    return NormalDist().inv_cdf(float(p))


class Procedure(NamedTuple):
    """Each function takes the rule first.

    bounds: the lower and the upper, each a number or one for every item number.
    is_log_ratio: whether the statistic is ℓ(θ₂) − ℓ(θ₁), a sum of independent steps.
    curtailing_bounds: curtailment looks ahead to whether the final log ratio reaches their mean.
    forced_by_estimate: given estimates and the threshold, the decisions that are forced by the
        estimate even in a design that forces by the statistic. It needs a statistic with the sign
        of θ̂ − cut.
    of_estimate: the statistic from the design's estimator. It serves where there is no `statistic`,
        or that is by ML and the design is not.
    """

    statistic: Callable[[Any, ResponseTables], Statistic] | None
    bounds: Callable[[Any], tuple[ArrayLike, ArrayLike]]
    is_log_ratio: bool = False
    curtailing_bounds: Callable[[Any], tuple[float, float]] = wald_bounds
    forced_by_estimate: Callable[[Any, Floats, float], NDArray[np.bool_]] | None = None
    of_estimate: Callable[[Any, Estimator], Statistic] | None = None
