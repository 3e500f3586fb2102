"""The log-likelihood ratio ℓ(θ₂) − ℓ(θ₁) of Wald (1947), a running sum."""

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.rules import SPRT, Rule, TunedSPRT
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.procedure import Procedure, Update, wald_bounds
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables


class LogRatio:
    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        self.steps = np.array([tables.log_ratios(*points) for points in indifference_points(rule)])
        self.initial = np.zeros(len(self.steps))

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        _accumulate(self.steps, update)
        return update.low, update.low

    def exact(self, patterns: Patterns) -> Floats:
        sums = np.cumsum(self.steps.T[patterns.answers], axis=1)
        return sums[patterns.rows, patterns.lengths - 1]


@kernel
def _accumulate(steps: Floats, update: Update) -> None:
    states, rows, answers, ratios, _, _ = update
    totals = np.empty(len(rows))
    for cut in range(len(steps)):
        for at in range(len(rows)):
            totals[at] = states[np.uint64(rows[at]), cut]
        for step in range(len(answers)):
            least = most = answers[step, 0]
            for at in range(len(rows)):
                least, most = min(least, answers[step, at]), max(most, answers[step, at])
            # Choosing between two steps vectorises, and looking one up does not.
            if most - least <= 1:
                low, high = steps[cut, least], steps[cut, most]
                for at in range(len(rows)):
                    totals[at] += low if answers[step, at] == least else high
                    ratios[step, cut, at] = totals[at]
            else:
                for at in range(len(rows)):
                    totals[at] += steps[cut, answers[step, at]]
                    ratios[step, cut, at] = totals[at]
        for at in range(len(rows)):
            states[np.uint64(rows[at]), cut] = totals[at]


PROCEDURES = {
    SPRT: Procedure(LogRatio, wald_bounds, is_log_ratio=True),
    TunedSPRT: Procedure(
        LogRatio,
        lambda rule: (rule.lower, rule.upper),
        is_log_ratio=True,
        curtailing_bounds=lambda rule: (rule.lower[-1], rule.upper[-1]),
    ),
}
