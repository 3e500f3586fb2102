"""How long a scale must be, which items a short form should keep, and where to cut it."""

import math
from typing import Any, Unpack

from irtproof import defaults
from irtproof.calibration.keywords import ModelKeywords
from irtproof.calibration.ranges import (
    calibration_fields,
)
from irtproof.defaults import CERTAINTY
from irtproof.reporting_scale import ScaleLike
from irtproof.scales.calibration import planned_ranges
from irtproof.scales.fixed_test import FixedTest, Several, Ties, checked_test, rule_words
from irtproof.scales.planning_result import ItemPlan, LengthPlan, PlannedForm
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, NumberLike, as_probability
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.fixed_length.cuts import true_categories
from irtproof_numeric.fixed_length.interval import intervals
from irtproof_numeric.fixed_length.planning import Form, Planner
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.progress import step


def _planned(form: Form, bank: Bank, lowest_score: int) -> PlannedForm:
    least = lowest_score * len(form.positions)
    return PlannedForm(
        length=len(form.positions),
        items=tuple(bank.items[j].id for j in sorted(form.positions)),
        cut_score=int(form.cut.cut_score) + least,
        rule=rule_words(form.cut.boundary + least),
        theta_lower=form.interval.theta_lower,
        theta_upper=form.interval.theta_upper,
        consistency_below=form.interval.consistency_below,
        consistency_above=form.interval.consistency_above,
    )


