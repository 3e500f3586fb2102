"""The reliability that a model implies for the summed score."""

import math

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations.groups import Group


def reliability(bank: Bank, population: Population) -> tuple[float, float]:
    """Cronbach's alpha, J/(J − 1) (1 − Σ Var X_j / Var X), and the reliability Var T / Var X."""
    median = Group(population).innermost(0.5)
    usual = route.probabilities(bank, as_floats([median]))[0]
    # Counted from each item's usual response, moments of a very easy test do not cancel.
    scores = np.arange(usual.shape[1]) - usual.argmax(axis=1)[:, None]

    def moments(theta: Floats) -> Floats:
        p = route.probabilities(bank, theta)
        means = (p * scores).sum(axis=2)
        error = (p * (scores - means[:, :, None]) ** 2).sum(axis=(1, 2))
        return np.column_stack([error, means.sum(axis=1) ** 2, (means**2).sum(axis=1), means])

    error, square, item_squares, *means = Group(population).mean(moments, floor=1e-18).tolist()
    true = max(square - math.fsum(means) ** 2, 0)
    if not true + error:
        return math.nan, math.nan
    covariances = true - (item_squares - math.fsum(mean**2 for mean in means))
    length_factor = len(bank) / (len(bank) - 1) if len(bank) > 1 else math.nan
    return length_factor * covariances / (true + error), true / (true + error)
