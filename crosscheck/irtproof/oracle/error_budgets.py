"""How far from the truth an answer may be: to be accurate, and to be right in absolute terms."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from irtproof.compare.tolerance import absolute_error, allowed_error
from irtproof.oracle.questions import Question, as_doubles, slope, with_parameters
from irtproof.oracle.reference_values import (
    AT_THETA,
    Values,
    asked_part,
    pattern,
    slope_and_curvature,
    true_values,
)
from irtproof.precise.sensitivity import tolerance_scale

SEARCHED = ("ml", "wle", "map", "eap", "interval", "glr_trace")
"""Quantities that a program can only approach, by a search or by quadrature."""
SEARCH_TOLERANCE = 1e-7
SEARCH_SLACK = 1e-3
SLACK = 1e-9
TAIL = 1e-6
"""A value this near an end of its range is right in absolute terms if the answer is that near."""

_NUDGE = 2.0**-30


def tolerances(question: Question, truth: Values) -> list[float]:
    """The largest error that is still accurate, for each value."""
    quantity = question.quantity
    if quantity in AT_THETA:
        return [float(allowed_error(scale)) for scale in _scales(question)]
    if quantity in ("ml", "map"):
        return [_likelihood_tolerance(question, float(truth[0]))]
    if quantity in SEARCHED:
        return [SEARCH_TOLERANCE] * len(truth)
    if quantity == "sprt_trace":
        return _ratio_tolerances(question)
    if quantity in ("lee", "rudner"):
        terms = len(question.items) + len(question.nodes)
        effects = input_effects(question, truth, lambda name, x: abs(x) * _NUDGE)
        pairs = zip(truth, effects, strict=True)
        return [allowed_error(terms * float(f) + effect / _NUDGE) for f, effect in pairs]
    return [0.0] * len(truth)


def unit(question: Question) -> float:
    """The size of a large value of this quantity, against which absolute errors are measured."""
    power = {"derivative": 1, "information": 2}.get(question.quantity, 0)
    return max(1.0, abs(slope(question.items[0]))) ** power


def slack(question: Question, true: float) -> float:
    """The largest error that is still right in absolute terms."""
    if question.quantity in SEARCHED:
        return SEARCH_SLACK
    if question.quantity in ("log_likelihood", "sprt_trace"):
        # Rounding a probability of e^−depth near 1 moves its logarithm by this much.
        return SLACK + min(SEARCH_SLACK, allowed_error(math.exp(min(question.depth, 99))))
    size = unit(question)
    is_proportion = question.quantity not in ("derivative", "information")
    in_tail = abs(true) < TAIL * size or (is_proportion and 1 - true < TAIL)
    return size * (TAIL if in_tail else SLACK)


def input_effects(
    question: Question, truth: Values, change: Callable[[str, float], float]
) -> list[float]:
    """Σ|f(x ± change(name, x)) − f(x)| over θ and the item parameters but D, for each value."""
    total = np.zeros(len(truth))
    for moved in _moved(question, lambda name, x: x - math.copysign(change(name, x), x)):
        pairs = zip(true_values(moved), truth, strict=True)
        total += [float(absolute_error(value, true)) for value, true in pairs]
    return list(total)


def _moved(question: Question, move: Callable[[str, float], float]) -> Iterator[Question]:
    def variants(name: str, given: Any) -> list[Any]:
        if isinstance(given, float):
            return [move(name, given)] if move(name, given) != given else []
        return [
            (*given[:k], moved, *given[k + 1 :])
            for k, x in enumerate(given)
            for moved in variants(name, x)
        ]

    for name in filter(question.takes, ("theta", "nodes")):
        for value in variants(name, getattr(question, name)):
            yield replace(question, **{name: value})
    items = question.items
    for j, item in enumerate(items):
        for name, given in as_doubles(item).items():
            for value in variants(name, given) if name != "D" else ():
                moved = with_parameters(item, **{name: value})
                yield replace(question, items=(*items[:j], moved, *items[j + 1 :]))


def _scales(question: Question) -> Values:
    responses = pattern(question) if question.takes("responses") else None
    function = AT_THETA[question.quantity]
    table = tolerance_scale(function, question.bank, [question.theta], responses=responses)
    return asked_part(question, table)


def _likelihood_error(question: Question, theta: float) -> float:
    (scale,) = _scales(replace(question, quantity="log_likelihood", theta=theta))
    return float(allowed_error(scale))


def _likelihood_tolerance(question: Question, best: float) -> float:
    """An estimate is judged by its log-likelihood: how far may θ move before that visibly drops?"""
    drop = _likelihood_error(question, best)
    rise, bend = map(abs, slope_and_curvature(question, best))
    if best not in question.theta_range:
        rise = 0
    return max(SEARCH_TOLERANCE, 4 * drop / (rise + math.sqrt(rise**2 + 2 * bend * drop)))


def _ratio_tolerances(question: Question) -> list[float]:
    """A log ratio may lose what its two log-likelihoods do."""
    points = question.cut - question.delta, question.cut + question.delta
    starts = (
        replace(question, items=question.items[:n], responses=question.responses[:n])
        for n in range(1, len(question.items) + 1)
    )
    return [sum(_likelihood_error(start, theta) for theta in points) for start in starts]
