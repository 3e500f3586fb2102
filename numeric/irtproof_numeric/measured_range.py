"""The stretch of θ in which a bank's items say something."""

import math

import numpy as np

from irtproof_numeric.curves import total_information
from irtproof_numeric.data.bank import Bank

# Items measure where the standard error is at most 5, or at most 10 times its least value.
_LEAST_INFORMATION = 0.04
_LEAST_SHARE_OF_PEAK = 0.01
_OUTWARDS = np.r_[np.arange(0.25, 6, 0.25), np.geomspace(6, 2e6, 160)]
_GRID = np.r_[-_OUTWARDS[::-1], 0, _OUTWARDS]


def measured_range(bank: Bank) -> tuple[float, float]:
    """Its ends, rounded outwards to a coarse grid. They are infinite if the grid finds no peak."""
    return bank.derived(_measured_range)


def _measured_range(bank: Bank) -> tuple[float, float]:
    information = total_information(bank, _GRID)
    enough = min(_LEAST_INFORMATION, _LEAST_SHARE_OF_PEAK * information.max())
    measured = np.flatnonzero(information >= enough)
    padded = np.r_[-math.inf, _GRID, math.inf]
    return float(padded[measured[0]]), float(padded[measured[-1] + 2])
