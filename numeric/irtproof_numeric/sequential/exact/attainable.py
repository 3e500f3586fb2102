"""What a design's rates are held against: Wald's approximation, and the best possible."""

from dataclasses import dataclass

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import SPRT, Rule
from irtproof_numeric.sequential.exact.ceiling import accuracy_ceiling
from irtproof_numeric.sequential.exact.neyman_pearson import Pair
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.procedure import wald_bounds


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What no decision can beat that rests on `items` items: the test's, or the whole bank's.

    least_error_sum: a lower bound on α + β, at the hardest cut.
    ceiling: an upper bound on the population's accuracy.
    """

    items: int
    least_error_sum: float
    ceiling: float


@dataclass(frozen=True, kw_only=True)
class Wald:
    """Wald's (1947) approximation, which ignores overshoot and both limits on the length.

    Its rates are α and β themselves. Its length is where the expected log ratio reaches the mean
    of the bounds that it would stop on; past the last item, it goes on at the test's mean step.
    """

    false_pass: float
    false_fail: float
    length_at_theta_1: float
    length_at_theta_2: float


def limits_of(items: Bank, rule: Rule, population: Population) -> Limits | None:
    """None for more items than a test can have."""
    if len(items) > limits.TEST_ITEMS:
        return None
    return Limits(
        items=len(items),
        least_error_sum=max(pair.least_error_sum()[0] for pair in _pairs(items, rule)),
        ceiling=accuracy_ceiling(items, [float(cut) for cut in rule.cuts], population),
    )


def could_keep(items: Bank, rule: Rule) -> bool | None:
    """Whether, at each cut, some test on these items has the nominal rates or lower."""
    if len(items) > limits.TEST_ITEMS:
        return None
    alpha, beta = float(rule.alpha), float(rule.beta)
    return all_of([pair.can_keep(alpha, beta) for pair in _pairs(items, rule)])


def wald_approximation(test: Bank, design: Design) -> Wald | None:
    """For the SPRT at one cut, on the items of `test` in order."""
    rule = design.rule
    if not isinstance(rule, SPRT) or len(rule.cuts) > 1 or design.why_order_varies:
        return None
    alpha, beta = float(rule.alpha), float(rule.beta)
    lower, upper = wald_bounds(rule)
    needed = (-(alpha * upper + (1 - alpha) * lower), (1 - beta) * upper + beta * lower)
    theta = indifference_points(rule)[0]
    lengths = []
    for goal, steps in zip(needed, route.kl_information(test, theta, theta[::-1]), strict=True):
        gathered = np.r_[0, np.cumsum(steps)]
        beyond = len(test) * goal / float(gathered[-1]) if gathered[-1] > 0 else np.inf
        lengths.append(float(np.interp(goal, gathered, np.arange(len(gathered)), right=beyond)))
    return Wald(
        false_pass=alpha,
        false_fail=beta,
        length_at_theta_1=lengths[0],
        length_at_theta_2=lengths[1],
    )


def _pairs(items: Bank, rule: Rule) -> list[Pair]:
    return [Pair.of(items, low, high) for low, high in indifference_points(rule).tolist()]


def all_of(answers: list[bool | None]) -> bool | None:
    return False if False in answers else None if None in answers else True
