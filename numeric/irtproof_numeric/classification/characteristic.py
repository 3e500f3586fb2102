"""The seam at which every kind of test meets: P(category | θ), and its population means."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.uncertainty import Value


class Sides(NamedTuple):
    """P(classified below) and P(classified above), neither taken as 1 less the other.

    A search for a crossing need not come nearer than `noise`.
    """

    below: Floats
    above: Floats
    noise: Floats | float = 0


class OperatingCharacteristic(ABC):
    """A test, as far as its decisions go. `theta_cuts` divide the true categories.

    Where P(classified above) may fall with θ, `scan_points` says how finely to look for crossings.
    """

    theta_cuts: list[float]
    scan_points: int = 0

    @abstractmethod
    def sides(self, theta: Floats, cut: Integers) -> Sides:
        """At theta[i], for the cut numbered cut[i]."""

    def locate(self, theta: float, cut: int, level: float) -> Value:
        """A θ at which P(classified above) was found to be `level`, with its uncertainty."""
        return Value(theta, margin=0)


class CategoryMeans(NamedTuple):
    """The mean of `moments` in each true category, as [true category, column]; 0 in an empty one.

    `log_sizes` are the categories' sizes up to a factor, so that a far tail does not underflow.
    `margins` bound the error of a mean probability. A simulation has `examinees` in their place,
    and `retests`, which counts some or all of them by [first decision, second decision].
    """

    log_sizes: Floats
    means: Floats
    margins: Floats | float = 0
    examinees: int = 0
    retests: Integers | None = None

    @property
    def retested(self) -> int:
        return self.examinees if self.retests is None else int(self.retests.sum())

    @property
    def sizes(self) -> Floats:
        return np.asarray(np.exp(self.log_sizes - np.logaddexp.reduce(self.log_sizes)))


class Moments(NamedTuple):
    """P(category), and P(below) and P(above) each cut. Then the chances that two administrations
    both give a category, disagree at a cut, and disagree at all.
    """

    decided: Floats
    below: Floats
    above: Floats
    twice: Floats
    split: Floats
    disagreeing: Floats

    @classmethod
    def of(cls, columns: Floats) -> "Moments":
        """Views of the last axis."""
        cuts = (columns.shape[-1] - 3) // 5
        return cls(*np.split(columns, np.cumsum([cuts + 1, cuts, cuts, cuts + 1, cuts]), axis=-1))


def moments(p: Floats) -> Floats:
    """What is averaged over a population, from P(category) as [θ, category].

    The columns are those of `Moments`. All are sums of positive terms.
    """
    below, above = np.cumsum(p[:, :-1], axis=1), np.cumsum(p[:, :0:-1], axis=1)[:, ::-1]
    disagreement = 2 * (p[:, 1:] * below).sum(axis=1)
    return np.column_stack([p, below, above, p * p, 2 * below * above, disagreement])
