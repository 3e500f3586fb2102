"""A design's estimate of θ and its standard error, followed from item to item.

An examinee's state holds running sums on an even grid, so an estimate costs no more after many
items than after one. It is converged, to `CLOSE`. Where the grid cannot vouch for that, it gives
NaN, and the estimate is taken from the responses themselves, as is any that is near a bound.
"""

import math
from functools import cached_property

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import information, score_function
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.data.design import Design
from irtproof_numeric.estimation.estimates import estimate
from irtproof_numeric.estimation.likelihood import PIECE
from irtproof_numeric.estimation.wle import skews
from irtproof_numeric.sequential.estimate_grids import (
    FULL_WEIGHT,
    MARGIN,
    STENCIL,
    Grid,
    follow,
    read_patterns,
)
from irtproof_numeric.sequential.response_tables import Answers, Patterns, ResponseTables, aligned

CLOSE = 1e-5
"""Allowed for in θ, and relatively in the standard error. The usual error is near 1e-10."""

_NODES_PER_LOGIT = 1 / 0.15
_PRIOR_SDS = 9
# One pass of a vectorised loop. What is left over runs many times slower.
_PASS = 32
_TOGETHER = 128


class Estimator:
    """`initial` is an examinee's state before the first item, and `start` the estimate there."""

    grid: Grid
    initial: Floats

    def __init__(self, design: Design, tables: ResponseTables, method: str) -> None:
        self.tables, self.method = tables, method
        self.theta_range, self.prior = design.rule.theta_range, design.estimator_prior
        middle = sum(map(float, self.theta_range)) / 2
        self.start = float(self.prior.mean) if method in ("map", "eap") else middle

    def scratch(self) -> Floats:
        return np.empty(len(self.grid.nodes) + STENCIL)

    def follow(self, states: Floats, rows: Integers, answers: Answers, unread: int) -> Floats:
        """Add answers[step, row]. Give [θ or standard error, step, row], past `unread` steps."""
        values = np.empty((2, len(answers) - unread, len(rows)))
        follow(self.grid, states, self.scratch(), rows, answers, values)
        return values

    def exact(self, patterns: Patterns) -> Floats:
        """As [θ or standard error, pattern]."""
        tables, values = self.tables, np.empty((2, len(patterns.rows)))
        at_once = max(1, PIECE // len(tables.bank))
        for start in range(0, len(patterns.rows), at_once):
            rows, lengths = (x[start : start + at_once] for x in patterns[1:])
            row, step = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
            answers = patterns.answers[rows[row], step]
            bank, items = tables.bank, tables.items[answers]
            if len(items) < len(bank) / 2:  # each item of the bank would be tabulated
                given, items = np.unique(items, return_inverse=True)
                bank = bank.take(given.tolist())
            responses = np.full((len(rows), len(bank)), MISSING, np.int8)
            responses[row, items] = tables.responses[answers]
            values[:, start : start + at_once] = estimate(
                bank,
                responses,
                method=self.method,
                theta_range=self.theta_range,
                prior=self.prior,
            )[:2]
        return values

    def final(self, patterns: Patterns) -> Floats:
        """The same, from the grid wherever that will do."""
        values, room = np.empty((2, len(patterns.rows))), (aligned(self.initial), self.scratch())
        read_patterns(self.grid, self.initial, *room, patterns, values)
        if len(unsure := np.flatnonzero(np.isnan(values[0]))):
            values[:, unsure] = self.exact(patterns.take(unsure))
        return values


class Mode(Estimator):
    """ML, MAP and WLE. A state has rows for ℓ′ and for I, each with the prior's part, and for J."""

    def __init__(self, design: Design, tables: ResponseTables, method: str) -> None:
        super().__init__(design, tables, method)
        low, high = map(float, self.theta_range)
        cells = (high - low) * max(tables.steepness.max(), 1) * _NODES_PER_LOGIT
        tables.require_room(3 * cells)
        count = _PASS * math.ceil((cells + 2 * MARGIN + 1) / _PASS)
        nodes = low + (np.arange(count) - MARGIN) * (high - low) / (count - 2 * MARGIN - 1)
        bank, items = tables.in_use
        sums = [score_function(bank, nodes)[:, items, tables.responses]]
        sums.append(information(bank, nodes)[:, items])
        if method == "wle":
            sums.append(skews(bank, nodes)[:, items, 0])
        table = aligned(np.transpose(sums, (2, 0, 1))).reshape(len(items), -1)
        initial = np.zeros((len(sums), count))
        if method == "map":
            initial[1] = max(float(self.prior.sd), 1e-100) ** -2
            initial[0] = (float(self.prior.mean) - nodes) * initial[1]
        self.grid, self.initial = Grid(table, nodes, low, high), initial.ravel()


class Posterior(Estimator):
    """The EAP. Nodes are closer than the narrowest posterior's SD."""

    def __init__(self, design: Design, tables: ResponseTables, method: str = "eap") -> None:
        super().__init__(design, tables, method)
        mean, sd = float(self.prior.mean), max(float(self.prior.sd), 1e-100)
        # No pattern can pull the mode further than this from the prior's mean.
        pull = tables.largest_sum(tables.steepness) * sd**2
        low, high = np.clip(np.array(self.theta_range, float) - mean, -pull, pull)
        low, high = min(low - 3 * sd, -_PRIOR_SDS * sd), max(high + 3 * sd, _PRIOR_SDS * sd)
        precision = tables.largest_sum(tables.curvature) + sd**-2
        density = max(math.sqrt(precision) / 0.65, tables.steepness.max() / 0.6)
        # Halving the step squares the trapezoid rule's error, unless a user's model has a kink.
        is_custom = tables.packed.items["code"][tables.items].any()
        density, converged = (2 * density, 1e-7) if is_custom else (density, 2e-4)
        tables.require_room((high - low) * density)
        offsets = np.linspace(low, high, _PASS * math.ceil((high - low) * density / _PASS))
        table = aligned(np.exp(tables.log_probabilities(mean + offsets)))
        self.grid = Grid(table, offsets, mean, mean, is_mean=True, converged=converged)
        self.initial = np.exp(math.log(FULL_WEIGHT) - (offsets / sd) ** 2 / 2)

    def mean_information(
        self, states: Floats, answers: Answers, rows: Integers, taken: int
    ) -> Floats:
        """Take in answers[taken − 1]; give the information over the posterior, as [row, item].

        Examinees come in order of θ, so neighbours have their weight on the same few nodes.
        """
        if not taken:
            return self.initial[None] @ self._information / FULL_WEIGHT
        merit = np.empty((len(rows), len(self.tables.bank)))
        for start in range(0, len(rows), _TOGETHER):
            own = rows[start : start + _TOGETHER]
            weights = states[own] * self.grid.table[answers[taken - 1, own]]
            weights /= weights.sum(axis=1, keepdims=True)
            states[own] = weights * FULL_WEIGHT
            first, last = np.flatnonzero(weights.max(axis=0) > 1e-17)[[0, -1]]
            some = slice(first, last + 1)
            np.matmul(weights[:, some], self._information[some], out=merit[start:][:_TOGETHER])
        return merit

    @cached_property
    def _information(self) -> Floats:
        return information(self.tables.bank, self.grid.low + self.grid.nodes)


def estimator_of(design: Design, tables: ResponseTables) -> Estimator:
    method = design.estimator or "ml"
    return (Posterior if method == "eap" else Mode)(design, tables, method)
