"""Tuning where every candidate's rates are computed: items in a fixed order."""

from dataclasses import replace
from typing import Any

from irtproof.auditing.confirmation import simulation_checks
from irtproof.auditing.rates import Performance
from irtproof.auditing.tuned.problem import Problem
from irtproof_numeric.data.design import Design
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.exact import attainable
from irtproof_numeric.sequential.exact.constant_bounds import constant_bounds, items_needed
from irtproof_numeric.sequential.exact.frontier import Frontier, as_tuned, departure
from irtproof_numeric.sequential.exact.solver import TOLERANCE
from irtproof_numeric.sequential.exact.walk import is_walk


def by_computation(problem: Problem) -> dict[str, Any]:
    """The fields of a `Tuning` that depend on how it was found."""
    population, hold = problem.population, problem.hold
    sample, _ = problem.prepared(problem.sample.design)
    bank, given, start = sample.bank, sample.design, problem.start

    def measured(design: Design, method: str) -> Performance:
        test = replace(sample, design=design).by_method(method, population, TOLERANCE)
        return problem.measured(test)

    truth = sample.true_bank
    before = measured(given, "auto")
    target = problem.least_accuracy(before.accuracy)
    frontier = Frontier(bank, start, population, problem.cost, hold=hold, true_bank=truth)
    points = frontier.points()
    with step("Searching for bounds"):
        if target:
            design = frontier.shortest(target)
        else:
            design = constant_bounds(bank, start, hold=hold, true_bank=truth)

    def meets(figures: Performance) -> bool:
        if target:
            return figures.brackets["accuracy"][0] >= target
        return figures.keeps_promise(given.rule, sample.per_point) is True

    rates = measured(design, "exact")
    # On a short test the rates move in jumps, and a search can pass over the given design.
    if problem.cost == 1 and is_walk(given) and meets(before):
        as_given, as_searched = (departure(each.p_pass_at_cut) for each in (before, rates))
        is_beaten = not meets(rates) or before.mean_length < rates.mean_length
        if is_beaten and (as_given <= as_searched or not hold):
            design = as_tuned(bank, given)
            rates = measured(design, "exact")
    feasible = meets(rates)
    design = problem.with_its_claims(design)
    simulated = measured(design, "simulate")
    checks = simulation_checks(rates, simulated, sample)
    with step("Finding what any test could do"):
        test = frontier.truth
        best = attainable.limits_of(test, design.rule, population)
        assert best is not None
        whole = None if feasible else attainable.limits_of(truth or bank, design.rule, population)
        needed = None if feasible or target or truth else items_needed(bank, design, hold=hold)
        impossible = (
            target > best.ceiling if target else attainable.could_keep(test, given.rule) is False
        )
    return vars(rates) | {
        "method": "exact",
        "feasible": feasible,
        "impossible": impossible,
        "ceiling": best.ceiling,
        "least_error_sum": best.least_error_sum,
        "whole_bank": whole,
        "items_needed": needed,
        "design": design,
        "given": before,
        "frontier": points,
        "simulated": simulated,
        "disagreements": tuple(check.quantity for check in checks if not check.ok),
        "_sample": replace(sample, design=design),
        "_given_sample": sample,
        "departures": problem.costs(problem.departures, replace(sample, design=design), rates),
    }
