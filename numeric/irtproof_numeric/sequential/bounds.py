"""The bounds that a rule's statistic is held against, by item number."""

from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.procedure import TIE as TIE
from irtproof_numeric.sequential.procedure import normal_quantile
from irtproof_numeric.sequential.response_tables import ResponseTables
from irtproof_numeric.sequential.rules import procedure_of
from irtproof_numeric.sequential.users_rule import users_bounds


class Bounds(NamedTuple):
    """Entry n − 1 holds after item n, and is infinite before the minimum length.

    A cut says "above" at `upper` − TIE or more, and otherwise "below" at `lower` + TIE or less.
    When the decision is forced from the statistic, it says "above" at `threshold` − TIE or more.
    """

    lower: Floats
    upper: Floats
    threshold: float


def stopping_bounds(design: Design) -> Bounds:
    lower, upper = np.empty((2, design.max_items))
    rule = design.rule
    lower[:], upper[:] = users_bounds(design) if rule.is_users else procedure_of(rule).bounds(rule)
    lower[: design.min_items - 1], upper[: design.min_items - 1] = -np.inf, np.inf
    midpoint = (float(lower[-1]) + float(upper[-1])) / 2
    return Bounds(lower, upper, midpoint if design.forced == "midpoint" else 0.0)


def curtailment_bounds(bank: Bank, design: Design, items: Integers) -> tuple[Floats, Floats]:
    """Bounds on ℓ(θ₂) − ℓ(θ₁) after each of items[step, ...], where −1 marks a step not taken.

    Past them the final decision is certain, or likely enough (Finkelman 2008).
    Where the rule would go on, pass at the second − TIE or more, and otherwise fail strictly below
    the first − TIE. Both are infinite before the minimum length and at the last item.
    """
    if design.curtailment is None:
        return np.full(items.shape, -np.inf), np.full(items.shape, np.inf)
    positions, index = np.unique(np.maximum(items, 0), return_inverse=True)
    tables = ResponseTables(bank, positions, design.max_items)
    starts = tables.first[positions]
    points = indifference_points(design.rule)[0]
    steps = tables.log_ratios(*points)

    def remaining(by_item: Floats) -> Floats:
        terms = np.where(items >= 0, by_item[index.reshape(items.shape)], 0.0)
        sums = np.zeros(items.shape)
        sums[:-1] = np.cumsum(terms[:0:-1], axis=0)[::-1]
        return sums

    def likely_rest(p: Floats, z: float) -> Floats:
        """The mean of the remaining steps' sum, plus z standard deviations."""
        mean = np.add.reduceat(p * steps, starts)
        deviations = steps - mean[np.searchsorted(positions, tables.items)]
        return remaining(mean) + z * np.sqrt(remaining(np.add.reduceat(p * deviations**2, starts)))

    bounds = procedure_of(design.rule).curtailing_bounds(design.rule)
    target = sum(bounds) / 2 if design.forced == "midpoint" else 0.0
    fail_below = target - remaining(np.maximum.reduceat(steps, starts))
    pass_from = target - remaining(np.minimum.reduceat(steps, starts))
    if design.curtailment < 1:
        z = normal_quantile(design.curtailment)
        at_theta_1, at_theta_2 = np.exp(tables.log_probabilities(points)).T
        pass_from = np.minimum(pass_from, target - np.minimum(likely_rest(at_theta_1, -z), 0))
        fail_below = np.maximum(fail_below, target - np.maximum(likely_rest(at_theta_2, z), 0))
    idle = remaining(np.ones(len(positions))) == 0
    idle[: design.min_items - 1] = True
    return np.where(idle, -np.inf, fail_below), np.where(idle, np.inf, pass_from)
