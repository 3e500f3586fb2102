"""Statistics of the design's estimate θ̂ and its standard error, whichever estimator gives them."""

import math
from functools import partial
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.rules import FixedLength, Rule, StandardError
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.sequential.estimators import CLOSE, Estimator
from irtproof_numeric.sequential.procedure import TIE, Procedure, Update
from irtproof_numeric.sequential.response_tables import Patterns

# θ̂ − cut; that over the standard error; and its sign over the standard error.
GAP, STANDARDISED, SIGNED_PRECISION = range(3)
_UNBOUNDED = 1e300


class OfEstimate:
    def __init__(self, formula: int, rule: Rule, estimator: Estimator) -> None:
        self._formula, self._estimator = formula, estimator
        self._cuts, self.initial = np.array(rule.cuts, float), estimator.initial

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        states, rows, answers, low, high, unjudged = update
        estimates = self._estimator.follow(states, rows, answers, unjudged)
        self.bracket(estimates, low[unjudged:], high[unjudged:])
        return low, high

    def bracket(self, estimates: Floats, low: Floats, high: Floats) -> None:
        """From estimates[θ or standard error, step, row], as [step, cut, row]."""
        _bracket(self._formula, self._cuts, estimates, CLOSE, low, high)

    def exact(self, patterns: Patterns) -> Floats:
        estimates = self._estimator.exact(patterns)[:, None]
        values = np.empty((1, len(self._cuts), len(patterns.rows)))
        _bracket(self._formula, self._cuts, estimates, 0.0, values, values)
        return np.transpose(values[0])


@kernel
def _bracket(
    formula: int, cuts: Floats, estimates: Floats, close: float, low: Floats, high: Floats
) -> None:
    for step in range(len(low)):
        for cut in range(len(cuts)):
            for at in range(low.shape[2]):
                gap = estimates[0, step, at] - cuts[cut]
                least, most = gap - close, gap + close
                if formula == SIGNED_PRECISION:
                    least, most = 2.0 * (least >= -TIE) - 1, 2.0 * (most >= -TIE) - 1
                if formula != GAP:
                    precision = 1 / estimates[1, step, at]
                    least = precision * (least - close * abs(least))
                    most = precision * (most + close * abs(most))
                low[step, cut, at] = -_UNBOUNDED if math.isnan(gap) else least
                high[step, cut, at] = _UNBOUNDED if math.isnan(gap) else most


def _precision_bounds(rule: StandardError) -> tuple[float, float]:
    return -1 / float(rule.stop_se), 1 / float(rule.stop_se)


def _always(rule: Rule, estimate: Floats, threshold: float) -> Any:
    return np.ones(len(estimate), bool)


PROCEDURES = {
    StandardError: Procedure(
        None,
        _precision_bounds,
        forced_by_estimate=_always,
        of_estimate=partial(OfEstimate, SIGNED_PRECISION),
    ),
    FixedLength: Procedure(None, lambda rule: (0, 0), of_estimate=partial(OfEstimate, GAP)),
}
