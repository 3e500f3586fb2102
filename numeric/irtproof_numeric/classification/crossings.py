"""Where P(classified above | θ) reaches a level: the effective cut, and the interval.

The unreliability interval is that of Emons, Sijtsma & Meijer (2007).
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.classification.characteristic import OperatingCharacteristic
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.roots import FAR, Functions, bracketed_roots, rising_roots
from irtproof_numeric.uncertainty import Value

# A limit of P(correct) that equals the certainty, as 1 − c can, is approached and never reached.
_LIMIT_MARGIN = 1e-13
# A scan reaches sinh of this from the cut, and then takes the limit.
_SCAN_REACH = 5


class Interval(NamedTuple):
    """Consistency is the share of a true group that lies outside the interval."""

    theta_lower: Value
    theta_upper: Value
    consistency_below: Value
    consistency_above: Value


def effective_cuts(test: OperatingCharacteristic) -> list[Value]:
    """Where P(classified above) is ½, at each cut; NaN if it is so nowhere."""
    cuts = np.arange(len(test.theta_cuts))
    below, above, _ = test.sides(np.array(test.theta_cuts), cuts)
    sides = np.where(above > below, -1.0, 1.0)
    found = _crossings(test, cuts, np.zeros(len(cuts)), sides, nearest=True)
    return [
        test.locate(theta, cut, 0.5) if math.isfinite(theta) else Value(math.nan, margin=0)
        for cut, theta in enumerate(found.tolist())
    ]


def unreliability_intervals(
    test: OperatingCharacteristic, certainties: Sequence[Number], population: Population
) -> list[Interval]:
    """One for each cut, at the certainty in the same position. No bound crosses its cut."""
    sides = np.tile([-1.0, 1.0], len(certainties))
    odds = np.repeat([math.log(p) - math.log(1 - Fraction(p)) for p in certainties], 2)
    bounds = _crossings(test, np.arange(len(certainties)).repeat(2), sides * odds, sides)
    intervals = []
    for cut, (theta, certainty) in enumerate(zip(test.theta_cuts, certainties, strict=True)):
        levels = 1 - float(certainty), float(certainty)
        lower, upper = (
            test.locate(bound, cut, level) if math.isfinite(bound) else Value(bound, margin=0)
            for bound, level in zip(bounds[2 * cut :][:2].tolist(), levels, strict=True)
        )
        below, above = Group(population, high=theta), Group(population, low=theta)
        intervals.append(
            Interval(
                lower,
                upper,
                lower.through(partial(below.share, -math.inf)),
                upper.through(partial(above.share, high=math.inf)),
            )
        )
    return intervals


def _crossings(
    test: OperatingCharacteristic,
    cuts: Integers,
    log_odds: Floats,
    sides: Floats,
    *,
    nearest: bool = False,
) -> Floats:
    """Going from each cut to one side, where P(classified above) has these log odds.

    That is the cut itself if they are passed there, and infinite if they are never reached. Log
    odds are nearly linear in θ, so few steps are needed. Of several crossings, it is the
    outermost or the `nearest`.
    """
    levels = (1 + np.tanh(log_odds / 2)) / 2

    def excess(theta: Floats, which: Integers) -> Floats:
        below, above, noise = test.sides(theta, cuts[which])
        with np.errstate(divide="ignore"):
            over = np.log(above) - np.log(below) - log_odds[which]
        return np.where(np.abs(above - levels[which]) < noise, 0, over)

    theta, every = np.array(test.theta_cuts, float)[cuts], np.arange(len(cuts))
    if test.scan_points:
        reaches = np.r_[np.sinh(np.linspace(0, _SCAN_REACH, test.scan_points)), FAR]
        return np.array(
            [_scanned(excess, k, theta[k] + sides[k] * reaches, nearest) for k in range(len(cuts))]
        )
    short = every[sides * excess(theta, every) < 0]
    reached = short[sides[short] * excess(sides[short] * FAR, short) > _LIMIT_MARGIN]
    found = theta.copy()
    found[short] = sides[short] * math.inf
    found[reached] = rising_roots(excess, theta[reached], reached)
    return found


def _scanned(excess: Functions, which: int, theta: Floats, nearest: bool) -> float:
    """`theta` leads away from a cut."""
    side, values = np.sign(theta[-1]), excess(theta, np.full(len(theta), which))
    is_short = side * values < np.r_[np.zeros(len(theta) - 1), _LIMIT_MARGIN]
    (ends,) = np.nonzero(is_short[:-1] & ~is_short[1:])
    if not is_short.any() or (nearest and not is_short[0]):
        return float(theta[0])
    if not ends.size or (is_short[-1] and not nearest):
        return float(side * math.inf)
    k = ends[:1] if nearest else ends[-1:]
    bracket = (theta[k], values[k]), (theta[k + 1], values[k + 1])
    return float(bracketed_roots(excess, np.array([which]), *bracket)[0])
