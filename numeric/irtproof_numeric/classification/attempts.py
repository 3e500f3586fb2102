"""Retakes: of several independent attempts, the one with the highest category counts."""

import numpy as np

from irtproof_numeric.arrays import Floats


def best_of(attempts: int, p: Floats) -> Floats:
    """From one attempt's P(category), along the last axis, to that of the highest category.

    It is F_k^N − F_{k−1}^N for the cumulative F, written so that nothing cancels.
    """
    if attempts == 1:
        return p
    at_most = np.cumsum(p, axis=-1)
    with np.errstate(divide="ignore"):
        some = -np.expm1(attempts * np.log1p(-p / np.where(p > 0, at_most, 1)))
    return np.asarray(np.minimum(at_most, 1) ** attempts * some)
