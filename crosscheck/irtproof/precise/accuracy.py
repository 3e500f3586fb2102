"""A test's figures in a population, and a fixed form's reliability, confirmed at two precisions."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import (
    GUARD_BITS,
    Real,
    Reals,
    bits_for,
    confirmed,
    exact,
    mp,
    mpf_array,
    mpfr,
    to_mpfr,
)
from irtproof.precise.characteristic import (
    LEAST_CUT_BITS,
    Characteristic,
    NormalEstimate,
    SummedScore,
)
from irtproof.precise.definitions import Curve, models_of
from irtproof.precise.evaluator import evaluators
from irtproof.precise.integrals import End
from irtproof.precise.populations import (
    Distribution,
    distribution_of,
    moment_depth,
    require_feasible,
)
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.progress import step

_METHODS: dict[str, type[SummedScore | NormalEstimate]] = {
    "lee": SummedScore,
    "rudner": NormalEstimate,
}


@dataclass(frozen=True)
class Accuracy:
    """`confusion` is P(true, observed category). The fields after it have a value for each cut."""

    accuracy: Real
    consistency: Real
    kappa: Real
    mean_length: Real
    confusion: Reals
    sensitivity: Reals
    specificity: Reals
    pass_rate: Reals
    cuts: Reals


def population_figures(
    test: Characteristic, population: Distribution, digits: int, description: str
) -> Accuracy:
    """With p_k(θ) = P(category k | θ): accuracy E[p_k] of the true k, and consistency E[Σ p_k²].

    κ is (consistency − chance)/(1 − chance), with chance = Σ E[p_k]². A ratio with nobody in its
    denominator is nan. The `description` is shown with the progress.
    """
    bits, size = bits_for(digits), len(test.cuts) + 1

    def compute(goal: int) -> list[Real]:
        def integrand(theta: Real) -> list[Real]:
            p, length = test.at(theta, goal)
            return [*p, _disagreement(p), length]

        ends: list[End] = [-math.inf, *test.theta_cuts(goal), math.inf]
        with mpfr(goal + GUARD_BITS):
            table = np.full((size, size + 2), gmpy2.mpfr(0))
            for row, true_category in zip(table, pairwise(ends), strict=True):
                row += population.expectation(integrand, goal, *true_category)
                advance(1)
            joint, (differ, length) = table[:, :size], table[:, size:].sum(axis=0)
            return [
                joint.trace(),
                1 - differ,
                1 - _ratio(differ, _disagreement(joint.sum(axis=0))),
                length,
                *joint.flat,
                *(_ratio(joint[k:, k:].sum(), joint[k:].sum()) for k in range(1, size)),
                *(_ratio(joint[:k, :k].sum(), joint[:k].sum()) for k in range(1, size)),
                *(joint[:, k:].sum() for k in range(1, size)),
            ]

    depth = moment_depth(population, test.models, bits)
    with step(f"{description}, at two precisions", 2 * size) as advance:
        values = mpf_array(confirmed(compute, bits, depth=depth))
    (correct, consistent, kappa, length), joint, by_cut = np.split(values, [4, 4 + size**2])
    sensitivity, specificity, pass_rate = by_cut.reshape(3, -1)
    cuts = mpf_array(map(mp(bits + GUARD_BITS).number, test.theta_cuts(bits + LEAST_CUT_BITS)))
    confusion = joint.reshape(size, size)
    return Accuracy(
        correct, consistent, kappa, length, confusion, sensitivity, specificity, pass_rate, cuts
    )


def accuracy(
    bank: Bank,
    *,
    method: str = "lee",
    cuts: Sequence[Number] = (),
    cut_scores: Sequence[Number] = (),
    ties: str = "pass",
    population: Population = STANDARD_NORMAL,
    digits: int = 30,
) -> Accuracy:
    """The `population_figures` of a fixed form, by Lee's method or Rudner's."""
    test, people = _fixed_form(bank, method, cuts, cut_scores, ties), distribution_of(population)
    if method == "lee":
        require_feasible(bank, people, digits)
    return population_figures(test, people, digits, f"{method.title()}'s indices")


def conditional_accuracy(
    bank: Bank,
    theta: Sequence[Number],
    *,
    method: str = "lee",
    cuts: Sequence[Number] = (),
    cut_scores: Sequence[Number] = (),
    ties: str = "pass",
    digits: int = 30,
) -> tuple[Reals, Reals, Reals]:
    """At each θ: p_k as [theta, category], p_k of the true category, and Σ p_k²."""
    test, bits = _fixed_form(bank, method, cuts, cut_scores, ties), bits_for(digits)

    def compute(goal: int) -> list[Real]:
        values = []
        with mpfr(goal + GUARD_BITS):
            for point in map(exact, theta):
                p = test.at(to_mpfr(point), goal).probabilities
                values += [*p, p[bisect_right(test.theta_cuts(goal), point)], np.dot(p, p)]
        return values

    table = mpf_array(confirmed(compute, bits, depth=2 * bits), -1, len(test.cuts) + 3)
    return table[:, :-2], table[:, -2], table[:, -1]


def reliability(
    bank: Bank, *, population: Population = STANDARD_NORMAL, digits: int = 30
) -> tuple[Real, Real]:
    """Cronbach's α = J/(J − 1) (1 − Σ Var X_j / Var X), and Var T / Var X, as the model implies."""
    at, bits, length = evaluators(models_of(bank)), bits_for(digits), len(bank)
    people = distribution_of(population)

    def compute(goal: int) -> list[Real]:
        def moments(theta: Real) -> list[Real]:
            items = at(goal).values(Curve.probabilities, theta)
            means = [sum(k * p for k, p in enumerate(item)) for item in items]
            squares = sum(k * k * p for item in items for k, p in enumerate(item))
            return [squares, np.dot(means, means), sum(means) ** 2, *means]

        with mpfr(goal + GUARD_BITS):
            squares, true_squares, total_square, *means = people.average(moments, goal)
            true_variance = total_square - sum(means) ** 2
            variance = true_variance + squares - true_squares
            item_share = _ratio(squares - np.dot(means, means), variance)
            return [_ratio(length * (1 - item_share), length - 1), _ratio(true_variance, variance)]

    # A variance of true scores is of the order of a probability squared: twice the bits.
    depth = 2 * moment_depth(people, models_of(bank), bits)
    alpha, true_share = confirmed(compute, bits, depth=depth)
    return alpha, true_share


def _fixed_form(
    bank: Bank, method: str, cuts: Sequence[Number], cut_scores: Sequence[Number], ties: str
) -> Characteristic:
    require_choice("method", method, tuple(_METHODS))
    return _METHODS[method](bank, cuts, cut_scores, ties)


def _disagreement(p: Sequence[Real] | Reals) -> Real:
    """1 − Σ p_k², as a sum of positive terms."""
    return 2 * sum(p[k] * p[v] for k in range(len(p)) for v in range(k))


def _ratio(numerator: Real, denominator: Real) -> Real:
    return numerator / denominator if denominator else gmpy2.nan()
