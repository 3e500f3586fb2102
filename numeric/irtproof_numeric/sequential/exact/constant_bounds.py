"""The constant bounds, and the length, that give a pair of error rates."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from irtproof_numeric import route
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import SPRT
from irtproof_numeric.sequential.exact.attainable import could_keep
from irtproof_numeric.sequential.exact.frontier import AIM, departure, with_bounds
from irtproof_numeric.sequential.exact.lattice import RELATIVE_WIDTH
from irtproof_numeric.sequential.exact.neyman_pearson import Pair
from irtproof_numeric.sequential.exact.solver import TOLERANCE, operating_characteristic
from irtproof_numeric.sequential.exact.walk import in_order
from irtproof_numeric.sequential.indifference import indifference_points


def constant_bounds(
    bank: Bank, design: Design, *, hold: bool, true_bank: Bank | None = None
) -> Design:
    """The narrowest constant bounds whose rates are within α and β, or else the nearest to it.

    For each distance between the bounds, their middle, where a forced decision turns, is set so
    that P(pass) at the cut is ½ (with `hold`), or the rates are in proportion to their targets.
    """
    targets = np.array([design.rule.alpha, design.rule.beta], dtype=float)
    theta = np.array(
        [*indifference_points(design.rule).tolist()[0], design.rule.cuts[0]][: 2 + hold],
        dtype=float,
    )

    @cache
    def trial(middle: float, half: float) -> _Trial:
        bounds = np.outer([middle - half, middle + half], np.ones(design.max_items))
        candidate = with_bounds(design, *bounds)
        found = operating_characteristic(bank, candidate, theta, true_bank=true_bank)
        errors = np.fliplr(found.p_category).diagonal() + found.margin[:2]
        false_pass, false_fail = errors / targets
        over = float(found.p_pass[2]) - 0.5 if hold else 0
        imbalance = math.log((false_pass + 1e-3) / (false_fail + 1e-3))
        return _Trial(
            departure(0.5 + over),
            max(false_pass, false_fail),
            found.mean_length[:2].sum(),
            over * (abs(over) > AIM) if hold else imbalance,
            candidate,
        )

    @cache
    def centred(half: float) -> list[_Trial]:
        trials = []

        def imbalance(middle: float) -> float:
            trials.append(trial(middle, half))
            return trials[-1].imbalance

        # Passing at a log ratio of c or more has probability at most exp(−c) at θ₁.
        _sign_change(imbalance, math.log(targets[1]), -math.log(targets[0]), 1e-3)
        if hold:
            trials = [min(trials, key=lambda one: abs(one.imbalance))]
        tried.extend(trials)
        return trials

    def excess(half: float) -> float:
        multiples = (one.multiple for one in centred(half) if one.departure <= allowed)
        return math.log(min(multiples, default=2) + 1e-300)

    # Bounds this wide are crossed in error a thousandth as often as the targets allow.
    widest = -math.log(targets.min() / 1000)
    tried: list[_Trial] = []
    allowed, halves = centred(widest)[0].departure, [widest]
    possible = could_keep(in_order(bank, design, true_bank)[2], design.rule)
    if possible is None or (possible and allowed > 1):
        # The rates of a full-length test move in jumps, and may jump over the targets. Narrower
        # bounds can give rates in between, so try a range of widths.
        halves = [*np.linspace(0, 1 - math.log(targets.min()), 17)[1:].tolist(), widest]
        enough_at = (one for half in halves for one in centred(half) if one.multiple <= 1)
        allowed = min([allowed, *(one.departure for one in enough_at)])
    if enough := next((half for half in halves if excess(half) <= 0), None):
        _sign_change(excess, 0, enough, 3e-3)
    candidates = (one for one in tried if one.departure <= allowed)
    return min(candidates, key=lambda one: (max(one.multiple, 1), one.departure, one.length)).design


class _Trial(NamedTuple):
    """`multiple` is the higher of the rates over its target; `imbalance` is 0 when centred."""

    departure: int
    multiple: float
    length: float
    imbalance: float
    design: Design


def _sign_change(function: Callable[[float], float], low: float, high: float, step: float) -> None:
    """Close in on a change of sign, if there is one. The function keeps what it finds."""
    if function(low) * function(high) < 0:
        brentq(function, low, high, xtol=step)


def items_needed(bank: Bank, design: Design, *, hold: bool) -> int | None:
    """The least maximum length above the design's at which a threshold has its α and β.

    With `hold`, that is the threshold whose P(pass) at the cut is nearest ½.

    The bank's items come in the design's order. Past the last of them, the test's own items
    stand in for new ones. None if no test is long enough.
    """
    rule = design.rule
    untuned = SPRT(cut=rule.cut, delta=rule.delta, theta_range=rule.theta_range)
    longest = replace(design, rule=untuned, max_items=min(len(bank), limits.TEST_ITEMS))
    whole, _, _ = in_order(bank, longest, None)
    pair = Pair.of(whole, *indifference_points(rule)[0].tolist())
    # Stepping through the test by the golden ratio makes any run of stand-ins a fair sample of it.
    spread = np.arange(limits.TEST_ITEMS - len(whole)) * (math.sqrt(5) - 1) / 2 % 1
    positions = np.r_[np.arange(len(whole)), (spread * design.max_items).astype(np.int64)]
    # Leave room for the brackets, which tuning at that length must fit within the targets.
    targets = np.array([rule.alpha, rule.beta], dtype=float)
    alpha, beta = targets - np.minimum(TOLERANCE, RELATIVE_WIDTH * targets)

    at_cut = route.probabilities(whole, [float(rule.cuts[0])])[0]
    to_cut = Pair(pair.steps, np.stack([pair.chances[0], at_cut]))
    from_cut = Pair(pair.steps, np.stack([at_cut, pair.chances[1]]))

    def is_enough(length: int) -> bool:
        if not hold:
            return pair.take(positions[:length]).real_tests().reach(alpha, beta)
        below, above = (one.take(positions[:length]).real_tests() for one in (to_cut, from_cut))
        # A tuned P(pass) at the cut may be AIM from ½, either way.
        false_pass = below.false_pass[np.abs(below.false_fail - 0.5 + AIM).argmin()]
        false_fail = above.false_fail[np.abs(above.false_pass - 0.5 + AIM).argmin()]
        return bool(false_pass <= alpha and false_fail <= beta)

    lengths = range(design.max_items + 1, limits.TEST_ITEMS + 1)
    position = bisect_left(lengths, True, key=is_enough)
    return lengths[position] if position < len(lengths) else None
