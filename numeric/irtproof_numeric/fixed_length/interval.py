"""The unreliability interval of Emons, Sijtsma & Meijer (2007), and the consistency it leaves."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.classification.crossings import unreliability_intervals
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.characteristic import SummedScore
from irtproof_numeric.fixed_length.cuts import Cut, true_categories
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.quadrature import in_blocks
from irtproof_numeric.roots import FAR, bracketed_roots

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
    bank: Bank,
    cuts: Sequence[Cut],
    certainties: Sequence[Number],
    population: Population,
    attempts: int = 1,
    truth: Bank | None = None,
) -> list[Interval]:
    """One interval for each cut, at the certainty in the same position.

    True scores are the bank's, though people answer by `truth`.
    """
    found = unreliability_intervals(
        SummedScore(bank, cuts, attempts, truth), certainties, population
    )
    figures = np.array([[figure.value for figure in interval] for interval in found])
    bounds, at_cut = figures[:, :2], as_floats([[cut.theta, cut.true_score] for cut in cuts])
    scores = route.expected_score(bank, bounds.clip(-FAR, FAR).ravel()).reshape(-1, 2)
    scores = np.where(bounds == at_cut[:, :1], at_cut[:, 1:], scores)
    rows = np.hstack([bounds, scores, figures[:, 2:]]).tolist()
    return [Interval(*cut[:3], *row) for cut, row in zip(cuts, rows, strict=True)]


def category_shares(
    bank: Bank,
    cuts: Sequence[Cut],
    found: Sequence[Interval],
    certainty: Number,
    population: Population,
    attempts: int = 1,
    truth: Bank | None = None,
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
            between = SummedScore(bank, cuts[k - 1 : k + 1], attempts, truth)
            ends = _certain_stretches(between, starts[k], stops[k], certainty)
            consistency[k] = math.fsum(groups[k].share(*stretch) for stretch in ends)
    return clear, consistency


def _certain_stretches(
    form: SummedScore, start: float, stop: float, certainty: Number
) -> list[list[float]]:
    """The stretches of [start, stop] that are classified between the two cuts with certainty."""
    allowed = float(1 - Fraction(certainty))

    def errors(theta: Floats) -> Floats:
        return in_blocks(lambda block: form.probabilities(block)[:, ::2], theta)

    def margin(theta: Floats, _: Integers) -> Floats:
        return np.asarray(allowed - errors(theta).sum(axis=1))

    theta = np.linspace(start, stop, form.scan_points or 2)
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
