"""One response pattern's log-likelihood, laid out so that sums over its items use SIMD.

A logistic response is one factor floor + width σ(z) of the likelihood, and a graded response is
two of them times a constant. Divide-by-total responses are kept apart and taken one at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.jit.simd_math import PASS, add_in_any_order, decay
from irtproof_numeric.models.families import divide_by_total_terms, logistic_log, logistic_terms
from irtproof_numeric.models.packed import GRADED, LOGISTIC, Packed
from irtproof_numeric.models.responses import log_probability, signed_slope

_SLOPE, _B, _FLOOR, _WIDTH, _HEADROOM, _PEAK_AT, _PEAK = range(7)


class String(NamedTuple):
    """ℓ(θ) = Σ log factor + Σ log P of the others + constant − precision (θ − mean)²/2."""

    factors: Floats  # [field, factor]
    length: int
    others: Integers  # [response, (item, category)]
    constant: float
    mean: float
    precision: float
    steepness: float
    may_rise: bool
    may_fall: bool
    concave: bool


@kernel
def gather(
    packed: Packed, items: Integers, responses: Integers, mean: float, precision: float
) -> String:
    """The answered items, times a normal prior unless `precision` is 0."""
    factors = np.empty((_PEAK + 1, 2 * len(items) + PASS))
    others = np.empty((len(items), 2), dtype=np.int64)
    count = other_count = 0
    constant = steepness = 0.0
    may_rise = may_fall = precision > 0
    for n in range(len(items)):
        k, item = responses[n], packed.items[items[n]]
        if k == MISSING or item["steepness"] == 0:
            constant += 0.0 if k == MISSING else log_probability(packed, items[n], k, 0.0)
            continue
        steepness = max(steepness, item["steepness"])
        own = packed.categories[item["first"] + k]
        if item["family"] == LOGISTIC:
            slope = signed_slope(item, k)
            shape = own["floor"], own["width"], own["headroom"], own["peak_at"], own["peak"]
            count = _append(factors, count, (slope, own["b"], *shape))
        elif item["family"] == GRADED:
            constant += own["log_gap"]
            for slope, b in ((item["slope"], own["lower"]), (-item["slope"], own["upper"])):
                if math.isfinite(b):
                    count = _append(factors, count, (slope, b, 0.0, 1.0, 0.0, -np.inf, 0.0))
        else:
            others[other_count, 0], others[other_count, 1] = items[n], k
            other_count += 1
            for row in range(item["first"], item["first"] + item["categories"]):
                lead = item["slope"] * (own["score"] - packed.categories[row]["score"])
                may_rise, may_fall = may_rise or lead > 0, may_fall or lead < 0
    concave = True
    for i in range(count):
        may_rise |= factors[_SLOPE, i] > 0
        may_fall |= factors[_SLOPE, i] < 0
        concave &= factors[_FLOOR, i] == 0
    while count % PASS:  # factors equal to 1
        count = _append(factors, count, (0.0, 0.0, 1.0, 0.0, 0.0, -np.inf, 0.0))
    others = others[:other_count]
    return String(
        factors, count, others, constant, mean, precision, steepness, may_rise, may_fall, concave
    )


@inlined
def _append(factors: Floats, count: int, fields: tuple[float, ...]) -> int:
    for field in range(len(fields)):
        factors[field, count] = fields[field]
    return count + 1


@kernel
def evaluate(packed: Packed, string: String, theta: float) -> tuple[float, float, float]:
    """ℓ, ℓ' and ℓ'' at θ."""
    factors = string.factors
    value = score = curvature = 0.0
    for i in range(string.length):
        slope, floor, width = factors[_SLOPE, i], factors[_FLOOR, i], factors[_WIDTH, i]
        z = slope * (theta - factors[_B, i])
        _, first, second = logistic_terms(slope, z, floor, width)
        value = add_in_any_order(value, logistic_log(z, floor, width, factors[_HEADROOM, i]))
        score, curvature = add_in_any_order(score, first), add_in_any_order(curvature, second)
    for n in range(len(string.others)):
        j, k = string.others[n, 0], string.others[n, 1]
        log, _, first, second = divide_by_total_terms(packed, packed.items[j], k, theta)
        value, score, curvature = value + log, score + first, curvature + second
    pull = string.precision * (theta - string.mean)
    value += string.constant - pull * (theta - string.mean) / 2
    return value, score - pull, curvature - string.precision


@kernel
def greatest_curvature(packed: Packed, string: String, low: float, high: float) -> float:
    """An upper bound on ℓ'' over [low, high].

    A factor's curvature has one local maximum at most, so it is greatest there or at an end. A
    divide-by-total item's is minus a variance, whose log changes no faster than the steepness.
    """
    factors = string.factors
    total = 0.0
    for i in range(string.length):
        slope, floor, width = factors[_SLOPE, i], factors[_FLOOR, i], factors[_WIDTH, i]
        z_low, z_high = slope * (low - factors[_B, i]), slope * (high - factors[_B, i])
        at_low = logistic_terms(slope, z_low, floor, width)[2]
        at_high = logistic_terms(slope, z_high, floor, width)[2]
        peak_at, peak = factors[_PEAK_AT, i], slope * slope * factors[_PEAK, i]
        inside = (z_low < peak_at) != (z_high < peak_at)
        total = add_in_any_order(total, peak if inside else max(at_low, at_high))
    for n in range(len(string.others)):
        item = packed.items[string.others[n, 0]]
        shrinkage = decay(item["steepness"] * (low - high) / 2)
        total += shrinkage * divide_by_total_terms(packed, item, 0, (low + high) / 2)[3]
    return total - string.precision
