"""How a test ends, at each of several θ."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers


class Tolerance(NamedTuple):
    """The greatest width of a bracket: on a probability, and on a mean length as a share of it."""

    probability: float
    length: float

    @classmethod
    def of(cls, probability: float) -> "Tolerance":
        return cls(probability, 10 * probability)


@dataclass(frozen=True)
class Outcomes:
    """The first axis of every array is θ.

    ends: [θ, item number − 1, category], the probability of stopping there with that decision.
    forced: [θ, category], the part of the last item's `ends` that crossed no bound.
    margin, length_margin, forced_margin: how far the true probability of a category, mean length
        and forced share can lie from the values here. They are 0 where nothing was rounded.
    """

    ends: Floats
    forced: Floats
    margin: Floats
    length_margin: Floats
    forced_margin: Floats

    @property
    def p_category(self) -> Floats:
        total: Floats = np.einsum("tnc->tc", self.ends)
        return np.minimum(total, 1.0)  # a long sum can round to just over 1

    @property
    def p_pass(self) -> Floats:
        """The probability of any category but the lowest."""
        return np.asarray(np.minimum(self.p_category[:, 1:].sum(axis=1), 1.0))

    @property
    def p_length(self) -> Floats:
        """[θ, item number − 1]."""
        return np.asarray(np.einsum("tnc->tn", self.ends))

    @property
    def shares(self) -> Floats:
        """[θ, category, forced 0/1]."""
        return np.stack([np.maximum(self.p_category - self.forced, 0), self.forced], axis=2)

    @property
    def mean_length(self) -> Floats:
        return self.p_length @ np.arange(1.0, self.ends.shape[1] + 1)

    def take(self, rows: list[int]) -> "Outcomes":
        return type(self)(*(values[rows] for values in vars(self).values()))

    def put(self, rows: Integers, other: "Outcomes") -> None:
        """Replace these rows by those of `other`."""
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(other, field.name)


@dataclass(frozen=True)
class AdaptiveOutcomes(Outcomes):
    """`exposure`, [θ, item of the bank], is the probability of being given that item."""

    exposure: Floats
