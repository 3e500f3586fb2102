"""Classical accuracy, consistency and reliability of a fixed test, confirmed at two precisions."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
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
from irtproof.precise.cuts import (
    Cut,
    bracket,
    resolve_cuts,
    short_ratio,
    true_score_function,
)
from irtproof.precise.definitions import Curve, models_of
from irtproof.precise.evaluator import Evaluator, evaluators
from irtproof.precise.integrals import (
    End,
    expectation,
    moment_depth,
    normal_above,
    require_feasible,
)
from irtproof.precise.scores import summed
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.progress import step

# Enough for a cut that is exactly a double to be recognised, and so to fall on a node.
LEAST_CUT_BITS = 320


@dataclass(frozen=True)
class Accuracy:
    """`confusion` is P(true, observed category). Sensitivity and specificity are per cut."""

    accuracy: Real
    consistency: Real
    kappa: Real
    confusion: Reals
    sensitivity: Reals
    specificity: Reals
    cuts: Reals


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
    """Accuracy E[p_k] of the true category k, and consistency E[Σ p_k²], in a population.

    p_k(θ) is the probability of category k: by the summed score (Lee 2010), or by an estimate
    distributed as N(θ, 1/I(θ)) (Rudner 2005). A θ on a cut is above it. κ is (consistency −
    chance)/(1 − chance), with chance = Σ E[p_k]². A ratio with nobody in its denominator is nan.
    """
    classifier, bits = _Classifier(bank, method, cuts, cut_scores, ties), bits_for(digits)
    size = len(classifier.cuts) + 1
    if method == "lee":
        require_feasible(bank, population, digits)

    def compute(goal: int) -> list[Real]:
        def integrand(theta: Real) -> list[Real]:
            p = classifier.probabilities(theta, goal)
            return [*p, _disagreement(p)]

        ends: list[End] = [-math.inf, *classifier.locations(goal), math.inf]
        with mpfr(goal + GUARD_BITS):
            table = np.full((size, size + 1), gmpy2.mpfr(0))
            for row, piece in zip(table, pairwise(ends), strict=True):
                row += expectation(population, integrand, goal, *piece)
                advance(1)
            joint, differ = table[:, :-1], table[:, -1].sum()
            return [
                joint.trace(),
                1 - differ,
                1 - _ratio(differ, _disagreement(joint.sum(axis=0))),
                *(_ratio(joint[k:, k:].sum(), joint[k:].sum()) for k in range(1, size)),
                *(_ratio(joint[:k, :k].sum(), joint[:k].sum()) for k in range(1, size)),
                *joint.flat,
            ]

    depth = moment_depth(population, classifier.models, bits)
    with step(f"{method.title()}'s indices, at two precisions", 2 * size) as advance:
        values = mpf_array(confirmed(compute, bits, depth=depth))
    overall, sensitivity, specificity, joint = np.split(values, [3, size + 2, 2 * size + 1])
    correct, consistent, kappa = overall
    on = mp(bits + GUARD_BITS)
    theta = mpf_array(map(on.number, classifier.locations(bits + LEAST_CUT_BITS)))
    confusion = joint.reshape(size, size)
    return Accuracy(correct, consistent, kappa, confusion, sensitivity, specificity, theta)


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
    classifier, bits = _Classifier(bank, method, cuts, cut_scores, ties), bits_for(digits)

    def compute(goal: int) -> list[Real]:
        values = []
        with mpfr(goal + GUARD_BITS):
            for point in map(exact, theta):
                p = classifier.probabilities(to_mpfr(point), goal)
                values += [*p, p[bisect_right(classifier.locations(goal), point)], np.dot(p, p)]
        return values

    table = mpf_array(confirmed(compute, bits, depth=2 * bits), -1, len(classifier.cuts) + 3)
    return table[:, :-2], table[:, -2], table[:, -1]


def reliability(
    bank: Bank, *, population: Population = STANDARD_NORMAL, digits: int = 30
) -> tuple[Real, Real]:
    """Cronbach's α = J/(J − 1) (1 − Σ Var X_j / Var X), and Var T / Var X, as the model implies."""
    at, bits, length = evaluators(models_of(bank)), bits_for(digits), len(bank)

    def compute(goal: int) -> list[Real]:
        def moments(theta: Real) -> list[Real]:
            items = at(goal).values(Curve.probabilities, theta)
            means = [sum(k * p for k, p in enumerate(item)) for item in items]
            squares = sum(k * k * p for item in items for k, p in enumerate(item))
            return [squares, np.dot(means, means), sum(means) ** 2, *means]

        with mpfr(goal + GUARD_BITS):
            squares, true_squares, total_square, *means = expectation(population, moments, goal)
            true_variance = total_square - sum(means) ** 2
            variance = true_variance + squares - true_squares
            item_share = _ratio(squares - np.dot(means, means), variance)
            return [_ratio(length * (1 - item_share), length - 1), _ratio(true_variance, variance)]

    depth = 2 * moment_depth(population, models_of(bank), bits)
    alpha, true_share = confirmed(compute, bits, depth=depth)
    return alpha, true_share


class _Classifier:
    def __init__(
        self,
        bank: Bank,
        method: str,
        cuts: Sequence[Number],
        cut_scores: Sequence[Number],
        ties: str,
    ) -> None:
        require_choice("method", method, ("lee", "rudner"))
        self.method, self.models = method, models_of(bank)
        self.at = evaluators(self.models)
        self.locations = cache(self._locations)
        if method == "rudner" and len(cuts):
            self.cuts = [Cut(Fraction(cut), None, ()) for cut in cuts]
        else:
            self.cuts = resolve_cuts(bank, cuts, cut_scores, ties)
        if method == "lee":
            above = np.array([cut.above for cut in self.cuts], dtype=float)
            in_category = -np.diff(above, axis=0, prepend=1, append=0)
            self.weights = np.frompyfunc(gmpy2.mpfr, 1, 1)(in_category)

    def probabilities(self, theta: Real, goal: int) -> Sequence[Real]:
        if self.method == "lee":
            return list(self.weights @ summed(self.at(goal).values(Curve.probabilities, theta)))
        precision = gmpy2.sqrt(self.at(goal).total(Curve.information, theta))
        z = [(to_mpfr(cut) - theta) * precision for cut in self.locations(goal)]
        return [_normal_between(*pair) for pair in pairwise([-math.inf, *z, math.inf])]

    def _locations(self, goal: int) -> list[Fraction]:
        evaluator = Evaluator(self.models, max(LEAST_CUT_BITS, goal + 64))
        return [_location(cut, evaluator) for cut in self.cuts]


def _location(cut: Cut, evaluator: Evaluator) -> Fraction:
    if cut.theta is not None:
        return cut.theta
    assert cut.score is not None
    low, high = bracket(true_score_function(evaluator), cut.score, evaluator)
    ratio = short_ratio(low, high)
    return low if ratio is None else ratio


def _normal_between(low: Real, high: Real) -> Real:
    if low < 0:
        low, high = -high, -low
    return normal_above(low) - normal_above(high)


def _disagreement(p: Sequence[Real]) -> Real:
    """1 − Σ p_k², as a sum of positive terms."""
    return 2 * sum(p[k] * p[v] for k in range(len(p)) for v in range(k))


def _ratio(numerator: Real, denominator: Real) -> Real:
    return numerator / denominator if denominator else gmpy2.nan()
