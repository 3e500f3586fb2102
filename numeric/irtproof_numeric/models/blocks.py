"""One item at a block of θ. The loops over θ are the ones that run on SIMD instructions."""

import math

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.jit.simd_math import decay
from irtproof_numeric.models.families import (
    graded_log,
    graded_parameters,
    graded_terms,
    log_odds,
    logistic_log,
    logistic_pair,
    logistic_parameters,
    modal_moments,
    modal_row,
)
from irtproof_numeric.models.packed import GRADED, LOGISTIC, Packed
from irtproof_numeric.models.responses import signed_slope

BLOCK = 64


@inlined
def place_block(block: Floats, count: int, padding: float, table: Floats, j: int) -> None:
    """Copy block[category, θ] for an item of `count` categories into table[θ, j, category]."""
    for k in range(len(block)):
        for t in range(len(table)):
            table[t, j, k] = block[k, t] if k < count else padding


@inlined
def block_probabilities(packed: Packed, j: int, theta: Floats, out: Floats) -> None:
    """Fill out[category, θ] for item j."""
    item = packed.items[j]
    slope, first, count = item["slope"], item["first"], item["categories"]
    if item["family"] == LOGISTIC:
        logistic = logistic_parameters(packed, item)
        for t in range(len(theta)):
            out[0, t], out[1, t], _ = logistic_pair(*logistic, theta[t])
    elif item["family"] == GRADED:
        for k in range(count):
            graded = graded_parameters(item, packed.categories[first + k])
            for t in range(len(theta)):
                out[k, t] = graded_terms(*graded, theta[t])[0]
    else:
        for t in range(len(theta)):
            modal = packed.categories[modal_row(packed, item, theta[t])]
            for k in range(count):
                out[k, t] = log_odds(slope, packed.categories[first + k], modal, theta[t])
        for k in range(count):
            for t in range(len(theta)):
                out[k, t] = decay(out[k, t])
        for t in range(len(theta)):
            total = 0.0
            for k in range(count):
                total += out[k, t]
            for k in range(count):
                out[k, t] /= total


@inlined
def block_log_probabilities(packed: Packed, j: int, theta: Floats, out: Floats) -> None:
    """Fill out[category, θ] for item j."""
    item = packed.items[j]
    slope, first, count = item["slope"], item["first"], item["categories"]
    if item["family"] == LOGISTIC:
        for k in range(count):
            own, signed = packed.categories[first + k], signed_slope(item, k)
            b, shape = own["b"], (own["floor"], own["width"], own["headroom"])
            for t in range(len(theta)):
                out[k, t] = logistic_log(signed * (theta[t] - b), *shape)
    elif item["family"] == GRADED:
        for k in range(count):
            own = packed.categories[first + k]
            graded = slope, own["lower"], own["upper"], own["log_gap"]
            for t in range(len(theta)):
                out[k, t] = graded_log(*graded, theta[t])
    else:
        for t in range(len(theta)):
            mode = modal_row(packed, item, theta[t])
            modal = packed.categories[mode]
            log_total = math.log1p(modal_moments(packed, item, mode, theta[t])[0])
            for k in range(count):
                own = packed.categories[first + k]
                out[k, t] = log_odds(slope, own, modal, theta[t]) - log_total


@inlined
def block_information(packed: Packed, j: int, theta: Floats, out: Floats) -> None:
    """Fill out[θ] for item j."""
    item = packed.items[j]
    first = item["first"]
    if item["family"] == LOGISTIC:
        logistic = logistic_parameters(packed, item)
        for t in range(len(theta)):
            out[t] = logistic_pair(*logistic, theta[t])[2]
    elif item["family"] == GRADED:
        for t in range(len(theta)):
            out[t] = 0.0
        for k in range(item["categories"]):
            graded = graded_parameters(item, packed.categories[first + k])
            for t in range(len(theta)):
                p, score, _ = graded_terms(*graded, theta[t])
                out[t] += p * score * score
    else:
        for t in range(len(theta)):
            out[t] = modal_moments(packed, item, modal_row(packed, item, theta[t]), theta[t])[2]
