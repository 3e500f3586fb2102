"""Limits that no test on a set of items can pass, whatever its rule, order or length.

Whatever a test decides is a function of the responses to all its items. Between two values of θ
the best such function is a threshold on their log ratio (Neyman & Pearson, 1933). The ratio is
taken on a lattice here. Its thresholds are real tests with exactly these rates, so they fall a
little short of the best, and every limit allows for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.sequential.exact.recursion import FAR, carry, rounded
from irtproof_numeric.sequential.exact.walk import ratio_steps

# A pair of θ that can add no more than this to the least error is left out.
NEGLIGIBLE_ERROR = 1e-9
# Where the lattice's best test has the error e, none has less than e^ALLOWANCE. Rounding to a
# twelfth of a step's SD adds at most 1/1728 to the ratio's variance, and so takes about that share
# off log e. This is an estimate with room to spare, and not a proof.
ALLOWANCE = 1.001
# The recursion drops negligible mass, so it cannot tell a rate below this from 0.
SMALLEST_RATE = 1e-12


@dataclass(frozen=True)
class BestTests:
    """The false-pass and false-fail rates of every threshold, from the lowest up."""

    false_pass: Floats
    false_fail: Floats

    def least_error(self, low_weight: float = 1, high_weight: float = 1) -> float:
        """A weighted sum of the two rates that no test goes below."""
        blind = min(low_weight, high_weight)
        least = (low_weight * self.false_pass + high_weight * self.false_fail).min()
        return float(blind * (least / blind) ** ALLOWANCE)

    def can_keep(self, alpha: float, beta: float) -> bool | None:
        """Whether some test has rates within α and β; None if that is too close to call.

        It is so where only a randomised test has them, or where they lie within the allowance.
        """
        is_resolved = min(alpha, beta) >= SMALLEST_RATE
        if is_resolved and np.any((self.false_pass <= alpha) & (self.false_fail <= beta)):
            return True
        alpha, beta = np.maximum([alpha, beta], SMALLEST_RATE) ** (1 / ALLOWANCE)
        # Tossing a coin between two thresholds gives the rates in between.
        least_beta = np.interp(alpha, self.false_pass[::-1], self.false_fail[::-1])
        return None if least_beta <= beta else False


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

    @property
    def overlap(self) -> float:
        """Bhattacharyya's coefficient, which the least sum of the two rates cannot exceed."""
        return float(np.einsum("jk->j", np.sqrt(self.chances[0] * self.chances[1])).prod())

    def best_tests(self) -> BestTests:
        spacing = self._spacing()
        (low_cells, at_low), (high_cells, at_high) = (self._sum(p, spacing) for p in self.chances)
        thresholds = np.union1d(low_cells, high_cells)
        from_here = np.r_[np.cumsum(at_low[::-1])[::-1], 0]
        before = np.r_[0, np.cumsum(at_high)]
        return BestTests(
            np.r_[from_here[np.searchsorted(low_cells, thresholds)], 0],
            np.r_[before[np.searchsorted(high_cells, thresholds)], 1],
        )

    def _spacing(self) -> float:
        window = 8 * np.linalg.norm(np.ptp(self.steps, axis=1))
        spread = np.sqrt(step_variances(self.steps, self.chances.mean(axis=0)).mean())
        return float(max(min(spread / 12, window / 2**11), window / 2**16, 1e-300))

    def _sum(self, chances: Floats, spacing: float) -> tuple[Integers, Floats]:
        """The cells that the sum of all the steps can reach, and their probabilities."""
        never = np.full(len(self.steps), FAR)
        moves, _, _ = rounded(self.steps, chances, spacing)
        first, mass, _, _ = carry(moves, chances, -never, never, np.zeros((len(never), 2)))
        return first + np.arange(len(mass)), mass


def step_variances(steps: Floats, chances: Floats) -> Floats:
    deviations = steps - np.einsum("jk,jk->j", steps, chances)[:, None]
    return np.asarray(np.einsum("jk,jk->j", deviations**2, chances))


def accuracy_ceiling(test: Bank, cuts: Sequence[float], population: Population) -> float:
    """An accuracy that no decision from these items can exceed.

    Split the population into pairs of θ, one on each side of a cut, and tell the decision each
    examinee's pair (after Ziv & Zakai, 1969). That can only help it, and leaves a choice between
    two points. Where the likelihood is near normal one threshold is best for every pair, the hint
    is worth nothing, and the bound is close to what can be reached.
    """
    ends = [-np.inf, *((np.array(cuts[1:]) + cuts[:-1]) / 2), np.inf]
    shared_out = sum(
        _error_at_cut(test, population, cut, low, high)
        for cut, low, high in zip(cuts, ends[:-1], ends[1:], strict=True)
    )
    # Cuts that are close leave each other few pairs. Then one cut's errors alone say more.
    alone = [_error_at_cut(test, population, cut, -np.inf, np.inf) for cut in cuts if len(cuts) > 1]
    return 1 - max([shared_out, *alone])


def _error_at_cut(test: Bank, population: Population, cut: float, low: float, high: float) -> float:
    """The least share of the population that lies from `low` to `high` and is put across `cut`."""
    pairings = distribution_of(population).pairings(test, cut, low, high)
    return max((_least_error(test, pairing) for pairing in pairings), default=0)


def _least_error(test: Bank, pairing: Floats) -> float:
    """Each row is a lower θ, a higher θ, and their weights."""
    error = 0.0
    for low, high, low_weight, high_weight in pairing:
        pair = Pair.of(test, low, high)
        if pair.overlap * np.sqrt(low_weight * high_weight) > NEGLIGIBLE_ERROR:
            error += pair.best_tests().least_error(low_weight, high_weight)
    return error
