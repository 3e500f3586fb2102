"""Sensitivity and specificity of many cuts, from one pass over the population."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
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

    def rate(members: NDArray[np.bool_], correct: Floats) -> Floats:
        logs = np.where(members, log_weights, -math.inf)
        with np.errstate(invalid="ignore"):  # an empty side has no rate
            weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        hits: Floats = (weights * (correct @ pmf.T)).sum(axis=1) / weights.sum(axis=1)
        return np.minimum(hits, 1)

    return rate(truly_above, above), rate(~truly_above, 1 - above)
