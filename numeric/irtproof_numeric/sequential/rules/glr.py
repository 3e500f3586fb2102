"""The generalised likelihood ratio: sup ℓ over θ ≥ θ₂, less sup ℓ over θ ≤ θ₁."""

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.rules import GLR, Rule
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.sequential.grids import LEAST, Units, add_cell, likelihood_bounds, widening
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.procedure import Procedure, Update, wald_bounds
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables, aligned

_NODES = 64
# Near a bound both suprema lie close to the cut, so the gaps between nodes widen away from it.
_SPACING = widening(_NODES)


class SupremaRatio:
    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        self._tables = tables
        self._points = indifference_points(rule)
        self._range = np.array(rule.theta_range, float)
        nodes = self._points[..., None] + (self._range - self._points)[..., None] * _SPACING
        table, self._unit = likelihood_bounds(tables, nodes)
        self._table = aligned(table.reshape(len(table), len(nodes), -1))
        self.initial = np.zeros_like(self._table[0])

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        _bracket(self._table, self._unit, update)
        return update.low, update.high

    def exact(self, patterns: Patterns) -> Floats:
        (low, high), maxima = self._range, self._tables.maxima
        return np.column_stack(
            [
                maxima(patterns, theta_2, high)[1] - maxima(patterns, low, theta_1)[1]
                for theta_1, theta_2 in self._points
            ]
        )


@borrowing_kernel
def _bracket(table: Units, unit: float, update: Update) -> None:
    states, rows, answers, low, high, _ = update
    for at in range(len(rows)):
        for cut in range(table.shape[1]):
            state = states[rows[at], cut]
            for step in range(len(answers)):
                added = table[answers[step, at], cut]
                below_least = below_most = above_least = above_most = LEAST
                for node in range(_NODES):
                    below_least = max(below_least, add_cell(state, added, node))
                    below_most = max(below_most, add_cell(state, added, _NODES + node))
                    above_least = max(above_least, add_cell(state, added, 2 * _NODES + node))
                    above_most = max(above_most, add_cell(state, added, 3 * _NODES + node))
                low[step, cut, at] = unit * (above_least - below_most)
                high[step, cut, at] = unit * (above_most - below_least)


PROCEDURES = {GLR: Procedure(SupremaRatio, wald_bounds)}
