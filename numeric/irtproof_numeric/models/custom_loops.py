"""The loops that are compiled around each model's generated code, so that they vectorise."""

import math
from functools import cache
from typing import Any

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.generated import compiled
from irtproof_numeric.jit.kernels import formula
from irtproof_numeric.jit.simd_math import add_in_any_order, log
from irtproof_numeric.models import jets
from irtproof_numeric.models.jets import Jet, Slopes, one_minus, slopes

TERMS, PROBABILITIES, LOGS, INFORMATION, TABLE, SUMS, GREATEST_CURVATURE = range(7)
# A category this likely is taken as 1 less the others, which have the digits.
_DOMINANT = 0.75

categories: Any = None  # the generated function takes its place


@cache
def address(source: str) -> int:
    return compiled(_entry, source, vars(jets) | {"math": math})


@formula
def _minor(every: tuple[Jet, ...]) -> tuple[Slopes, float, bool]:
    """The categories that are not dominant: their sum, their information, and if they are all."""
    total = first = second = information = 0.0
    are_all = True
    for k in range(len(every)):
        x = every[k]
        part = slopes(x) if x[0] <= _DOMINANT else (0.0, 0.0, 0.0)
        total, first, second = total + part[0], first + part[1], second + part[2]
        information, are_all = information + part[1] * x[3], are_all & (x[0] <= _DOMINANT)
    return (total, first, second), information, are_all


@formula
def _terms(x: Jet, minor: Slopes) -> tuple[float, float, float, float]:
    """log P, P, score and curvature."""
    outside = x[2]
    if x[0] > _DOMINANT:
        x = one_minus(minor)
        outside = (1.0 - x[0]) - minor[0]
    return log(max(x[1], 5e-324)) + outside, x[0], x[3], x[4]


@formula
def _chosen(every: tuple[Jet, ...], category: float) -> Jet:
    own = every[0]
    for k in range(len(every)):
        own = every[k] if k == category else own
    return own


@formula
def _answer(every: tuple[Jet, ...], category: float) -> tuple[float, float, float, float]:
    return _terms(_chosen(every, category), _minor(every)[0])


@formula
def _put_probabilities(every: tuple[Jet, ...], out: Floats, at: int, step: int) -> None:
    for k in range(len(every)):
        out[at + k * step] = min(every[k][0], 1.0)


@formula
def _put_logs(every: tuple[Jet, ...], out: Floats, at: int, step: int) -> None:
    minor = _minor(every)[0]
    for k in range(len(every)):
        out[at + k * step] = _terms(every[k], minor)[0]


@formula
def _information(every: tuple[Jet, ...]) -> float:
    (total, slope, _), information, are_all = _minor(every)
    return information if are_all else information + slope * slope / (1 - total)


def _entry(
    job: int,
    values: Floats,
    count: int,
    low: float,
    high: float,
    theta: Floats,
    out: Floats,
    step: int,
) -> tuple[float, float, float, float]:
    """TERMS is of category `count` at `low`. The next three fill out[k step + t] for `count` θ.

    TABLE fills out[item, k] at `low` for `count` items, whose parameters are in rows of `step`.

    The last two add up `count` answers, at `low` or up to `high`. Their parameters are in such rows
    too, and so is `theta`: each answer's category, or −1 for padding, and then its peaks.
    """
    if job == TERMS:
        return _answer(categories(low, values, 0, 1), count)
    value = score = curvature = 0.0
    if job == PROBABILITIES:
        for t in range(count):
            _put_probabilities(categories(theta[t], values, 0, 1), out, t, step)
    elif job == LOGS:
        for t in range(count):
            _put_logs(categories(theta[t], values, 0, 1), out, t, step)
    elif job == INFORMATION:
        for t in range(count):
            out[t] = _information(categories(theta[t], values, 0, 1))
    elif job == TABLE:
        for j in range(count):
            every = categories(low, values, j, step)
            _put_probabilities(every, out, j * len(every), 1)
    elif job == SUMS:
        for i in range(count):
            terms = _answer(categories(low, values, i, step), theta[i])
            terms = terms if theta[i] >= 0 else (0.0, 0.0, 0.0, 0.0)
            value, score = add_in_any_order(value, terms[0]), add_in_any_order(score, terms[2])
            curvature = add_in_any_order(curvature, terms[3])
    else:
        for i in range(count):
            start, end, peak = theta[step + i], theta[2 * step + i], theta[3 * step + i]
            most = peak if (low < end) & (start < high) else -math.inf
            most = max(most, _chosen(categories(low, values, i, step), theta[i])[4])
            most = max(most, _chosen(categories(high, values, i, step), theta[i])[4])
            curvature = add_in_any_order(curvature, most if theta[i] >= 0 else 0.0)
    return value, 0.0, score, curvature
