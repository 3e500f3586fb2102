"""One response pattern's log-likelihood, laid out so that sums over its items use SIMD.

Responses that their family writes as logistic factors, floor + width σ(z), are summed together.
So are those to each custom model. The others are taken one at a time.
"""

from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.jit.simd_math import PASS, add_in_any_order
from irtproof_numeric.models import custom, logistic
from irtproof_numeric.models.custom_loops import GREATEST_CURVATURE, SUMS
from irtproof_numeric.models.dispatch import (
    add_factors,
    log_probability,
    response_curvature,
    response_terms,
)
from irtproof_numeric.models.logistic import FLOOR, HEADROOM, SLOPE, WIDTH, B
from irtproof_numeric.models.packed import Packed

_BATCHES = len(logistic.FIELDS)


class Pattern(NamedTuple):
    """ℓ(θ) = Σ log factor + Σ log P of the others + constant − precision (θ − mean)²/2."""

    factors: Floats  # [field, factor], and below those rows the batches of custom items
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
) -> Pattern:
    """The answered items, times a normal prior unless `precision` is 0."""
    rows, columns = custom.batch_shape(packed, items)
    factors = np.empty((_BATCHES + rows, max(columns, 2 * len(items) + PASS)))
    others = np.empty((len(items), 2), dtype=np.int64)
    count = other_count = 0
    constant = steepness = 0.0
    may_rise = may_fall = precision > 0
    concave = True
    for n in range(len(items)):
        k, item = responses[n], packed.items[items[n]]
        if k == MISSING or item["steepness"] == 0:
            constant += 0.0 if k == MISSING else log_probability(packed, items[n], k, 0.0)
            continue
        steepness = max(steepness, item["steepness"])
        direction = packed.categories[item["first"] + k]["direction"]
        may_rise, may_fall = may_rise or direction >= 0, may_fall or direction <= 0
        concave &= item["concave"]
        before = count
        count, log_scale = add_factors(packed, items[n], k, factors, count)
        constant += log_scale
        if count == before:
            others[other_count, 0], others[other_count, 1] = items[n], k
            other_count += 1
    while count % PASS:  # factors equal to 1
        count = logistic.append_factor(factors, count, (0.0, 0.0, 1.0, 0.0, 0.0, -np.inf, 0.0))
    others = others[: custom.batched(packed, others[:other_count], factors[_BATCHES:])]
    return Pattern(
        factors, count, others, constant, mean, precision, steepness, may_rise, may_fall, concave
    )


@kernel
def evaluate(packed: Packed, pattern: Pattern, theta: float) -> tuple[float, float, float]:
    """ℓ, ℓ' and ℓ'' at θ."""
    factors = pattern.factors
    value, score, curvature = custom.add_up(SUMS, factors, _BATCHES, theta, theta)
    for i in range(pattern.length):
        slope, floor, width = factors[SLOPE, i], factors[FLOOR, i], factors[WIDTH, i]
        z = slope * (theta - factors[B, i])
        _, first, second = logistic.factor_terms(slope, z, floor, width)
        log = logistic.log_factor(z, floor, width, factors[HEADROOM, i])
        value = add_in_any_order(value, log)
        score, curvature = add_in_any_order(score, first), add_in_any_order(curvature, second)
    for n in range(len(pattern.others)):
        j, k = pattern.others[n, 0], pattern.others[n, 1]
        log, _, first, second = response_terms(packed, j, k, theta)
        value, score, curvature = value + log, score + first, curvature + second
    pull = pattern.precision * (theta - pattern.mean)
    value += pattern.constant - pull * (theta - pattern.mean) / 2
    return value, score - pull, curvature - pattern.precision


@kernel
def greatest_curvature(packed: Packed, pattern: Pattern, low: float, high: float) -> float:
    """An upper bound on ℓ'' over [low, high]."""
    factors = pattern.factors
    total = custom.add_up(GREATEST_CURVATURE, factors, _BATCHES, low, high)[2]
    for i in range(pattern.length):
        total = add_in_any_order(total, logistic.factor_curvature(factors, i, low, high))
    for n in range(len(pattern.others)):
        total += response_curvature(packed, pattern.others[n, 0], pattern.others[n, 1], low, high)
    return total - pattern.precision
