"""The operating characteristic of a fixed form: by its summed score, or by a normal estimate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.classification.attempts import best_of
from irtproof_numeric.classification.characteristic import (
    CategoryMeans,
    Moments,
    OperatingCharacteristic,
    Sides,
    moments,
)
from irtproof_numeric.classification.figures import pooled
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.true_model import TrueModel, turned_items
from irtproof_numeric.fixed_length.cuts import (
    Cut,
    category_probabilities,
    share_above,
    sides,
    true_categories,
)
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.quadrature import in_blocks
from irtproof_numeric.true_responses import TrueScores

_SCAN_POINTS = 501


class FixedForm(ABC):
    # Means are converged to 12 digits, or to within this.
    _floor = 1e-300

    def __init__(self, bank: Bank, cuts: Sequence[Cut], attempts: int = 1) -> None:
        self.bank, self.cuts, self.theta_cuts = bank, cuts, [cut.theta for cut in cuts]
        self.attempts = attempts

    @abstractmethod
    def _one_attempt(self, theta: Floats) -> Floats: ...

    def probabilities(self, theta: Floats) -> Floats:
        """P(category | θ), as [θ, category]."""
        return best_of(self.attempts, self._one_attempt(theta))

    def conditional(self, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """At each θ: the categories' probabilities p_k, the true category's, and Σ p_k²."""
        p = in_blocks(self.probabilities, theta)
        true = np.searchsorted(self.theta_cuts, theta, side="right")
        return p, p[np.arange(len(theta)), true], (p * p).sum(axis=1)

    def over(self, population: Population) -> CategoryMeans:
        def columns(theta: Floats) -> Floats:
            return np.column_stack([moments(self.probabilities(theta)), self._true_score(theta)])

        # Between close cuts Rudner's probability is a difference, and has no relative precision.
        floor = np.full(5 * len(self.cuts) + 4, self._floor if len(self.cuts) == 1 else 1e-16)
        parts = Moments.of(floor[:-1])
        parts.decided[[0, -1]] = parts.disagreeing[:] = self._floor
        parts.twice[:] = parts.split[:] = 1e-16
        groups = [Group(population, *ends) for ends in true_categories(self.cuts)]
        means = [0 * floor if each.is_empty else each.mean(columns, floor=floor) for each in groups]
        return CategoryMeans(as_floats([g.log_weight() for g in groups]), np.array(means)[:, :-1])

    def _true_score(self, theta: Floats) -> Floats:
        """A steep item's peak of information can hide between nodes; its step in T cannot."""
        return route.expected_score(self.bank, theta)


class SummedScore(FixedForm, OperatingCharacteristic):
    """Lee (2010). The cuts come from `bank`, and the responses from `truth` if there is one."""

    def __init__(
        self, bank: Bank, cuts: Sequence[Cut], attempts: int = 1, truth: Bank | None = None
    ) -> None:
        super().__init__(bank, cuts, attempts)
        self.truth, self._scores = truth, TrueScores(truth or bank)
        self.scan_points = _SCAN_POINTS if turned_items(bank, truth) else 0
        if isinstance(truth, TrueModel):
            self._floor = 1e-16  # a testlet's integral has no relative precision in the tails

    def scores(self, theta: Floats) -> Floats:
        """P(summed score | θ) at one attempt, as [θ, score]."""
        return self._scores(theta)

    def sides(self, theta: Floats, cut: Integers) -> Sides:
        points, rows = np.unique(theta, return_inverse=True)
        boundaries = as_floats([each.boundary for each in self.cuts])
        once = np.column_stack(sides(self.scores(points)[rows], boundaries[cut]))
        return Sides(*best_of(self.attempts, once).T)

    def _one_attempt(self, theta: Floats) -> Floats:
        return category_probabilities(self.scores(theta), self.cuts)


class NormalEstimate(FixedForm):
    """Rudner (2001): the estimate is taken to be normal, with mean θ and variance 1/I(θ).

    Far from the items its P(above) returns to ½, so it has no interval.
    """

    def _one_attempt(self, theta: Floats) -> Floats:
        z = as_floats(self.theta_cuts) - theta[:, None]
        z *= np.sqrt(route.total_information(self.bank, theta))[:, None]
        ends = np.full((len(theta), 1), math.inf)
        low, high = np.hstack([-ends, z]), np.hstack([z, ends])
        return np.asarray(np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low)))


METHODS: dict[str, type[SummedScore | NormalEstimate]] = {
    "lee": SummedScore,
    "rudner": NormalEstimate,
}


def hit_rates(form: SummedScore, population: Population) -> tuple[Floats, Floats]:
    """P(classified above | truly above) and P(classified below | truly below), for each cut.

    One pass over the population serves all the cuts, each taken alone.
    """
    bank, cuts = form.bank, form.cuts
    edges = sorted({-math.inf, *(cut.theta for cut in cuts), math.inf})
    pieces = [Group(population, *ends) for ends in pairwise(edges)]
    pieces = [piece for piece in pieces if not piece.is_empty]
    pmf = np.array([piece.mean(form.scores, floor=1e-15) for piece in pieces])
    log_weights = as_floats([piece.log_weight() for piece in pieces])
    above = share_above(bank.max_score + 1, as_floats([cut.boundary for cut in cuts]))
    truly_above = as_floats([p.low for p in pieces]) >= as_floats([c.theta for c in cuts])[:, None]
    sensitivity = pooled(log_weights, truly_above, above @ pmf.T)
    return sensitivity, pooled(log_weights, ~truly_above, (1 - above) @ pmf.T)
