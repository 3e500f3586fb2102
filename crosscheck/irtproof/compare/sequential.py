"""Classification tests: the symbolic, precise, recursive and simulated results."""

from collections.abc import Iterator, Sequence

from irtproof.auditing.attainable import plausible_range
from irtproof.compare.checks import CONVERGED, Check, compared
from irtproof.precise import sequential as precise
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Normal
from irtproof_numeric.sequential.exact.solver import (
    Algorithm,
    exact_solver,
    operating_characteristic,
)
from irtproof_numeric.sequential.exposure import exposure_control
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.simulation import simulate, simulated_responses

DIGITS = 15
EXAMINEES = 50_000
# Chance alone fails one comparison with a simulation about once in a million.
CHANCE = 5e-7
MOST_ORDERED = 1_000


def check_every_path(
    bank: Bank, design: Design, algorithms: Sequence[Algorithm]
) -> Iterator[Check]:
    """A tiny SPRT in closed form, by recursion and by simulation, against every response path."""
    from irtproof_derivations.sprt import truncated_sprt

    theta = [
        float(point)
        for point in (*indifference_points(design.rule).tolist()[0], design.rule.cuts[0])
    ]
    truth = precise.operating_characteristic(bank, design, theta, digits=2 * DIGITS)
    closed_form = truncated_sprt(bank, design)
    recursions = {
        name: operating_characteristic(bank, design, theta, algorithm=name) for name in algorithms
    }
    for t, point in enumerate(theta):
        where = _where(bank, design, point)
        truths = {"P(pass)": truth.decisions[t, 1], "mean length": truth.mean_length[t]}
        for (name, exact), value in zip(truths.items(), closed_form.at(point), strict=True):
            yield compared(name, "generated", value, exact, where, allowed=10.0 ** -(DIGITS + 10))
        for algorithm, found in recursions.items():
            brackets = found.p_pass_bracket[t], found.mean_length_bracket[t]
            for (name, exact), (low, high) in zip(truths.items(), brackets, strict=True):
                middle, allowed = (low + high) / 2, (high - low) / 2 + CONVERGED
                yield compared(name, f"fast ({algorithm})", middle, exact, where, allowed=allowed)
        yield _simulated(bank, design, point, 1, float(truths["P(pass)"]), 0, "precise")


def check_simulation(bank: Bank, design: Design) -> Iterator[Check]:
    """The simulated rates at θ₁ and θ₂ against the computed ones, where there are any."""
    solver = exact_solver(bank, design)
    if solver is None:
        return
    for cut, points in enumerate(indifference_points(design.rule).tolist()):
        theta = [float(point) for point in points]
        found = solver.outcomes(theta, 1e-3)
        for t, point in enumerate(theta):
            share, margin = found.p_category[t, cut + 1], found.margin[t]
            yield _simulated(bank, design, point, cut + 1, share, margin, "fast (exact)")


def check_strings(bank: Bank, design: Design, strings: int) -> Iterator[Check]:
    """Simulated response patterns stop at the same item, with the same decision, when replayed."""
    near_cut = Normal(design.rule.cuts[0], 1)
    _, responses = simulated_responses(bank, near_cut, examinees=strings)
    fast = replay(bank, design, responses, control=exposure_control(bank, design, near_cut))
    # The precise route finds a fixed order itself, unless the bank is too large to rank soon.
    order = None
    if design.why_order_varies or design.content or len(bank) > MOST_ORDERED:
        order = [items[items >= 0].tolist() for items in fast.items]
    truths = precise.replay(bank, design, responses, order=order, digits=DIGITS)
    for n, truth in enumerate(truths):
        where = f"{bank.name}, {design.rule.name}, string {n + 1}"
        for name, value, exact in (
            ("stopping item", fast.length[n], truth.length),
            ("decision", fast.decision[n], truth.decision),
        ):
            yield compared(name, "fast", int(value), int(exact), where, allowed=0)


def _simulated(
    bank: Bank, design: Design, theta: float, category: int, p: float, margin: float, against: str
) -> Check:
    tally = simulate(bank, design, theta, examinees=EXAMINEES)
    share = tally.share(tally.confusion[:, category].sum()).value
    low, high = plausible_range(share, EXAMINEES, CHANCE)
    allowed = (high - share if p > share else share - low) + margin
    where = _where(bank, design, theta)
    return compared("P(pass)", "simulated", share, p, where, allowed=allowed, against=against)


def _where(bank: Bank, design: Design, theta: float) -> str:
    return f"{bank.name}, {design.rule.name}, θ = {theta:g}"
