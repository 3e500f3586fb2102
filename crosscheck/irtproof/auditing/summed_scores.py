"""A summed-score form that stops early: placing its cuts, and the order that shortens it most."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from irtproof.reporting_scale import TRUSTED_THETA
from irtproof.scales.fixed_test import checked_test
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.score_rules import SummedScore
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation
from irtproof_numeric.sequential.exact.population import population_nodes
from irtproof_numeric.sequential.exact.shortest_order import MOST_ITEMS, Orders
from irtproof_numeric.sequential.selection import item_order

# A θ that is found from a cut score is kept to this many places.
_PLACES = 8


@dataclass(frozen=True, kw_only=True)
class ShortestOrder:
    """With `exhaustive`, no order is shorter. Otherwise no swap of two neighbours helps."""

    items: tuple[str, ...]
    mean_length: float
    exhaustive: bool


def with_both_cuts(bank: Bank, fields: dict[str, Any], lowest_score: int) -> dict[str, Any]:
    """The rule's fields, where either cut gives the other as `interval` does. `cut` is on θ."""
    cut, cut_score = fields.get("cut"), fields.get("cut_score")
    if cut is None and cut_score is None:
        raise InputError("give the cut as a score (--cut-score), on the θ scale (--cut) or both")
    form = checked_test(bank, cut, cut_score, "pass", lowest_score, STANDARD_NORMAL, TRUSTED_THETA)
    found = [Decimal(f"{each.theta:z.{_PLACES}f}").normalize() for each in form.cuts]
    scores = [form.scores.start + math.ceil(each.boundary) for each in form.cuts]
    return fields | {"cut": cut or found, "cut_score": scores, "lowest_score": lowest_score}


def shortest_order(
    test: SequentialTest, sample: Simulation, population: Population
) -> ShortestOrder | None:
    """For a computed summed-score test in a fixed order, with no content to balance."""
    design, truth = test.design, test.true_bank or test.bank
    if not (isinstance(design.rule, SummedScore) and isinstance(test, Computation)):
        return None
    if design.content or len(truth) > MOST_ITEMS or isinstance(truth, TrueModel):
        return None
    nodes = population_nodes(truth, design.rule, population, 1)
    orders = Orders(truth, design.rule.points_needed(truth), design.min_items, *nodes)
    with step("Finding the shortest order"):
        start = item_order(test.bank, design)
        best = orders.best_of_all() if orders.can_try_all else orders.best_by_swaps(start)
    in_order = replace(design, selection="order")
    other = replace(sample, bank=truth.take(best), true_bank=None, design=in_order)
    return ShortestOrder(
        items=other.bank.ids,
        mean_length=other.by_method("exact", population, test.tolerance)
        .over(population)
        .mean_length.value,
        exhaustive=orders.can_try_all,
    )
