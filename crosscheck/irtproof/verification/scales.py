"""Intervals, classification accuracy and closed forms, route against route."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, localcontext
from typing import Any, get_args

import numpy as np

from irtproof.compare import cases
from irtproof.compare.checks import Check, compared
from irtproof.defaults import CERTAINTY
from irtproof.reporting_scale import TRUSTED_THETA
from irtproof.scales.accuracy import Method, accuracy
from irtproof.scales.accuracy_result import MethodAccuracy
from irtproof.scales.fixed_test import Several, Ties
from irtproof.scales.interval import unreliability_interval
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.items import Item, LogisticItem
from irtproof_numeric.data.numbers import Number, as_numbers, show

DIGITS = 15
CLOSED_FORM_DIGITS = 30
_INTERVAL = {
    "interval bounds": ("theta_lower", "theta_upper"),
    "interval's true scores": ("true_score_cut", "true_score_lower", "true_score_upper"),
    "interval's consistency": ("consistency_below", "consistency_above"),
}


def check_interval(bank: Bank, certainty: Several = CERTAINTY, **options: Any) -> Iterator[Check]:
    """`options` are those of `unreliability_interval`.

    Asymptotes and certainties are taken as the decimals that they print as. The double 0.9 exceeds
    9/10 by 2e-17, and whether a bound exists must not hang on that.
    """
    bank = replace(bank, items=tuple(map(_with_decimal_asymptotes, bank)))
    options["certainty"] = [_as_printed(level) for level in as_numbers("the certainty", certainty)]
    options["scale"] = TRUSTED_THETA
    fast = unreliability_interval(bank, **options)
    precise = unreliability_interval(bank, digits=DIGITS, **options)
    for value, truth in zip(fast.intervals, precise.intervals, strict=True):
        for quantity, names in _INTERVAL.items():
            for name in names:
                where = f"{bank.name}, {truth.rule}, {name.replace('_', ' ')}"
                yield compared(quantity, "fast", getattr(value, name), getattr(truth, name), where)
    for group, exact in zip(fast.categories, precise.categories, strict=True):
        where = f"{bank.name}, category {exact.category}"
        yield compared(
            "interval's consistency", "fast", group.consistency, exact.consistency, where
        )


def _with_decimal_asymptotes(item: Item) -> Item:
    if isinstance(item, CustomItem):  # any of its parameters may be one
        return replace(item, values=tuple(map(_as_printed, item.values)))
    if not isinstance(item, LogisticItem):
        return item
    return replace(item, c=_as_printed(item.c), d=_as_printed(item.d))


def _as_printed(number: Number) -> Number:
    return Decimal(repr(number)) if isinstance(number, float) else number


def check_accuracy(bank: Bank, **options: Any) -> Iterator[Check]:
    """`options` are those of `accuracy`."""
    options["scale"] = TRUSTED_THETA
    fast, precise = accuracy(bank, **options), accuracy(bank, digits=DIGITS, **options)
    for method in get_args(Method):
        values, truths = (dict(_indices(getattr(each, method))) for each in (fast, precise))
        for name, truth in truths.items():
            where = f"{bank.name}, {name}"
            yield compared(f"{method.title()}'s indices", "fast", values[name], truth, where)
    for name in ("effective_cut", "theta_lower", "theta_upper"):
        by_cut = (np.atleast_1d(getattr(each, name)) for each in (fast, precise))
        for value, truth in zip(*by_cut, strict=True):
            # With no crossing, the effective cut is NaN on the fast route and infinite here.
            if name != "effective_cut" or truth.is_finite() or value == value:
                where = f"{bank.name}, {name}"
                yield compared("effective cut and interval", "fast", value, truth, where)
    for name in ("alpha", "reliability"):
        value, truth = getattr(fast, name), getattr(precise, name)
        yield compared("alpha and reliability", "fast", value, truth, f"{bank.name}, {name}")


def _indices(indices: MethodAccuracy) -> Iterator[tuple[str, Number]]:
    for name in ("accuracy", "consistency", "kappa"):
        yield name, getattr(indices, name)
    for k, cut in enumerate(indices.cuts, 1):
        yield f"sensitivity at cut {k}", cut.sensitivity
        yield f"specificity at cut {k}", cut.specificity
        yield f"pass rate at cut {k}", cut.pass_rate
    for true, row in enumerate(indices.confusion):
        for observed, share in enumerate(row):
            yield f"category {true} classified as {observed}", share
    for point in indices.conditional:
        yield f"accuracy at θ = {show(point.theta)}", point.accuracy
        yield f"consistency at θ = {show(point.theta)}", point.consistency


def check_closed_forms() -> Iterator[Check]:
    """A beta quantile and a polynomial's isolated root, against bisection."""
    from irtproof_derivations import exact

    with localcontext(prec=2 * CLOSED_FORM_DIGITS):
        difficulties = [-Decimal(easiness).ln() for easiness in cases.EASINESS]
    rasch = Bank(tuple(LogisticItem(id=str(b), D=1, a=1, b=b) for b in difficulties))
    for ties in get_args(Ties):
        of_twins, of_rasch = (
            unreliability_interval(bank, cut_score=3, ties=ties, digits=CLOSED_FORM_DIGITS)
            for bank in (cases.TWINS, rasch)
        )
        for name, level in (("theta_lower", 1 - CERTAINTY), ("theta_upper", CERTAINTY)):
            quantile = exact.identical_items_bound(cases.TWIN, 6, 3, level, ties=ties)
            root = exact.rasch_bound(cases.EASINESS, 3, level, ties=ties)
            for form, value, interval in (
                ("beta quantile", quantile, of_twins),
                ("polynomial root", root, of_rasch),
            ):
                yield compared(
                    "interval bounds",
                    "generated",
                    value,
                    getattr(interval, name),
                    f"{form}, ties {ties}, {name.replace('_', ' ')}",
                    allowed=10.0 ** (1 - CLOSED_FORM_DIGITS),
                )
