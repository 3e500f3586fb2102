"""The unreliability interval of Emons, Sijtsma & Meijer (2007), and the consistency it leaves."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.cuts import (
    Cut,
    category_probabilities,
    sides,
    true_categories,
)
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.quadrature import in_blocks
from irtproof_numeric.roots import FAR, bracketed_roots, rising_roots

# A limit of P(correct) that equals the certainty, as 1 − c can, is approached and never reached.
_LIMIT_MARGIN = 1e-13
_SCAN_HALVINGS = 12


class Interval(NamedTuple):
    cut: float
    true_score_cut: float
    cut_score: float
    theta_lower: float
    theta_upper: float
    true_score_lower: float
    true_score_upper: float
    consistency_below: float
    consistency_above: float


def intervals(
    bank: Bank, cuts: Sequence[Cut], certainties: Sequence[Number], population: Population
) -> list[Interval]:
    """One interval for each cut, at the certainty in the same position."""
    theta = _bounds(bank, cuts, certainties)
    true_scores = route.expected_score(bank, theta.clip(-FAR, FAR))
    return [
        Interval(
            cut.theta,
            cut.true_score,
            cut.cut_score,
            lower,
            upper,
            cut.true_score if lower == cut.theta else true_lower,
            cut.true_score if upper == cut.theta else true_upper,
            Group(population, high=cut.theta).share(-math.inf, lower),
            Group(population, low=cut.theta).share(upper, math.inf),
        )
        for cut, (lower, upper), (true_lower, true_upper) in zip(
            cuts, theta.reshape(-1, 2).tolist(), true_scores.reshape(-1, 2).tolist(), strict=True
        )
    ]


def _bounds(bank: Bank, cuts: Sequence[Cut], certainties: Sequence[Number]) -> Floats:
    """θ_l and θ_u of each cut in turn. Log odds are nearly linear in θ, so few steps are needed."""
    theta = np.repeat([cut.theta for cut in cuts], 2)
    boundaries = np.repeat([cut.boundary for cut in cuts], 2)
    side = np.tile([-1.0, 1.0], len(cuts))
    odds = [math.log(p) - math.log(1 - Fraction(p)) for p in certainties]
    targets = side * np.repeat(odds, 2)

    def excess(theta: Floats, which: Integers) -> Floats:
        points, rows = np.unique(theta, return_inverse=True)
        below, above = sides(route.score_distribution(bank, points)[rows], boundaries[which])
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(above) - np.log(below) - targets[which])

    every = np.arange(len(theta))
    short = every[side * excess(theta, every) < 0]
    reached = short[side[short] * excess(side[short] * FAR, short) > _LIMIT_MARGIN]
    bounds = theta.copy()
    bounds[short] = side[short] * math.inf
    bounds[reached] = rising_roots(excess, theta[reached], reached)
    return bounds


def category_shares(
    bank: Bank,
    cuts: Sequence[Cut],
    found: Sequence[Interval],
    certainty: Number,
    population: Population,
) -> tuple[list[float], list[float]]:
    """Of each category, the share outside the intervals, and that with P(correct | θ) ≥ certainty.

    These differ between two cuts, where a person can be misclassified in either direction.
    """
    starts = [-math.inf, *(interval.theta_upper for interval in found)]
    stops = [*(interval.theta_lower for interval in found), math.inf]
    groups = [Group(population, *ends) for ends in true_categories(cuts)]
    clear = [group.share(*ends) for group, *ends in zip(groups, starts, stops, strict=True)]
    consistency = clear.copy()
    for k in range(1, len(cuts)):
        if clear[k] > 0:
            ends = _certain_stretches(bank, cuts[k - 1 : k + 1], starts[k], stops[k], certainty)
            consistency[k] = math.fsum(groups[k].share(*stretch) for stretch in ends)
    return clear, consistency


def _certain_stretches(
    bank: Bank, cuts: Sequence[Cut], start: float, stop: float, certainty: Number
) -> list[list[float]]:
    """The stretches of [start, stop] that are classified between the two cuts with certainty."""
    allowed = float(1 - Fraction(certainty))

    def errors(theta: Floats) -> Floats:
        return in_blocks(lambda block: category_probabilities(bank, cuts, block)[:, ::2], theta)

    def margin(theta: Floats, _: Integers) -> Floats:
        return np.asarray(allowed - errors(theta).sum(axis=1))

    theta = as_floats([start, stop])
    known = errors(theta)
    for _ in range(_SCAN_HALVINGS):
        # One error falls with θ and the other rises, so a cell's ends bound their sum inside it.
        down, up = known.T
        unsettled = (down[1:] + up[:-1] <= allowed) & (down[:-1] + up[1:] > allowed)
        if not (cells := np.flatnonzero(unsettled)).size:
            break
        middles = (theta[cells] + theta[cells + 1]) / 2
        theta = np.insert(theta, cells + 1, middles)
        known = np.insert(known, cells + 1, errors(middles), axis=0)
    values = allowed - known.sum(axis=1)
    inside = values >= 0
    cells = np.flatnonzero(inside[:-1] != inside[1:])
    ends = (theta[cells], values[cells]), (theta[cells + 1], values[cells + 1])
    edges = np.concatenate(
        [theta[:1][inside[:1]], bracketed_roots(margin, cells, *ends), theta[-1:][inside[-1:]]]
    )
    stretches: list[list[float]] = edges.reshape(-1, 2).tolist()
    return stretches
