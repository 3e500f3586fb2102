"""The log ratio of two integrals of the likelihood: the ILR, and the posterior odds."""

import math
from fractions import Fraction

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.rules import ILR, Bayes, Rule
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.jit.simd_math import add_in_any_order, exp, log
from irtproof_numeric.quadrature import gauss_legendre
from irtproof_numeric.sequential.grids import widening, widest_gaps
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.procedure import Procedure, Update, wald_bounds
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables, aligned

# A state holds the integrand at each node as a running product, which needs no exponential. Its sum
# is scaled back up when it gets small. A node that sinks to _FLOOR is held there, clear of
# underflow, and from then on is only an upper bound, which a minus sign marks.
_RESCALE_TO, _RESCALE_BELOW, _FLOOR = 1e280, 1e240, 1e-15
_ROUNDING, _EXTREME, _UNBOUNDED = 1e-9, 1e270, 1e300
# One pass of a vectorised loop. What is left over runs many times slower.
_PASS = 32


class IntegratedRatio:
    """Gauss-Legendre panels that resolve the narrowest peak and the steepest flank ℓ can have.

    The integrals lie below and above points[cut], under a normal prior: flat, at precision 0.
    Where the curvature is bounded everywhere, a state follows two bounds on far fewer nodes.
    """

    def __init__(
        self, rule: Rule, tables: ResponseTables, points: Floats, mean: float, precision: float
    ) -> None:
        ends = np.array(rule.theta_range, float)
        curvature = tables.largest_sum(tables.curvature) + precision
        edges = np.vstack([ends[::-1], points])  # where a side ends, and where one starts
        rises = tables.steepest_rise(edges.ravel(), np.tile([1.0, -1.0], len(edges)))
        flank = tables.largest_sum(rises) + precision * np.abs(ends - mean).max()
        widest = 2 / max(math.sqrt(curvature), tables.steepness.max(), 1.0)
        tables.require_room(10 * len(points) * np.ptp(ends) / widest)
        narrowest = min(widest, 6 / max(flank, 1.0))
        sides = [
            _side(*span, narrowest, widest)
            for a, b in points
            for span in ((ends[0], a), (b, ends[1]))
        ]
        nodes, weights = map(np.concatenate, zip(*sides, strict=True))
        self._edges = np.cumsum([0, *(len(side) for side, _ in sides)])
        self._log_weights = np.log(weights) - precision * (nodes - mean) ** 2 / 2
        self._log_weights -= self._log_weights.max()
        self._logs = tables.log_probabilities(nodes)
        if len(tables.steepening) or tables.packed.items["code"].any():
            logs, log_weights, self._parts = self._logs, self._log_weights, self._edges
        else:
            sums = [
                each
                for pair in points
                for edge, end in zip(pair, ends, strict=True)
                for each in _bounding_sums(edge, end, curvature)
            ]
            nodes, weights, margins = np.hstack(sums)
            logs = tables.log_probabilities(nodes) + np.outer(tables.curvature, margins)
            log_weights = np.log(weights) + precision * (margins - (nodes - mean) ** 2 / 2)
            self._parts = np.cumsum([0, *(each.shape[1] for each in sums)])
        self._factors = aligned(np.exp(logs))
        self.initial = np.exp(log_weights - log_weights.max() + math.log(_RESCALE_TO))

    def extend(self, update: Update) -> tuple[Floats, Floats]:
        _bracket(self._factors, self._parts, update)
        return update.low, update.high

    def exact(self, patterns: Patterns) -> Floats:
        ratios = np.empty((len(patterns.rows), len(self._edges) // 2))
        _fill_ratios(self._logs, self._log_weights, self._edges, patterns, ratios)
        return ratios


def _side(start: float, end: float, narrowest: float, widest: float) -> tuple[Floats, Floats]:
    """Nodes and weights. Panels shrink towards both ends, where a flank may hold all the mass."""
    count = max(2, math.ceil((end - start) / widest))
    width = (end - start) / count
    halvings = max(0, math.ceil(math.log2(width / narrowest)))
    near = width / 2 ** np.arange(1, halvings + 1)
    edges = np.concatenate([np.linspace(start, end, count + 1), start + near, end - near])
    return gauss_legendre(np.unique(edges))


def _bounding_sums(edge: float, end: float, curvature: float) -> tuple[Floats, Floats]:
    """A sum below the integral and one above, each as [node, weight or margin, ·].

    If ℓ'' ≥ −M, a cell of width h holds at least the midpoint rule's value times exp(−M h²/24), by
    Jensen's inequality, and at most the trapezoid rule's times exp(M h²/8). Cells widen away from
    the edge, as the mass is near it when a bound is.
    """
    count = _PASS * math.ceil(abs(end - edge) * math.sqrt(curvature + 1) / 48)
    more, fewer = (edge + (end - edge) * widening(n) for n in (count + 1, count))
    widths, gaps = np.abs(np.diff(more)), np.abs(np.diff(fewer))
    below = (more[:-1] + more[1:]) / 2, widths, -(widths**2) / 24
    above = fewer, (np.r_[gaps, 0] + np.r_[0, gaps]) / 2, widest_gaps(fewer) ** 2 / 8
    return np.array(below), np.array(above)


@borrowing_kernel
def _bracket(factors: Floats, parts: Integers, update: Update) -> None:
    """Each side of each cut has one part of the nodes for both its bounds, or one for each."""
    states, rows, answers, low, high, _ = update
    each = (len(parts) - 1) // (2 * low.shape[1])
    for at in range(len(rows)):
        state = states[rows[at]]
        for step in range(len(answers)):
            factor = factors[answers[step, at]]
            for cut in range(low.shape[1]):
                own = parts[2 * each * cut :]
                start, end = own[0], own[2 * each]
                below_least, below_most = _side_bounds(state, factor, own, each)
                above_least, above_most = _side_bounds(state, factor, own[each:], each)
                low[step, cut, at] = above_least / below_most
                high[step, cut, at] = above_most / below_least
                if below_most + above_most < _RESCALE_BELOW:
                    for node in range(start, end):
                        state[node] *= _RESCALE_TO / (below_most + above_most)
    # Logarithms vectorise in a loop of their own.
    for step in range(len(answers)):
        for cut in range(low.shape[1]):
            lows, highs = low[step, cut], high[step, cut]
            for at in range(len(rows)):
                least = log(min(max(lows[at], 1 / _EXTREME), _EXTREME)) - _ROUNDING
                lows[at] = least if lows[at] > 1 / _EXTREME else -_UNBOUNDED
            for at in range(len(rows)):
                most = log(min(max(highs[at], 1 / _EXTREME), _EXTREME)) + _ROUNDING
                highs[at] = most if highs[at] < _EXTREME else _UNBOUNDED


@inlined
def _side_bounds(state: Floats, factor: Floats, parts: Integers, count: int) -> tuple[float, float]:
    least, most = _multiply(state[parts[0] : parts[1]], factor[parts[0] : parts[1]])
    if count > 1:
        most = _multiply(state[parts[1] : parts[2]], factor[parts[1] : parts[2]])[1]
    return least, most


@inlined
def _multiply(state: Floats, factor: Floats) -> tuple[float, float]:
    """Multiply the state by the factor, and bound its sum from both sides."""
    least, most = 0.0, 0.0
    for node in range(len(state)):
        product = state[node] * factor[node]
        state[node] = product = product if abs(product) > _FLOOR else -_FLOOR
        least = add_in_any_order(least, product if product > 0 else 0.0)
        most = add_in_any_order(most, abs(product))
    return least, most


@kernel
def _fill_ratios(
    logs: Floats, log_weights: Floats, edges: Integers, patterns: Patterns, ratios: Floats
) -> None:
    terms, summed = np.empty(len(log_weights)), 0
    for i in range(len(ratios)):
        row, length = patterns.rows[i], patterns.lengths[i]
        if i == 0 or row != patterns.rows[i - 1] or length < summed:  # else go on from the last
            summed = 0
            for node in range(len(terms)):
                terms[node] = log_weights[node]
        for answer in patterns.answers[row, summed:length]:
            for node in range(len(terms)):
                terms[node] += logs[answer, node]
        summed = length
        for cut in range(ratios.shape[1]):
            start, middle, end = edges[2 * cut], edges[2 * cut + 1], edges[2 * cut + 2]
            ratios[i, cut] = _log_sum(terms[middle:end]) - _log_sum(terms[start:middle])


@inlined
def _log_sum(terms: Floats) -> float:
    largest, total = -np.inf, 0.0
    for term in terms:
        largest = max(largest, term)
    for term in terms:
        total = add_in_any_order(total, exp(term - largest))
    return largest + math.log(total)


def _likelihood_ratio(rule: ILR, tables: ResponseTables) -> IntegratedRatio:
    return IntegratedRatio(rule, tables, indifference_points(rule), 0.0, 0.0)


def _posterior_odds(rule: Bayes, tables: ResponseTables) -> IntegratedRatio:
    cuts = np.array([rule.cuts, rule.cuts], float).T
    precision = max(float(rule.prior.sd), 1e-100) ** -2
    return IntegratedRatio(rule, tables, cuts, float(rule.prior.mean), precision)


def _posterior_bounds(rule: Bayes) -> tuple[float, float]:
    of_beta, of_alpha = (math.log(p) - math.log(1 - Fraction(p)) for p in (rule.beta, rule.alpha))
    return of_beta, -of_alpha


PROCEDURES = {
    ILR: Procedure(_likelihood_ratio, wald_bounds),
    Bayes: Procedure(_posterior_odds, _posterior_bounds),
}
