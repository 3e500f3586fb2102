"""The least error of any test between two values of θ, whatever its rule, order or length.

Whatever a test decides is a function of the responses to all its items, and the best such function
is a threshold on their log ratio (Neyman & Pearson, 1933). Two lattices bracket its error. Rounding
each step gives real tests, which can be no better. Splitting each response between two cells gives
items that say more than the real ones, so no real test is better. docs/audit.md has the proof.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.sequential.exact.recursion import FAR, carry, rounded
from irtproof_numeric.sequential.exact.walk import ratio_steps

# A response whose step is larger than this is taken to give θ away. It adds at most e⁻⁴⁵ of error.
DECISIVE = 45
# The recursion drops negligible mass, so it cannot tell a rate below this from 0.
SMALLEST_RATE = 1e-12
# More than float64 rounding moves a rate, as a share of it.
ROUNDING = 1e-9
# The lattice is refined until the bracket on α + β is this share of it, or the work too great.
RELATIVE_WIDTH = 1e-5
MOST_CELLS, MOST_WORK = 2**18, 2e7


class Thresholds(NamedTuple):
    """The false-pass and false-fail rates of every threshold, from the lowest up."""

    false_pass: Floats
    false_fail: Floats

    @property
    def least_sum(self) -> float:
        return float((self.false_pass + self.false_fail).min())

    def reach(self, alpha: float, beta: float) -> bool:
        """Whether one of them has rates within α and β."""
        within = (self.false_pass <= alpha) & (self.false_fail <= beta)
        return min(alpha, beta) >= SMALLEST_RATE and bool(within.any())


@dataclass(frozen=True)
class Pair:
    """Items that are to tell a lower θ from a higher one. `chances` is [θ, item, category]."""

    steps: Floats
    chances: Floats

    @classmethod
    def of(cls, test: Bank, low: float, high: float) -> "Pair":
        return cls(ratio_steps(test, low, high), route.probabilities(test, np.array([low, high])))

    def take(self, positions: Integers) -> "Pair":
        return Pair(self.steps[positions], np.ascontiguousarray(self.chances[:, positions]))

    def least_error_sum(self) -> tuple[float, float]:
        """A bracket on the least α + β."""
        low, high = 0.0, 1.0
        for real, ideal in self._ever_finer():
            low, high = max(low, ideal.least_sum * (1 - ROUNDING)), min(high, real.least_sum)
            if high - low <= RELATIVE_WIDTH * high + SMALLEST_RATE:
                break
        return low, high

    def can_keep(self, alpha: float, beta: float) -> bool | None:
        """Whether some test has rates within α and β.

        None if the bracket cannot tell, or if only a test that tosses a coin might.
        """
        most_alpha, most_beta = np.maximum([alpha, beta], SMALLEST_RATE) * (1 + ROUNDING)
        for real, ideal in self._ever_finer():
            if real.reach(alpha, beta):
                return True
            # Tossing a coin between two thresholds gives the rates in between.
            if np.interp(most_alpha, ideal.false_pass[::-1], ideal.false_fail[::-1]) > most_beta:
                return False
        return None

    def error_floor(self, low_weight: float, high_weight: float) -> float:
        """A weighted sum of the two rates that no test goes below."""
        moves, chances, _, offset = self._split(self._spacing)
        cells, mass = _sum(moves, chances)
        odds = np.exp(np.minimum(offset + self._spacing * cells, 700))
        return float(mass @ np.minimum(low_weight, high_weight * odds)) * (1 - ROUNDING)

    def real_tests(self, spacing: float | None = None) -> Thresholds:
        moves, _, _ = rounded(self._clipped, self.chances[0], spacing or self._spacing)
        return _thresholds(moves, *self.chances)

    def _ever_finer(self) -> Iterator[tuple[Thresholds, Thresholds]]:
        """The real tests and the ideal ones, on one lattice after another."""
        spacing, most = self._spacing, min(MOST_CELLS, MOST_WORK / len(self.steps))
        while True:
            moves, chances, ratios, _ = self._split(spacing)
            yield self.real_tests(spacing), _thresholds(moves, chances, chances * ratios)
            spacing /= 8
            if self._window / spacing > most:
                return

    def _split(self, spacing: float) -> tuple[Integers, Floats, Floats, float]:
        """Each response as two, in the cells around its step, with both its probabilities kept.

        Gives their moves, their probabilities at the lower θ, their likelihood ratios, and the log
        ratio of cell 0. Decisive responses are left out, as they lead to no error.
        """
        first = self._clipped[:, :1]
        below, past = np.divmod(self._clipped - first, spacing)
        upper_share = np.expm1(past) / np.expm1(spacing)
        kept = np.where(np.abs(self.steps) <= DECISIVE, self.chances[0], 0)
        moves = np.hstack([below, below[:, 1:] + 1])
        chances = np.hstack([kept * (1 - upper_share), (kept * upper_share)[:, 1:]])
        return moves.astype(np.int64), chances, np.exp(first + spacing * moves), float(first.sum())

    @cached_property
    def _clipped(self) -> Floats:
        return self.steps.clip(-DECISIVE, DECISIVE)

    @cached_property
    def _window(self) -> float:
        return max(8 * float(np.linalg.norm(np.ptp(self._clipped, axis=1))), 1e-200)

    @cached_property
    def _spacing(self) -> float:
        spread = np.sqrt(step_variances(self._clipped, self.chances.mean(axis=0)).mean())
        return float(np.clip(spread / 12, self._window / 2**16, self._window / 2**11))


def step_variances(steps: Floats, chances: Floats) -> Floats:
    deviations = steps - np.einsum("jk,jk->j", steps, chances)[:, None]
    return np.asarray(np.einsum("jk,jk->j", deviations**2, chances))


def _thresholds(moves: Integers, low: Floats, high: Floats) -> Thresholds:
    (low_cells, at_low), (high_cells, at_high) = _sum(moves, low), _sum(moves, high)
    cells = np.r_[np.union1d(low_cells, high_cells), FAR]
    from_here, before = np.r_[np.cumsum(at_low[::-1])[::-1], 0], np.r_[0, np.cumsum(at_high)]
    return Thresholds(
        from_here[np.searchsorted(low_cells, cells)], before[np.searchsorted(high_cells, cells)]
    )


def _sum(moves: Integers, chances: Floats) -> tuple[Integers, Floats]:
    """The cells that the sum of all the moves can reach, and their probabilities."""
    never = np.full(len(moves), FAR)
    first, mass, _, _ = carry(moves, chances, -never, never, np.zeros((len(never), 2)))
    return first + np.arange(len(mass)), mass
