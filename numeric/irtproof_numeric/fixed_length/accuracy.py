"""Accuracy and consistency in the classical sense (Lee 2010, Rudner 2001), and reliability."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.cuts import Cut, category_probabilities, true_categories
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.quadrature import in_blocks


class Accuracy(NamedTuple):
    """`confusion` is joint, as [true, observed]. `recall` is P(correct) in each true category."""

    accuracy: float
    consistency: float
    kappa: float
    confusion: Floats
    recall: list[float]


def _rudner_probabilities(bank: Bank, cuts: Sequence[Cut], theta: Floats) -> Floats:
    """The estimate is taken to be normal, with mean θ and variance 1/I(θ)."""
    z = as_floats([cut.theta for cut in cuts]) - theta[:, None]
    z *= np.sqrt(route.total_information(bank, theta))[:, None]
    ends = np.full((len(theta), 1), math.inf)
    low, high = np.hstack([-ends, z]), np.hstack([z, ends])
    return np.asarray(np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low)))


METHODS = {"lee": category_probabilities, "rudner": _rudner_probabilities}


def conditional_accuracy(
    bank: Bank, cuts: Sequence[Cut], theta: Floats, method: str
) -> tuple[Floats, Floats, Floats]:
    """At each θ: the categories' probabilities p_k, the true category's, and Σ p_k²."""
    p = in_blocks(lambda block: METHODS[method](bank, cuts, block), theta)
    true = np.searchsorted([cut.theta for cut in cuts], theta, side="right")
    return p, p[np.arange(len(theta)), true], (p * p).sum(axis=1)


def accuracy(bank: Bank, cuts: Sequence[Cut], population: Population, method: str) -> Accuracy:
    def columns(theta: Floats) -> Floats:
        p = METHODS[method](bank, cuts, theta)
        # A steep item's peak of information can hide between nodes; its step in T cannot.
        return np.column_stack([p, _disagreement(p), route.expected_score(bank, theta)])

    # Between close cuts Rudner's probability is a difference, and has no relative precision.
    floor = np.full(len(cuts) + 3, 1e-300)
    floor[1 : len(cuts)] = 1e-16
    groups = [Group(population, *ends) for ends in true_categories(cuts)]
    means = np.array(
        [
            np.zeros_like(floor) if group.is_empty else group.mean(columns, floor=floor)
            for group in groups
        ]
    )
    sizes = as_floats([group.size for group in groups])
    observed = means[:, :-2]
    confusion = sizes[:, None] * observed
    disagreement = float(sizes @ means[:, -2])
    by_chance = float(_disagreement(confusion.sum(axis=0)[None])[0])
    return Accuracy(
        min(float(confusion.trace()), 1.0),
        1 - disagreement,
        1 - disagreement / by_chance if by_chance else math.nan,
        confusion,
        [math.nan if g.is_empty else min(float(observed[k, k]), 1) for k, g in enumerate(groups)],
    )


def _disagreement(p: Floats) -> Floats:
    """1 − Σ p_k² for each row, as a sum of positive terms."""
    return np.asarray(2 * (p[:, 1:] * np.cumsum(p[:, :-1], axis=1)).sum(axis=1))


def reliability(bank: Bank, population: Population) -> tuple[float, float]:
    """Cronbach's alpha, J/(J − 1) (1 − Σ Var X_j / Var X), and the reliability Var T / Var X."""
    median = Group(population).innermost(0.5)
    usual = route.probabilities(bank, as_floats([median]))[0]
    # Counted from each item's usual response, moments of a very easy test do not cancel.
    scores = np.arange(usual.shape[1]) - usual.argmax(axis=1)[:, None]

    def moments(theta: Floats) -> Floats:
        p = route.probabilities(bank, theta)
        means = (p * scores).sum(axis=2)
        error = (p * (scores - means[:, :, None]) ** 2).sum(axis=(1, 2))
        return np.column_stack([error, means.sum(axis=1) ** 2, (means**2).sum(axis=1), means])

    error, square, item_squares, *means = Group(population).mean(moments, floor=1e-18).tolist()
    true = max(square - math.fsum(means) ** 2, 0)
    if not true + error:
        return math.nan, math.nan
    covariances = true - (item_squares - math.fsum(mean**2 for mean in means))
    length_factor = len(bank) / (len(bank) - 1) if len(bank) > 1 else math.nan
    return length_factor * covariances / (true + error), true / (true + error)
