"""Estimates of θ, each confirmed at two precisions."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise

import gmpy2
import mpmath
import numpy as np
from numpy.typing import NDArray

from irtproof.precise.arithmetic import (
    GUARD_BITS,
    Real,
    Reals,
    bits_for,
    confirmed,
    mpf_array,
    mpfr,
    to_mpfr,
)
from irtproof.precise.definitions import Curve, Model, models_of
from irtproof.precise.evaluator import Evaluator, Evaluators, evaluators
from irtproof.precise.integrals import Integrand, integrate
from irtproof.precise.likelihood import (
    Answers,
    Likelihood,
    Objective,
    Range,
    global_maximum,
    grid,
    zero_depth,
)
from irtproof.precise.populations import (
    Distribution,
    distribution_of,
    moment_depth,
    require_feasible,
)
from irtproof.precise.scores import summed
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal, Population
from irtproof_numeric.data.rules import THETA_RANGE


def estimate(
    bank: Bank,
    responses: NDArray[np.integer],
    *,
    method: str = "ml",
    theta_range: Range = THETA_RANGE,
    prior: Population = STANDARD_NORMAL,
    digits: int = 30,
) -> tuple[Reals, Reals, NDArray[np.bool_]]:
    """θ, its standard error and whether it lies at an end of the range, for each pattern.

    `ml` maximises ℓ on the range, `map` ℓ + log prior, and `wle` ℓ + ∫ J/(2I) with J = Σ P′P″/P
    (Warm 1989). Their standard error is I^−1/2, with 1/sd² added to I for `map`. `eap` is the
    posterior mean, with the posterior SD.
    """
    require_choice("method", method, ("ml", "wle", "map", "eap"))
    population = distribution_of(prior)
    normal = population.normal if method == "map" else None
    if method == "map" and normal is None:
        raise InputError("a MAP estimate needs a normal prior")
    bits, patterns = bits_for(digits), np.asarray(responses)
    (used,) = np.nonzero((patterns != MISSING).any(axis=0))
    models = [models_of(bank)[j] for j in used]
    at = evaluators(models)

    @cache
    def estimate_pattern(answers: Answers) -> tuple[Real, Real, bool]:
        if method != "eap":
            return _mode(at, answers, theta_range, bits, weighted=method == "wle", prior=normal)
        answered = [models[j] for j, _ in answers]
        theta, sd, _ = _posterior(partial(_pattern, at, answers), population, answered, bits)
        return theta[0], sd[0], False

    rows = [
        estimate_pattern(tuple((j, x) for j, x in enumerate(pattern) if x != MISSING))
        for pattern in patterns[:, used].tolist()
    ]
    at_end = np.array([row[2] for row in rows], dtype=bool)
    return mpf_array(row[0] for row in rows), mpf_array(row[1] for row in rows), at_end


def summed_score_eap(
    bank: Bank, *, prior: Population = STANDARD_NORMAL, digits: int = 30
) -> tuple[Reals, Reals, Reals]:
    """For each summed score: the posterior mean of θ, its SD, and the score's probability."""
    bank.require_test_length()
    at, bits = evaluators(models_of(bank)), bits_for(digits)
    population = distribution_of(prior)
    require_feasible(bank, population, digits)

    def likelihoods(goal: int) -> Integrand:
        return lambda theta: summed(at(goal).values(Curve.probabilities, theta))

    return _posterior(likelihoods, population, models_of(bank), bits)


def _weighted(likelihood: Likelihood, theta_range: Range) -> Objective:
    evaluator = likelihood.evaluator

    def weight_slope(theta: Real) -> Real:
        terms = evaluator.values(Curve.warm_terms, theta, likelihood.positions)
        information = sum(i for _, i in terms)
        return sum(j for j, _ in terms) / (2 * information) if information else 0

    def heights(peaks: Sequence[Real]) -> list[Real]:
        # An integral's error is judged against ∫ |f|, which is 0 if J is. So integrate f + 1.
        rises = (
            integrate(lambda x: [weight_slope(x) + 1], (a, b), evaluator.goal)[0] - (b - a)
            for a, b in pairwise(peaks)
        )
        weights = accumulate(rises, initial=0)
        return [likelihood.log(x) + weight for x, weight in zip(peaks, weights, strict=True)]

    points = grid(evaluator.models, theta_range)
    return Objective(lambda x: likelihood.slope(x) + weight_slope(x), points, heights)


def _with_prior(likelihood: Likelihood, theta_range: Range, prior: Normal) -> Objective:
    mean, variance = to_mpfr(prior.mean), to_mpfr(prior.sd) ** 2
    return Objective(
        lambda x: likelihood.slope(x) - (x - mean) / variance,
        likelihood.objective(theta_range).grid,
        lambda peaks: [likelihood.log(x) - (x - mean) ** 2 / (2 * variance) for x in peaks],
    )


def objective_of(
    answers: Answers,
    theta_range: Range,
    evaluator: Evaluator,
    *,
    weighted: bool,
    prior: Normal | None,
) -> Objective:
    """What ML maximises; WLE if `weighted`, and MAP if there is a prior."""
    likelihood = Likelihood(evaluator, answers)
    if prior:
        return _with_prior(likelihood, theta_range, prior)
    return _weighted(likelihood, theta_range) if weighted else likelihood.objective(theta_range)


def _mode(
    at: Evaluators,
    answers: Answers,
    theta_range: Range,
    bits: int,
    *,
    weighted: bool,
    prior: Normal | None,
) -> tuple[Real, Real, bool]:
    objective = partial(objective_of, answers, theta_range, weighted=weighted, prior=prior)

    def compute(goal: int) -> list[Real]:
        theta, at_end = global_maximum(objective, at, theta_range, goal)
        with mpfr(goal + GUARD_BITS):
            information = Likelihood(at(goal), answers).information(theta)
            information += to_mpfr(prior.sd) ** -2 if prior else 0
            # The flag is ±1, since `confirmed` would take long to accept a 0.
            return [theta, gmpy2.rec_sqrt(information), 1 if at_end else -1]

    theta, error, side = confirmed(compute, bits, depth=zero_depth(at(bits), theta_range, bits))
    return theta, error, side > 0


def _pattern(at: Evaluators, answers: Answers, goal: int) -> Integrand:
    likelihood = Likelihood(at(goal), answers)
    return lambda theta: [likelihood(theta)]


def _posterior(
    likelihoods: Callable[[int], Integrand], prior: Distribution, models: Sequence[Model], bits: int
) -> tuple[Reals, Reals, Reals]:
    """The posterior mean, SD and marginal probability under each of several likelihoods."""

    def compute(goal: int) -> list[Real]:
        f = likelihoods(goal)
        with mpfr(goal + GUARD_BITS):
            moments = prior.average(lambda x: np.outer([1, x, x * x], f(x)).ravel(), goal)
            marginal, first, second = moments.reshape(3, -1)
            mean = first / marginal
            return [*mean, *(second / marginal - mean**2), *marginal]

    values = confirmed(compute, bits, depth=moment_depth(prior, models, bits))
    mean, variance, marginal = mpf_array(values, 3, -1)
    return mean, mpf_array(mpmath.sqrt(x, prec=bits + GUARD_BITS) for x in variance), marginal