def _as_given(form: Form, test: FixedTest) -> FixedTest:
    """The form as a test of its own. A leak takes its share of these items."""
    departures = test.departures.on(sorted(form.positions)).leaking([form.cut.theta])
    scores = departures.bank.scores(test.scores.start // len(test.bank))
    cuts = (form.cut.theta,), (form.cut.cut_score,)
    return FixedTest(
        departures.bank, *cuts, test.ties, scores, test.population, test.scale, departures
    )


def _real(form: Form, test: FixedTest, planner: Planner) -> PlannedForm:
    given = _as_given(form, test)
    (interval,) = intervals(
        given.bank, given.cuts, [planner.certainty], test.population, truth=given.departures.truth
    )
    lowest_score = test.scores.start // len(test.bank)
    return _planned(form._replace(interval=interval), test.bank, lowest_score)


def _under_departures(form: Form | None, test: FixedTest, planner: Planner) -> dict[str, Any]:
    if form is None:
        return {"real": None} | calibration_fields(None, None)
    given = _as_given(form, test)
    ranges = planned_ranges(given, test, sorted(form.positions), planner.certainty)
    real = _real(form, test, planner) if test.departures.truth else None
    return {"real": real} | calibration_fields(ranges, given.costs())


def _sufficient(
    test: FixedTest, planner: Planner, target: Number, short: int, most: int
) -> Form | None:
    """Lengthen a form that is too short until it meets the target, then halve the gap."""
    found, enough = None, most + 1
    while short + 1 < enough:
        length = (short + enough) // 2 if found else min(short + short // 4 + 1, most)
        form = planner.form(planner.typical_order(length))
        if _real(form, test, planner).meets(target):
            found, enough = form, length
        else:
            short = length
    return found


def dividing_theta(test: FixedTest) -> float:
    """Where the true groups divide, whichever cut score is then chosen."""
    if len(test.theta_cuts) + len(test.cut_scores) != 1:
        raise InputError(
            "a plan takes one --cut, or one --cut-score on the whole bank, and not both. That says"
            " who is truly above the cut; the plan then chooses the cut score"
        )
    return test.cuts[0].theta


def _planner(test: FixedTest, certainty: NumberLike) -> Planner:
    theta = dividing_theta(test)
    if any(Group(test.population, *ends).is_empty for ends in true_categories(test.cuts)):
        raise InputError("the whole population lies on one side of the cut")
    level = as_probability("the certainty", certainty)
    return Planner(test.bank, theta, test.ties, level, test.population)


def plan_length(
    bank: Bank,
    *,
    consistency: NumberLike,
    cut: Several | None = None,
    cut_score: Several | None = None,
    certainty: NumberLike = CERTAINTY,
    ties: Ties = "pass",
    lowest_score: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    max_length: int = defaults.PLAN_MAX_LENGTH,
    **departures: Unpack[ModelKeywords],
) -> LengthPlan:
    """How many items like the bank's give both true groups this consistency (Emons et al. 2007).

    `cut`, or `cut_score` on the whole bank, fixes the true groups. Every length up to `max_length`
    is tried with every cut score, as consistency does not rise steadily with length.
    """
    limits.require_count("max_length", max_length, most=limits.TEST_ITEMS)
    target = as_probability("the consistency", consistency)
    test = checked_test(
        bank, cut, cut_score, ties, lowest_score, population, scale, departures=departures
    )
    planner = _planner(test, certainty)
    with step("Trying each length", max_length) as advance:
        reaching = planner.lengths_that_reach(float(target), max_length, advance)
    length = min(reaching, default=None)
    shortfalls = sorted(set(range(length, max_length + 1)) - set(reaching)) if length else []
    steady = None
    if max_length in reaching:
        steady = shortfalls[-1] + 1 if shortfalls else length
    shown = {min(len(bank), max_length), length, *shortfalls[-1:], steady or max_length}
    forms = {
        n: _planned(planner.form(planner.typical_order(n)), bank, lowest_score)
        for n in sorted(filter(None, shown))
    }
    chosen = planner.form(planner.typical_order(length)) if length else None
    departed, longer = _under_departures(chosen, test, planner), None
    if (real := departed["real"]) and not real.meets(target):
        with step("Trying longer forms under the departures"):
            longer = _sufficient(test, planner, target, real.length, max_length)
    return LengthPlan(
        **departed,
        sufficient=longer and _real(longer, test, planner),
        _sufficient=longer and _as_given(longer, test),
        feasible=length is not None,
        length=length,
        cut_score=forms[length].cut_score if length else None,
        steady_length=steady,
        shortfalls=tuple(shortfalls),
        max_length=max_length,
        consistency=target,
        theta_cut=planner.theta,
        forms=tuple(forms.values()),
        _test=test,
        _planner=planner,
        conventions={"certainty": planner.certainty, **test.conventions},
        bank=bank,
    )


def plan_items(
    bank: Bank,
    *,
    length: int,
    cut: Several | None = None,
    cut_score: Several | None = None,
    certainty: NumberLike = CERTAINTY,
    ties: Ties = "pass",
    lowest_score: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    **departures: Unpack[ModelKeywords],
) -> ItemPlan:
    """The `length` items and the cut score that give the worse true group the highest consistency.

    `cut`, or `cut_score` on the whole bank, fixes the true groups. Every form is tried where that
    takes a few seconds. Otherwise the search is a heuristic.
    """
    test = checked_test(
        bank, cut, cut_score, ties, lowest_score, population, scale, departures=departures
    )
    limits.require_count("length", length, most=min(len(bank), limits.TEST_ITEMS))
    planner = _planner(test, certainty)
    exhaustive = planner.can_try_all(length)
    with step("Trying forms", math.comb(len(bank), length) if exhaustive else None) as advance:
        best = planner.best_of_all(length, advance) if exhaustive else planner.best_by_swaps(length)
    planned = _planned(best, bank, lowest_score)
    return ItemPlan(
        **_under_departures(best, test, planner),
        items=planned.items,
        cut_score=planned.cut_score,
        exhaustive=exhaustive,
        theta_cut=planner.theta,
        best=planned,
        most_informative=_planned(planner.most_informative(length), bank, lowest_score),
        _test=test,
        _kept=_as_given(best, test),
        _planner=planner,
        conventions={"certainty": planner.certainty, **test.conventions},
        bank=bank,
    )
