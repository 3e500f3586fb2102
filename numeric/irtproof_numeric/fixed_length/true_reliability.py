"""Alpha and the reliability where the items need not be independent given θ."""

import math

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.true_responses import TrueItems, TrueScores

_LEAST_VARIANCE = 1e-9


def true_reliability(truth: Bank, population: Population) -> tuple[float, float]:
    """The true score is the mean given θ, so what a testlet or a leak adds counts as error."""
    scores, items = TrueScores(truth), TrueItems(truth)
    total, own = np.arange(truth.max_score + 1), np.arange(truth.max_categories)

    def moments(theta: Floats) -> Floats:
        pmf, p = scores(theta), items(theta)
        return np.column_stack([pmf @ total**2, (pmf @ total) ** 2, (p @ own**2).sum(1), p @ own])

    square, true_square, item_squares, *means = Group(population).mean(moments, floor=1e-14)
    mean = math.fsum(means)
    if (variance := square - mean**2) < _LEAST_VARIANCE * max(square, 1):
        return math.nan, math.nan
    of_items = item_squares - math.fsum(x**2 for x in means)
    length_factor = len(truth) / (len(truth) - 1) if len(truth) > 1 else math.nan
    return length_factor * (1 - of_items / variance), max(true_square - mean**2, 0) / variance
