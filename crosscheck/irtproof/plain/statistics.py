"""Each rule's statistic and bounds."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from irtproof.plain.estimators import Estimator, Sharpness, estimator_of
from irtproof.plain.items import Floats, floats, log
from irtproof.plain.likelihood import EvenGrid, Sums, indifference_edges, panels
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import Normal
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


class Statistic(NamedTuple):
    """`value` gives [examinee, cut] from the `sums` named. A bound is one number, or one per item.

    With it comes, for each examinee, how near the value is to a jump.
    """

    value: Callable[[Sums], tuple[Floats, Floats | float]]
    lower: Any
    upper: Any
    sums: tuple[str, ...]
    grids: dict[str, Floats]


def wald_bounds(rule: Rule) -> tuple[float, float]:
    alpha, beta = float(rule.alpha), float(rule.beta)
    return np.log(beta / (1 - alpha)), np.log((1 - beta) / alpha)


def _sprt(rule: Rule, sharpness: Sharpness) -> Statistic:
    return Statistic(lambda sums: (sums["ratio"], np.inf), *wald_bounds(rule), ("ratio",), {})


def _tuned(rule: TunedSPRT, sharpness: Sharpness) -> Statistic:
    return _sprt(rule, sharpness)._replace(lower=rule.lower, upper=rule.upper)


def _glr(rule: GLR, sharpness: Sharpness) -> Statistic:
    grid, edges, cuts = EvenGrid(rule, sharpness.steepest), indifference_edges(rule), len(rule.cuts)

    def value(sums: Sums) -> tuple[Floats, float]:
        # A supremum is at a peak on that side, or else at the side's edge.
        peaks = grid.peaks(sums["even"])
        sides = [peaks.theta < edge for edge in edges[:cuts]]
        sides += [peaks.theta > edge for edge in edges[cuts:]]
        suprema = np.maximum(sums["edges"], np.transpose([*map(peaks.highest, sides)]))
        return suprema[:, cuts:] - suprema[:, :cuts], np.inf

    return Statistic(value, *wald_bounds(rule), ("even", "edges"), {"even": grid.theta})


def _of_estimate(rule: Rule, estimator: Estimator) -> Statistic:
    cuts, normal = floats(rule.cuts), NormalDist()

    def value(sums: Sums) -> tuple[Floats, Floats]:
        theta, precision, lead = estimator(sums)
        gaps = theta[:, None] - cuts
        if type(rule) is StandardError:
            from_jump = np.minimum(lead, abs(gaps).min(axis=1))
            return np.where(gaps < 0, -1, 1) * precision[:, None], from_jump
        return gaps * (precision[:, None] if type(rule) is ConfidenceInterval else 1), lead

    lower = upper = 0.0
    if type(rule) is StandardError:
        lower, upper = -1 / float(rule.stop_se), 1 / float(rule.stop_se)
    elif type(rule) is ConfidenceInterval:
        lower, upper = normal.inv_cdf(float(rule.beta)), -normal.inv_cdf(float(rule.alpha))
    return Statistic(value, lower, upper, estimator.sums, estimator.grids)


def _integrals(rule: Rule, edges: Floats, prior: Normal | None, sharpness: Sharpness) -> Statistic:
    """The log ratio of integrals past `edges`, by Gauss-Legendre panels that end at each."""
    mean, precision = (float(prior.mean), float(prior.sd) ** -2) if prior else (0, 0)
    breaks = np.unique(np.r_[floats(rule.theta_range), edges])
    width = 3 / max(sharpness.steepest, np.sqrt(sharpness.information + precision))
    theta, weights = panels(breaks, width)
    log_weight = np.log(weights) - precision * (theta - mean) ** 2 / 2
    cuts = len(rule.cuts)
    sides = np.vstack([theta < edges[:cuts, None], theta > edges[cuts:, None]]).astype(float)

    def value(sums: Sums) -> tuple[Floats, float]:
        mass = sums["panels"] + log_weight
        mass -= mass.max(axis=1, keepdims=True)
        np.exp(np.maximum(mass, -600, out=mass), out=mass)  # underflow is slow
        integrals = log(np.einsum("et,st->es", mass, sides))
        return integrals[:, cuts:] - integrals[:, :cuts], np.inf

    return Statistic(value, *wald_bounds(rule), ("panels",), {"panels": theta})


def _ilr(rule: ILR, sharpness: Sharpness) -> Statistic:
    return _integrals(rule, indifference_edges(rule), None, sharpness)


def _bayes(rule: Bayes, sharpness: Sharpness) -> Statistic:
    alpha, beta = float(rule.alpha), float(rule.beta)
    odds = _integrals(rule, np.tile(floats(rule.cuts), 2), rule.prior, sharpness)
    return odds._replace(lower=np.log(beta / (1 - beta)), upper=np.log((1 - alpha) / alpha))


def _score(rule: SummedScore, form: Bank) -> Statistic:
    """Past the upper bound once the score is reached, and the lower once it cannot be."""
    needed = floats(rule.cut_score) - rule.lowest_score * len(form)

    def value(sums: Sums) -> tuple[Floats, float]:
        won, lost = sums["points"].T[:, :, None]
        return 2.0 * (won >= needed) - 2.0 * (form.max_score - lost < needed), np.inf

    return Statistic(value, -1, 1, ("points",), {})


_RULES: dict[type[Rule], Callable[[Any, Sharpness], Statistic]] = {
    SPRT: _sprt,
    TunedSPRT: _tuned,
    GLR: _glr,
    ILR: _ilr,
    Bayes: _bayes,
}


OF_ESTIMATE = (ConfidenceInterval, StandardError, FixedLength)


def statistic_of(design: Design, bank: Bank, sharpness: Sharpness) -> Statistic:
    rule = design.rule
    if type(rule) in OF_ESTIMATE:
        return _of_estimate(rule, estimator_of(design, sharpness))
    if type(rule) is SummedScore:
        return _score(rule, bank)
    if type(rule) not in _RULES:
        raise InputError(f"the plain simulator has no rule of the type {type(rule).__name__}")
    return _RULES[type(rule)](rule, sharpness)
