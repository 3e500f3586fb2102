"""A design's estimate of θ and its standard error, followed from item to item.

An examinee's state holds running sums on an even grid, so an estimate costs no more after many
items than after one. It is converged, to `CLOSE`. Where the grid cannot vouch for that, it gives
NaN, and the estimate is taken from the responses themselves, as is any that is near a bound.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import information, score_function
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.data.design import Design
from irtproof_numeric.estimation.estimates import estimate
from irtproof_numeric.estimation.likelihood import PIECE
from irtproof_numeric.estimation.wle import skews
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.jit.simd_math import add_in_any_order, exp, multiply_add
from irtproof_numeric.sequential.response_tables import Answers, Patterns, ResponseTables, aligned

CLOSE = 1e-5
"""Allowed for in θ, and relatively in the standard error. The usual error is near 1e-10."""

# Between two nodes, a sum is the polynomial through them and _MARGIN more on each side.
_MARGIN, _STENCIL = 4, 10
_NODES_PER_LOGIT = 1 / 0.15
_OFFSETS = np.arange(_STENCIL) - _MARGIN - 0.5
_TO_POWERS = np.array(
    [
        polynomial.polyfromroots(others) / np.prod(x - others)
        for x in _OFFSETS
        for others in [np.delete(_OFFSETS, x == _OFFSETS)]
    ]
)
# What the two highest powers may be, beside the one that matters.
_LAST_TERMS = 2e-8
_PRIOR_SDS = 9


class Estimator(ABC):
    """`table` is by answer, and each row has the shape of a state, `initial`."""

    table: Floats
    initial: Floats

    def __init__(self, design: Design, tables: ResponseTables, method: str) -> None:
        self.tables, self.method = tables, method
        self.theta_range, self.prior = design.rule.theta_range, design.estimator_prior

    @abstractmethod
    def read(self, states: Floats, rows: Integers) -> Floats:
        """As [θ or standard error, row]; NaN where the grid cannot tell."""

    def add(self, states: Floats, rows: Integers, answers: Answers) -> None:
        """Take in answers[step, row]."""
        _add(self.table, states, rows, answers)

    def exact(self, patterns: Patterns) -> Floats:
        """As [θ or standard error, pattern]."""
        tables, values = self.tables, np.empty((2, len(patterns.rows)))
        at_once = max(1, PIECE // len(tables.bank))
        for start in range(0, len(patterns.rows), at_once):
            rows, lengths = (x[start : start + at_once] for x in patterns[1:])
            row, step = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
            answers = patterns.answers[rows[row], step]
            responses = np.full((len(rows), len(tables.bank)), MISSING, np.int8)
            responses[row, tables.items[answers]] = tables.responses[answers]
            values[:, start : start + at_once] = estimate(
                tables.bank,
                responses,
                method=self.method,
                theta_range=self.theta_range,
                prior=self.prior,
            )[:2]
        return values

    def final(self, patterns: Patterns) -> Floats:
        """The same, from the grid wherever that will do."""
        values, at_once = np.empty((2, len(patterns.rows))), max(1, 2**16 // self.initial.size)
        for start in range(0, len(patterns.rows), at_once):
            rows, lengths = (x[start : start + at_once] for x in patterns[1:])
            states = aligned(self.initial, len(rows))
            _add_patterns(self.table, states, Patterns(patterns.answers, rows, lengths))
            values[:, start : start + at_once] = self.read(states, np.arange(len(rows)))
        if len(unsure := np.flatnonzero(np.isnan(values[0]))):
            values[:, unsure] = self.exact(patterns.take(unsure))
        return values


class Mode(Estimator):
    """ML, MAP and WLE. A state has rows for ℓ′ and for I, each with the prior's part, and for J."""

    def __init__(self, design: Design, tables: ResponseTables, method: str) -> None:
        super().__init__(design, tables, method)
        low, high = map(float, self.theta_range)
        self._ends = low, high
        cells = (high - low) * max(tables.steepness.max(), 1) * _NODES_PER_LOGIT
        tables.require_room(3 * cells)
        count = 8 * math.ceil((cells + 2 * _MARGIN + 1) / 8)
        nodes = low + (np.arange(count) - _MARGIN) * (high - low) / (count - 2 * _MARGIN - 1)
        bank, items = tables.in_use
        sums = [score_function(bank, nodes)[:, items, tables.responses]]
        sums.append(information(bank, nodes)[:, items])
        if method == "wle":
            sums.append(skews(bank, nodes)[:, items, 0])
        self.table = aligned(np.transpose(sums, (2, 0, 1))).reshape(len(items), -1)
        initial = np.zeros((len(sums), count))
        if method == "map":
            initial[1] = max(float(self.prior.sd), 1e-100) ** -2
            initial[0] = (float(self.prior.mean) - nodes) * initial[1]
        self.initial, self._count = initial.ravel(), count

    def read(self, states: Floats, rows: Integers) -> Floats:
        values = np.empty((2, len(rows)))
        _find_modes(states.reshape(len(states), -1, self._count), rows, *self._ends, values)
        return values


