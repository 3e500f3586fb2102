"""Each rule's statistic and bounds, as `irtproof_numeric.data.rules` defines them, on MPFR."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import GUARD_BITS, Real, mpfr, to_mpfr
from irtproof.precise.estimators import objective_of
from irtproof.precise.evaluator import Evaluators
from irtproof.precise.integrals import Integrand, integrate, normal_above
from irtproof.precise.likelihood import Answers, Likelihood, global_maximum
from irtproof.precise.populations import distribution_of
from irtproof.precise.roots import bisect, local_maxima
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.rules import (
    GLR,
    ILR,
    SPRT,
    Bayes,
    ConfidenceInterval,
    FixedLength,
    Rule,
    StandardError,
    TunedSPRT,
)
from irtproof_numeric.data.score_rules import SummedScore

# By definition a value this close to a bound is on it. Items that are symmetric about the cut as
# decimals are not quite so as doubles.
TIE = 1e-10


def points(rule: Rule) -> tuple[tuple[Fraction, Fraction], ...]:
    """θ₁ and θ₂ of each cut, exactly."""
    delta = Fraction(rule.delta)
    return tuple((Fraction(cut) - delta, Fraction(cut) + delta) for cut in rule.cuts)


def log_ratios(rule: Rule, at: Evaluators, answers: Answers, goal: int) -> list[Real]:
    likelihood = Likelihood(at(goal), answers)
    return [likelihood.log(to_mpfr(b)) - likelihood.log(to_mpfr(a)) for a, b in points(rule)]


def estimate(design: Design, at: Evaluators, answers: Answers, goal: int) -> tuple[Real, Real]:
    """The design's estimate, and the reciprocal of its standard error."""
    likelihood, ends = Likelihood(at(goal), answers), design.rule.theta_range
    if design.estimator == "eap":
        mass, first, second = distribution_of(design.estimator_prior).average(
            lambda x: likelihood(x) * np.array([1, x, x * x]), goal
        )
        return first / mass, gmpy2.rec_sqrt(second / mass - (first / mass) ** 2)
    prior = design.estimator_prior if design.estimator == "map" else None
    objective = partial(
        objective_of, answers, ends, weighted=design.estimator == "wle", prior=prior
    )
    theta, _ = global_maximum(objective, at, ends, goal)
    of_prior = to_mpfr(prior.sd) ** -2 if prior else 0
    return theta, gmpy2.sqrt(likelihood.information(theta) + of_prior)


def wald_bounds(rule: Rule, length: int, goal: int) -> tuple[Real, Real]:
    alpha, beta = Fraction(rule.alpha), Fraction(rule.beta)
    return _log(beta / (1 - alpha)), _log((1 - beta) / alpha)


@lru_cache(maxsize=64)
def normal_quantile(p: Fraction, goal: int) -> Real:
    with mpfr(goal + GUARD_BITS):
        tail = _log(min(p, 1 - p))
        z, _ = bisect(lambda x: gmpy2.log(normal_above(x)) - tail, to_mpfr(-1), to_mpfr(40), goal)
        return z if 2 * p > 1 else -z


def _log(x: Fraction) -> Real:
    return gmpy2.log(to_mpfr(x))


