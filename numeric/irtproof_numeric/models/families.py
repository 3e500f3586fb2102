"""Each family's formulas at one θ, free of cancellation.

With z = s(θ − b), `rising` is σ(z) and `falling` is σ(−z). A category's `score` is d log P/dθ and
its `curvature` d² log P/dθ². Nothing is computed as 1 − P.
"""

import math

from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.jit.simd_math import decay, logarithm, sigmoids
from irtproof_numeric.models.packed import Packed, Record


@inlined
def logistic_pair(
    slope: float, b: float, c: float, width: float, headroom: float, theta: float
) -> tuple[float, float, float]:
    """Q, P and the information s² σ(z) σ(−z) (P − c)/P (d − P)/Q; `headroom` is 1 − d."""
    rising, falling = sigmoids(slope * (theta - b))
    p, p_share = _above_floor(c, width * rising)
    q, q_share = _above_floor(headroom, width * falling)
    return q, p, (slope * rising * q_share) * (slope * falling * p_share)


@inlined
def logistic_parameters(packed: Packed, item: Record) -> tuple[float, float, float, float, float]:
    """The arguments of `logistic_pair` before θ."""
    right = packed.categories[item.first + 1]
    return item.slope, right.b, right.floor, right.width, right.headroom


@inlined
def _above_floor(floor: float, part: float) -> tuple[float, float]:
    """floor + part, and the part's share of that."""
    total = floor + part
    return total, (part / total if floor > 0 else 1.0)


@inlined
def logistic_terms(
    slope: float, z: float, floor: float, width: float
) -> tuple[float, float, float]:
    """P = floor + width σ(z), its score and its curvature. For category 0, `slope` is −s."""
    rising, falling = sigmoids(z)
    p, share = _above_floor(floor, width * rising)
    floor_share = floor / p if floor > 0 else 0.0
    score = slope * share * falling
    return p, score, score * slope * (falling * floor_share - rising)


@inlined
def logistic_log(z: float, floor: float, width: float, headroom: float) -> float:
    """log P, taken from Q where P is near 1, and from z where P could underflow."""
    rising, falling = sigmoids(z)
    p, q = floor + width * rising, headroom + width * falling
    if q < 0.5:
        p = 1.0 - q
        outside = (1.0 - p) - q
    elif floor > 0 or z > 0:
        outside = 0.0
    else:
        p, outside = width * falling, z
    return logarithm(p) + outside


@inlined
def log_sigmoid(z: float) -> float:
    return logistic_log(z, 0.0, 1.0, 0.0)


@inlined
def graded_terms(
    slope: float, lower: float, upper: float, gap: float, theta: float
) -> tuple[float, float, float]:
    """P, score and curvature, with σ(z_k) − σ(z_{k+1}) written as a product."""
    past_lower, short_of_lower = sigmoids(slope * (theta - lower))
    past_upper, short_of_upper = sigmoids(slope * (theta - upper))
    return (
        past_lower * short_of_upper * gap,
        slope * (short_of_lower - past_upper),
        -slope * slope * (past_lower * short_of_lower + past_upper * short_of_upper),
    )


@inlined
def graded_parameters(item: Record, category: Record) -> tuple[float, float, float, float]:
    """The arguments of `graded_terms` before θ."""
    return item.slope, category.lower, category.upper, category.gap


@inlined
def graded_log(slope: float, lower: float, upper: float, log_gap: float, theta: float) -> float:
    return log_sigmoid(slope * (theta - lower)) + log_sigmoid(slope * (upper - theta)) + log_gap


@inlined
def log_odds(slope: float, category: Record, against: Record, theta: float) -> float:
    """log(P_category / P_against) in a divide-by-total item."""
    offset = (category.intercept - against.intercept) + (category.remainder - against.remainder)
    return float(slope * ((category.score - against.score) * theta + offset))


@inlined
def modal_row(packed: Packed, item: Record, theta: float) -> int:
    """The row of a divide-by-total item's likeliest category."""
    mode: int = item.first
    for row in range(item.first + 1, item.first + item.categories):
        if log_odds(item.slope, packed.categories[row], packed.categories[mode], theta) > 0:
            mode = row
    return mode


@inlined
def modal_moments(
    packed: Packed, item: Record, mode: int, theta: float
) -> tuple[float, float, float]:
    """The odds against the mode, and the mean and variance of s (a_k − a_mode).

    The variance grows by one square per category (West 1979), so nothing is subtracted.
    """
    modal = packed.categories[mode]
    odds = mean = squares = 0.0
    for row in range(item.first, item.first + item.categories):
        category = packed.categories[row]
        weight = 0.0 if row == mode else decay(log_odds(item.slope, category, modal, theta))
        deviation = item.slope * (category.score - modal.score) - mean
        before = 1.0 + odds
        odds += weight
        move = deviation * weight / (1.0 + odds)
        mean += move
        squares += before * deviation * move
    return odds, mean, squares / (1.0 + odds)


@inlined
def divide_by_total_terms(
    packed: Packed, item: Record, k: int, theta: float
) -> tuple[float, float, float, float]:
    """log P, P, score and curvature."""
    mode = modal_row(packed, item, theta)
    category, modal = packed.categories[item.first + k], packed.categories[mode]
    odds, mean, variance = modal_moments(packed, item, mode, theta)
    own = log_odds(item.slope, category, modal, theta)
    score = item.slope * (category.score - modal.score) - mean
    return own - math.log1p(odds), decay(own) / (1.0 + odds), score, -variance
