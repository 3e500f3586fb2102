"""One item at one θ, whatever its family. These are for other kernels to call."""

import math

from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.families import (
    divide_by_total_terms,
    graded_log,
    graded_parameters,
    graded_terms,
    logistic_log,
    logistic_pair,
    logistic_parameters,
    logistic_terms,
    modal_moments,
    modal_row,
)
from irtproof_numeric.models.packed import GRADED, LOGISTIC, Packed, Record

_LIFT = 2.0**900


@inlined
def signed_slope(item: Record, k: int) -> float:
    """The slope of a logistic item's category k."""
    return float(item.slope if k else -item.slope)


@kernel
def category_terms(packed: Packed, j: int, k: int, theta: float) -> tuple[float, float, float]:
    """P, d log P/dθ and d² log P/dθ² for category k of item j."""
    item = packed.items[j]
    category = packed.categories[item["first"] + k]
    if item["family"] == LOGISTIC:
        slope = signed_slope(item, k)
        z = slope * (theta - category["b"])
        floor, scale = category["floor"], 1.0
        if z < -700 and floor > 0:  # σ(z) is e^z, and may underflow while its ratio to c does not
            z, floor, scale = z + math.log(_LIFT), floor * _LIFT, 1 / _LIFT
        p, score, curvature = logistic_terms(slope, z, floor, category["width"])
        return p * scale, score, curvature
    if item["family"] == GRADED:
        return graded_terms(*graded_parameters(item, category), theta)
    return divide_by_total_terms(packed, item, k, theta)[1:]


@kernel
def log_probability(packed: Packed, j: int, k: int, theta: float) -> float:
    item = packed.items[j]
    category = packed.categories[item["first"] + k]
    if item["family"] == LOGISTIC:
        z = signed_slope(item, k) * (theta - category["b"])
        return logistic_log(z, category["floor"], category["width"], category["headroom"])
    if item["family"] == GRADED:
        return graded_log(
            item["slope"], category["lower"], category["upper"], category["log_gap"], theta
        )
    return divide_by_total_terms(packed, item, k, theta)[0]


@kernel
def item_information(packed: Packed, j: int, theta: float) -> float:
    item = packed.items[j]
    if item["family"] == LOGISTIC:
        return logistic_pair(*logistic_parameters(packed, item), theta)[2]
    if item["family"] != GRADED:
        return modal_moments(packed, item, modal_row(packed, item, theta), theta)[2]
    total = 0.0
    for row in range(item["first"], item["first"] + item["categories"]):
        p, score, _ = graded_terms(*graded_parameters(item, packed.categories[row]), theta)
        total += p * score * score
    return total
