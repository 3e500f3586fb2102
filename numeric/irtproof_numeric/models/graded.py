"""Graded items. σ(z_k) − σ(z_{k+1}) is the product σ(s(θ − lower)) σ(−s(θ − upper)) gap."""

import math

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.items import GradedItem
from irtproof_numeric.jit.generated import pointer
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.jit.simd_math import log_sigmoids, sigmoids
from irtproof_numeric.models.logistic import append_factor, factor_ratio
from irtproof_numeric.models.packed import Packing, Record, Records, Traits

FIELDS = "lower", "upper", "gap", "log_gap"  # an end category has one infinite threshold


def _pack(item: GradedItem) -> Packing:
    s, b = float(item.D) * float(item.a), [*map(float, item.b)]
    end, up = math.copysign(math.inf, s), math.copysign(1, s)
    rows: list[tuple[float, ...]] = []
    for lower, upper in zip([-end, *b], [*b, end], strict=True):
        distance = max(s * (upper - lower), math.ulp(0))
        gap = -math.expm1(-distance)
        log_gap = math.log(gap) if gap < 0.5 else math.log1p(-math.exp(-distance))
        rows.append((up * ((upper == end) - (lower == -end)), lower, upper, gap, log_gap))
    bend, logits = s * s / 4, (abs(s), abs(s) * max(map(abs, b)))  # `bend` is one factor's
    return Traits(s, abs(s), 2 * bend, bend, *logits, concave=True, unimodal=True), rows


PACKERS = {GradedItem: _pack}


@formula
def _terms(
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


@formula
def add_factors(rows: Records, item: Record, k: int, out: Floats, count: int) -> tuple[int, float]:
    own = rows[item.first + k]
    for slope, b in ((item.slope, own.lower), (-item.slope, own.upper)):
        if math.isfinite(b):
            count = append_factor(out, count, (slope, b, 0.0, 1.0, 0.0, -math.inf, 0.0))
    return count, own.log_gap


@formula
def terms(rows: Records, item: Record, k: int, theta: float) -> tuple[float, float, float, float]:
    own = rows[item.first + k]
    p, score, curvature = _terms(item.slope, own.lower, own.upper, own.gap, theta)
    past_lower = log_sigmoids(item.slope * (theta - own.lower))[0] + own.log_gap
    return past_lower + log_sigmoids(item.slope * (theta - own.upper))[1], p, score, curvature


@formula
def log_ratio(rows: Records, item: Record, k: int, start: float, end: float) -> float:
    own = rows[item.first + k]
    past_lower = factor_ratio(item.slope, own.lower, 0.0, start, end)
    return past_lower + factor_ratio(-item.slope, own.upper, 0.0, start, end)


@formula
def probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    for k in range(item.categories):
        own = rows[item.first + k]
        parameters = item.slope, own.lower, own.upper, own.gap
        for t in range(len(theta)):
            out[k, t] = _terms(*parameters, theta[t])[0]


@formula
def log_probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    """Each threshold is evaluated once, for the categories on both sides of it."""
    for t in range(len(theta)):
        out[0, t] = 0.0
    for k in range(item.categories - 1):
        above = rows[item.first + k + 1]
        slope, threshold, log_gap = item.slope, above.lower, above.log_gap
        for t in range(len(theta)):
            past, short = log_sigmoids(slope * (theta[t] - threshold))
            out[k, t], out[k + 1, t] = out[k, t] + short, past + log_gap


@formula
def information(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    for t in range(len(theta)):
        out[t] = 0.0
    for k in range(item.categories):
        own = rows[item.first + k]
        parameters = item.slope, own.lower, own.upper, own.gap
        for t in range(len(theta)):
            p, score, _ = _terms(*parameters, theta[t])
            out[t] += p * score * score


def table_columns(items: Records, rows: Records) -> list[Floats]:
    return [items["slope"].repeat(items["categories"]), rows["lower"], rows["upper"], rows["gap"]]


@kernel
def fill_table(columns: Floats, theta: Floats, out: Floats) -> None:
    slope, lower, upper, gap = columns[0], columns[1], columns[2], columns[3]
    cells = out.shape[1] * out.shape[2]
    for t in range(len(theta)):
        point, rest = theta[t], pointer(out, t * cells)
        for cell in range(min(len(slope), out.size - t * cells)):
            rest[cell] = _terms(slope[cell], lower[cell], upper[cell], gap[cell], point)[0]
