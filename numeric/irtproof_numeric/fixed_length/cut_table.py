"""Sensitivity and specificity of many cuts, from one pass over the population."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.classification.figures import pooled
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.cuts import Cut, share_above
from irtproof_numeric.populations.groups import Group


def hit_rates(bank: Bank, cuts: Sequence[Cut], population: Population) -> tuple[Floats, Floats]:
    """P(classified above | truly above) and P(classified below | truly below), for each cut."""
    edges = sorted({-math.inf, *(cut.theta for cut in cuts), math.inf})
    pieces = [Group(population, *ends) for ends in pairwise(edges)]
    pieces = [piece for piece in pieces if not piece.is_empty]
    pmf = np.array(
        [piece.mean(lambda t: route.score_distribution(bank, t), floor=1e-15) for piece in pieces]
    )
    log_weights = as_floats([piece.log_weight() for piece in pieces])
    above = share_above(bank.max_score + 1, as_floats([cut.boundary for cut in cuts]))
    truly_above = as_floats([p.low for p in pieces]) >= as_floats([c.theta for c in cuts])[:, None]
    sensitivity = pooled(log_weights, truly_above, above @ pmf.T)
    return sensitivity, pooled(log_weights, ~truly_above, (1 - above) @ pmf.T)
