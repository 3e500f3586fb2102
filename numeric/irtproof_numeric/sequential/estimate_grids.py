"""Estimates of θ from running sums on an even grid. Where it has not converged, θ is NaN."""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.jit.simd_math import add_in_any_order, multiply_add
from irtproof_numeric.sequential.response_tables import Answers, Patterns

# Between two nodes, a sum is the polynomial through them and MARGIN more on each side.
MARGIN, STENCIL = 4, 10
_OFFSETS = np.arange(STENCIL) - MARGIN - 0.5
_TO_POWERS = np.array(
    [
        polynomial.polyfromroots(others) / np.prod(x - others)
        for x in _OFFSETS
        for others in [np.delete(_OFFSETS, x == _OFFSETS)]
    ]
)
# What the two highest powers may be, beside the one that matters.
_LAST_TERMS = 2e-8
# A posterior starts at FULL_WEIGHT and only ever falls, so a node that has sunk to 0 cannot matter
# until the whole has sunk nearly as far.
FULL_WEIGHT, _SUNK, _LEAST_MASS = 1e290, 1e-290, 1e-270


class Grid(NamedTuple):
    """`table` has a row for each answer, in the shape of a state.

    For a mode, a state has ℓ′ at each of `nodes`, then I, then J for the WLE, and rows are added.
    The range runs from `low` to `high`. For a mean, a state is the posterior's weight at `low` plus
    each node, rows are multiplied, and every other node must have half of it to within `converged`.
    """

    table: Floats
    nodes: Floats
    low: float
    high: float
    is_mean: bool = False
    converged: float = 0.0


@inlined
def add_answer(grid: Grid, state: Floats, answer: int) -> None:
    row = grid.table[answer]
    if grid.is_mean:
        for node in range(len(state)):
            weight = state[node] * row[node]
            state[node] = weight if weight > _SUNK else 0.0
    else:
        for cell in range(len(state)):
            state[cell] += row[cell]


@borrowing_kernel
def read_estimate(grid: Grid, state: Floats, scratch: Floats) -> tuple[float, float]:
    """θ and its standard error."""
    return _mean(grid, state) if grid.is_mean else _mode(grid, state, scratch)


@borrowing_kernel
def follow(
    grid: Grid, states: Floats, scratch: Floats, rows: Integers, answers: Answers, values: Floats
) -> None:
    """Take in answers[step, row]. values[θ or standard error, step, row] is for the last steps."""
    unread = len(answers) - values.shape[1]
    for at in range(len(rows)):
        state = states[rows[at]]
        for step in range(len(answers)):
            add_answer(grid, state, answers[step, at])
            if step >= unread:
                theta, error = read_estimate(grid, state, scratch)
                values[0, step - unread, at], values[1, step - unread, at] = theta, error


@borrowing_kernel
def read_patterns(
    grid: Grid, initial: Floats, state: Floats, scratch: Floats, patterns: Patterns, values: Floats
) -> None:
    for at in range(len(patterns.rows)):
        for cell in range(len(state)):
            state[cell] = initial[cell]
        for step in range(patterns.lengths[at]):
            add_answer(grid, state, patterns.answers[patterns.rows[at], step])
        values[0, at], values[1, at] = read_estimate(grid, state, scratch)


@inlined
def _mean(grid: Grid, state: Floats) -> tuple[float, float]:
    mass = first = second = by_half = 0.0
    for node in range(len(state)):
        weight, x = state[node], grid.nodes[node]
        mass, first = add_in_any_order(mass, weight), add_in_any_order(first, weight * x)
        second = add_in_any_order(second, weight * x * x)
        by_half = add_in_any_order(by_half, -weight if node & 1 else weight)
    is_sure = abs(by_half) <= grid.converged * mass and state[0] + state[-1] <= 1e-11 * mass
    mean = first / mass if is_sure and mass > _LEAST_MASS else math.nan
    return grid.low + mean, math.sqrt(second / mass - mean * mean)


@inlined
def _mode(grid: Grid, state: Floats, scratch: Floats) -> tuple[float, float]:
    count, low, high = len(grid.nodes), grid.low, grid.high
    cells, powers = count - 2 * MARGIN - 1, scratch[count:]
    slope, information, spacing = state[:count], state[count:], (high - low) / cells
    if len(state) > 2 * count:
        slope, skew = scratch[:count], state[2 * count :]
        for node in range(count):
            slope[node] = state[node] + skew[node] / (2 * information[node])
    cell = _highest_turn(slope, cells, spacing)
    theta = total = math.nan
    if cell == -1 or cell == cells:
        theta, total = low if cell < 0 else high, information[MARGIN + max(cell, 0)]
    elif cell >= 0:
        _fill_powers(slope, cell, powers)
        x = _root(powers)
        _fill_powers(information, cell, powers)
        if abs(powers[-1]) + abs(powers[-2]) <= _LAST_TERMS * powers[0]:
            theta, total = low + (cell + 0.5 + x) * spacing, _value_and_slope(powers, x)[0]
    return theta if total > 1e-200 else math.nan, 1 / math.sqrt(total)


@inlined
def _highest_turn(slope: Floats, cells: int, spacing: float) -> int:
    """The cell of the highest maximum: −1 or `cells` at an end of the range, and −2 in doubt."""
    at_low, at_high = slope[MARGIN] <= 0, slope[MARGIN + cells] > 0
    turns, best, finite = at_low + at_high, cells * at_high - at_low, True
    for cell in range(cells):
        before, after = slope[np.uint64(MARGIN + cell)], slope[np.uint64(MARGIN + cell + 1)]
        turning = (before > 0) & (after <= 0)
        turns, best = turns + turning, best + cell * turning
        finite &= (abs(before) < math.inf) & (abs(after) < math.inf)
    if turns == 1 or not finite:
        return best if finite else -2
    # Heights by the trapezoid rule, whose error is well inside the margin.
    height, margin, best, top, rival = 0.0, 1e-3, -1, 0.0 if at_low else -math.inf, -math.inf
    for cell in range(cells + 1):
        before = slope[MARGIN + cell]
        after = slope[MARGIN + cell + 1] if cell < cells else 0.0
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
    for power in range(STENCIL):
        total = 0.0
        for node in range(STENCIL):
            total = multiply_add(values[np.uint64(first + node)], _TO_POWERS[node, power], total)
        powers[power] = total


@inlined
def _value_and_slope(powers: Floats, x: float) -> tuple[float, float]:
    value, slope = powers[STENCIL - 1], 0.0
    for power in range(STENCIL - 2, -1, -1):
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