class Posterior(Estimator):
    """The EAP. A state is the log posterior, on nodes closer than the narrowest posterior's SD."""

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
        density, self._converged = (2 * density, 1e-7) if is_custom else (density, 2e-4)
        tables.require_room((high - low) * density)
        offsets = np.linspace(low, high, 8 * math.ceil((high - low) * density / 8))
        self.nodes, self.initial = mean + offsets, -((offsets / sd) ** 2) / 2
        self.table = aligned(tables.log_probabilities(self.nodes))

    def read(self, states: Floats, rows: Integers) -> Floats:
        values = np.empty((2, len(rows)))
        _find_means(states, rows, self.nodes, self._converged, values)
        return values

    def mean_information(self, states: Floats, rows: Integers) -> Floats:
        """Each item's information averaged over the posterior, as [row, item of the bank]."""
        weights = np.empty((len(rows), len(self.nodes)))
        _fill_weights(states, rows, weights)
        return weights @ self._information

    @cached_property
    def _information(self) -> Floats:
        return information(self.tables.bank, self.nodes)


def estimator_of(design: Design, tables: ResponseTables) -> Estimator:
    method = design.estimator or "ml"
    return (Posterior if method == "eap" else Mode)(design, tables, method)


@kernel
def _add(table: Floats, states: Floats, rows: Integers, answers: Answers) -> None:
    for at in range(len(rows)):
        state = states[rows[at]]
        for step in range(len(answers)):
            added = table[answers[step, at]]
            for cell in range(len(state)):
                state[cell] += added[cell]


@kernel
def _add_patterns(table: Floats, states: Floats, patterns: Patterns) -> None:
    for at in range(len(states)):
        state = states[at]
        for step in range(patterns.lengths[at]):
            added = table[patterns.answers[patterns.rows[at], step]]
            for cell in range(len(state)):
                state[cell] += added[cell]


@kernel
def _find_modes(states: Floats, rows: Integers, low: float, high: float, values: Floats) -> None:
    count = states.shape[2]
    cells = count - 2 * _MARGIN - 1
    slope, powers, spacing = np.empty(count), np.empty(_STENCIL), (high - low) / cells
    for at in range(len(rows)):
        row = rows[at]
        for node in range(count):
            slope[node] = states[row, 0, node]
        if states.shape[1] > 2:
            for node in range(count):
                slope[node] += states[row, 2, node] / (2 * states[row, 1, node])
        cell = _highest_turn(slope, cells, spacing)
        theta = total = math.nan
        if cell == -1 or cell == cells:
            theta, total = low if cell < 0 else high, states[row, 1, _MARGIN + max(cell, 0)]
        elif cell >= 0:
            _fill_powers(slope, cell, powers)
            x = _root(powers)
            _fill_powers(states[row, 1], cell, powers)
            if abs(powers[-1]) + abs(powers[-2]) <= _LAST_TERMS * powers[0]:
                theta, total = low + (cell + 0.5 + x) * spacing, _value_and_slope(powers, x)[0]
        values[0, at] = theta if total > 1e-200 else math.nan
        values[1, at] = 1 / math.sqrt(total)


