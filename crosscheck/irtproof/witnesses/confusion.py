"""Shares of the population by true level and decision, over again."""

import math
from collections.abc import Callable

import numpy as np

from irtproof import plain
from irtproof.witnesses.items import SUMS
from irtproof.witnesses.outcomes import Outcomes
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.population import Population


def from_curve(
    p_above: Callable[[Floats], Floats], cuts: Floats, population: Population
) -> Outcomes:
    """Of a test whose P(above each cut | θ) is known, as [θ, cut]."""
    theta, weights = plain.quadrature(population, cuts, p_above)
    p = -np.diff(p_above(theta), prepend=1, append=0)
    true = np.eye(len(cuts) + 1)[(theta[:, None] >= cuts).sum(axis=1)]
    confusion, retests = (np.einsum("rn,nj,nk->rjk", weights, x, p) for x in (true, p))
    table, agreement = confusion[:, :, None, :, None, None], retests.trace(axis1=1, axis2=2)
    return Outcomes(table, np.zeros((2, 0)), agreement, math.inf, 0, SUMS, retests)


def right_and_wrong(confusion: Floats) -> dict[str, Floats]:
    """From [..., true, decided]."""
    return {
        "accuracy": np.trace(confusion, axis1=-2, axis2=-1),
        "wrongly_passed": np.triu(confusion, 1).sum(axis=(-2, -1)),
        "wrongly_failed": np.tril(confusion, -1).sum(axis=(-2, -1)),
    }
