"""Partial credit and nominal items: P ∝ exp s(score θ + intercept), taken relative to the mode."""

import math

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.items import NominalItem, PartialCreditItem
from irtproof_numeric.jit.kernels import formula
from irtproof_numeric.jit.simd_math import exp
from irtproof_numeric.models.packed import Packing, Record, Records, Traits

FIELDS = "score", "intercept", "remainder"  # the remainder is the intercept's rounding error


def _pack_steps(item: PartialCreditItem) -> Packing:
    """Sums of steps keep their remainders, so that a difference of two loses nothing."""
    s, steps = float(item.D) * float(item.a), [-float(b) for b in item.b]
    rows = []
    for k in range(item.categories):
        intercept = math.fsum(steps[:k])
        rows.append((float(k), intercept, math.fsum([*steps[:k], -intercept])))
    return _pack(s, rows, (abs(s), abs(s) * max(map(abs, steps))))


def _pack_nominal(item: NominalItem) -> Packing:
    rows = [(float(a), float(c), 0.0) for a, c in zip(item.a, item.c, strict=True)]
    return _pack(1.0, rows, (max(abs(row[0]) for row in rows), max(abs(row[1]) for row in rows)))


def _pack(s: float, rows: list[tuple[float, float, float]], logits: tuple[float, float]) -> Packing:
    least, most, up = min(rows)[0], max(rows)[0], math.copysign(1, s)
    steepness = abs(s) * (most - least)
    bend = steepness**2 / 4  # the greatest variance of values that span `steepness`
    traits = Traits(s, steepness, bend, bend, *logits, concave=True, unimodal=True)
    return traits, [(up * ((row[0] == most) - (row[0] == least)), *row) for row in rows]


PACKERS = {PartialCreditItem: _pack_steps, NominalItem: _pack_nominal}


@formula
def _log_odds(slope: float, category: Record, against: Record, theta: float) -> float:
    """log(P_category / P_against)."""
    offset = (category.intercept - against.intercept) + (category.remainder - against.remainder)
    return float(slope * ((category.score - against.score) * theta + offset))


@formula
def _modal_row(rows: Records, item: Record, theta: float) -> int:
    """The row of the likeliest category."""
    mode: int = item.first
    for row in range(item.first + 1, item.first + item.categories):
        if _log_odds(item.slope, rows[row], rows[mode], theta) > 0:
            mode = row
    return mode


@formula
def _modal_moments(
    rows: Records, item: Record, mode: int, theta: float
) -> tuple[float, float, float]:
    """The odds against the mode, and the mean and variance of s (a_k − a_mode).

    The variance grows by one square per category (West 1979), so nothing is subtracted.
    """
    modal = rows[mode]
    odds = mean = squares = 0.0
    for row in range(item.first, item.first + item.categories):
        category = rows[row]
        weight = 0.0 if row == mode else exp(_log_odds(item.slope, category, modal, theta))
        deviation = item.slope * (category.score - modal.score) - mean
        before = 1.0 + odds
        odds += weight
        move = deviation * weight / (1.0 + odds)
        mean += move
        squares += before * deviation * move
    return odds, mean, squares / (1.0 + odds)


@formula
def terms(rows: Records, item: Record, k: int, theta: float) -> tuple[float, float, float, float]:
    mode = _modal_row(rows, item, theta)
    category, modal = rows[item.first + k], rows[mode]
    odds, mean, variance = _modal_moments(rows, item, mode, theta)
    own = _log_odds(item.slope, category, modal, theta)
    score = item.slope * (category.score - modal.score) - mean
    return own - math.log1p(odds), exp(own) / (1.0 + odds), score, -variance


@formula
def greatest_curvature(rows: Records, item: Record, k: int, low: float, high: float) -> float:
    """The curvature is minus a variance, whose log changes no faster than the steepness."""
    return exp(item.steepness * (low - high) / 2) * terms(rows, item, k, (low + high) / 2)[3]


@formula
def log_ratio(rows: Records, item: Record, k: int, start: float, end: float) -> float:
    """The ratio through the normaliser's relative growth, or NaN where that is large."""
    mode = _modal_row(rows, item, start)
    modal = rows[mode]
    step = item.slope * (end - start)
    growth = 0.0
    for row in range(item.first, item.first + item.categories):
        other = rows[row]
        shift = (other.score - modal.score) * step
        larger = _log_odds(item.slope, other, modal, end if shift > 0 else start)
        if larger > 1:
            return math.nan
        growth += math.copysign(exp(larger) * math.expm1(-abs(shift)), shift)
    growth /= 1.0 + _modal_moments(rows, item, mode, start)[0]
    return float((rows[item.first + k].score - modal.score) * step - math.log1p(growth))


@formula
def probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    slope, first, count = item.slope, item.first, item.categories
    for t in range(len(theta)):
        modal = rows[_modal_row(rows, item, theta[t])]
        for k in range(count):
            out[k, t] = _log_odds(slope, rows[first + k], modal, theta[t])
    for k in range(count):
        for t in range(len(theta)):
            out[k, t] = exp(out[k, t])
    for t in range(len(theta)):
        total = 0.0
        for k in range(count):
            total += out[k, t]
        for k in range(count):
            out[k, t] /= total


@formula
def log_probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    slope, first, count = item.slope, item.first, item.categories
    for t in range(len(theta)):
        mode = _modal_row(rows, item, theta[t])
        log_total = math.log1p(_modal_moments(rows, item, mode, theta[t])[0])
        for k in range(count):
            out[k, t] = _log_odds(slope, rows[first + k], rows[mode], theta[t]) - log_total


@formula
def information(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    for t in range(len(theta)):
        out[t] = _modal_moments(rows, item, _modal_row(rows, item, theta[t]), theta[t])[2]
