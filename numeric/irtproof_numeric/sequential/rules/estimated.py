"""Statistics of the design's estimate θ̂ and its standard error, whichever estimator gives them."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.rules import FixedLength, Rule, StandardError
from irtproof_numeric.sequential.estimators import CLOSE, Estimator
from irtproof_numeric.sequential.procedure import TIE, Procedure, Update
from irtproof_numeric.sequential.response_tables import Patterns

# Of θ̂ − cut and the standard error. It rises with the first, and is monotone in the second.
Formula: TypeAlias = Callable[[Floats, Floats], Floats]

_UNBOUNDED = 1e300


class OfEstimate:
    def __init__(self, formula: Formula, rule: Rule, estimator: Estimator) -> None:
        self._formula, self._estimator = formula, estimator
        self._cuts, self.initial = np.array(rule.cuts, float), estimator.initial

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        states, rows, answers, low, high, unjudged = update
        self._estimator.add(states, rows, answers[:unjudged])
        for step in range(unjudged, len(answers)):
            self._estimator.add(states, rows, answers[step : step + 1])
            theta, error = self._estimator.read(states, rows)
            for bracket, side, extreme in ((low, -1, np.minimum), (high, 1, np.maximum)):
                gaps = theta + side * CLOSE - self._cuts[:, None]
                ends = (self._formula(gaps, error * (1 + k * CLOSE)) for k in (-1, 1))
                bracket[step] = np.where(np.isnan(theta), side * _UNBOUNDED, extreme(*ends))
        return low, high

    def exact(self, patterns: Patterns) -> Floats:
        theta, error = self._estimator.exact(patterns)
        return self._formula(theta[:, None] - self._cuts, error[:, None])


def _signed_precision(gaps: Floats, error: Floats) -> Floats:
    return np.where(gaps >= -TIE, 1.0, -1.0) / error


def _precision_bounds(rule: StandardError) -> tuple[float, float]:
    return -1 / float(rule.stop_se), 1 / float(rule.stop_se)


def _always(rule: Rule, estimate: Floats, threshold: float) -> Any:
    return np.ones(len(estimate), bool)


PROCEDURES = {
    StandardError: Procedure(
        None,
        _precision_bounds,
        forced_by_estimate=_always,
        of_estimate=partial(OfEstimate, _signed_precision),
    ),
    FixedLength: Procedure(
        None, lambda rule: (0, 0), of_estimate=partial(OfEstimate, lambda gaps, _: gaps)
    ),
}
