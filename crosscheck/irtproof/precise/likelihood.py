"""The likelihood of one examinee's answers, and the search for a global maximum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import gmpy2

from irtproof.precise.arithmetic import Real, UnconfirmedError, mpfr, to_mpfr
from irtproof.precise.definitions import Curve, Model, Quantity
from irtproof.precise.evaluator import Evaluator, Evaluators
from irtproof.precise.roots import Function, local_maxima
from irtproof_numeric.data.numbers import Number

Answers: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs of an item's position and the response to it."""
Range: TypeAlias = tuple[Number, Number]

POINTS_PER_LOGIT = 4
MOST_GRID_POINTS = 20_000


@dataclass(frozen=True)
class Objective:
    """A function to maximise: its slope, a grid that parts its maxima, and heights at given θ."""

    slope: Function
    grid: Sequence[Real]
    heights: Callable[[Sequence[Real]], list[Real]]


class Likelihood:
    def __init__(self, evaluator: Evaluator, answers: Answers) -> None:
        self.evaluator = evaluator
        self.positions = [j for j, _ in answers]
        self.responses = [x for _, x in answers]
        self.models = [evaluator.models[j] for j in self.positions]

    def __call__(self, theta: Real) -> Real:
        return math.prod(self._answered(Curve.probabilities, theta), start=gmpy2.mpfr(1))

    def log(self, theta: Real) -> Real:
        if likelihood := self(theta):
            return gmpy2.log(likelihood)
        return sum(self._answered(Curve.log_probabilities, theta))  # one was too small to hold

    def slope(self, theta: Real) -> Real:
        """dℓ/dθ."""
        return sum(self._answered(Curve.log_derivative, theta))

    def information(self, theta: Real) -> Real:
        return self.evaluator.total(Curve.information, theta, self.positions)

    def objective(self, theta_range: Range) -> Objective:
        """ℓ. If it is concave, the two ends of the range are all the grid that it needs."""
        is_concave = all(model.family.is_log_concave for model in self.models)
        points = grid([] if is_concave else self.evaluator.models, theta_range)
        return Objective(self.slope, points, lambda peaks: list(map(self.log, peaks)))

    def _answered(self, quantity: Quantity, theta: Real) -> list[Real]:
        values = self.evaluator.values(quantity, theta, self.positions)
        return [item[x] for item, x in zip(values, self.responses, strict=True)]


def grid(models: Sequence[Model], theta_range: Range) -> list[Real]:
    """Points so close that no logit moves by more than a quarter from one to the next."""
    low, high = map(to_mpfr, theta_range)
    steepness = max((model.steepness for model in models), default=0)
    cells = max(1, math.ceil(POINTS_PER_LOGIT * steepness * float(high - low)))
    if cells > MOST_GRID_POINTS:
        raise UnconfirmedError("the items are too steep to search so wide a θ range; narrow it")
    return [*(low + (high - low) * k / cells for k in range(cells)), high]


def global_maximum(
    objective: Callable[[Evaluator], Objective], at: Evaluators, theta_range: Range, goal: int
) -> tuple[Real, bool]:
    """The θ of the highest local maximum, the highest θ of equals, and whether it is an end."""
    loss = at(goal).loss(*theta_range)

    def leaders(goal: int) -> list[tuple[Real, bool]]:
        with mpfr(goal + loss + 64):
            f = objective(at(goal))
            peaks = local_maxima(f.slope, f.grid, goal)
            heights = f.heights(peaks) if len(peaks) > 1 else [0]
            level = max(heights) - gmpy2.exp2(-(goal // 2))
        ends = f.grid[0], f.grid[-1]
        return [(x, x in ends) for x, height in zip(peaks, heights, strict=True) if height >= level]

    highest = leaders(goal)
    if len(highest) > 1:
        # Maxima that look level are compared again, far more finely, before they count as equal.
        highest = leaders(max(goal, 2 * zero_depth(at(goal), theta_range, 32)))
    return highest[-1]


def zero_depth(evaluator: Evaluator, theta_range: Range, bits: int) -> int:
    """Below 2^−depth a root, or a difference, is taken to be 0."""
    length = max((model.length for model in evaluator.models), default=0)
    return 2 * bits + evaluator.loss(*theta_range) + length
