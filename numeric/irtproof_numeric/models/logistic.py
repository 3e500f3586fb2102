"""1PL to 4PL items. Either category's P is a logistic factor: floor + width σ(z), z = ±s(θ − b).

`rising` is σ(z) and `falling` is σ(−z). Nothing is computed as 1 − P.
"""

import math
from dataclasses import replace

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.items import LogisticItem
from irtproof_numeric.jit.generated import pointer
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.jit.simd_math import log, sigmoids
from irtproof_numeric.models.packed import Packing, Record, Records, Traits

# `signed` is ±s, and 1 − P = headroom + width σ(−z). d² log P/dz² is greatest at z = `peak_at`.
FIELDS = "signed", "b", "floor", "width", "headroom", "peak_at", "peak"
SLOPE, B, FLOOR, WIDTH, HEADROOM, PEAK_AT, PEAK = range(len(FIELDS))  # rows of a table of factors

_LIFT = 2.0**900
# Below this a probability is too close to underflow to divide by.
_TINY = 1e-300


def _pack(item: LogisticItem) -> Packing:
    s, b, c, d = float(item.D) * float(item.a), float(item.b), float(item.c), float(item.d)
    up, bend, logits = math.copysign(1, s), s * s / 4, (abs(s), abs(s * b))
    concave = c == 0 and d == 1
    return Traits(s, abs(s), bend, bend, *logits, concave, unimodal=True, low=c, high=d), [
        (-up, -s, b, 1 - d, d - c, c, *_curvature_peak(1 - d, d - c)),
        (up, s, b, c, d - c, 1 - d, *_curvature_peak(c, d - c)),
    ]


PACKERS = {LogisticItem: _pack}


def without_asymptotes(item: LogisticItem) -> LogisticItem:
    return replace(item, c=0, d=1)


def _curvature_peak(floor: float, width: float) -> tuple[float, float]:
    """Where log(floor + width σ(z)) is most convex, and its second derivative there.

    With e^2k = 1 + width/floor and y = −z − k, that derivative is sinh y sinh k/(cosh y + cosh k)²,
    which is stationary where cosh² y − cosh y cosh k = 2.
    """
    if floor == 0:
        return -math.inf, 0.0
    k = math.log1p(width / floor) / 2 if floor > 1e-300 else -math.log(floor / (floor + width)) / 2
    y = math.acosh((math.cosh(k) + math.hypot(math.cosh(k), math.sqrt(8))) / 2)
    total = math.cosh(y) + math.cosh(k)
    return -y - k, (math.sinh(y) / total) * (math.sinh(k) / total)


@formula
def _pair(
    slope: float, b: float, c: float, width: float, headroom: float, theta: float
) -> tuple[float, float, float]:
    """Q, P and the information s² σ(z) σ(−z) (P − c)/P (d − P)/Q; `headroom` is 1 − d."""
    rising, falling = sigmoids(slope * (theta - b))
    p, p_share = _above_floor(c, width * rising)
    q, q_share = _above_floor(headroom, width * falling)
    return q, p, (slope * rising * q_share) * (slope * falling * p_share)


@formula
def _above_floor(floor: float, part: float) -> tuple[float, float]:
    """floor + part, and the part's share of that."""
    total = floor + part
    return total, (part / total if floor > 0 else 1.0)


@formula
def factor_terms(slope: float, z: float, floor: float, width: float) -> tuple[float, float, float]:
    """P, and the first two derivatives of log P in θ."""
    rising, falling = sigmoids(z)
    p, share = _above_floor(floor, width * rising)
    floor_share = floor / p if floor > 0 else 0.0
    score = slope * share * falling
    return p, score, score * slope * (falling * floor_share - rising)


@formula
def log_factor(z: float, floor: float, width: float, headroom: float) -> float:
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
    return log(p) + outside


@formula
def factor_ratio(slope: float, b: float, floor: float, start: float, end: float) -> float:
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
    return math.copysign(abs(step) + log_factor(-high, 0.0, 1.0, 0.0), step)


@formula
def factor_curvature(factors: Floats, i: int, low: float, high: float) -> float:
    """The most that (log P)'' is on a range: at its one local maximum, or else at an end."""
    slope, floor, width = factors[SLOPE, i], factors[FLOOR, i], factors[WIDTH, i]
    z_low, z_high = slope * (low - factors[B, i]), slope * (high - factors[B, i])
    at_low = factor_terms(slope, z_low, floor, width)[2]
    at_high = factor_terms(slope, z_high, floor, width)[2]
    peak_at, peak = factors[PEAK_AT, i], slope * slope * factors[PEAK, i]
    return float(peak if (z_low < peak_at) != (z_high < peak_at) else max(at_low, at_high))


@formula
def append_factor(factors: Floats, count: int, fields: tuple[float, ...]) -> int:
    for field in range(len(fields)):
        factors[field, count] = fields[field]
    return count + 1


@formula
def add_factors(rows: Records, item: Record, k: int, out: Floats, count: int) -> tuple[int, float]:
    own = rows[item.first + k]
    fields = own.signed, own.b, own.floor, own.width, own.headroom, own.peak_at, own.peak
    return append_factor(out, count, fields), 0.0


@formula
def terms(rows: Records, item: Record, k: int, theta: float) -> tuple[float, float, float, float]:
    own = rows[item.first + k]
    z, floor, scale = own.signed * (theta - own.b), own.floor, 1.0
    log_p = log_factor(z, floor, own.width, own.headroom)
    if z < -700 and floor > 0:  # σ(z) is e^z, and may underflow while its ratio to c does not
        z, floor, scale = z + math.log(_LIFT), floor * _LIFT, 1 / _LIFT
    p, score, curvature = factor_terms(own.signed, z, floor, own.width)
    return log_p, p * scale, score, curvature


@formula
def log_ratio(rows: Records, item: Record, k: int, start: float, end: float) -> float:
    own = rows[item.first + k]
    return factor_ratio(own.signed, own.b, own.floor / own.width, start, end)


@formula
def probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    right = rows[item.first + 1]
    parameters = right.signed, right.b, right.floor, right.width, right.headroom
    for t in range(len(theta)):
        out[0, t], out[1, t], _ = _pair(*parameters, theta[t])


@formula
def log_probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    for k in range(item.categories):
        own = rows[item.first + k]
        slope, b, shape = own.signed, own.b, (own.floor, own.width, own.headroom)
        for t in range(len(theta)):
            out[k, t] = log_factor(slope * (theta[t] - b), *shape)


@formula
def information(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    right = rows[item.first + 1]
    parameters = right.signed, right.b, right.floor, right.width, right.headroom
    for t in range(len(theta)):
        out[t] = _pair(*parameters, theta[t])[2]


def table_columns(items: Records, rows: Records) -> list[Floats]:
    return [rows[name][1::2] for name in FIELDS[:PEAK_AT]]


@kernel
def fill_table(columns: Floats, theta: Floats, out: Floats) -> None:
    slope, b, floor, width, headroom = columns[0], columns[1], columns[2], columns[3], columns[4]
    cells = out.shape[1] * out.shape[2]
    for t in range(len(theta)):
        point, rest = theta[t], pointer(out, t * cells)
        for j in range(min(len(slope), (out.size - t * cells) // 2)):
            q, p, _ = _pair(slope[j], b[j], floor[j], width[j], headroom[j], point)
            rest[2 * j], rest[2 * j + 1] = q, p
