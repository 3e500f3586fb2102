"""Tuning by simulation: a search on one sample of examinees, and every figure from another."""

from dataclasses import replace
from typing import Any

from irtproof.auditing.rates import Difference, Performance
from irtproof.auditing.tuned.problem import Problem
from irtproof.measured import stated
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.tuning.search import Search
from irtproof_numeric.sequential.tuning.traces import Cohort, Terms, mean_of
from irtproof_numeric.uncertainty import Value

# A new sample refutes a target when it falls short by this many standard errors.
REFUTING = 3
# A sample must expect this many errors for its standard error to mean anything.
FEWEST_ERRORS = 10
# Exposure control is set for a design's lengths, and the bounds for that control. They take turns
# until the mean length changes by less than this share, or for this many rounds.
SETTLED, ROUNDS = 0.02, 3


def by_simulation(problem: Problem) -> dict[str, Any]:
    """The fields of a `Tuning` that depend on how it was found."""
    _require_resolved(problem)
    given = problem.sample.with_exposure_control(problem.population)
    before, search = problem.measured(given), _search(problem, given)
    given_terms, length = _terms(search.fresh, given.design), before.mean_length
    least: float | Floats | None = problem.accuracy
    if problem.max_loss is not None:
        least = _terms(search.people, given.design)["accuracy"] - problem.max_loss
    for round_ in range(1, ROUNDS + 1):
        design, reached = search.for_rates() if least is None else search.for_accuracy(least)
        tuned = _controlled(problem, problem.with_its_claims(design))
        controlled_for, length = length, search.mean_length(design)
        if not tuned.control or abs(length / controlled_for - 1) < SETTLED or round_ == ROUNDS:
            break
        search = _search(problem, tuned)
    fresh = _search(problem, tuned).fresh if tuned.control else search.fresh
    rates, difference = problem.measured(tuned), _less(_terms(fresh, tuned.design), given_terms)
    return vars(rates) | {
        "method": "simulate",
        "feasible": reached and (not tuned.control or tuned.control.met),
        "design": tuned.design,
        "given": before,
        "difference": difference,
        "frontier": search.frontier(fresh),
        "disagreements": _refuted(problem, rates, difference) if reached else (),
        "_sample": tuned,
        "_given_sample": given,
    }


def _search(problem: Problem, sample: Simulation) -> Search:
    start = replace(sample, design=problem.start)
    return Search(start, problem.population, problem.cost, hold=problem.hold)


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


def _refuted(problem: Problem, fresh: Performance, change: Difference) -> tuple[str, ...]:
    """Of a design that met them on the sample of its search."""
    if problem.max_loss is not None:
        excess = {"accuracy": -change.accuracy - problem.max_loss}
    elif problem.accuracy is not None:
        excess = {"accuracy": problem.accuracy - fresh.accuracy}
    else:
        excess = {name: getattr(fresh, name) - most for name, most in problem.rates.items()}
    errors = (fresh if problem.max_loss is None else change).standard_errors
    return tuple(name for name in excess if excess[name] > REFUTING * errors[name])


def _controlled(problem: Problem, design: Design) -> Simulation:
    try:
        return replace(problem.sample, design=design).with_exposure_control(problem.population)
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
