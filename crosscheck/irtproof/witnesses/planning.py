"""The witnesses of a plan: its forms' figures, and that no rival does better."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Check, Finding
from irtproof.departures.asked import Departures
from irtproof.precise.cuts import SHARE_OF_A_TIE
from irtproof.scales.fixed_test import FixedTest
from irtproof.scales.planning_result import ItemPlan, LengthPlan
from irtproof.witnesses.calibration import check_ranges
from irtproof.witnesses.departures import check_form_costs
from irtproof.witnesses.figures import Figures, Truth, witness
from irtproof.witnesses.forms import Form
from irtproof.witnesses.items import SUMS, borrowed_curves, curves
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank

RIVALS = "no rival does better"
MOST_RIVALS = 25_000
# In a bank of up to this many items, the search by swaps ends only when no single one helps.
SWAPPED = 60
# A rival must beat a form's consistency by this much to count as better.
_GAIN = 1e-6


class Rivals:
    """Whether a rule gives both true groups a consistency: it errs seldom enough at two θ."""

    def __init__(self, test: FixedTest, cut: float, certainty: float, consistency: float) -> None:
        below = plain.share_below(test.population, cut)
        shares = consistency * below, 1 - consistency * (1 - below)
        theta = [plain.quantile(test.population, share) for share in shares]
        self.items = plain.probabilities(test.bank, theta, curves=curves)
        self.allowed, self.tie = 1 - certainty, float(SHARE_OF_A_TIE[test.ties])

    def excess(self, pmf: Floats) -> Floats:
        """Of the worse error over its limit, by the best cut score. `pmf` is [..., θ, score]."""
        at_or_below = pmf.cumsum(axis=-1)
        classified_below = at_or_below - self.tie * pmf
        worse = np.maximum(1 - classified_below[..., 0, :], classified_below[..., 1, :])
        return np.asarray(worse.min(axis=-1) - self.allowed)

    def of_forms(self, forms: Any) -> Floats:
        """`forms` has positions in the bank, as [form, item]."""
        return self.excess(plain.summed(plain.padded(self.items)[np.transpose(forms)]))


def _none_reaches(figures: Figures[Any], names: str, excess: Floats) -> Check:
    least = float(np.min(excess, initial=math.inf))
    return figures.compare(RIVALS, names, Truth(min(least, 0), SUMS, 1e-9), 0)


def _form(
    planned: Figures[Any], test: FixedTest, cut: float, certainty: float
) -> Iterator[Finding]:
    record, places = planned.record, {id: j for j, id in enumerate(test.bank.ids)}
    positions = [places[id] for id in record.items]
    bank = Bank(tuple(replace(test.bank.items[j], id=str(k)) for k, j in enumerate(positions)))
    least = test.scores.start // len(test.bank) * len(bank)
    form = Form.of(bank, [cut], [record.cut_score - least], test.ties, points=10)
    yield planned.follows("length", len(bank))
    yield form.check_rule(planned, "cut_score", record.rule, 0, least)
    yield from form.check_interval(planned, 0, cut, certainty, test.population)
    if (aim := _worse(record) + _GAIN) < 1:
        rivals = Rivals(test, cut, certainty, aim)
        yield _none_reaches(planned, "cut_score", rivals.of_forms([positions]))


def _real(figures: Figures[Any], planned: Any, certainty: float) -> Iterator[Finding]:
    """The form that was `planned`, under the departures."""
    result = figures.record
    if result.real is None:
        return
    real, under = figures.part("real"), result.departures._departures
    yield real.holds("length", real.record.items == planned.items)
    yield real.follows("cut_score", planned.cut_score)
    form = yield from _departed(real, result._test, under, result.theta_cut, certainty)
    yield from check_form_costs(figures, form, [result.theta_cut], result._test.population)


def _departed(
    real: Figures[Any], test: FixedTest, under: Departures, cut: float, certainty: float
) -> Generator[Finding, None, Form]:
    record, truth = real.record, under.truth or under.bank
    least = test.scores.start // len(test.bank) * record.length
    scores = [record.cut_score - least]
    form = Form.of(under.bank, [cut], scores, test.ties, points=math.inf, truth=truth)
    by_id = dict(zip(test.bank.ids, test.departures.true_bank or test.bank, strict=True))
    answered = [item.parameters for item in truth]
    yield real.holds("length", answered == [by_id[id].parameters for id in record.items])
    yield real.follows("length", len(truth))
    yield form.check_rule(real, "cut_score", record.rule, 0, least)
    yield from form.check_interval(real, 0, cut, certainty, test.population)
    return form


def _worse(form: Any) -> float:
    return float(min(form.consistency_below, form.consistency_above))


def _cut(figures: Figures[Any], test: FixedTest) -> Check:
    form = Form(test.bank, np.zeros(0), False)
    cut = float(figures["theta_cut"])
    return form.check_cut(figures, "theta_cut", cut, test.theta_cuts, test.cut_scores)


@witness("plan", "max_length consistency")
def length(figures: Figures[LengthPlan]) -> Iterator[Finding]:
    result = figures.record
    test, cut, certainty = result._test, result.theta_cut, float(result._planner.certainty)
    yield _cut(figures, test)
    order = result._planner.typical_order(result.max_length)
    for planned in figures.each("forms"):
        yield from _form(planned, test, cut, certainty)
        ids = sorted(test.bank.ids[j] for j in order[: planned.record.length])
        yield planned.holds("length", sorted(planned.record.items) == ids)
        if planned.record.length == result.length:
            yield from _real(figures, planned.record, certainty)
    if result.sufficient and result._sufficient:
        longer = figures.part("sufficient")
        yield from _departed(longer, test, result._sufficient.departures, cut, certainty)
        yield longer.holds("length", _worse(result.sufficient) >= float(result.consistency))
    lengths = np.arange(1, result.max_length + 1)
    reaches = (lengths >= (result.length or math.inf)) & ~np.isin(lengths, result.shortfalls)
    # Just under the target for the lengths that are said to reach it, and just over for the rest.
    for sign, claimed in ((-1, reaches), (1, ~reaches)):
        rivals = Rivals(test, cut, certainty, float(result.consistency) + sign * 1e-9)
        pmf, excess = np.ones((2, 1)), np.zeros(len(order))
        for n, j in enumerate(order):
            pmf = np.array([np.convolve(*pair) for pair in zip(pmf, rivals.items[j], strict=True)])
            excess[n] = rivals.excess(pmf)
        yield _none_reaches(figures, "length shortfalls", sign * excess[claimed])
    yield figures.follows("feasible", reaches.any())
    steady = lengths[~reaches].max(initial=0) + 1
    yield figures.holds("steady_length", result.steady_length == (steady if reaches[-1] else None))
    chosen = [form.cut_score for form in result.forms if form.length == result.length]
    yield figures.holds("cut_score", chosen == [result.cut_score] * result.feasible)
    # Every pass through the bank takes each item once.
    counts = np.bincount(order, minlength=len(test.bank))
    yield figures.holds("forms.length", np.ptp(counts) <= 1)
    yield from check_ranges(figures)
    yield from borrowed_curves(test.bank)


@witness("plan")
def items(figures: Figures[ItemPlan]) -> Iterator[Finding]:
    result = figures.record
    test, cut, certainty = result._test, result.theta_cut, float(result._planner.certainty)
    bank, size = test.bank, len(result.items)
    yield _cut(figures, test)
    for name in ("best", "most_informative"):
        yield from _form(figures.part(name), test, cut, certainty)
    yield from _real(figures, result.best, certainty)
    yield figures.follows("cut_score", result.best.cut_score)
    is_best = result.items == result.best.items and len(set(result.items)) == size
    yield figures.holds("best.length", is_best)
    yield figures.holds("best.length", _worse(result.best) >= _worse(result.most_informative))
    information = plain.information(bank, [cut], curves=curves)[0]
    chosen = information[np.isin(bank.ids, result.most_informative.items)].sum()
    yield figures.follows("most_informative.length", np.sort(information)[-size:].sum(), chosen)
    forms: Any = []
    if result.exhaustive and math.comb(len(bank), size) * size <= 10 * MOST_RIVALS:
        forms = list(combinations(range(len(bank)), size))
    elif result.exhaustive:
        draws = np.random.default_rng(0).random((10 * MOST_RIVALS // len(bank) + 1, len(bank)))
        forms = draws.argsort(axis=1)[:, :size]
        yield f"Of the forms that were tried, {len(forms):,} drawn at random were tried again."
    elif len(bank) <= SWAPPED and size <= SWAPPED // 2:
        kept = np.flatnonzero(np.isin(bank.ids, result.items))
        spare = np.setdiff1d(np.arange(len(bank)), kept)
        forms = [[*np.delete(kept, k), j] for k in range(size) for j in spare]
    is_tried = len(forms) and (aim := _worse(result.best) + _GAIN) < 1
    if is_tried:
        excess = Rivals(test, cut, certainty, aim).of_forms(forms)
        yield _none_reaches(figures, "exhaustive", excess)
    if not (is_tried and result.exhaustive):
        yield figures.unchecked("exhaustive", "how far the search's form is from the best")
    yield from check_ranges(figures)
    yield from borrowed_curves(bank)
