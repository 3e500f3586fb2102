"""The bounds that a rule's statistic is held against, by item number."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.data.design import Design
from irtproof_numeric.sequential.rules import procedure_of

TIE = 1e-10
"""A statistic this close to a bound is on it, so that rounding never settles a tie."""


class Bounds(NamedTuple):
    """Entry n − 1 holds after item n, and is infinite before the minimum length.

    A cut says "above" at `upper` − TIE or more, and otherwise "below" at `lower` + TIE or less.
    When the decision is forced from the statistic, it says "above" at `threshold` − TIE or more.
    """

    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    threshold: float


def stopping_bounds(design: Design) -> Bounds:
    lower, upper = np.empty((2, design.max_items))
    lower[:], upper[:] = procedure_of(design.rule).bounds(design.rule)
    lower[: design.min_items - 1], upper[: design.min_items - 1] = -np.inf, np.inf
    midpoint = float(lower[-1] + upper[-1]) / 2
    return Bounds(lower, upper, midpoint if design.forced == "midpoint" else 0.0)
