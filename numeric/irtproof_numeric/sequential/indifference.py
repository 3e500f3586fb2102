"""The indifference region around each cut."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.rules import Rule


def indifference_points(rule: Rule) -> Floats:
    """θ₁ = cut − δ and θ₂ = cut + δ, as [cut, 2], each rounded once."""
    return np.array(_points(rule.cuts, rule.delta))


@lru_cache(maxsize=64)
def _points(cuts: tuple[Number, ...], delta: Number) -> list[list[float]]:
    return [[float(Fraction(cut) + sign * Fraction(delta)) for sign in (-1, 1)] for cut in cuts]
