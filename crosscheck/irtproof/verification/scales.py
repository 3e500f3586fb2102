"""Classification accuracy and closed forms, route against route."""

from collections.abc import Iterator
from decimal import Decimal, localcontext
from typing import Any, get_args

import numpy as np

from irtproof.compare import cases
from irtproof.compare.checks import Check, compared
from irtproof.defaults import CERTAINTY
from irtproof.reporting_scale import TRUSTED_THETA
from irtproof.scales.accuracy import Method, MethodAccuracy, accuracy
from irtproof.scales.fixed_test import Ties
from irtproof.scales.interval import unreliability_interval
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import LogisticItem
from irtproof_numeric.data.numbers import Number, show

DIGITS = 15
CLOSED_FORM_DIGITS = 30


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
