"""What a simulation counts, and the estimates that follow from the counts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.packed import Floats, Integers
from irtproof_numeric.sequential.verdicts import Outcomes


class Estimate(NamedTuple):
    value: float
    standard_error: float


def share_variance(share: float, examinees: float) -> float:
    """p(1 − p). What nobody in a sample did is not impossible, so it counts about one examinee."""
    rarer = max(min(share, 1 - share), 1 / (examinees + 1))
    return rarer * (1 - rarer)


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts of examinees. Adding two tallies pools their examinees.

    counts: by [true category, decision, inside an indifference region, forced]. A θ on a cut is
        above it, and θ₁ and θ₂ are outside the region.
    lengths: by the number of items taken, from 0 to the maximum.
    exposure: by the bank's item, how many were given it.
    """

    counts: Integers
    lengths: Integers
    exposure: Integers

    @classmethod
    def empty(cls, bank: Bank, design: Design) -> "Tally":
        categories = len(design.rule.cuts) + 1
        shapes = (categories, categories, 2, 2), design.max_items + 1, len(bank)
        return cls(*(np.zeros(shape, np.int64) for shape in shapes))

    def count(self, rule: Rule, theta: Floats, outcomes: Outcomes) -> None:
        """Add a group of examinees to `counts` and `lengths`."""
        cuts, points = np.array(rule.cuts, float), np.array(rule.points, float)
        _count(cuts, points, theta, outcomes, self.counts, self.lengths)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.counts + other.counts, self.lengths + other.lengths, self.exposure + other.exposure
        )

    @property
    def examinees(self) -> int:
        return int(self.lengths.sum())

    @property
    def confusion(self) -> Integers:
        """By [true category, decision]."""
        confusion: Integers = self.counts.sum(axis=(2, 3))
        return confusion

    def share(self, count: int) -> Estimate:
        """A count as a proportion p of the examinees, with the standard error √(p(1 − p)/N)."""
        p = int(count) / self.examinees
        return Estimate(p, math.sqrt(share_variance(p, self.examinees) / self.examinees))

    @property
    def accuracy(self) -> Estimate:
        return self.share(self.confusion.trace())

    @property
    def forced_share(self) -> Estimate:
        return self.share(self.counts[..., 1].sum())

    @property
    def mean_length(self) -> Estimate:
        length = np.arange(len(self.lengths))
        mean = int(length @ self.lengths) / self.examinees
        variance = math.fsum((length - mean) ** 2 * self.lengths) / self.examinees
        return Estimate(mean, math.sqrt(variance / self.examinees))

    @property
    def exposure_rates(self) -> Floats:
        return self.exposure / self.examinees


@kernel
def _count(
    cuts: Floats,
    points: Floats,
    theta: Floats,
    outcomes: Outcomes,
    counts: Integers,
    lengths: Integers,
) -> None:
    decision, length, forced = outcomes
    for row in range(len(theta)):
        true, inside = 0, 0
        for cut in range(len(cuts)):
            true += theta[row] >= cuts[cut]
            inside |= (points[cut, 0] < theta[row]) & (theta[row] < points[cut, 1])
        counts[true, decision[row], inside, int(forced[row])] += 1
        lengths[length[row]] += 1
