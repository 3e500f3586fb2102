"""Log-likelihood ratios and Kullback-Leibler information between two values of θ.

A difference of two logs loses its digits as the θ draw together or P levels off, so the ratios
here are built from the distance between the θ.
"""

import math

from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.jit.simd_math import decay, sigmoids
from irtproof_numeric.models.families import log_odds, log_sigmoid, modal_moments, modal_row
from irtproof_numeric.models.packed import GRADED, LOGISTIC, Packed, Record
from irtproof_numeric.models.responses import category_terms, log_probability, signed_slope

# Below this a probability is too close to underflow to divide by.
_TINY = 1e-300
_EXCESS_SERIES = tuple(1 / math.factorial(n) for n in range(19, 1, -1))


@kernel
def log_ratio(packed: Packed, j: int, k: int, start: float, end: float) -> float:
    """log P_k(end) − log P_k(start) for item j."""
    item = packed.items[j]
    category = packed.categories[item["first"] + k]
    slope = item["slope"]
    if item["family"] == LOGISTIC:
        floor = category["floor"] / category["width"]
        ratio = _sigmoid_ratio(signed_slope(item, k), category["b"], floor, start, end)
    elif item["family"] == GRADED:
        ratio = _sigmoid_ratio(slope, category["lower"], 0.0, start, end)
        ratio += _sigmoid_ratio(-slope, category["upper"], 0.0, start, end)
    else:
        ratio = _divide_by_total_ratio(packed, item, category, start, end)
    if math.isnan(ratio):
        return log_probability(packed, j, k, end) - log_probability(packed, j, k, start)
    return ratio


@inlined
def _sigmoid_ratio(slope: float, b: float, floor: float, start: float, end: float) -> float:
    """The change in log(floor + σ(z)), or NaN where the logs themselves serve better."""
    step = slope * (end - start)
    z_start, z_end = slope * (start - b), slope * (end - b)
    low, high = min(z_start, z_end), max(z_start, z_end)
    rising, falling = sigmoids(low)
    if floor + rising > _TINY:
        rise = sigmoids(high)[0] * falling * -math.expm1(-abs(step))
        return math.copysign(math.log1p(rise / (floor + rising)), step)
    if floor > 0 or high > 0:
        return math.nan
    return math.copysign(abs(step) + log_sigmoid(-high), step)


@inlined
def _divide_by_total_ratio(
    packed: Packed, item: Record, category: Record, start: float, end: float
) -> float:
    """The ratio through the normaliser's relative growth, or NaN where that is large."""
    mode = modal_row(packed, item, start)
    modal = packed.categories[mode]
    step = item.slope * (end - start)
    growth = 0.0
    for row in range(item.first, item.first + item.categories):
        other = packed.categories[row]
        shift = (other.score - modal.score) * step
        larger = log_odds(item.slope, other, modal, end if shift > 0 else start)
        if larger > 1:
            return math.nan
        growth += math.copysign(decay(larger) * math.expm1(-abs(shift)), shift)
    growth /= 1.0 + modal_moments(packed, item, mode, start)[0]
    return float((category.score - modal.score) * step - math.log1p(growth))


@kernel
def item_kl_information(packed: Packed, j: int, theta: float, other: float) -> float:
    """Σ P_k(θ) log(P_k(θ)/P_k(other)), as Σ P_k(θ) (e^r − 1 − r): no term is negative."""
    total = 0.0
    for k in range(packed.items[j]["categories"]):
        p = category_terms(packed, j, k, theta)[0]
        r = log_ratio(packed, j, k, theta, other)
        if abs(r) < 1:
            series = 0.0
            for term in _EXCESS_SERIES:
                series = series * r + term
            total += p * series * r * r
        else:
            total += category_terms(packed, j, k, other)[0] - p * (1.0 + r)
    return total
