"""The density that a `Density` table stands for, in exact fractions."""

from bisect import bisect_left, bisect_right
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import Real, Reals, exact, mpfr, to_mpfr
from irtproof_numeric.data.population import Density


class Polygon:
    """Straight lines through the points (`knots`, `heights`), with an area of 1."""

    def __init__(self, density: Density) -> None:
        x, given = list(map(exact, density.nodes)), list(map(exact, density.weights))
        self.knots = [2 * x[0] - x[1], *x, 2 * x[-1] - x[-2]]
        bases = [self.knots[k + 2] - self.knots[k] for k in range(len(x))]
        peaks = [2 * weight / base for weight, base in zip(given, bases, strict=True)]
        weights = given.copy()
        for pair in pairwise(range(len(x))):
            low, high = sorted(pair, key=peaks.__getitem__)
            moved = min(abs(x[high] - x[low]) * (peaks[high] - peaks[low]) / 12, given[low] / 3)
            weights[low] -= moved
            weights[high] += moved
        total, zero = sum(given), Fraction(0)
        inner = (2 * weight / base / total for weight, base in zip(weights, bases, strict=True))
        self.heights = [zero, *inner, zero]
        sides = list(pairwise(zip(self.knots, self.heights, strict=True)))
        self._slopes = [(v - u) / (b - a) for (a, u), (b, v) in sides]
        self._below = [zero, *accumulate((b - a) * (u + v) / 2 for (a, u), (b, v) in sides)]
        self._narrowest = min(b - a for a, b in pairwise(x))

    def below(self, theta: Fraction | float) -> Fraction:
        """P(θ < theta)."""
        if not self.knots[0] < theta < self.knots[-1]:
            return Fraction(theta > self.knots[0])
        k = bisect_right(self.knots, theta) - 1
        run = Fraction(theta) - self.knots[k]
        return self._below[k] + run * (self.heights[k] + self._slopes[k] * run / 2)

    def chebyshev_moments(self, low: Fraction, high: Fraction, degree: int, bits: int) -> Reals:
        """∫ T_k(x) times the density from low to high, which x = −1 and 1 stand for.

        Integrating by parts twice leaves only the heights at the ends, and the `turns`: the
        changes of slope at the knots.
        """
        first, last = bisect_right(self.knots, low) - 1, bisect_left(self.knots, high) - 1
        start, stop = (
            self.heights[k] + self._slopes[k] * (end - self.knots[k])
            for k, end in ((first, low), (last, high))
        )
        middle, half = (low + high) / 2, (high - low) / 2
        # A triangle of width w has turns (half/w)² times the moment that they sum to, so
        # 2 log₂(half/w) bits cancel. The knots' count pays for the roundings of the sum.
        with mpfr(bits + 2 * (int(half / self._narrowest) + len(self.knots)).bit_length()):
            places = (low, *self.knots[first + 1 : last + 1], high)
            x = np.array([to_mpfr((place - middle) / half) for place in places])
            turns = np.diff([0, *map(to_mpfr, self._slopes[first : last + 1]), 0]) * to_mpfr(half)
            at_turns, this, following, twice = [], turns, turns * x, 2 * x
            for _ in range(degree + 3):
                at_turns.append(gmpy2.fsum(this))
                this, following = following, twice * following - this
            at_ends = np.resize([to_mpfr(stop - start), to_mpfr(stop + start)], degree + 2)
            moments: Reals = _integrated(at_ends + _integrated(at_turns)) * to_mpfr(half)
        return moments


polygon_of = lru_cache(maxsize=8)(Polygon)


def _integrated(t: Real) -> Reals:
    """Given L(T_k) for a linear L, L(∫T_k), by ∫T_k = T_{k+1}/(2k + 2) − T_{k−1}/(2k − 2)."""
    later = (t[k + 1] / (2 * k + 2) - t[k - 1] / (2 * k - 2) for k in range(2, len(t) - 1))
    return np.array([t[1], t[2] / 4, *later])
