"""The witness of what departures from the model cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Finding, by_chance
from irtproof.compare.crosscheck import FOUNDATIONS, formula_jobs
from irtproof.departures.asked import Departures
from irtproof.departures.costs import ERRORS, DepartureCosts
from irtproof.witnesses.confusion import from_curve, right_and_wrong
from irtproof.witnesses.figures import Figures, Truth
from irtproof.witnesses.forms import Form
from irtproof.witnesses.items import SUMS, curves, quadrature_error
from irtproof.witnesses.outcomes import Outcomes, Stated
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import bounds_are_proved
from irtproof_numeric.data.population import Population

COSTS = "shares under each departure"
_AVERAGED = 1e-9

Truths: TypeAlias = Callable[[Figures[Any], Bank | None], dict[str, Truth]]
"""What a row's figures should be, when people answer by this bank."""


def check_form_costs(
    figures: Figures[Any], form: Form, cuts: Sequence[float], population: Population
) -> Iterator[Finding]:
    def truths(row: Figures[Any], truth: Bank | None) -> dict[str, Truth]:
        curve = replace(form, truth=truth).p_above
        shares = right_and_wrong(from_curve(curve, np.array(cuts), population).confusion)
        return {x: Truth(y[0], SUMS, _AVERAGED + quadrature_error(y)) for x, y in shares.items()}

    yield from _check(figures, truths)
    if (costs := figures.record.departures) and costs.leaked_items:
        yield from _check_leak(figures, costs._departures, cuts, np.ones(len(form.bank)), 0)


def check_test_costs(
    figures: Figures[Any], over: Callable[[Bank | None], Outcomes], examinees: int
) -> Iterator[Finding]:
    """`over` gives the population's outcomes, when it answers by a bank."""

    def truths(row: Figures[Any], truth: Bank | None) -> dict[str, Truth]:
        def stated(name: str) -> Stated:
            if row.record.standard_errors:
                return Stated(row[name], examinees)
            # The quadrature of a lattice is refined to a small part of its tolerance.
            return Stated(row[name], margin=1.1 * row.record.value(name).uncertainty)

        overall = over(truth)
        found = {
            x: overall.share(y, stated(x)) for x, y in right_and_wrong(overall.confusion).items()
        }
        return found | {"mean_length": overall.mean_length(stated("mean_length"))}

    yield from _check(figures, truths)
    if (costs := figures.record.departures) and costs.leaked_items:
        seen, size = over(None), min(examinees, over(None).size)
        # The exposure of a computed test is bracketed to 0.002.
        doubt = 0.004 + 2 * by_chance(math.sqrt(0.5 / size), size, seen.exposure.shape[1])
        yield from _check_leak(figures, costs._departures, (), seen.exposure[0], doubt)


def _check(result: Figures[Any], truths: Truths) -> Iterator[Finding]:
    if result.record.departures is None:
        return
    figures: Figures[DepartureCosts] = result.part("departures")
    if (true_bank := figures.record._departures.true_bank) and not bounds_are_proved(true_bank):
        # The plain sums borrow a SymPy model's curves, so those are checked as the bank's are.
        for job in formula_jobs(true_bank, quantities=FOUNDATIONS)[0]:
            yield from job()
    base, ranked = figures.part("as_calibrated"), figures.each("ranked")
    together = [figures.part("together")] if figures.record.together else []
    for row in (base, *ranked, *together):
        if under := row.record._departures:
            for name, truth in truths(row, under.truth).items():
                quantity = "mean lengths, in items" if name == "mean_length" else COSTS
                yield row.compare(quantity, name, truth)
        yield row.follows("cost", sum(max(row[x] - base[x], 0) for x in ERRORS))
        for name, (low, high) in row.record.brackets.items():
            yield row.holds("brackets", low - 1e-12 <= row[name] <= high + 1e-12)
        if row.record.standard_errors:
            yield row.unchecked("standard_errors", "the standard errors of the departures' costs")
    yield figures.holds("ranked.cost", np.diff([row["cost"] for row in ranked]) <= 0)


def _check_leak(
    figures: Figures[Any], under: Departures, cuts: Sequence[float], seen: Floats, doubt: float
) -> Iterator[Finding]:
    """No item that is kept is more exposed, nor, of a fixed form, worth more at the cuts."""
    bank, has_leaked = under.bank, np.isin(under.bank.ids, under.leaked_items)
    merit = seen
    if len(cuts):
        items = plain.probabilities(bank, cuts, curves)
        merit, doubt = np.array([p.mean(axis=0) @ np.arange(p.shape[1])[::-1] for p in items]), 1e-8
    is_ranked = merit[has_leaked].min() >= merit[~has_leaked].max(initial=0) - doubt
    surplus = has_leaked.sum() - float(under.leaked) * len(bank)
    check = figures.holds("departures", is_ranked and -1e-9 < surplus < 1)
    yield replace(check, figures=())
