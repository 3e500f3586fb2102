"""Nominal error rates against real ones."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack

from irtproof import defaults
from irtproof.auditing.audit_result import Audit
from irtproof.auditing.calibration import AuditKeywords, sequential_ranges
from irtproof.auditing.departing import TestKeywords, sequential_costs, with_its_leak
from irtproof.auditing.designs import as_design, design_conventions, examinee_population
from irtproof.auditing.manual import require_use, with_manual
from irtproof.auditing.measuring import curve, measure_performance, measure_rates
from irtproof.auditing.panels import panel_paths
from irtproof.auditing.rates import Point, Rates
from irtproof.auditing.summed_scores import shortest_order
from irtproof.calibration.asked import calibration_conventions, split_calibration
from irtproof.calibration.ranges import (
    calibration_fields,
)
from irtproof.defaults import CERTAINTY
from irtproof.departures.asked import Departures
from irtproof.departures.costs import outcome_in
from irtproof.levels import LevelsLike, level_names
from irtproof.manual.measuring import Setting
from irtproof.placement import population_words
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import maxima_convention
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.numbers import NumberLike, as_numbers, as_probability
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation
from irtproof_numeric.sequential.engine_reuse import reusing_engines
from irtproof_numeric.sequential.exact import attainable
from irtproof_numeric.sequential.exact.population import accuracy_alone
from irtproof_numeric.sequential.exact.solver import required_solver, why_not_exact
from irtproof_numeric.sequential.indifference import indifference_points

CURVE_POINTS = 1_000
HOW_EXACT = {
    "score": "the summed score is sufficient, and its distribution is carried from item to item",
    "ratio": "every value that the log ratio can take is followed from item to item",
    "lattice": "the log ratio's distribution is carried from item to item on a lattice",
    "paths": "every response pattern is followed",
    "panel": "the summed score's distribution is carried along each path",
}


@reusing_engines()
def audit(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str = "sprt",
    *,
    method: str = "auto",
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    theta: NumberLike | Sequence[NumberLike] | None = None,
    certainty: NumberLike = CERTAINTY,
    tolerance: NumberLike = defaults.AUDIT_TOLERANCE,
    examinees: int = defaults.AUDIT_EXAMINEES,
    per_point: int = defaults.AUDIT_PER_POINT,
    seed: int = 0,
    lowest_score: int = 0,
    levels: LevelsLike = None,
    attempts: int = 1,
    manual: bool = False,
    score_range: Sequence[NumberLike] | str | None = None,
    **options: Unpack[AuditKeywords],
) -> Audit:
    """A classification test's real error rates and length, and why they are not the nominal ones.

    rule: a `Rule`, a whole `Design`, or a rule's class or name. `options` are other fields of the
        design, such as `min_items` and `max_items`, and departures from the model, such as
        `true_bank`. Under those the test still chooses and scores items by `bank`.
        `calibration_n`, `standard_errors` or `draws` allow for the error of its parameters.
    method: "exact", "simulate", or "auto", which is exact wherever it can be.
    scale: (A, B), if the options, `theta` and a normal or SciPy population are on A + B θ.
    theta: where to give the operating characteristic; by default, around each cut.
    certainty: how often a decision must be right, outside the unreliability interval.
    tolerance: the greatest width of a bracket on P(pass | θ) and on accuracy.
    examinees, per_point: the sizes of the simulated population and of the sample at each θ.
    lowest_score: an item's lowest score on the form, by which `cut_score` counts.
    levels: the names of the categories, lowest first.
    attempts: how many independent attempts a person has. The best one counts.
    manual: add a technical manual's tables. `score_range` has a panel's lowest and highest scores.
    """
    reporting = as_scale(scale)
    calibration, others = split_calibration(bank, options)
    asked, of_design = Departures.split(bank, reporting, others)
    design = as_design(bank, rule, reporting, lowest_score, **of_design)
    population = examinee_population(bank, design, reporting, population)
    thetas = _curve_thetas(design.rule, theta, reporting)
    sizes = {"examinees": examinees, "per_point": per_point, "seed": seed}
    sample = Simulation(attempts=attempts, bank=bank, design=design, **sizes)  # type: ignore[arg-type]
    names = level_names(levels, len(design.rule.cuts))
    require_use(score_range, design, manual)
    width = float(as_probability("tolerance", tolerance))
    level = as_probability("the certainty", certainty)
    departures = with_its_leak(asked, sample, population, method)
    truth = departures.truth
    sample = replace(sample, true_bank=truth)
    test, shorter = sample.by_method(method, population, width), None
    if design.min_items > 1 and design.rule.rates_set_bounds:
        shorter = replace(design, min_items=1)
        test = test.with_rider(shorter) if isinstance(test, Simulation) else test
    along = () if theta is None else thetas
    setting = Setting(test.theta_cuts, names, population, reporting, along, score_range)
    overall, tables = with_manual(test, sample, setting) if manual else (None, None)
    rates = measure_performance(test, population, reporting, level, overall)
    points = curve(test, thetas)

    def variant(**changes: Any) -> Rates:
        """A design to compare with: from the same draws, or on a coarser lattice."""
        other = (test if isinstance(test, Simulation) else sample).changed(**changes)
        exact = other.computed(2 * width) if isinstance(test, Computation) else None
        compared = exact or other
        return measure_rates(compared, compared.over(population), reporting)

    without_minimum = first_attempt = None
    if attempts > 1:
        first_attempt = measure_performance(replace(test, attempts=1), population, reporting, level)
    if shorter:
        without_minimum = variant(design=shorter)
    as_calibrated, costs = variant(true_bank=None) if truth else None, None
    if as_calibrated:
        known = {departures: outcome_in(rates), departures.none: outcome_in(as_calibrated)}
        costs = sequential_costs(departures, test, sample, population, known)
    # The limits are proved for one attempt, and for responses that follow the items' own curves.
    has_limits = not (first_attempt or isinstance(truth, TrueModel))
    kept = test_could_keep = bank_could_keep = None
    with step("Finding what any test could do"):
        items = test.full_test
        covered = (truth or bank) if design.why_order_varies else items
        best = attainable.limits_of(covered, design.rule, population) if has_limits else None
        if design.rule.promises:
            kept = rates.keeps_promise(design.rule, per_point)
        if design.rule.promises and has_limits:
            # A design that keeps the promise shows that its items can, where limits cannot tell.
            test_could_keep = (kept and covered is items) or attainable.could_keep(
                items, design.rule
            )
            bank_could_keep = (
                kept or test_could_keep or attainable.could_keep(truth or bank, design.rule)
            )
    if kept is None and (test_could_keep if covered is items else bank_could_keep) is False:
        kept = False
    ranges = sequential_ranges(test, population, reporting, level, rates, calibration, names)
    return Audit(
        **vars(rates),
        method="exact" if isinstance(test, Computation) else "simulate",
        algorithm=test.solver.algorithm if isinstance(test, Computation) else "simulation",
        why=_why(test, method),
        tolerance_met=_widest_bracket(rates, points) <= width,
        certainty=level,
        promises=design.rule.promises,
        promise_kept=kept,
        test_could_keep=test_could_keep,
        bank_could_keep=bank_could_keep,
        least_error_sum=best.least_error_sum if best else None,
        ceiling=best.ceiling if best else None,
        limits_cover=len(covered),
        levels=names,
        attempts=attempts,
        first_attempt=first_attempt,
        wald=None
        if first_attempt
        else attainable.wald_approximation(replace(sample, true_bank=None).full_test, design),
        without_minimum=without_minimum,
        as_calibrated=as_calibrated,
        **calibration_fields(ranges, costs),
        shortest_order=shortest_order(test, sample, population),
        paths=panel_paths(test, population, thetas),
        manual=tables,
        curve=points,
        design=design,
        true_bank=departures.true_bank,
        bank=bank,
        conventions=design_conventions(bank, design, reporting)
        | {"population": population_words(reporting, population), "certainty": level}
        | ({"attempts": attempts} if first_attempt else {})
        | departures.conventions
        | maxima_convention(truth or ())
        | calibration_conventions(bank, calibration)
        | ({"tolerance": width} if isinstance(test, Computation) else sizes)
        | (sizes if tables and tables.is_simulated else {}),
        _sample=test if isinstance(test, Simulation) else sample,
        _scale=reporting,
        _population=population,
        _test=test,
        _theta_was_given=theta is not None,
    )


def population_accuracy(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str = "sprt",
    *,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    **options: Unpack[TestKeywords],
) -> float:
    """The share classified correctly, without simulation, for searches over many designs.

    This is the point estimate alone. `audit` also gives its bracket and its quadrature error.
    """
    asked, of_design = Departures.split(bank, as_scale(scale), options)
    design = as_design(bank, rule, scale, **of_design)
    population = examinee_population(bank, design, as_scale(scale), population)
    sample = Simulation(bank, design, examinees=1, per_point=1, seed=0)
    truth = with_its_leak(asked, sample, population, "exact").truth
    return accuracy_alone(required_solver(bank, design, true_bank=truth), population)


def _widest_bracket(rates: Rates, points: Sequence[Point]) -> float:
    brackets = [
        source.brackets.get(name, (0, 0))
        for source in (rates, *points)
        for name in ("accuracy", "false_pass", "false_fail", "p_pass")
    ]
    return max(high - low for low, high in brackets)


def _curve_thetas(rule: Rule, theta: object, scale: ReportingScale) -> list[float]:
    if theta is not None:
        given = as_numbers("theta", theta)
        limits.require_count("the number of θ values", len(given), least=0, most=CURVE_POINTS)
        return [float(scale.to_theta(point)) for point in given]
    cuts = [Fraction(cut) for cut in rule.cuts]
    outside = [Fraction(1, 2), Fraction(1), Fraction(2)]
    around = {cuts[0] - gap for gap in outside} | {cuts[-1] + gap for gap in outside}
    return sorted({float(point) for point in (*around, *cuts, *indifference_points(rule).flat)})


def _why(test: SequentialTest, method: str) -> str:
    if isinstance(test, Computation):
        return HOW_EXACT[test.solver.algorithm]
    return (
        "that was asked for" if method == "simulate" else why_not_exact(test.design, test.true_bank)
    )
