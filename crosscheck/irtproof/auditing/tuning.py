"""A classification test that meets a target."""

from typing import Unpack

from irtproof import defaults
from irtproof.auditing.calibration import AuditKeywords
from irtproof.auditing.designs import as_design, design_conventions, examinee_population, rule_type
from irtproof.auditing.tuned.computed import by_computation
from irtproof.auditing.tuned.findings import given_value
from irtproof.auditing.tuned.problem import Problem, accuracy_target
from irtproof.auditing.tuned.simulated import by_simulation
from irtproof.auditing.tuning_result import Tuning
from irtproof.calibration.asked import calibration_conventions, split_calibration
from irtproof.defaults import CERTAINTY
from irtproof.departures.asked import Departures
from irtproof.levels import LevelsLike, level_names
from irtproof.placement import population_words
from irtproof.reporting_scale import ScaleLike, as_scale
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design, fit_lengths
from irtproof_numeric.data.numbers import NumberLike, as_number
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.rules import FixedLength, Rule
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.engine_reuse import reusing_engines
from irtproof_numeric.sequential.exact.solver import TOLERANCE


@reusing_engines()
def tune(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str = "sprt",
    *,
    accuracy: NumberLike | None = None,
    max_loss: NumberLike | None = None,
    false_pass_cost: NumberLike = 1,
    free_standard: bool = False,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    examinees: int = defaults.TUNE_EXAMINEES,
    per_point: int = defaults.TUNE_PER_POINT,
    seed: int = 0,
    levels: LevelsLike = None,
    **options: Unpack[AuditKeywords],
) -> Tuning:
    """Bounds on the log ratio that meet a target, for the items and lengths of a given design.

    With `accuracy`, the shortest test that classifies this share of the population correctly. Its
    bounds vary with the item number, and come from backward induction on errors plus a price per
    item; a false pass weighs `false_pass_cost` times a false fail. With `accuracy="given"` the
    share is the given design's, less `max_loss`: 0.0005 if left out. Without either, the target is
    the design's α and β; or its accuracy, if it states no rates.

    The standard is held: P(pass) at the cut stays as near ½ as the test allows. `free_standard`
    lets it move, and so do unequal costs: a `false_pass_cost` other than 1, or targets α ≠ β.

    `rule`, `scale`, `levels` and `options` are as for `audit`. `examinees`, `per_point` and `seed`
    belong to the simulation that confirms the result. Where the items differ from one examinee to
    another, the search is on a simulation too, of other examinees.

    With a true bank or another departure, the target is met under it. With calibration error, it is
    met in expectation.
    """
    reporting = as_scale(scale)
    calibration, others = split_calibration(bank, options)
    departures, of_design = Departures.split(bank, reporting, others)
    # The rule fixed has no least length of its own, so the option is for the tuned design alone.
    is_fixed = rule_type(rule) is FixedLength
    shortest = of_design.pop("min_items", None) if is_fixed else None
    given = as_design(bank, rule, reporting, **of_design)
    shortest = fit_lengths(bank, shortest, given.max_items)[0] if is_fixed else given.min_items
    population = examinee_population(bank, given, reporting, population)
    least, loss = accuracy_target(given.rule, accuracy, max_loss)
    sizes = {"examinees": examinees, "per_point": per_point, "seed": seed}
    problem = Problem(
        sample=Simulation(bank=bank, design=given, **sizes),  # type: ignore[arg-type]
        min_items=shortest,
        population=population,
        scale=reporting,
        accuracy=least,
        max_loss=loss,
        cost=float(as_number("the cost of a false pass", false_pass_cost)),
        free_standard=free_standard,
        departures=departures,
        calibration=calibration,
    )
    names = level_names(levels, 1)
    found = by_computation(problem) if _is_computable(problem) else by_simulation(problem)
    ranges, change = found.get("with_calibration_error"), found.get("difference")
    return Tuning(
        **found,
        target_accuracy=problem.least_accuracy(
            given_value(found["given"], ranges, change, "accuracy")
        ),
        max_loss=loss,
        false_pass_cost=problem.cost,
        free_standard=not problem.hold,
        levels=names,
        given_design=given,
        bank=bank,
        _population=population,
        _scale=reporting,
        conventions=design_conventions(bank, found["design"], reporting)
        | {"false_pass_cost": problem.cost, "standard": "held" if problem.hold else "free"}
        | {"population": population_words(reporting, population), "certainty": CERTAINTY, **sizes}
        | departures.conventions
        | calibration_conventions(bank, calibration),
    )


def _is_computable(problem: Problem) -> bool:
    """A given design that must be simulated is matched best on the same examinees."""
    sample, departs = problem.sample, problem.departures.each_alone().keys() - {"true_bank"}
    if sample.design.why_order_varies or problem.calibration or departs:
        return False
    return problem.max_loss is None or sample.computed(TOLERANCE) is not None
