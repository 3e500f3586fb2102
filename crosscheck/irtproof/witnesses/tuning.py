"""The witness of a tuned design."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from irtproof.auditing.tuning_result import Tuning
from irtproof.compare.checks import Finding, by_chance
from irtproof.witnesses import sequential
from irtproof.witnesses.calibration import check_ranges
from irtproof.witnesses.figures import Figures, spread, witness
from irtproof.witnesses.items import borrowed_curves
from irtproof.witnesses.limits import check_could_keep, check_limits
from irtproof.witnesses.outcomes import Stated
from irtproof.witnesses.rates import ASIDE, LENGTHS
from irtproof.witnesses.sequential import (
    check_costs,
    check_engine,
    check_exposure_limit,
    check_within_limits,
    longest_test,
    rates_witness,
)
from irtproof_numeric.sequential.exact.solver import TOLERANCE

FRONTIER_POINTS = 3
_RATES = ("false_pass", "false_fail")


@witness("tuning", "false_pass_cost free_standard max_loss")
def tuning(figures: Figures[Tuning]) -> Iterator[Finding]:
    result = figures.record
    bank, design, sample = result.bank, result.design, result._sample
    rates = rates_witness(result, design, sample.true_bank)
    certainty = float(result.conventions["certainty"])  # type: ignore[arg-type]
    yield from rates.performance(figures, certainty)
    if result.simulated:
        simulated = replace(rates, work=sequential.WORK / 3, label="in its own simulation")
        yield from simulated.performance(figures.part("simulated"), certainty)
    untuned = replace(result, _sample=result._given_sample)
    given = rates_witness(untuned, result.given_design, untuned._sample.true_bank)
    yield from replace(given, label="of the given design").performance(
        figures.part("given"), certainty
    )
    yield from _frontier(figures)
    yield from check_costs(figures)
    yield from check_ranges(figures)
    if result.max_loss is None:
        yield figures.holds("target_accuracy", 0 < (result.target_accuracy or 0.5) < 1)
    else:
        yield figures.follows("target_accuracy", result.real_given("accuracy") - result.max_loss)
    yield from _computed(figures) if result.method == "exact" else _simulated(figures)
    yield figures.unchecked("", "whether a design that the search missed would be shorter")
    test = sample if result.standard_errors else sample.computed(TOLERANCE)
    yield from check_engine(test, bank, design)
    yield from borrowed_curves(bank)


def _computed(figures: Figures[Tuning]) -> Iterator[Finding]:
    result = figures.record
    bank, design, target = result.bank, result.design, result.target_accuracy
    truth = result._sample.true_bank
    items = longest_test(bank, design, truth)
    yield from check_limits(figures, items, design, result._population)
    yield from check_within_limits(figures, result._sample)
    if result.whole_bank:
        whole = figures.part("whole_bank")
        yield whole.follows("items", len(bank))
        yield from check_limits(whole, truth or bank, design, result._population)
    if target:
        yield figures.follows("feasible", result.brackets["accuracy"][0] >= target)
        yield figures.follows("impossible", target > figures["ceiling"])
    else:
        highest = np.array([result.brackets[name][1] for name in _RATES])
        nominal = np.array([design.rule.alpha, design.rule.beta], float)
        yield figures.follows("feasible", np.all(highest <= nominal * (1 + 1e-12)))
        yield figures.holds("impossible", not (result.impossible and result.feasible))
        claim = False if result.impossible else None
        yield from check_could_keep(figures, "impossible", claim, items, design)
    if result.items_needed is not None:
        yield figures.unchecked("items_needed", "the length that the target would need")


def _simulated(figures: Figures[Tuning]) -> Iterator[Finding]:
    result = figures.record
    yield from _difference(figures)
    yield from check_exposure_limit(figures)
    rule, size = result.design.rule, result._sample.examinees
    if result.max_loss is not None and result.difference:
        spare = [result.difference.value("accuracy").through(lambda x: x + figures["max_loss"])]
    elif result.target_accuracy:
        spare = [result.real("accuracy").through(lambda x: x - figures["target_accuracy"])]
    else:
        size, nominal = result._sample.per_point, (float(rule.alpha), float(rule.beta))
        pairs = zip(nominal, map(result.real, _RATES), strict=True)
        spare = [rate._replace(value=most - rate.value) for most, rate in pairs]
    room = [(x.value, by_chance(x.uncertainty, size)) for x in spare]
    may_be_met = all(value + reach >= 0 for value, reach in room)
    # The search asks for room of its own, and has an error of its own.
    may_be_missed = any(value - 2 * reach <= 0 for value, reach in room)
    is_exposed = bool(result._sample.control and not result._sample.control.met)
    is_usable = result.feasible and not result.disagreements
    agrees = may_be_met if is_usable else may_be_missed or is_exposed
    yield figures.holds("feasible", agrees)


def _difference(figures: Figures[Tuning]) -> Iterator[Finding]:
    """Against the two designs' plain counts, which have witnesses of their own."""
    result, change = figures.record, figures.part("difference")
    size, names = result._sample.examinees, [*change.record.standard_errors]
    for name in names:
        own, given = result.value(name), result.given.value(name)
        # However they are correlated, a difference varies no more than this.
        apart = own.uncertainty + given.uncertainty
        error = change.record.standard_errors[name]
        span = result.design.max_items if name == "mean_length" else 1
        allowed = by_chance(apart + error, size / span) + _calibration_reach(result, name)
        yield change.follows(name, own.value - given.value, allowed=allowed)
        yield change.holds("standard_errors", 0 < error < math.inf)
    errors = change["wrongly_passed"] + change["wrongly_failed"]
    yield change.follows("accuracy", -errors)
    yield change.unchecked("standard_errors", "the size of the standard errors of a difference")


def _calibration_reach(result: Tuning, name: str) -> float:
    """An expected figure is checked as calibrated, with room for all that the draws do to one."""
    if not (ranges := result.with_calibration_error):
        return 0
    return 2 * float(np.abs(ranges.draws[name] - ranges[name].as_calibrated).max())


def _frontier(figures: Figures[Tuning]) -> Iterator[Finding]:
    """Computed points are the middles of wide brackets."""
    result, points = figures.record, figures.each("frontier")
    for k in spread(len(points), FRONTIER_POINTS):
        point, record = points[k], points[k].record
        test = rates_witness(result, record._design, result._sample.true_bank).test
        overall = test.over(result._population, ASIDE * sequential.WORK)
        accuracy = Stated(record.accuracy, margin=1e-3)
        length = Stated(record.mean_length, margin=0.01 * record.mean_length)
        if errors := record.standard_errors:
            size = result._sample.examinees
            doubt = by_chance(errors["accuracy"], size) + _calibration_reach(result, "accuracy")
            accuracy = accuracy._replace(size=size, margin=doubt)
            share = _calibration_reach(result, "mean_length") / result.mean_length
            length = Stated(length.value, size, length.margin + share * length.value)
            yield point.holds("standard_errors", min(errors.values()) >= 0)
        right = np.trace(overall.confusion, axis1=1, axis2=2)
        yield point.compare("accuracy on the frontier", "accuracy", overall.share(right, accuracy))
        yield point.compare(LENGTHS, "mean_length", overall.mean_length(length))
    if len(points) > FRONTIER_POINTS:
        yield f"The frontier was checked at {FRONTIER_POINTS} of its {len(points)} points."
    for name in ("accuracy", "mean_length"):
        yield figures.holds(f"frontier.{name}", np.diff([point[name] for point in points]) > 0)
