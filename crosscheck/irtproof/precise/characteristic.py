"""A test as its operating characteristic: P(category | θ), and the mean length given θ.

`accuracy` and `interval` compute every classification figure from this alone.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import Real, Reals, to_mpfr
from irtproof.precise.cuts import (
    Cut,
    bracket,
    enclosed_probabilities,
    resolve_cuts,
    short_ratio,
    true_score_function,
)
from irtproof.precise.definitions import Curve, models_of
from irtproof.precise.evaluator import Evaluator, evaluators
from irtproof.precise.integrals import End, normal_above
from irtproof.precise.likelihood import Range
from irtproof.precise.scores import summed, summed_in_fixed_point
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.rules import THETA_RANGE

ItemProbabilities: TypeAlias = Sequence[Sequence[Real]]
"""P(response | θ) as [item][response]."""

# A node exactly on a cut is above it, so a cut that is found from its score must be recognised
# when it is a double. At 320 bits its bracket is under 2^−284 wide, and `short_ratio` looks for
# denominators up to the fourth root of 1/width, 2^71. That takes in every double above 2^−18.
LEAST_CUT_BITS = 320


class Conditional(NamedTuple):
    """What a test does at one θ."""

    probabilities: Sequence[Real] | Reals
    mean_length: Real


class Characteristic(ABC):
    """Category k lies from cut k − 1 up to cut k, and a θ on a cut is above it."""

    def __init__(self, bank: Bank, cuts: Sequence[Cut]) -> None:
        self.models, self.cuts = models_of(bank), cuts
        self.evaluators = evaluators(self.models)
        self.theta_cuts = cache(self._theta_cuts)

    @abstractmethod
    def at(self, theta: Real, goal: int) -> Conditional:
        """Each value with a relative error of about 2^−goal, and smooth in θ."""

    def _theta_cuts(self, goal: int) -> list[Fraction]:
        evaluator = Evaluator(self.models, max(LEAST_CUT_BITS, goal + 64))
        return [_theta_cut(cut, evaluator) for cut in self.cuts]


class ResponseCharacteristic(Characteristic):
    """That of a test whose decision follows from the responses. It can be enclosed at any θ."""

    may_fall_on: Range | None
    """None if P(above a cut) is known to rise with θ, or else the θ on which to watch for falls."""

    @abstractmethod
    def given(self, items: ItemProbabilities) -> Conditional:
        """Only sums and products of values ≥ 0, so that rounding every step down gives a bound."""

    def chances(self, items: ItemProbabilities) -> Sequence[Real] | Reals:
        """`given`'s probabilities, where an error that is small beside 1 will do."""
        return self.given(items).probabilities

    def at(self, theta: Real, goal: int) -> Conditional:
        return self.given(self.evaluators(goal).values(Curve.probabilities, theta))

    def enclosed_items(self, theta: End, goal: int) -> ItemProbabilities:
        """As intervals, and at an infinite θ their limits."""
        return enclosed_probabilities(self.models, theta, goal)


class SummedScore(ResponseCharacteristic):
    """A fixed form, classified by its summed score (Lee 2010). No item's score may fall with θ."""

    def __init__(
        self, bank: Bank, cuts: Sequence[Number], cut_scores: Sequence[Number], ties: str
    ) -> None:
        super().__init__(bank, resolve_cuts(bank, cuts, cut_scores, ties))
        # That a user's model rises is only what its item says.
        self.may_fall_on = THETA_RANGE if any(m.family.defined for m in self.models) else None
        above = np.array([cut.above for cut in self.cuts], dtype=float)
        in_category = -np.diff(above, axis=0, prepend=1, append=0)
        self._weights = np.frompyfunc(gmpy2.mpfr, 1, 1)(in_category)

    def given(self, items: ItemProbabilities) -> Conditional:
        return Conditional(self._weights @ summed(items), len(items))

    def chances(self, items: ItemProbabilities) -> Reals:
        chances: Reals = self._weights @ summed_in_fixed_point(items)
        return chances


class NormalEstimate(Characteristic):
    """A fixed form, classified by an estimate distributed as N(θ, 1/I(θ)) (Rudner 2005).

    It has no unreliability interval: far from the items I(θ) vanishes, and P(above) returns to ½.
    """

    def __init__(
        self, bank: Bank, cuts: Sequence[Number], cut_scores: Sequence[Number], ties: str
    ) -> None:
        super().__init__(bank, cuts_on_theta(cuts) or resolve_cuts(bank, cuts, cut_scores, ties))

    def at(self, theta: Real, goal: int) -> Conditional:
        precision = gmpy2.sqrt(self.evaluators(goal).total(Curve.information, theta))
        z = [(to_mpfr(cut) - theta) * precision for cut in self.theta_cuts(goal)]
        return Conditional(_normal_between(z), len(self.models))


def cuts_on_theta(cuts: Sequence[Number]) -> list[Cut]:
    return [Cut(Fraction(cut), None, ()) for cut in cuts]


def _theta_cut(cut: Cut, evaluator: Evaluator) -> Fraction:
    if cut.theta is not None:
        return cut.theta
    assert cut.score is not None
    low, high = bracket(true_score_function(evaluator), cut.score, evaluator)
    ratio = short_ratio(low, high)
    return low if ratio is None else ratio


def _normal_between(z: Sequence[Real]) -> list[Real]:
    """Each mass is taken from the nearer tail, so that a small one keeps its digits."""
    points = [(x, normal_above(abs(x))) for x in (-math.inf, *z, math.inf)]
    return [
        left - right if low >= 0 else right - left if high <= 0 else 1 - left - right
        for (low, left), (high, right) in pairwise(points)
    ]
