"""What a simulation counts, and the estimates that follow from the counts."""

import math
from dataclasses import dataclass

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.verdicts import Outcomes
from irtproof_numeric.uncertainty import Value, proportion, sample_mean


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts of examinees. Adding two tallies pools their examinees.

    counts: by [true category, decision, inside an indifference region, forced]. A θ on a cut is
        above it, and θ₁ and θ₂ are outside the region.
    lengths: by the number of items taken, from 0 to the maximum.
    exposure: by the bank's item, how many were given it.
    retests: by [decision, decision on a second administration], if there was one.
    """

    counts: Integers
    lengths: Integers
    exposure: Integers
    retests: Integers

    @classmethod
    def empty(cls, bank: Bank, design: Design) -> "Tally":
        categories = len(design.rule.cuts) + 1
        shapes = (categories, categories, 2, 2), design.max_items + 1, len(bank), (categories,) * 2
        return cls(*(np.zeros(shape, np.int64) for shape in shapes))

    def count(self, rule: Rule, theta: Floats, outcomes: Outcomes) -> None:
        """Add a group of examinees to `counts` and `lengths`."""
        cuts, points = np.array(rule.cuts, float), indifference_points(rule)
        _count(cuts, points, theta, outcomes, self.counts, self.lengths)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(np.add, vars(self).values(), vars(other).values()))

    @property
    def examinees(self) -> int:
        return int(self.lengths.sum())

    @property
    def confusion(self) -> Integers:
        """By [true category, decision]."""
        confusion: Integers = self.counts.sum(axis=(2, 3))
        return confusion

    def share(self, count: int) -> Value:
        return proportion(int(count) / self.examinees, self.examinees)

    @property
    def accuracy(self) -> Value:
        return self.share(self.confusion.trace())

    @property
    def forced_share(self) -> Value:
        return self.share(self.counts[..., 1].sum())

    @property
    def mean_length(self) -> Value:
        length = np.arange(len(self.lengths))
        mean = int(length @ self.lengths) / self.examinees
        variance = math.fsum((length - mean) ** 2 * self.lengths) / self.examinees
        return sample_mean(mean, variance, self.examinees)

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
