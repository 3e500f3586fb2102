"""The witnesses of an audit and of a simulation."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from irtproof.auditing.audit_result import Audit
from irtproof.auditing.simulation import Simulated
from irtproof.auditing.tuning_result import Tuning
from irtproof.compare import cases
from irtproof.compare.checks import Finding, by_chance
from irtproof.witnesses.calibration import check_ranges
from irtproof.witnesses.departures import check_test_costs
from irtproof.witnesses.engine import check_rounding, check_steps
from irtproof.witnesses.figures import Figures, spread, witness
from irtproof.witnesses.items import borrowed_curves
from irtproof.witnesses.lattice import check_known_lattice
from irtproof.witnesses.limits import check_could_keep, check_limits, check_wald
from irtproof.witnesses.manual import SETTINGS, check_audit_manual
from irtproof.witnesses.orders import check_order
from irtproof.witnesses.outcomes import (
    Outcomes,
    PlainlySampled,
    Reference,
    Stated,
    fixed_order,
    reference,
    with_same_points,
)
from irtproof.witnesses.panels import EveryRoute
from irtproof.witnesses.rates import (
    LENGTHS,
    POPULATION,
    SPREADS,
    RatesWitness,
    check_content,
    check_content_errors,
)
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.limits import TEST_ITEMS
from irtproof_numeric.data.rules import SPRT
from irtproof_numeric.data.score_rules import Multistage
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.sequential.characteristic import Computation, Simulation
from irtproof_numeric.sequential.exact.lattice import Lattice

# Roughly the seconds for each headline sample. A simulated result that took long gets up to
# MOST_WORK, for a population that is a share of its own.
WORK, MOST_WORK, SHARE = 0.3, 2, 0.15
CURVE_POINTS = 9


def rates_witness(
    result: Audit | Tuning | Simulated, design: Design, truth: Bank | None
) -> RatesWitness:
    sample = result._sample
    test: Reference
    if isinstance(design.rule, Multistage):
        test = EveryRoute(sample.bank, design, truth)
    else:
        test = reference(sample.bank, design, truth, sample.control)
    test, work = test.retaken(sample.attempts), WORK
    if result.standard_errors and isinstance(test, PlainlySampled):
        own = sample.examinees * min(result.mean_length, design.max_items) * test.test.cost
        work = max(WORK, min(SHARE * own, MOST_WORK))
    return RatesWitness(
        test, result._population, result._scale, sample.examinees, sample.per_point, work
    )


@witness("audit", f"{SETTINGS} attempts certainty promises curve.theta")
def audit(figures: Figures[Audit]) -> Iterator[Finding]:
    result = figures.record
    bank, design, truth = result._sample.bank, result.design, result._sample.true_bank
    rates = rates_witness(result, design, truth)
    yield from rates.performance(figures, float(result.certainty))
    if result.first_attempt:
        once = replace(rates, test=rates.test.retaken(1), label="at the first attempt")
        yield from once.performance(figures.part("first_attempt"), float(result.certainty))
    curve = figures.each("curve")
    for k in spread(len(curve), CURVE_POINTS):
        yield from rates.point(curve[k])
    if len(curve) > CURVE_POINTS:
        yield f"The curve was checked at {CURVE_POINTS} of its {len(curve):,} points."
    shorter = replace(design, min_items=1) if result.without_minimum else design
    for name, label, changed in (
        ("without_minimum", "with no minimum length", (shorter, truth)),
        ("as_calibrated", "if calibrated", (design, None)),
    ):
        if getattr(result, name):
            other = replace(rates_witness(result, *changed), work=rates.work / 3, label=label)
            yield from other.rates(figures.part(name))
    yield from check_costs(figures)
    if result.manual:
        yield from check_audit_manual(figures, rates)
    yield from check_ranges(figures)
    yield from _parts(figures)
    yield from _promise(figures)
    yield from _limits(figures)
    if result.shortest_order:
        order = figures.part("shortest_order")
        yield from check_order(order, truth or bank, design, result._population)
    if result.wald:
        yield from check_wald(figures.part("wald"), longest_test(bank, design), design)
    if isinstance(rates.test, EveryRoute):
        yield from rates.test.check_paths(figures, result._population)
    else:
        yield from check_engine(result._test, bank, design)
    brackets = [each.brackets.get("p_pass", (0, 0)) for each in result.curve]
    brackets += [result.brackets.get(x, (0, 0)) for x in ("accuracy", "false_pass", "false_fail")]
    is_narrow = np.diff(brackets).max() <= getattr(result._test, "tolerance", 0)
    yield figures.follows("tolerance_met", is_narrow)
    yield from borrowed_curves(bank)


def check_costs(figures: Figures[Any]) -> Iterator[Finding]:
    result = figures.record

    @cache
    def over(truth: Bank | None) -> Outcomes:
        return rates_witness(result, result._sample.design, truth).test.over(
            result._population, WORK / 2
        )

    return check_test_costs(figures, over, result._sample.examinees)


def longest_test(bank: Bank, design: Design, truth: Bank | None = None) -> Bank:
    """The true items of the longest test; where the order varies, the best ones at the cut."""
    if design.why_order_varies:
        rule = with_same_points(design.rule)
        fixed: dict[str, Any] = {"selection": "cut", "randomesque": 1, "max_exposure": None}
        design = replace(design, rule=rule, prior=None, **fixed)
    return (truth or bank).take(fixed_order(bank, design) or ())


def check_engine(test: Any, bank: Bank, design: Design) -> Iterator[Finding]:
    yield from check_steps(bank, design, test.control if isinstance(test, Simulation) else None)
    if isinstance(test, Computation) and isinstance(test.solver.model, Lattice):
        yield from check_rounding(test.solver.model, longest_test(bank, design), design)
        yield from check_known_lattice(*cases.LONG_SPRT)


def _parts(figures: Figures[Audit]) -> Iterator[Finding]:
    """Each part that only some designs have is there just for those."""
    result = figures.record
    design, rule = result.design, result.design.rule
    is_fixed, is_once = not design.why_order_varies, result.attempts == 1
    for name, is_due in {
        "wald": type(rule) is SPRT and len(rule.cuts) == 1 and is_fixed and is_once,
        "without_minimum": design.min_items > 1 and rule.rates_set_bounds,
        "as_calibrated": result._sample.true_bank is not None,
        "departures": result._sample.true_bank is not None,
        "exposure": not is_fixed,
        "ceiling": result.limits_cover <= TEST_ITEMS
        and is_once
        and not isinstance(result._sample.true_bank, TrueModel),
        "first_attempt": not is_once,
    }.items():
        is_there = getattr(result, name) is not None
        # Reading whether it is there vouches for none of its figures.
        yield replace(figures.holds(name, is_there == is_due), figures=())


def _promise(figures: Figures[Audit]) -> Iterator[Finding]:
    """The verdict against the figures that it is drawn from."""
    result, size = figures.record, figures.record._sample.per_point
    rule, rows = result.design.rule, []
    for cut in result.cuts:
        for name, nominal in (("false_pass", rule.alpha), ("false_fail", rule.beta)):
            value, error, margin = cut.value(name)
            # A verdict needs at least this much room, and must be given with the most.
            least = 2 * error if error else margin
            most = by_chance(error, size) if error else (margin or 0) + 1e-9
            rows.append((value - float(nominal), least, most))
    excess, least, most = np.array(rows, float).T
    is_impossible = False in (result.test_could_keep, result.bank_could_keep)
    may_be_over, may_be_under = np.any(excess + most > 0), np.all(excess - most <= 0)
    agrees = {
        True: np.all(excess + least <= 1e-9),
        False: np.any(excess > 0) or (is_impossible and may_be_over),
        None: not result.promises or (may_be_over and may_be_under),
    }
    yield figures.holds("promise_kept", agrees[result.promise_kept])
    yield from check_exposure_limit(figures)


def check_exposure_limit(figures: Figures[Audit | Tuning]) -> Iterator[Finding]:
    result = figures.record
    sample, control = result._sample, result._sample.control
    if not (control and result.exposure) or sample.true_bank:
        return
    if control.allows(sample.highest_exposure(result.exposure)):
        target = float(result.design.max_exposure or 1)
        sizes = 1 / control.examinees + 1 / result._sample.examinees
        error = math.sqrt(target * (1 - target) * sizes)
        most = target + 6 * error + by_chance(error, 1 / sizes, len(result.exposure))
        yield figures.holds("exposure", max(result.exposure.values()) <= most)


def _limits(figures: Figures[Audit]) -> Iterator[Finding]:
    result = figures.record
    bank, design = result._sample.bank, result.design
    whole, items = result.true_bank or bank, longest_test(bank, design, result.true_bank)
    covered = whole if design.why_order_varies else items
    yield figures.follows("limits_cover", len(covered))
    if result.ceiling is not None:
        yield from check_limits(figures, covered, design, result._population)
        yield from check_within_limits(figures, result._sample)
    yield from check_could_keep(figures, "test_could_keep", result.test_could_keep, items, design)
    yield from check_could_keep(figures, "bank_could_keep", result.bank_could_keep, whole, design)


def check_within_limits(figures: Figures[Any], sample: Simulation) -> Iterator[Finding]:
    def reach(record: Any, name: str, size: int) -> float:
        _, error, margin = record.value(name)
        return float(by_chance(error, size) if error else margin + 1e-9)

    result = figures.record
    least = result.accuracy - reach(result, "accuracy", sample.examinees)
    least -= 10 * result.quadrature_errors.get("accuracy", 0)
    yield figures.holds("ceiling accuracy", least <= result.ceiling)
    most = max(
        sum(getattr(cut, x) + reach(cut, x, sample.per_point) for x in ("false_pass", "false_fail"))
        for cut in result.cuts
    )
    yield figures.holds("least_error_sum", result.least_error_sum <= most)


@witness("simulation")
def simulation(figures: Figures[Simulated]) -> Iterator[Finding]:
    result = figures.record
    sample = result._sample
    size, design = sample.examinees, sample.design
    overall = rates_witness(result, design, sample.true_bank).test.over(
        result._population, 3 * WORK
    )
    yield from check_costs(figures)
    confusion, lengths = figures["confusion"] / size, figures["lengths"] / size
    for quantity, name, own, shares in (
        (POPULATION, "confusion", confusion, overall.confusion),
        (POPULATION, "forced_share", result.forced_share, overall.where(forced=1)),
        (SPREADS, "lengths", lengths.cumsum(), overall.lengths.cumsum(axis=1)),
    ):
        yield figures.compare(quantity, name, overall.share(shares, Stated(own, size)), own)
    yield figures.compare(LENGTHS, "mean_length", overall.mean_length(Stated(0, size)))
    yield figures.follows("accuracy", confusion.trace())
    items = np.arange(len(lengths))
    yield figures.follows("mean_length", lengths @ items)
    variances = [share * (1 - share) for share in (result.accuracy, result.forced_share)]
    variances.insert(1, lengths @ (items - result.mean_length) ** 2)
    errors = np.sqrt(np.array(variances) / size)
    yield figures.follows("standard_errors", errors, allowed=1 / size)
    truth = overall.share(overall.exposure, Stated(result._exposure, size))
    yield figures.compare(SPREADS, "content", truth, result._exposure)
    longest = np.flatnonzero(lengths).max()
    yield from check_content(figures, sample.bank, design, result._exposure, longest)
    yield from check_content_errors(figures, sample.bank, design, lengths[1:], size)
    yield from check_engine(sample, sample.bank, design)
    yield from borrowed_curves(sample.bank)
