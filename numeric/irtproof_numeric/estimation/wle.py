"""Warm's (1989) weighted likelihood estimate: a root of ℓ' + J/(2I), with J = Σ P'P''/P.

That is the slope of a weighted log-likelihood, which can have several local maxima even when ℓ is
concave. They are bracketed on a grid four times finer than the steepest item's scale, and compared
by integrating the slope between them. An end of the range counts if the slope points out of it.
"""

import math
from functools import partial

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.curves import LEAST_INFORMATION, THREAD_WORTH, information, score_function
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.estimation.likelihood import PIECE, Patterns, pattern_sums
from irtproof_numeric.jit.kernels import by_rows, formula, kernel
from irtproof_numeric.jit.simd_math import exp
from irtproof_numeric.models.dispatch import category_terms, log_probability, pack
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.quadrature import gauss_legendre

_NODES_PER_LOGIT = 4
_MOST_NODES = 2**20
_UNIT_NODES, _UNIT_WEIGHTS = gauss_legendre(np.array([0.0, 1.0]))
# Heights this close, relative to the area under |slope| between them, count as equal.
_TIE = 1e-12
_ROOT_STEPS = 200


def fill_weighted_estimates(
    bank: Bank, patterns: Patterns, low: float, high: float, out: Floats
) -> None:
    """The estimate in [low, high] for each pattern."""
    cells = math.ceil(_NODES_PER_LOGIT * (high - low) * pack(bank).items["steepness"].max())
    if cells > _MOST_NODES:
        raise InputError(
            f"the weighted estimate would search more than {_MOST_NODES:,} values of θ, as the"
            " items are very steep for a range this wide; narrow it with --theta-range"
        )
    grid = np.linspace(low, high, max(cells, 1) + 1)
    at_once = max(1, PIECE // len(grid))
    for first in range(0, len(patterns), at_once):
        _estimate_piece(bank, patterns[first : first + at_once], grid, out[first : first + at_once])


def _estimate_piece(bank: Bank, patterns: Patterns, grid: Floats, out: Floats) -> None:
    # The weight depends only on which items were answered, which is often the same for everyone.
    answered = np.minimum(patterns, 0)
    if (answered == answered[0]).all():
        answered = answered[:1]
    total = pattern_sums(lambda *at: information(*at)[:, :, None], bank, answered, grid)
    skew = pattern_sums(skews, bank, answered, grid)
    slopes = pattern_sums(score_function, bank, patterns, grid)
    _fill_weight_slopes(pack(bank), answered, grid, total, skew)
    slopes += skew
    grain = THREAD_WORTH // (200 * len(bank))
    by_rows(partial(_choose, pack(bank), grid), patterns, slopes, out, grain=grain)


def skews(bank: Bank, theta: Floats) -> Floats:
    """Each item's J, as [theta, item, 1]."""
    return _skews(pack(bank), theta)


@kernel
def _skews(packed: Packed, theta: Floats) -> Floats:
    out = np.empty((len(theta), len(packed.items), 1))
    for t in range(len(theta)):
        for j in range(len(packed.items)):
            out[t, j, 0] = _item_terms(packed, j, 0, theta[t])[2]
    return out


@formula
def _item_terms(packed: Packed, j: int, response: int, theta: float) -> tuple[float, float, float]:
    """The response's score, and the item's I and J, from one pass over the categories."""
    own = information = skew = 0.0
    for k in range(packed.items[j]["categories"]):
        p, score, curvature = category_terms(packed, j, k, theta)
        own = score if k == response else own
        information += p * score * score
        skew += p * score * (score * score + curvature)
    return own, information, skew


@kernel
def _fill_weight_slopes(
    packed: Packed, patterns: Patterns, grid: Floats, information: Floats, skew: Floats
) -> None:
    """Replace each J by J/(2I)."""
    for n in range(len(patterns)):
        pattern = patterns[n]
        for t in range(len(grid)):
            if information[n, t] > LEAST_INFORMATION:
                skew[n, t] /= 2 * information[n, t]
            else:
                skew[n, t] = _faint_weight_slope(packed, pattern, grid[t])


@kernel
def _faint_weight_slope(packed: Packed, pattern: Patterns, theta: float) -> float:
    """J/(2I) where I underflows: half the mean of P''/P', weighted by P'²/P in logs."""
    largest, information, skew = -math.inf, 0.0, 0.0
    for j in range(len(pattern)):
        for k in range(0 if pattern[j] == MISSING else packed.items[j]["categories"]):
            _, score, curvature = category_terms(packed, j, k, theta)
            if score != 0:
                log_term = log_probability(packed, j, k, theta) + 2 * math.log(abs(score))
                before, largest = largest, max(largest, log_term)
                kept, term = exp(before - largest), exp(log_term - largest)
                information = kept * information + term
                skew = kept * skew + term * score + term * curvature / score
    return skew / (2 * information) if information else 0.0


@kernel
def _slope(packed: Packed, pattern: Patterns, theta: float) -> float:
    score = information = skew = 0.0
    for j in range(len(pattern)):
        if pattern[j] != MISSING:
            terms = _item_terms(packed, j, pattern[j], theta)
            score, information, skew = score + terms[0], information + terms[1], skew + terms[2]
    if information > LEAST_INFORMATION:
        return score + skew / (2 * information)
    return score + _faint_weight_slope(packed, pattern, theta)


@kernel
def _choose(packed: Packed, grid: Floats, patterns: Patterns, slopes: Floats, out: Floats) -> None:
    """Each pattern's highest local maximum, given the slopes on the grid."""
    step, last = grid[1] - grid[0], len(grid) - 1
    heights = np.zeros(len(grid))
    for n in range(len(patterns)):
        slope = slopes[n]
        # Heights by the trapezoid rule dismiss most maxima; its error is well inside `margin`.
        top = margin = 0.0
        for t in range(last):
            heights[t + 1] = heights[t] + step * (slope[t] + slope[t + 1]) / 2
            top = max(top, heights[t + 1])
            margin = max(margin, step * abs(slope[t + 1] - slope[t]))
        best = math.nan
        for t in range(-1, last + 1):
            before, after = max(t, 0), min(t + 1, last)
            turns = slope[t] >= 0 if t == last else slope[after] <= 0 and (t < 0 or slope[t] > 0)
            if turns and max(heights[before], heights[after]) >= top - margin:
                bracket = grid[before], grid[after], slope[before], slope[after]
                theta = _root(packed, patterns[n], *bracket) if before < after else grid[after]
                if math.isnan(best) or _no_lower(packed, patterns[n], best, theta, step):
                    best = theta
        out[n] = best


@formula
def _root(
    packed: Packed, pattern: Patterns, kept: float, theta: float, at_kept: float, at_theta: float
) -> float:
    """The root of the slope between two θ, by the Anderson-Björck form of false position."""
    tolerance = 1e-13 * abs(theta - kept)
    for _ in range(_ROOT_STEPS):
        move = (kept - theta) * (at_theta / (at_theta - at_kept))
        if abs(move) <= tolerance or theta + move == theta:
            return theta + move
        at_next = _slope(packed, pattern, theta + move)
        if (at_next > 0) == (at_theta > 0):
            at_kept *= 1 - at_next / at_theta if abs(at_next) < abs(at_theta) else 0.5
        else:
            kept, at_kept = theta, at_theta
        theta, at_theta = theta + move, at_next
    return theta


@formula
def _no_lower(packed: Packed, pattern: Patterns, start: float, end: float, step: float) -> bool:
    """Whether the weighted log-likelihood is as high at `end` as at `start`, which is below it."""
    panels = max(1, math.ceil((end - start) / (2 * step)))
    rise = area = 0.0
    for panel in range(panels):
        for i in range(len(_UNIT_NODES)):
            theta = start + (end - start) * (panel + _UNIT_NODES[i]) / panels
            part = _UNIT_WEIGHTS[i] * _slope(packed, pattern, theta)
            rise, area = rise + part, area + abs(part)
    return rise >= -_TIE * area
