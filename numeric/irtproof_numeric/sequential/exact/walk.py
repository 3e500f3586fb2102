"""The log ratio of a fixed-order test, as a sum of independent steps between two bounds."""

from dataclasses import dataclass, replace

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.sequential.bounds import TIE, curtailment_bounds, stopping_bounds
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.response_tables import ResponseTables
from irtproof_numeric.sequential.rules import is_log_ratio
from irtproof_numeric.sequential.selection import item_order

# While the walk can take no more values than this, each may carry much of the probability.
_FEW_VALUES = 1024
_CLEARANCE = 1e-3


@dataclass(frozen=True)
class Walk:
    """Response k to item n adds `steps[n − 1, k]`.

    After item n the test passes at ≥ `upper[n − 1]` and fails at < `lower[n − 1]`, which is never
    the higher. What is left after the last item passes at ≥ `threshold`. Curtailment and the
    tie tolerance are folded into all three.
    """

    steps: Floats
    lower: Floats
    upper: Floats
    threshold: float

    def with_clear_bounds(self) -> "Walk":
        """The same decisions, with each early bound moved away from the values on either side.

        A lattice would otherwise have to be finer than the distance from a bound to such a value.
        """
        bounds, values = np.stack([self.lower, self.upper]), np.zeros(1)
        for n, steps in enumerate(self.steps[:-1]):
            values = np.unique(values[:, None] + steps)
            if not 0 < len(values) <= _FEW_VALUES:
                break
            places, fenced = np.searchsorted(values, bounds[:, n]), np.r_[-np.inf, values, np.inf]
            below, above = fenced[places], fenced[places + 1]
            room = np.minimum((above - below) / 3, _CLEARANCE)
            bounds[:, n] = np.clip(bounds[:, n], below + room, above - room)
            values = values[places[0] : places[1]]
        return replace(self, lower=bounds[0], upper=bounds[1])


def in_order(bank: Bank, design: Design, true_bank: Bank | None) -> tuple[Bank, Design, Bank]:
    """The test as a bank of its own, the design that gives it in order, and its true items."""
    order = item_order(bank, design).tolist()
    plain = replace(design, selection="order", content=None, content_shares={})
    if order == list(range(len(bank))):  # a search keeps the tables that its bank has built
        return bank, plain, bank if true_bank is None else true_bank
    test = bank.take(order)
    return test, plain, test if true_bank is None else true_bank.take(order)


def is_walk(design: Design) -> bool:
    """Whether every decision rests on one log ratio alone."""
    rule = design.rule
    return is_log_ratio(rule) and len(rule.cuts) == 1 and design.forced != "estimate"


def ratio_steps(test: Bank, low: float, high: float) -> Floats:
    """log P(high) − log P(low), [item, category]. A category that is lacking repeats the first."""
    tables = ResponseTables(test, np.arange(len(test)), len(test))
    k = np.arange(test.max_categories)
    responses = np.where(k < np.array(test.categories)[:, None], k, 0)
    return tables.log_ratios(float(low), float(high))[tables.first[:, None] + responses]


def walk_of(test: Bank, design: Design) -> Walk:
    """The walk of a design that gives the items of `test` in order."""
    bounds = stopping_bounds(design)
    upper = bounds.upper - TIE
    lower = np.minimum(bounds.lower + TIE, upper)
    if design.curtailment is not None:
        fail_below, pass_from = curtailment_bounds(test, design, np.arange(len(test)))
        upper = np.clip(pass_from - TIE, lower, upper)
        lower = np.clip(fail_below - TIE, lower, upper)
    low, high = indifference_points(design.rule).tolist()[0]
    threshold = float(np.clip(bounds.threshold - TIE, lower[-1], upper[-1]))
    return Walk(ratio_steps(test, low, high), lower, upper, threshold)
