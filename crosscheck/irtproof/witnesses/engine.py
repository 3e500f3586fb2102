"""The engine's steps on a user's own design: where tests stop, what they ask, and the lattice."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Check, Finding, compared
from irtproof.precise import sequential as precise
from irtproof.witnesses.items import curves
from irtproof.witnesses.outcomes import MOST_ORDERED, indifference_points
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Normal
from irtproof_numeric.data.rules import FixedLength, Rule
from irtproof_numeric.data.score_rules import SummedScore
from irtproof_numeric.sequential.exact.lattice import Lattice
from irtproof_numeric.sequential.exact.recursion import rounded
from irtproof_numeric.sequential.exposure import ExposureControl
from irtproof_numeric.sequential.replay import Paths, replay
from irtproof_numeric.sequential.rules import is_log_ratio

DIGITS = 15
PATTERNS, PLAIN_PATTERNS = 6, 200
# The precise route takes long over a supremum or an integral at every step.
STEPS_OF_OTHER_RULES = 15
STEPS = "single tests: each item, stop and decision"


def design_notes(design: Design) -> list[str]:
    """What the checks of a design cannot say about a user's code."""
    rule = (
        f"The statistic and bounds of the rule {design.rule.name} are your code and were not"
        " cross-checked. Given their values, the precise route checked where tests stop and what"
        " they decide."
    )
    selector = (
        f"The selector {design.selector} is your code and was not cross-checked. The precise route"
        " took the items that it chose."
    )
    return [rule] * design.rule.is_users + [selector] * bool(design.selector)


def is_quick(rule: Rule) -> bool:
    """Whether the precise route can replay a long test soon."""
    return rule.is_users or isinstance(rule, SummedScore) or is_log_ratio(rule)


def check_steps(
    bank: Bank, design: Design, control: ExposureControl | None = None
) -> Iterator[Finding]:
    """Patterns from around the cuts take the same course when each witness replays them."""
    random, cuts = np.random.default_rng(0), np.array(design.rule.cuts, float)
    theta = random.choice(cuts, PLAIN_PATTERNS) + plain.draw(Normal(), PLAIN_PATTERNS, random)
    responses = plain.draw_responses(bank, random.permutation(theta), random, curves=curves)
    if not design.has_user_code:
        paths = replay(bank, design, responses, control=control)
        yield from check_plainly(bank, design, control, responses, paths, np.arange(len(theta)))
    if not is_quick(design.rule):
        most = min(design.max_items, STEPS_OF_OTHER_RULES)
        least = most if isinstance(design.rule, FixedLength) else most // 2 + 1
        design = replace(design, min_items=min(design.min_items, least), max_items=most)
    yield from check_precisely(bank, design, control, responses[:PATTERNS])
    yield from design_notes(design)


def check_plainly(
    bank: Bank,
    design: Design,
    control: ExposureControl | None,
    responses: np.ndarray,
    paths: Paths,
    rows: np.ndarray,
) -> Iterator[Check]:
    """Of these rows, which have no gaps. One that comes too near a bound to tell is passed over."""
    admission = control.admission if control else None
    test = plain.PlainTest(bank, design, admission=admission, curves=curves)
    taken = test.replay(responses[rows], paths.items[rows])
    differs = taken.shortfall > 1e-9
    for name in ("decision", "length", "forced"):
        is_clear = taken.closest > plain.TOO_NEAR
        differs |= is_clear & (getattr(taken, name) != getattr(paths, name)[rows])
    yield _count(bank, design, differs, "plain replay")


def check_precisely(
    bank: Bank, design: Design, control: ExposureControl | None, responses: np.ndarray
) -> Iterator[Check]:
    # The precise route cannot run a user's code, nor choose items adaptively, so it is given the
    # engine's output to the end.
    fast = replay(bank, design, responses, control=control, stop=False)
    # It finds a fixed order itself, unless the bank is too large to rank soon.
    order = None
    if design.why_order_varies or design.content or len(bank) > MOST_ORDERED:
        order = [items[items != MISSING].tolist() for items in fast.items]
    given = fast.traces() if design.rule.is_users else None
    truths = precise.replay(bank, design, responses, order=order, statistics=given, digits=DIGITS)
    exact = [(truth.decision, truth.length, truth.forced) for truth in truths]
    differs = np.any(exact != np.array([fast.decision, fast.length, fast.forced]).T, axis=1)
    yield replace(_count(bank, design, differs, "precise"), quantity=_STOPS)


_STOPS = "single tests: each stop and decision"


def _count(bank: Bank, design: Design, differs: np.ndarray, against: str) -> Check:
    where = f"{bank.name}, {design.rule.name}, tests that differ out of {len(differs):,}"
    check = compared(STEPS, "fast", int(differs.sum()), 0, where, allowed=0, against=against)
    return replace(check, values=len(differs))


def check_rounding(lattice: Lattice, items: Bank, design: Design) -> Iterator[Check]:
    """Every bracket rests on this: a true log ratio lies within the radius of its cell."""
    random, (points,) = np.random.default_rng(0), indifference_points(design)
    responses = plain.draw_responses(
        lattice.truth, np.full(1_000, points.mean()), random, curves=curves
    )
    steps, chances = np.zeros((2, *lattice.walk.steps.shape))
    at_cut = plain.probabilities(lattice.truth, [points.mean()], curves=curves)
    for n, p in enumerate(plain.probabilities(items, points, curves=curves)):
        steps[n, : p.shape[1]] = np.diff(np.log(np.maximum(p, 1e-300)), axis=0)[0]
        chances[n, : p.shape[1]] = at_cut[n][0]
    places = np.arange(len(items)), responses
    for spacing in (0.03, 0.001):
        moves, centre, radius = rounded(lattice.walk.steps, chances, spacing)
        left_over = (steps[places] - spacing * moves[places]).cumsum(axis=1) - centre
        outside = int(np.any(np.abs(left_over) > radius + 1e-9, axis=1).sum())
        where = f"{items.name}, tests outside it out of {len(responses):,}"
        quantity = "single tests: the lattice's rounding radius"
        yield compared(quantity, "fast", outside, 0, where, allowed=0, against="plain replay")
