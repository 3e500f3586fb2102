"""The loops that are compiled around each model's generated code, so that they vectorise."""

import math
from functools import cache
from typing import Any

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.generated import compiled
from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.jit.simd_math import log
from irtproof_numeric.models import jets
from irtproof_numeric.models.jets import Jet, Slopes, one_minus, slopes

TERMS, PROBABILITIES, LOGS, INFORMATION = range(4)
# A category this likely is taken as 1 less the others, which have the digits.
_DOMINANT = 0.75

categories: Any = None  # the generated function takes its place


@cache
def address(source: str) -> int:
    return compiled(_entry, source, vars(jets) | {"math": math})


@inlined
def _minor(every: tuple[Jet, ...]) -> Slopes:
    """The sum of the categories that are not dominant."""
    total = first = second = 0.0
    for x in every:
        part = slopes(x) if x[0] <= _DOMINANT else (0.0, 0.0, 0.0)
        total, first, second = total + part[0], first + part[1], second + part[2]
    return total, first, second


@inlined
def _terms(x: Jet, minor: Slopes) -> tuple[float, float, float, float]:
    """log P, P, score and curvature."""
    outside = x[2]
    if x[0] > _DOMINANT:
        x = one_minus(minor)
        outside = (1.0 - x[0]) - minor[0]
    return log(max(x[1], 5e-324)) + outside, min(x[0], 1.0), x[3], x[4]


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
    """TERMS is of category `count` at `low`. The others fill out[k step + t] for `count` θ."""
    if job == TERMS:
        every = categories(low, values, 0, 1)
        return _terms(every[count], _minor(every))
    if job == PROBABILITIES:
        for t in range(count):
            every = categories(theta[t], values, 0, 1)
            for k in range(len(every)):
                out[k * step + t] = min(every[k][0], 1.0)
    elif job == LOGS:
        for t in range(count):
            every = categories(theta[t], values, 0, 1)
            minor = _minor(every)
            for k in range(len(every)):
                out[k * step + t] = _terms(every[k], minor)[0]
    else:
        for t in range(count):
            every = categories(theta[t], values, 0, 1)
            minor, total = _minor(every), 0.0
            for k in range(len(every)):
                _, p, score, _ = _terms(every[k], minor)
                total += p * score * score
            out[t] = total
    return 0.0, 0.0, 0.0, 0.0
