"""Faults whose answer cannot be foreseen, but can be recognised."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from irtproof.compare.tolerance import ROUNDOFF, allowed_error
from irtproof.oracle.error_budgets import SEARCH_SLACK, SEARCHED, unit
from irtproof.oracle.grading import FLOAT32_ROUNDOFF, Mark
from irtproof.oracle.precision import is_rounded
from irtproof.oracle.questions import logits
from irtproof.oracle.reference_values import slope_and_curvature

SATURATED = 16
"""Past this logit a probability is within 1e-7 of 0 or 1, and plain formulas start to fail."""

_LARGEST_EXPONENT = 700
_LOGARITHMS = ("log_likelihood", "sprt_trace")
_PROPORTIONS = ("probability", "score_distribution", "lower_tail", "upper_tail")


@dataclass(frozen=True)
class Symptom:
    name: str
    says: str
    shows: Callable[[Mark], bool]


def _not_finite(mark: Mark) -> bool:
    return not all(map(math.isfinite, mark.observed))


def _raises(mark: Mark) -> bool:
    return mark.answer.trouble in ("error", "crash") and mark.case.question.depth > SATURATED


def _underflows(mark: Mark) -> bool:
    return mark.observed == [-math.inf] and mark.case.truth[0] < -_LARGEST_EXPONENT


def _overflows(mark: Mark) -> bool:
    question = mark.case.question
    exponent = sum(abs(z) for item in question.items for z in logits(item, question.theta))
    is_product = question.model in ("GPCM", "NRM") or question.quantity in _PROPORTIONS[1:]
    return _not_finite(mark) and (exponent if is_product else question.depth) > _LARGEST_EXPONENT


def _saturates(mark: Mark) -> bool:
    return _not_finite(mark) and mark.case.question.depth > SATURATED


def _is_negative(mark: Mark) -> bool:
    cannot_be = mark.case.question.quantity in ("information", *_PROPORTIONS)
    return cannot_be and mark.status == "loses-tails" and min(mark.observed) < 0


def _roundoff(mark: Mark) -> float:
    return FLOAT32_ROUNDOFF if mark.precision.float32 else ROUNDOFF


def cancels(mark: Mark) -> bool:
    """The error is that of rounding a number near 1, once for each category or pair of them."""
    question = mark.case.question
    if not mark.is_numeric or question.quantity in SEARCHED:
        return False
    size = sum(k * k for k in question.bank.categories) * unit(question)
    if question.quantity in _LOGARITHMS:
        size *= math.exp(min(question.depth, _LARGEST_EXPONENT))
    elif mark.status == "wrong":
        return False
    limit = min(1, allowed_error(size, roundoff=_roundoff(mark)))
    return all(error <= limit + x for error, x in zip(mark.errors, mark.allowed, strict=True))


def _is_complement(mark: Mark) -> bool:
    """1 minus a number near 1 is a whole multiple of the roundoff."""
    if mark.case.question.quantity not in _PROPORTIONS or len(mark.observed) != 1:
        return False
    (seen,), printing = mark.observed, mark.precision.printing_error(mark.answer.values[0])
    if not (cancels(mark) and abs(seen) < 0.01):
        return False
    return abs(math.remainder(seen, _roundoff(mark))) <= printing + float(allowed_error(abs(seen)))


def _is_coarse(mark: Mark) -> bool:
    is_open = mark.is_numeric and mark.precision.rounding is None
    return is_open and all(map(is_rounded, mark.answer.values, mark.errors))


def _is_approximate(mark: Mark) -> bool:
    return mark.case.question.quantity in SEARCHED and mark.status == "loses-tails"


def _misses_maximum(mark: Mark) -> bool:
    question = mark.case.question
    low, high = question.theta_range
    return (
        question.quantity in ("ml", "map") and mark.is_numeric and low <= mark.observed[0] <= high
    )


def _is_local_maximum(mark: Mark) -> bool:
    if not _misses_maximum(mark):
        return False
    question, (theta,) = mark.case.question, mark.observed
    rise, bend = slope_and_curvature(question, theta)
    end = question.theta_range[rise > 0]
    is_peak = abs(theta - end) <= SEARCH_SLACK or abs(rise) < -bend * SEARCH_SLACK
    return is_peak and mark.errors[0] > 10 * SEARCH_SLACK


SYMPTOMS = (
    Symptom("exception", "raises an error where a probability is very near 0 or 1", _raises),
    Symptom("underflow", "gives −∞ where the likelihood is too small for float64", _underflows),
    Symptom("overflow", "gives NaN or ∞ where exp of the logits overflows", _overflows),
    Symptom("saturation", "gives NaN or ∞ where a probability is very near 0 or 1", _saturates),
    Symptom("negative", "goes below 0, by subtracting nearly equal numbers", _is_negative),
    Symptom(
        "complement", "takes a small probability as a difference: 1 − P, 1 − cdf", _is_complement
    ),
    Symptom("cancellation", "loses digits by subtracting nearly equal numbers", cancels),
    Symptom("rounded", "may be rounded, with too few values or digits to tell", _is_coarse),
    Symptom("approximate", "stops a search early, or uses a coarse grid", _is_approximate),
    Symptom("local-maximum", "stops at a local maximum, not the highest", _is_local_maximum),
    Symptom("not-a-maximum", "stops where the likelihood is still rising", _misses_maximum),
)
"""The first that shows in a failure is taken."""
