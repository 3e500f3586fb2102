"""What a simulation counts."""

from dataclasses import dataclass

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.classification.characteristic import CategoryMeans, moments
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.outcome_distribution import OutcomeDistribution
from irtproof_numeric.sequential.verdicts import Outcomes, Verdicts


@dataclass(frozen=True, eq=False)
class Tally(OutcomeDistribution):
    """Adding two tallies pools their examinees.

    exposure: by the bank's item, how many were given it.
    retests: by [decision, decision on a second administration], of those who had one.
    """

    is_sample = True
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

    def count_retests(self, first: Verdicts, second: Verdicts) -> None:
        pairs = first.astype(np.int64) * len(self.retests) + second
        self.retests.ravel()[:] += np.bincount(pairs, minlength=self.retests.size)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(np.add, vars(self).values(), vars(other).values()))

    @property
    def category_means(self) -> CategoryMeans:
        log_sizes, decided = self._per_category(self.confusion)
        means = moments(decided)
        # Disagreement is seen in the retests alone.
        means[:, -1] = 1 - self.retests.trace() / max(self.retests.sum(), 1)
        retests = self.retests if self.retests.any() else None
        return CategoryMeans(log_sizes, means, examinees=self.examinees, retests=retests)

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
