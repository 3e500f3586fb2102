"""What a design's rates are held against: its promise, Wald's approximation, the best possible."""

from dataclasses import dataclass, replace

import numpy as np

from irtproof.auditing.rates import CutRates, Rates
from irtproof_numeric import route
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import SPRT, Rule
from irtproof_numeric.sequential.exact.neyman_pearson import BestTests, Pair, accuracy_ceiling
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.order import item_order
from irtproof_numeric.sequential.procedure import wald_bounds

# Sampling error alone puts a simulated rate outside its plausible range this seldom, on each side.
CHANCE = 0.0005


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What no decision can beat that rests on `items` items: the test's, or the whole bank's.

    least_error_sum: the least α + β, at the hardest cut.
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


def promise_kept(rule: Rule, rates: Rates, per_point: int) -> bool | None:
    """None when a rate is too near its nominal value for its bracket or the sample to tell."""
    return _all_of(
        [
            is_within(cut, name, float(nominal), per_point)
            for cut in rates.cuts
            for name, nominal in (("false_pass", rule.alpha), ("false_fail", rule.beta))
        ]
    )


def is_within(cut: CutRates, name: str, nominal: float, per_point: int) -> bool | None:
    if name in cut.brackets:
        low, high = cut.brackets[name]
    else:
        low, high = plausible_range(getattr(cut, name), per_point)
    return True if high <= nominal * (1 + 1e-12) else False if low > nominal else None


def plausible_range(share: float, size: int, chance: float = CHANCE) -> tuple[float, float]:
    """Clopper and Pearson's (1934) interval, which holds for the rarest events too."""
    from scipy.special import betaincinv

    count = round(share * size)
    low = betaincinv(count, size - count + 1, chance) if count else 0
    high = betaincinv(count + 1, size - count, 1 - chance) if count < size else 1
    return float(low), float(high)


def fixed_test(bank: Bank, design: Design, truth: Bank) -> Bank:
    """The true items of the design's test; if its order varies, of the best ones at the cut."""
    if design.why_order_varies:
        design = replace(design, selection="cut", randomesque=1, max_exposure=None)
    return truth.take(item_order(bank, design).tolist())


def limits_of(items: Bank, rule: Rule, population: Population) -> Limits | None:
    """None for more items than a test can have."""
    if len(items) > limits.TEST_ITEMS:
        return None
    return Limits(
        items=len(items),
        least_error_sum=max(tests.least_error() for tests in _best_tests(items, rule)),
        ceiling=accuracy_ceiling(items, [float(cut) for cut in rule.cuts], population),
    )


def could_keep(items: Bank, rule: Rule) -> bool | None:
    """Whether, at each cut, some test on these items has the nominal rates or lower."""
    if len(items) > limits.TEST_ITEMS:
        return None
    alpha, beta = float(rule.alpha), float(rule.beta)
    return _all_of([tests.can_keep(alpha, beta) for tests in _best_tests(items, rule)])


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


def _best_tests(items: Bank, rule: Rule) -> list[BestTests]:
    return [
        Pair.of(items, float(low), float(high)).best_tests()
        for low, high in indifference_points(rule).tolist()
    ]


def _all_of(answers: list[bool | None]) -> bool | None:
    return False if False in answers else None if None in answers else True
