"""What could have disagreed with an audit: a simulation, and the precise route."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from irtproof.auditing.rates import Performance
from irtproof.compare.checks import Check, against_simulation, compared
from irtproof.compare.crosscheck import Crosscheck, Job, result_checks
from irtproof.precise import sequential as precise
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Normal
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.exact.population import each_theta
from irtproof_numeric.sequential.exact.solver import exact_solver
from irtproof_numeric.sequential.exposure import exposure_control
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.rules import is_log_ratio
from irtproof_numeric.sequential.simulation import simulate, simulated_responses
from irtproof_numeric.uncertainty import Value

DIGITS = 15
EXAMINEES = 50_000
MOST_ORDERED = 1_000
PATTERNS = 12
# The precise route takes long over a supremum or an integral at every step.
_STEPS_OF_OTHER_RULES = 30


def design_checks(bank: Bank, design: Design) -> Crosscheck:
    checked = result_checks(bank, design_jobs(bank, design))
    return replace(checked, notes=(*checked.notes, *design_notes(design)))


def design_notes(design: Design) -> list[str]:
    """What the checks of a design cannot say about a user's code."""
    rule = (
        f"The statistic and bounds of the rule {design.rule.name} are your code and were not"
        " cross-checked. Given their values, the precise route checked where"
        f" {PATTERNS} simulated tests stop and what they decide."
    )
    selector = (
        f"The selector {design.selector} is your code and was not cross-checked. The precise route"
        " took the items that it chose."
    )
    return [rule] * design.rule.is_users + [selector] * bool(design.selector)


def design_jobs(bank: Bank, design: Design) -> list[Job]:
    replayed = design
    is_quick = design.rule.is_users or is_log_ratio(design.rule)
    if not is_quick and design.max_items > _STEPS_OF_OTHER_RULES:
        replayed = replace(design, min_items=1, max_items=_STEPS_OF_OTHER_RULES)
    return [partial(check_simulation, bank, design), partial(check_patterns, bank, replayed)]


def simulation_checks(
    computed: Performance, simulated: Performance, sample: Simulation
) -> Iterator[Check]:
    """Each figure that a tuned design is shown with."""
    below, above = (sample.examinees * sum(row) for row in simulated.confusion)
    overall = "accuracy", "wrongly_passed", "wrongly_failed", "pass_rate", "consistency"
    sizes = {
        **dict.fromkeys(overall, sample.examinees),
        **dict.fromkeys(("false_pass", "false_fail", "p_pass_at_cut"), sample.per_point),
        "sensitivity": above,
        "specificity": below,
        "mean_length": sample.examinees / sample.design.max_items,
        "kappa": sample.examinees * min(simulated.pass_rate, 1 - simulated.pass_rate),
        "effective_cut": None,
    }
    for name, size in sizes.items():
        if size != 0 and math.isfinite(getattr(computed, name) + simulated.value(name).uncertainty):
            yield against_simulation(name, simulated.value(name), computed.value(name), size)


def check_simulation(bank: Bank, design: Design) -> Iterator[Check]:
    """The simulated rates at θ₁ and θ₂ against the computed ones, where there are any."""
    if solver := exact_solver(bank, design):
        for cut, points in enumerate(indifference_points(design.rule)):
            for theta, outcomes in zip(points, each_theta(solver, points, 1e-3), strict=True):
                yield check_share(bank, design, theta, cut, outcomes.above(cut), "fast (exact)")


def check_share(
    bank: Bank, design: Design, theta: float, cut: int, truth: Value, against: str
) -> Check:
    share = simulate(bank, design, theta, examinees=EXAMINEES).above(cut)
    check = against_simulation("P(pass)", share, truth, EXAMINEES)
    return replace(check, against=against, where=place(bank, design, theta))


def check_patterns(bank: Bank, design: Design) -> Iterator[Check]:
    """Simulated response patterns stop at the same item, with the same decision, when replayed."""
    near_cut = Normal(design.rule.cuts[0], 1)
    _, responses = simulated_responses(bank, near_cut, examinees=PATTERNS)
    control = exposure_control(bank, design, near_cut)
    # The precise route cannot run a user's code, so it is given that code's output to the end.
    fast = replay(bank, design, responses, control=control, stop=not design.has_user_code)
    # The precise route finds a fixed order itself, unless the bank is too large to rank soon.
    order = None
    if design.why_order_varies or design.content or len(bank) > MOST_ORDERED:
        order = [items[items >= 0].tolist() for items in fast.items]
    given = fast.traces() if design.rule.is_users else None
    truths = precise.replay(bank, design, responses, order=order, statistics=given, digits=DIGITS)
    for n, truth in enumerate(truths):
        where = f"{bank.name}, {design.rule.name}, pattern {n + 1}"
        for name, value, exact in (
            ("stopping item", fast.length[n], truth.length),
            ("decision", fast.decision[n], truth.decision),
        ):
            yield compared(name, "fast", int(value), int(exact), where, allowed=0)


def place(bank: Bank, design: Design, theta: float) -> str:
    return f"{bank.name}, {design.rule.name}, θ = {theta:g}"
