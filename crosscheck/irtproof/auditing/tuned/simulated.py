"""Tuning by simulation: a search on one sample of examinees, and every figure from another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import sub
from typing import Any

from irtproof.auditing.calibration import sequential_ranges
from irtproof.auditing.rates import Difference
from irtproof.auditing.tuned.findings import real_value
from irtproof.auditing.tuned.problem import Problem
from irtproof.defaults import CERTAINTY
from irtproof.departures.asked import Departures
from irtproof.measured import stated
from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration.draws import true_banks
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.sequential.characteristic import SequentialTest, Simulation
from irtproof_numeric.sequential.exact.solver import TOLERANCE
from irtproof_numeric.sequential.tuning.search import Search
from irtproof_numeric.sequential.tuning.traces import Cohort, Terms, mean_of
from irtproof_numeric.uncertainty import Value

# A new sample refutes a target when it falls short by this many standard errors.
REFUTING = 3
# A sample must expect this many errors for its standard error to mean anything.
FEWEST_ERRORS = 10
# Exposure control and leaks follow a design's lengths, and the bounds follow them. They take turns
# until the mean length changes by less than this share, or for this many rounds.
SETTLED, ROUNDS = 0.02, 3


def by_simulation(problem: Problem) -> dict[str, Any]:
    """The fields of a `Tuning` that depend on how it was found."""
    _require_resolved(problem)
    population, calibration = problem.population, problem.calibration
    truths = true_banks(problem.sample.bank, calibration) if calibration else ()

    def search_with(sample: Simulation) -> Search:
        start = replace(sample, design=problem.start)
        return Search(start, population, problem.cost, hold=problem.hold, truths=truths)

    def shown(sample: Simulation) -> SequentialTest:
        """Expected figures rest on those as calibrated, so these are computed if they can be."""
        return (sample.computed(TOLERANCE) if calibration else None) or sample

    given, _ = problem.prepared(problem.sample.design)
    before, search = problem.measured(shown(given)), search_with(given)
    given_terms, length = _terms(search.fresh, given.design), before.mean_length
    least: float | Floats | None = problem.accuracy
    if problem.max_loss is not None:
        least = _terms(search.people, given.design)["accuracy"] - problem.max_loss
    follows_design = bool(given.control or problem.departures.leaked)
    for round_ in range(1, ROUNDS + 1):
        design, reached = search.for_rates() if least is None else search.for_accuracy(least)
        tuned, departures = _prepared(problem, problem.with_its_claims(design))
        prepared_for, length = length, search.mean_length(design)
        if not follows_design or abs(length / prepared_for - 1) < SETTLED or round_ == ROUNDS:
            break
        search = search_with(tuned)
    fresh = search_with(tuned).fresh if follows_design else search.fresh
    rates = problem.measured(test := shown(tuned))
    ranges = sequential_ranges(test, population, problem.scale, CERTAINTY, rates, calibration)
    difference = _less(_terms(fresh, tuned.design), given_terms)
    spare = _spare(problem, partial(real_value, rates, ranges), difference)
    refuted = tuple(name for name, x in spare.items() if x.value < -REFUTING * x.uncertainty)
    return vars(rates) | {
        "method": "simulate",
        "feasible": reached and (not tuned.control or tuned.control.met),
        "design": tuned.design,
        "given": before,
        "difference": difference,
        "frontier": search.frontier(fresh),
        "disagreements": refuted if reached else (),
        "departures": problem.costs(departures, tuned, rates),
        "with_calibration_error": ranges,
        "_falls_short": any(x.value < 0 for x in spare.values()),
        "_held_in_search": search.holds_standard(design),
        "_sample": tuned,
        "_given_sample": given,
    }


def _terms(cohort: Cohort, design: Design) -> Terms:
    """Errors are made sharp. The length needs no help, and so agrees with the plain count."""
    endings, traces = cohort.endings(design), cohort.traces
    errors = ("accuracy", "wrongly_passed", "wrongly_failed")
    return endings.terms(traces.above) | {name: traces.sharp(endings, name) for name in errors}


def _less(terms: Terms, others: Terms) -> Difference:
    """A difference that nobody in the sample showed has the variance of about one examinee."""
    means = {name: mean_of(terms[name] - others[name]) for name in terms}
    least = 1 / len(terms["accuracy"])
    figures = {name: Value(x.value, max(x.uncertainty, least)) for name, x in means.items()}
    return Difference(**stated(**figures))


def _spare(problem: Problem, real: Callable[[str], Value], change: Difference) -> dict[str, Value]:
    """By how much the new examinees clear each target."""
    if (loss := problem.max_loss) is not None:
        return {"accuracy": change.value("accuracy").through(lambda gain: gain + loss)}
    if (least := problem.accuracy) is not None:
        return {"accuracy": real("accuracy").through(lambda accuracy: accuracy - least)}
    return {name: real(name).through(partial(sub, most)) for name, most in problem.rates.items()}


def _prepared(problem: Problem, design: Design) -> tuple[Simulation, Departures]:
    try:
        return problem.prepared(design)
    except InputError as error:
        raise InputError(f"the target needs longer tests, for which {error}") from None


def _require_resolved(problem: Problem) -> None:
    sample = problem.sample
    rate, size, option = 1 - (problem.accuracy or 0.9), sample.examinees, "--examinees"
    if problem.is_for_rates:
        rate, size, option = min(problem.rates.values()), sample.per_point, "--per-point"
    if rate * size < FEWEST_ERRORS * (1 - 1e-9):
        raise InputError(
            f"this design is tuned by simulation, and {size:,} examinees are too few to see an"
            f" error rate of {rate:.3g}; raise {option} to {FEWEST_ERRORS / rate:,.0f} or more"
        )
