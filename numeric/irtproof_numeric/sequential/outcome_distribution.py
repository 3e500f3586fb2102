"""How a test ends for some examinees, counted or computed, and the figures that follow."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats
from irtproof_numeric.classification.characteristic import CategoryMeans
from irtproof_numeric.uncertainty import Value, proportion, sample_mean


@dataclass(frozen=True, eq=False)
class OutcomeDistribution:
    """Numbers of examinees if simulated, and probabilities if computed.

    counts: by [true category, decision, inside an indifference region, forced]. A θ on a cut is
        above it, and θ₁ and θ₂ are outside the region.
    lengths: by the number of items taken, from 0 to the maximum.
    """

    is_sample: ClassVar[bool]
    counts: NDArray[Any]
    lengths: NDArray[Any]

    @property
    def margins(self) -> tuple[float, float, float]:
        """Of a decision's probability, of the forced share and of the mean length."""
        return 0, 0, 0

    @property
    def category_means(self) -> CategoryMeans:
        raise NotImplementedError

    @property
    def examinees(self) -> int:
        return int(self.lengths.sum()) if self.is_sample else 0

    @property
    def confusion(self) -> NDArray[Any]:
        """By [true category, decision]."""
        return np.asarray(self.counts.sum(axis=(2, 3)))

    def as_shares(self, counts: NDArray[Any]) -> Floats:
        return np.asarray(counts / (self.examinees or 1))

    def share(self, counts: Any, *, tells_forced: bool = False) -> Value:
        """Of some `counts`, which make up whole decisions unless they tell forced ones apart."""
        margin = self.margins[0] + tells_forced * self.margins[1]
        return proportion(np.sum(counts) / (self.examinees or 1), self.examinees, margin)

    def above(self, cut: int) -> Value:
        return self.share(self.counts[:, cut + 1 :])

    @property
    def accuracy(self) -> Value:
        return self.share(self.confusion.trace())

    @property
    def forced_share(self) -> Value:
        share = self.counts[..., 1].sum() / (self.examinees or 1)
        return proportion(share, self.examinees, self.margins[1])

    @property
    def mean_length(self) -> Value:
        length = np.arange(len(self.lengths))
        if not self.is_sample:
            return Value(float(length @ self.lengths), margin=self.margins[2])
        mean = int(length @ self.lengths) / self.examinees
        variance = math.fsum((length - mean) ** 2 * self.lengths) / self.examinees
        return sample_mean(mean, variance, self.examinees)

    def _per_category(self, sums: Floats) -> tuple[Floats, Floats]:
        """The true categories' log sizes, and sums[true category, ...] as means within them."""
        sizes = self.confusion.sum(axis=1)
        with np.errstate(divide="ignore"):
            return np.log(sizes), (sums.T / np.where(sizes > 0, sizes, 1)).T