@inlined
def _highest_turn(slope: Floats, cells: int, spacing: float) -> int:
    """The cell of the highest maximum: −1 or `cells` at an end of the range, and −2 in doubt."""
    at_low, at_high = slope[_MARGIN] <= 0, slope[_MARGIN + cells] > 0
    turns, best, finite = at_low + at_high, cells * at_high - at_low, True
    for cell in range(cells):
        before, after = slope[np.uint64(_MARGIN + cell)], slope[np.uint64(_MARGIN + cell + 1)]
        turning = (before > 0) & (after <= 0)
        turns, best = turns + turning, best + cell * turning
        finite &= (abs(before) < math.inf) & (abs(after) < math.inf)
    if turns == 1 or not finite:
        return best if finite else -2
    # Heights by the trapezoid rule, whose error is well inside the margin.
    height, margin, best, top, rival = 0.0, 1e-3, -1, 0.0 if at_low else -math.inf, -math.inf
    for cell in range(cells + 1):
        before = slope[_MARGIN + cell]
        after = slope[_MARGIN + cell + 1] if cell < cells else 0.0
        if before > 0 >= after:
            best, top, rival = (
                cell if height > top else best,
                max(top, height),
                max(rival, min(top, height)),
            )
        height += spacing * (before + after) / 2
        margin = max(margin, spacing * abs(after - before) * (cell < cells))
    return best if top - rival > margin else -2


@inlined
def _fill_powers(values: Floats, first: int, powers: Floats) -> None:
    """The polynomial around the middle of a cell, in units of the spacing."""
    for power in range(_STENCIL):
        total = 0.0
        for node in range(_STENCIL):
            total = multiply_add(values[np.uint64(first + node)], _TO_POWERS[node, power], total)
        powers[power] = total


@inlined
def _value_and_slope(powers: Floats, x: float) -> tuple[float, float]:
    value, slope = powers[_STENCIL - 1], 0.0
    for power in range(_STENCIL - 2, -1, -1):
        value, slope = multiply_add(value, x, powers[power]), multiply_add(slope, x, value)
    return value, slope


@inlined
def _root(powers: Floats) -> float:
    """By Newton's method, of a polynomial that is converged and nearly straight; or else NaN."""
    fall: float = -powers[1]
    if abs(powers[2]) > fall / 4 or abs(powers[-1]) + abs(powers[-2]) > _LAST_TERMS * fall:
        return math.nan
    x: float = powers[0] / fall
    for _ in range(6):
        value, slope = _value_and_slope(powers, x)
        x -= value / slope
        if abs(value) < 1e-6 * fall:
            return x
    return math.nan


@inlined
def _weigh(state: Floats, weights: Floats) -> None:
    """The posterior's share at each node."""
    top, total = -math.inf, 0.0
    for node in range(len(state)):
        top = max(top, state[node])
    for node in range(len(state)):
        weights[node] = weight = exp(max(state[node] - top, -100.0))  # underflow is slow
        total = add_in_any_order(total, weight)
    for node in range(len(state)):
        weights[node] *= 1 / total


@kernel
def _fill_weights(states: Floats, rows: Integers, weights: Floats) -> None:
    for at in range(len(rows)):
        _weigh(states[rows[at]], weights[at])


@kernel
def _find_means(
    states: Floats, rows: Integers, nodes: Floats, converged: float, values: Floats
) -> None:
    weights = np.empty(len(nodes))
    for at in range(len(rows)):
        _weigh(states[rows[at]], weights)
        mean = variance = by_half = 0.0
        for node in range(len(nodes)):
            mean = add_in_any_order(mean, weights[node] * nodes[node])
            by_half = add_in_any_order(by_half, -weights[node] if node & 1 else weights[node])
        for node in range(len(nodes)):
            variance = add_in_any_order(variance, weights[node] * (nodes[node] - mean) ** 2)
        is_sure = abs(by_half) <= converged and weights[0] + weights[-1] <= 1e-11
        values[0, at], values[1, at] = mean if is_sure else math.nan, math.sqrt(variance)
