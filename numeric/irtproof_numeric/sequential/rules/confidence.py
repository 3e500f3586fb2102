"""The ML estimate's distance from the cut in standard errors, (θ̂ − cut) √I(θ̂)."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import information, score_function
from irtproof_numeric.data.rules import ConfidenceInterval, Rule
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.dispatch import block_information
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.sequential.grids import (
    LEAST,
    MOST,
    Units,
    add_cell,
    in_units,
    likelihood_bounds,
    widest_gaps,
)
from irtproof_numeric.sequential.procedure import Procedure, Update, normal_quantile
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables, aligned
from irtproof_numeric.sequential.rules.estimated import STANDARDISED, OfEstimate

_NODES = 256
_CONCAVE_NODES, _PARTS_OF_A_CELL = 64, 8
_ROUNDING = 1e-9


class StandardisedEstimate:
    """What both ways to bracket it share."""

    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        self._tables, self._cuts = tables, np.array(rule.cuts, float)
        self._low, self._high = map(float, rule.theta_range)

    def exact(self, patterns: Patterns) -> Floats:
        theta, _ = self._tables.maxima(patterns, self._low, self._high)
        total = np.zeros(len(theta))
        _add_information(self._tables.packed, self._tables.items, patterns, theta, total)
        distances: Floats = (theta[:, None] - self._cuts) * np.sqrt(total)[:, None]
        return distances

    def _crowded_nodes(self, count: int) -> Floats:
        """Gaps grow with the distance from the nearest cut, as tests stop with θ̂ close to one."""
        fine = np.linspace(self._low, self._high, 4 * _NODES)
        distance = np.abs(fine[:, None] - self._cuts).min(axis=1)
        mass = np.cumsum(1 / (distance + (self._high - self._low) / 40))
        return np.asarray(np.interp(np.linspace(mass[0], mass[-1], count), mass, fine))


class ByScore(StandardisedEstimate):
    """For a concave ℓ. θ̂ is where ℓ′ turns negative, and ℓ′ falls no faster than the curvature.

    A state has three rows: ℓ′ at each node, rounded down, and both bounds on I in each cell. The
    last place, which no cell needs, has the curvature.
    """

    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        super().__init__(rule, tables)
        self._nodes = nodes = self._crowded_nodes(_CONCAVE_NODES)
        (bank, items), part = tables.in_use, np.diff(nodes) / _PARTS_OF_A_CELL
        tables.require_room(len(nodes) * _PARTS_OF_A_CELL / 2)
        middles = nodes[:-1] + part * (np.arange(_PARTS_OF_A_CELL)[:, None] + 0.5)
        within = information(bank, middles.ravel()).reshape(*middles.shape, -1)
        drift, ceiling = np.outer(tables.steepness, part), tables.curvature[:, None]
        least = within.min(axis=0).T[items] * np.exp(-drift)
        most = within.max(axis=0).T[items] * np.exp(np.minimum(drift, 1))
        most = np.where(drift < 1, most, ceiling)
        informative, self._unit = in_units(tables, np.c_[least, ceiling], np.c_[most, ceiling])
        scores = score_function(bank, nodes)[:, items, tables.responses].T
        rising, score_unit = in_units(tables, scores, scores)
        self._theta_unit = score_unit / self._unit
        self._table = aligned(np.hstack([rising[:, :1], informative]).reshape(len(items), -1))
        self.initial = np.zeros_like(self._table[0])

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        units = self._unit, self._theta_unit, self._tables.max_items + 1
        _bracket_by_score(self._table, *units, self._nodes, self._cuts, update)
        return update.low, update.high


class ByHeight(StandardisedEstimate):
    """The node nearest θ̂ is among those whose upper bound on ℓ reaches the best lower bound.

    A state has four rows over the nodes: both bounds on ℓ, and both on I in each node's cell.
    """

    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        super().__init__(rule, tables)
        nodes = self._crowded_nodes(_NODES)
        self._edges = np.concatenate([nodes[:1], (nodes[:-1] + nodes[1:]) / 2, nodes[-1:]])
        likelihood, _ = likelihood_bounds(tables, nodes)
        at_nodes = information(tables.bank, nodes).T[tables.items]
        drift = np.outer(tables.steepness, widest_gaps(nodes))
        # Fisher information is the mean of −ℓ'', so the curvature bounds it too.
        ceiling = tables.curvature[:, None]
        most = np.where(drift < 1, at_nodes * np.exp(np.minimum(drift, 1)), ceiling)
        least = at_nodes * np.exp(-drift)
        if len(own := tables.steepening):
            least[own], most[own] = tables.near(nodes, widest_gaps(nodes) / 2)[2:]
        informative, self._unit = in_units(tables, least, most)
        self._table = aligned(np.hstack([likelihood, informative]).reshape(len(most), -1))
        self.initial = np.zeros_like(self._table[0])

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        _bracket_by_height(self._table, self._unit, self._edges, self._cuts, update)
        return update.low, update.high


@borrowing_kernel
def _bracket_by_score(
    table: Units,
    unit: float,
    theta_unit: float,
    lost: int,
    nodes: Floats,
    cuts: Floats,
    update: Update,
) -> None:
    """Rounding has taken at most `lost` units off ℓ′."""
    states, rows, answers, low, high, unjudged = update
    count, maybe = _CONCAVE_NODES, np.int32(-lost)
    for at in range(len(rows)):
        state = states[np.uint64(rows[at])]
        for step in range(len(answers)):
            added = table[answers[step, at]]
            for cell in range(3 * count):
                add_cell(state, added, cell)
            if step < unjudged:
                continue
            # Two counts in one word: of the nodes where ℓ surely rises, and where it may.
            counts = np.int32(0)
            for node in range(count):
                surely = np.int32(1 if state[node] > 0 else 0)
                counts = np.int32(counts + surely + np.int32(256 if state[node] >= maybe else 0))
            first = min(max(int(counts & 255) - 1, 0), count - 2)
            end = min(max(int(counts >> 8), 1), count - 1)
            least, most = state[count + first], state[2 * count + first]
            cell = first + 1
            while cell < end:
                least, most = min(least, state[count + cell]), max(most, state[2 * count + cell])
                cell += 1
            reach = theta_unit / max(state[3 * count - 1], 1)
            lowest = min(nodes[first] + reach * max(state[first], 0), nodes[end]) - _ROUNDING
            highest = max(nodes[end] + reach * min(state[end] + lost, 0), nodes[first]) + _ROUNDING
            small, large = math.sqrt(unit * least), math.sqrt(unit * most)
            for cut in range(len(cuts)):
                left, right = lowest - cuts[cut], highest - cuts[cut]
                low[step, cut, at] = min(left * small, left * large)
                high[step, cut, at] = max(right * small, right * large)


@borrowing_kernel
def _bracket_by_height(
    table: Units, unit: float, edges: Floats, cuts: Floats, update: Update
) -> None:
    states, rows, answers, low, high, unjudged = update
    for at in range(len(rows)):
        state = states[rows[at]]
        for step in range(unjudged):
            added = table[answers[step, at]]
            for cell in range(4 * _NODES):
                add_cell(state, added, cell)
        for step in range(unjudged, len(answers)):
            added = table[answers[step, at]]
            best = LEAST
            for node in range(_NODES):
                best = max(best, add_cell(state, added, node))
            for cell in range(_NODES, 4 * _NODES):
                add_cell(state, added, cell)
            first, last, least, most = _contenders(state, best)
            small, large = math.sqrt(unit * least), math.sqrt(unit * most)
            for cut in range(len(cuts)):
                left, right = edges[first] - cuts[cut], edges[last + 1] - cuts[cut]
                low[step, cut, at] = min(left * small, left * large)
                high[step, cut, at] = max(right * small, right * large)


@inlined
def _contenders(state: Units, best: np.int32) -> tuple[np.int32, np.int32, np.int32, np.int32]:
    """Of the nodes that may be nearest θ̂: the first, the last, and the least and most I."""
    first, last, least, most = MOST, LEAST, MOST, LEAST
    for node in range(_NODES):
        # A mask, all ones for a node that is out, because a branch here would not vectorise.
        out = np.int32(state[_NODES + node] - best) >> 31
        first, last = min(first, np.int32(node | out & MOST)), max(last, np.int32(node | out))
        least = min(least, np.int32(state[2 * _NODES + node] | out & MOST))
        most = max(most, np.int32(state[3 * _NODES + node] | out))
    return first, last, least, most


@kernel
def _add_information(
    packed: Packed, items: Integers, patterns: Patterns, theta: Floats, total: Floats
) -> None:
    term = np.empty(1)
    for i in range(len(theta)):
        point = theta[i : i + 1]
        for answer in patterns.answers[patterns.rows[i], : patterns.lengths[i]]:
            block_information(packed, items[answer], point, term)
            total[i] += term[0]


def _bounds(rule: Rule) -> tuple[float, float]:
    return normal_quantile(rule.beta), -normal_quantile(rule.alpha)


def _by_estimate(rule: Rule, estimate: Floats, threshold: float) -> NDArray[np.bool_]:
    """At an end of the θ range; and against 0, as a tiny statistic still has θ̂ − cut's sign."""
    return np.isin(estimate, np.array(rule.theta_range, float)) | (threshold == 0)


PROCEDURES = {
    ConfidenceInterval: Procedure(
        lambda rule, tables: (ByScore if tables.is_concave else ByHeight)(rule, tables),
        _bounds,
        forced_by_estimate=_by_estimate,
        of_estimate=partial(OfEstimate, STANDARDISED),
    )
}