def _generalised_ratios(rule: Rule, at: Evaluators, answers: Answers, goal: int) -> list[Real]:
    likelihood = Likelihood(at(goal), answers)
    objective = likelihood.objective(rule.theta_range)
    # ℓ is level at a peak, so placing it to half the bits gives its height to all of them.
    peaks = local_maxima(objective.slope, objective.grid, goal // 2 + 8)
    ratios = []
    for below, above in (map(to_mpfr, pair) for pair in points(rule)):
        lower = max(map(likelihood.log, [below, *(x for x in peaks if x < below)]))
        upper = max(map(likelihood.log, [above, *(x for x in peaks if x > above)]))
        ratios.append(upper - lower)
    return ratios


def _integrated_ratios(rule: Rule, at: Evaluators, answers: Answers, goal: int) -> list[Real]:
    likelihood = Likelihood(at(goal), answers)
    return _log_odds(rule, lambda x: [likelihood(x)], points(rule), goal)


def _posterior_odds(rule: Bayes, at: Evaluators, answers: Answers, goal: int) -> list[Real]:
    likelihood = Likelihood(at(goal), answers)
    mean, sd = to_mpfr(rule.prior.mean), to_mpfr(rule.prior.sd)

    def posterior(x: Real) -> list[Real]:
        return [likelihood(x) * gmpy2.exp(-(((x - mean) / sd) ** 2) / 2)]

    return _log_odds(rule, posterior, tuple((Fraction(x),) * 2 for x in rule.cuts), goal)


def _log_odds(
    rule: Rule, f: Integrand, sides: tuple[tuple[Fraction, ...], ...], goal: int
) -> list[Real]:
    def log_integral(*ends: Real) -> Real:
        return gmpy2.log(integrate(f, list(map(to_mpfr, ends)), goal)[0])

    low, high = rule.theta_range
    return [log_integral(above, high) - log_integral(low, below) for below, above in sides]


def _precision_bounds(rule: StandardError, length: int, goal: int) -> tuple[Real, Real]:
    return -1 / to_mpfr(rule.stop_se), 1 / to_mpfr(rule.stop_se)


def _posterior_bounds(rule: Rule, length: int, goal: int) -> tuple[Real, Real]:
    alpha, beta = Fraction(rule.alpha), Fraction(rule.beta)
    return _log(beta / (1 - beta)), _log((1 - alpha) / alpha)


def _normal_bounds(rule: Rule, length: int, goal: int) -> tuple[Real, Real]:
    alpha, beta = Fraction(rule.alpha), Fraction(rule.beta)
    return normal_quantile(beta, goal), normal_quantile(1 - alpha, goal)


def _given_bounds(rule: TunedSPRT, length: int, goal: int) -> tuple[Real, Real]:
    return rule.lower[length - 1], rule.upper[length - 1]


class Procedure(NamedTuple):
    """A statistic for each cut, and the lower and upper bound after a number of items."""

    statistics: Callable[[Any, Evaluators, Answers, int], list[Real]]
    bounds: Callable[[Any, int, int], tuple[Real, Real]]
    # Curtailment looks ahead to whether the final log ratio reaches their mean.
    curtailing_bounds: Callable[[Any, int, int], tuple[Real, Real]] = wald_bounds
    # Whether an estimate at an end of the θ range makes the forced decision.
    forced_by_end: bool = False


PROCEDURES = {
    SPRT: Procedure(log_ratios, wald_bounds),
    TunedSPRT: Procedure(log_ratios, _given_bounds, curtailing_bounds=_given_bounds),
    GLR: Procedure(_generalised_ratios, wald_bounds),
    ILR: Procedure(_integrated_ratios, wald_bounds),
    Bayes: Procedure(_posterior_odds, _posterior_bounds),
}
# The statistic from θ̂ − cut and 1/SE, and the bounds.
OF_ESTIMATE: dict[type[Rule], tuple[Callable[[Real, Real], Real], Callable[..., Any]]] = {
    ConfidenceInterval: (lambda gap, precision: gap * precision, _normal_bounds),
    StandardError: (lambda gap, precision: precision * (1, -1)[gap < -TIE], _precision_bounds),
    FixedLength: (lambda gap, _: gap, lambda rule, length, goal: (0, 0)),
}


def estimate_procedure(design: Design) -> Procedure:
    formula, bounds = OF_ESTIMATE[type(design.rule)]

    def statistics(rule: Rule, at: Evaluators, answers: Answers, goal: int) -> list[Real]:
        theta, precision = estimate(design, at, answers, goal)
        return [formula(theta - to_mpfr(cut), precision) for cut in rule.cuts]

    return Procedure(statistics, bounds, forced_by_end=True)


def score_procedure(rule: SummedScore, form: Bank, used: Sequence[int]) -> Procedure:
    """How far the middle of the scores still possible is past the cut, in half their number."""

    def statistics(rule: SummedScore, at: Evaluators, answers: Answers, goal: int) -> list[Real]:
        least = sum(x for _, x in answers) + rule.lowest_score * len(form)
        lost = sum(form.categories[used[j]] - 1 - x for j, x in answers)
        most = form.scores(rule.lowest_score)[-1] - lost
        return [
            to_mpfr(Fraction(least + most + 1 - 2 * c, most - least + 1)) for c in rule.cut_score
        ]

    return Procedure(statistics, lambda rule, length, goal: (-1, 1))


def given_procedure(statistics: Mapping[Answers, Sequence[float]]) -> Procedure:
    """For a user's rule, whose statistic has no second definition and comes as doubles."""
    return Procedure(
        lambda rule, at, answers, goal: list(map(gmpy2.mpfr, statistics[answers])),
        lambda rule, length, goal: tuple(gmpy2.mpfr(float(x)) for x in rule.bounds(length)),
    )


def procedure_of(design: Design, bank: Bank, used: Sequence[int]) -> Procedure:
    """Answers name items by their place in `used`, which lists positions in the bank."""
    rule = design.rule
    if type(rule) in OF_ESTIMATE:
        return estimate_procedure(design)
    if type(rule) is SummedScore:
        return score_procedure(rule, bank, used)
    if type(rule) not in PROCEDURES:
        raise InputError(f"{type(rule).__name__} is not a known rule on the precise route")
    return PROCEDURES[type(rule)]
