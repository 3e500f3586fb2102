"""Smooth bounds on the score at the cut, by backward induction on its normal approximation.

The score is ℓ′(cut), and ℓ(θ₂) − ℓ(θ₁) is about 2δ times it. For an examinee at the cut it moves
like a Brownian motion whose clock is the information. So this proposes bounds for items that differ
from one examinee to the next, and what they achieve is simulated apart.
"""

import math

import numpy as np
from scipy.special import ive

from irtproof_numeric.arrays import Floats

# The score is followed to this many of its final standard deviations, on this many points.
WINDOW, _POINTS = 6.5, 801
# Only a score that the items so far cannot have reached has a larger likelihood ratio.
_MOST_LOG_RATIO = 200


class Diffusion:
    """`information` is that of each item at the cut, and `distances` are values of θ − cut.

    `weights` has three rows over those: the costs of passing and of failing, and the population.
    """

    def __init__(
        self, information: Floats, distances: Floats, weights: Floats, min_items: int
    ) -> None:
        information = np.maximum(information, 1e-12)
        gathered, self._first = information.cumsum(), min_items - 1
        self._sd = math.sqrt(gathered[-1])
        self._scores, self._spacing = np.linspace(
            -WINDOW * self._sd, WINDOW * self._sd, _POINTS, retstep=True
        )
        # By item, row of `weights` and score, as multiples of the density at the cut.
        rises, falls = np.outer(distances, self._scores), distances[:, None] ** 2 / 2
        self._masses = {
            n: weights @ np.exp(np.minimum(rises - falls * gathered[n], _MOST_LOG_RATIO))
            for n in range(self._first, len(gathered))
        }
        self._moves = [_discrete_normal(each / self._spacing**2) for each in information]

    def bounds(self, price: float, threshold: float | None, *, hold: bool) -> Floats:
        """[lower or upper, item], at this price of an item.

        `threshold` is the z at which the decision turns after the last item. With `hold` it is put
        there by a price on passing at the cut, and otherwise by a factor on the cost of passing.
        """
        last = len(self._moves) - 1
        factor, tilt = 1.0, 0.0
        if threshold is not None:
            passing, failing = (
                np.interp(threshold * self._sd, self._scores, row) for row in self._masses[last][:2]
            )
            factor, tilt = (1.0, failing - passing) if hold else (failing / passing, 0.0)

        def lead(n: int) -> Floats:
            """How much less it costs to pass than to fail. It rises with the score."""
            return np.asarray(self._masses[n][1] - factor * self._masses[n][0] - tilt)

        bounds = np.outer([-np.inf, np.inf], np.ones(last + 1))
        bounds[:, last] = np.interp(0, lead(last), self._scores)
        # What going on saves over stopping. Unlike a cost, it is exactly 0 far from the bounds.
        saving = np.zeros(_POINTS)
        for n in range(last - 1, self._first - 1, -1):
            later, move = lead(n + 1), self._moves[n + 1]
            over_failing, over_passing = (
                np.convolve(saving + np.maximum(side * later, 0), move, "same") for side in (1, -1)
            )
            gain = np.minimum(over_failing, over_passing) - price * self._masses[n][2]
            bounds[:, n] = self._edges(gain) or np.interp(0, lead(n), self._scores)
            saving = np.maximum(gain, 0)
        return bounds

    def _edges(self, gain: Floats) -> list[float]:
        """Where the gain first and last crosses 0, if it is positive anywhere."""
        inside = np.flatnonzero(gain[1:-1] > 0) + 1
        return [
            self._scores[at] + out * self._spacing * gain[at] / (gain[at] - min(gain[at + out], 0))
            for at, out in (zip(inside[[0, -1]], (-1, 1), strict=True) if len(inside) else ())
        ]


def _discrete_normal(variance: float) -> Floats:
    """On whole numbers, with exactly this variance however small it is."""
    reach = min(math.ceil(7 * math.sqrt(variance)) + 1, _POINTS // 2)
    return np.asarray(ive(np.arange(-reach, reach + 1), variance))
