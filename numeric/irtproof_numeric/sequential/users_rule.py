"""A user's rule: its own `statistic` and `bounds`, of which nothing more is assumed."""

import math
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.history import Checked, History, Record, Scoring
from irtproof_numeric.sequential.response_tables import Patterns

# An infinite statistic must not reach a bound that is never crossed.
_LARGEST = 1e300
_ROUNDING = 1e-12


class UsersStatistic:
    initial = np.zeros(0)  # the record holds each examinee's state

    def __init__(self, rule: Rule, scoring: Scoring) -> None:
        self._statistic, self._scoring = Checked(rule.user_function("statistic")), scoring
        self._cuts = [float(cut) for cut in rule.cuts]

    def fill(self, record: Record, rows: Integers, taken: int, values: Floats) -> None:
        """The statistic at the steps after the first `taken`, as values[step, cut, row]."""
        for n, at_step in enumerate(values, taken + 1):
            history = History(record, rows, n)
            for k, cut in enumerate(self._cuts):
                at_step[k] = self._statistic(history, cut)
        values.clip(-_LARGEST, _LARGEST, out=values)

    def exact(self, patterns: Patterns) -> Floats:
        record = Record(self._scoring, np.ascontiguousarray(patterns.answers.T))
        values = np.empty((len(patterns.rows), len(self._cuts)))
        for n in np.unique(patterns.lengths).tolist():
            at = np.flatnonzero(patterns.lengths == n)
            history = History(record, patterns.rows[at], n)
            values[at] = np.transpose([self._statistic(history, cut) for cut in self._cuts])
        return values


def users_bounds(design: Design) -> Floats:
    """As [lower or upper, item number − 1]."""
    function, bounds = design.rule.user_function("bounds"), []
    for n in range(1, design.max_items + 1):
        pair: Any = function(n)
        try:
            lower, upper = map(float, pair)
        except (TypeError, ValueError):
            raise function.refusal(f"must return (lower, upper); got {pair!r:.60}") from None
        if math.isnan(lower) or math.isnan(upper):
            raise function.refusal(f"returned NaN after item {n}")
        if lower > upper + _ROUNDING or lower == math.inf or upper == -math.inf:
            raise function.refusal(
                f"gives bounds that cross after item {n} of {design.max_items}: the lower is"
                f" {lower:g} and the upper {upper:g}"
            )
        bounds.append((lower, upper))
    if design.forced == "midpoint" and not math.isfinite(lower + upper):
        raise function.refusal(
            "gives an infinite bound after the last item, so there is no midpoint to force a"
            " decision by; give --forced sign or estimate"
        )
    return np.array(bounds).T
