"""Wald's bounds, and the operating characteristic of a tiny truncated SPRT in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from sympy import Add, Expr, S, log

from irtproof_derivations import models
from irtproof_derivations.definition import as_sympy
from irtproof_derivations.exact import rational, to_digits
from irtproof_derivations.forms import arguments
from irtproof_derivations.proof.algebra import vanishes
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.rules import SPRT

PATHS = 1_024


def wald_bounds(alpha: Number, beta: Number) -> tuple[Expr, Expr]:
    """log(β/(1 − α)) and log((1 − β)/α), exactly (Wald 1945)."""
    false_pass, false_fail = rational(alpha), rational(beta)
    return log(false_fail / (1 - false_pass)), log((1 - false_fail) / false_pass)


@dataclass(frozen=True)
class OperatingCharacteristic:
    """P(pass | θ) and the mean length, as expressions in `models.theta`."""

    p_pass: Expr
    mean_length: Expr

    def at(self, theta: Number, digits: int = 30) -> tuple[Any, Any]:
        point = {models.theta: rational(theta)}
        p_pass, mean_length = (f.xreplace(point) for f in (self.p_pass, self.mean_length))
        return to_digits(p_pass, digits), to_digits(mean_length, digits)


def truncated_sprt(bank: Bank, design: Design) -> OperatingCharacteristic:
    """Add up the probability of every response path, with the items in bank order."""
    _require_tiny_sprt(bank, design)
    rule = design.rule
    lower, upper = wald_bounds(rule.alpha, rule.beta)
    threshold = (lower + upper) / 2 if design.forced == "midpoint" else S.Zero
    cut, delta = rational(rule.cuts[0]), rational(rule.delta)
    at_low, at_high = {models.theta: cut - delta}, {models.theta: cut + delta}
    items = list(map(_probabilities, bank.items[: design.max_items]))
    steps = [[log(P_k.xreplace(at_high) / P_k.xreplace(at_low)) for P_k in P] for P in items]

    def onward(n: int, ratio: Expr) -> tuple[Expr, Expr]:
        if n >= design.min_items and _at_least(ratio, upper):
            return S.One, S.Zero
        if n >= design.min_items and _at_least(lower, ratio):
            return S.Zero, S.Zero
        if n == design.max_items:
            return S(int(_at_least(ratio, threshold))), S.Zero
        branches = [
            (P_k, *onward(n + 1, ratio + z)) for P_k, z in zip(items[n], steps[n], strict=True)
        ]
        return (
            Add(*(P_k * p_pass for P_k, p_pass, _ in branches)),
            1 + Add(*(P_k * length for P_k, _, length in branches)),
        )

    return OperatingCharacteristic(*onward(0, S.Zero))


def _probabilities(item: Item) -> Sequence[Expr]:
    if type(item) is CustomItem:
        variables = [models.theta, *map(rational, item.values)]
        return [as_sympy(P_k, variables) for P_k in item.definition.probabilities]
    family, parameters = arguments(item, rational)
    return models.FAMILIES[family](*parameters)


def _require_tiny_sprt(bank: Bank, design: Design) -> None:
    design.require_fit(bank)
    in_order = design.selection == "order" and not (design.why_order_varies or design.content)
    plain = design.curtailment is None and design.forced != "estimate"
    if not (isinstance(design.rule, SPRT) and len(design.rule.cuts) == 1 and in_order and plain):
        raise InputError(
            "the closed form is for an SPRT with one cut, items in bank order, no curtailment"
            " and a decision forced by midpoint or sign"
        )
    if prod(bank.categories[: design.max_items]) > PATHS:
        raise InputError(f"the closed form is for tests of at most {PATHS:,} response patterns")


def _at_least(left: Expr, right: Expr) -> bool:
    """Exact ties are common, and no number of digits can tell one: it has to be proved."""
    difference = (left - right).evalf(15, maxn=60)
    if abs(difference) > 1e-50:
        return bool(difference > 0)
    if vanishes(left - right):
        return True
    raise InputError("a log ratio is within 1e-50 of a bound, and cannot be proved to be on it")
