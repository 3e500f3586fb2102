"""The arithmetic that a generated kernel is written in: values with two derivatives in θ.

`Slopes` is a value and its derivatives. A `Jet` is a function that does not cross zero, with the
derivatives of its log, so that products and tails keep their digits. A `Curve` is the jets of F and
of 1 − F. `Signed` is for the rest: it cannot overflow, but it is accurate only in absolute terms.
"""

import math
from typing import TypeAlias

from irtproof_numeric.jit.kernels import formula
from irtproof_numeric.jit.simd_math import exp, log, multiply_add, sigmoids

Slopes: TypeAlias = tuple[float, float, float]
Jet: TypeAlias = tuple[float, float, float, float, float]  # m eⁿ, m, n, score, curvature
Curve: TypeAlias = tuple[Jet, Jet]
Signed: TypeAlias = tuple[float, float, float, float, float]  # slopes and Σ|terms|, over eⁿ; n

_GREATEST_LOG = 322.0  # values stop growing near 1e140, where a score's square is still finite
_LEAST = 1e-300
_ROUNDING = 2.0**-53
_EXCESS_TERMS = tuple(1 / math.factorial(n) for n in range(17, 1, -1))
# (x + 4) (φ(x)/Φ(−x) − x) for x ≥ 0, as a polynomial in (x − 4)/(x + 4): a Chebyshev fit.
_HAZARD_TERMS = (
    -3.906712794310636e-08, 1.209274184868332e-07, 2.840160050183106e-07,
    -1.3026750439201688e-06, -6.640976043462985e-07, 7.4640757385295685e-06,
    -1.9553370985467444e-06, -3.1005834017188576e-05, 2.5961055712593045e-05,
    0.00010437477736264307, -0.00015051197964762952, -0.0002890349979196068,
    0.0006655572509958936, 0.000594767978623314, -0.002485806198291345,
    -0.0003735657592803991, 0.007961413170405605, -0.004488592869381674,
    -0.02080045448331567, 0.03165652775107955, 0.033703667660857875,
    -0.13822449149106505, 0.06751792792265662, 0.40195670380644866,
    -1.1822045015192792, 1.804857155915768,
)  # fmt: skip


@formula
def constant(value: float) -> Jet:
    return value, value, 0.0, 0.0, 0.0


@formula
def exponential(z: Slopes) -> Jet:
    return rescaled((0.0, 1.0, z[0], z[1], z[2]))


@formula
def rescaled(x: Jet) -> Jet:
    """With the value taken afresh, after a product of which one factor may have overflowed."""
    return x[1] * exp(min(x[2], _GREATEST_LOG)), x[1], x[2], x[3], x[4]


@formula
def times(x: Jet, y: Jet) -> Jet:
    return x[0] * y[0], x[1] * y[1], x[2] + y[2], x[3] + y[3], x[4] + y[4]


@formula
def reciprocal(x: Jet) -> Jet:
    return rescaled((0.0, 1 / x[1], -x[2], -x[3], -x[4]))


@formula
def logarithm(x: Jet) -> Slopes:
    return log(max(abs(x[1]), 5e-324)) + x[2], x[3], x[4]


@formula
def power(x: Jet, p: float) -> Jet:
    y = exponential((p * logarithm(x)[0], p * x[3], p * x[4]))
    return times(constant(-1.0), y) if x[1] < 0 and p % 2 == 1 else y


@formula
def plus(x: Jet, y: Jet) -> Jet:
    if x[1] == 0 or (y[1] != 0 and y[2] > x[2]):
        x, y = y, x
    part = y[1] * exp(min(y[2] - x[2], 0.0))
    total = x[1] + part
    own, other = (x[1] / total, part / total) if total != 0 else (1.0, 0.0)
    spread = (own * (x[3] - y[3])) * (other * (x[3] - y[3]))
    return x[0] + y[0], total, x[2], own * x[3] + other * y[3], own * x[4] + other * y[4] + spread


@formula
def between(start: float, end: float, rise: float, curve: Curve) -> Jet:
    """start + rise F, which ends at `end`, as its lower asymptote plus what lies above that."""
    floor, x = (start, curve[0]) if rise >= 0 else (end, curve[1])
    x = times(constant(abs(rise)), x)
    total = floor + x[0]
    inverse = 1 / max(total, _LEAST)
    score = x[0] * inverse * x[3]
    curvature = x[0] * inverse * x[4] + score * x[3] * (floor * inverse)
    return x if floor == 0 else (total, total, 0.0, score, curvature)


@formula
def slopes(x: Jet) -> Slopes:
    return x[0], x[0] * x[3], x[0] * x[3] * x[3] + x[0] * x[4]


@formula
def one_minus(x: Slopes) -> Jet:
    rest = 1.0 - x[0]
    inverse = 1 / rest
    score = -x[1] * inverse
    return rest, rest, 0.0, score, -x[2] * inverse - score * score


@formula
def _through(x: Jet, z: Slopes) -> Jet:
    """From derivatives in z to derivatives in θ."""
    bend = x[4] * z[1] * z[1]
    return x[0], x[1], x[2], x[3] * z[1], bend + x[3] * z[2] if z[2] != 0 else bend


@formula
def logistic(z: Slopes) -> Curve:
    rising, falling = sigmoids(z[0])
    large, bend = rising if z[0] >= 0 else falling, -rising * falling
    return (
        _through((rising, large, min(z[0], 0.0), falling, bend), z),
        _through((falling, large, min(-z[0], 0.0), -rising, bend), z),
    )


@formula
def normal(z: Slopes) -> Curve:
    x = min(abs(z[0]), 1e140)
    inverse, excess = 1 / (x + 4), 0.0
    for term in _HAZARD_TERMS:
        excess = multiply_add(excess, (x - 4) * inverse, term)
    excess *= inverse
    hazard = x + excess
    score = -hazard if z[0] >= 0 else hazard
    tail = rescaled((0.0, 1 / (math.sqrt(math.tau) * hazard), -x * x / 2, score, -hazard * excess))
    body = one_minus((tail[0], tail[0] * score, tail[0] * hazard * x))
    tail, body = _through(tail, z), _through(body, z)
    return (body, tail) if z[0] >= 0 else (tail, body)


@formula
def _growth(u: float) -> tuple[float, float]:
    """(eᵘ − 1)/u for u ≤ log 2, and d² log(1 − e⁻ᵘ)/d(log u)²."""
    excess = 0.0
    for term in _EXCESS_TERMS:
        excess = multiply_add(excess, u, term)
    growth = 1 + u * excess
    return growth, u * (excess / growth - 1) / growth


@formula
def _with_complement(x: Jet, u: Jet) -> Curve:
    """The curve x = e⁻ᵘ."""
    growth, bend = _growth(min(u[0], 1.0))
    scale = growth * x[0]
    small = u[0] * scale, u[1] * scale, u[2], u[3] / growth, u[4] / growth + u[3] * u[3] * bend
    return x, small if x[0] > 0.5 else one_minus(slopes(x))


@formula
def decay(u: Jet) -> Curve:
    """e⁻ᵘ, for a positive u."""
    value, first, second = slopes(u)
    return _with_complement(exponential((-value, -first, -second)), u)


@formula
def raised(curve: Curve, p: float) -> Curve:
    """Fᵖ, for a positive p. Near 1, u = −log F is taken from 1 − F."""
    x, rest = curve
    value = -logarithm(x)[0]
    if x[0] > 0.5:
        growth, _ = _growth(value)
        scale = 1 / (growth * x[0])
        value, score = rest[0] * scale, rest[3] * growth
        curvature = (rest[4] - score * score * _growth(value)[1]) * growth
        u = value, rest[1] * scale, rest[2], score, curvature
    else:
        u = value, value, 0.0, -x[3] / value, -x[4] / value - (x[3] / value) ** 2
    return _with_complement(exponential((-p * value, p * x[3], p * x[4])), times(constant(p), u))


@formula
def both(first: Curve, second: Curve) -> Curve:
    """F G, whose complement is (1 − F) + F (1 − G)."""
    x = times(first[0], second[0])
    return x, plus(first[1], times(first[0], second[1])) if x[0] > 0.5 else one_minus(slopes(x))


@formula
def log_odds_ratio(first: Curve, second: Curve) -> Slopes:
    """Where rounding has swallowed it, its size is that of the rounding."""
    above, below = logarithm(times(first[0], second[1])), logarithm(times(first[1], second[0]))
    gap, noise = above[0] - below[0], _ROUNDING * abs(above[0])
    return gap if abs(gap) > noise else noise, above[1] - below[1], above[2] - below[2]


@formula
def difference(first: Curve, second: Curve, u: Slopes) -> Jet:
    """F − G = F (1 − G) (1 − e⁻ᵘ), where u is their log odds ratio."""
    sign = -1.0 if u[0] < 0 else 1.0
    x = times(first[1], second[0]) if u[0] < 0 else times(first[0], second[1])
    gap = decay(positive(signed((sign * u[0], sign * u[1], sign * u[2]))))[1]
    return times(times(constant(sign), x), gap)


@formula
def signed(x: Slopes) -> Signed:
    return x[0], x[1], x[2], abs(x[0]), 0.0


@formula
def signed_jet(x: Jet) -> Signed:
    return x[1], x[1] * x[3], x[1] * (x[3] * x[3] + x[4]), abs(x[1]), x[2]


@formula
def signed_plus(x: Signed, y: Signed) -> Signed:
    if x[3] == 0 or (y[3] != 0 and y[4] > x[4]):
        x, y = y, x
    scale = exp(min(y[4] - x[4], 0.0))
    return x[0] + scale * y[0], x[1] + scale * y[1], x[2] + scale * y[2], x[3] + scale * y[3], x[4]


@formula
def signed_times(x: Signed, y: Signed) -> Signed:
    second = x[2] * y[0] + 2 * x[1] * y[1] + x[0] * y[2]
    return x[0] * y[0], x[1] * y[0] + x[0] * y[1], second, x[3] * y[3], x[4] + y[4]


@formula
def signed_reciprocal(x: Signed) -> Signed:
    value, score = 1 / x[0], x[1] / x[0]
    return value, -score * value, (2 * score * score - x[2] * value) * value, abs(value), -x[4]


@formula
def unscaled(x: Signed) -> Slopes:
    scale = exp(min(x[4], _GREATEST_LOG))
    return x[0] * scale, x[1] * scale, x[2] * scale


@formula
def chain(f: Slopes, z: Slopes) -> Slopes:
    """f(z), from f and its derivatives at z."""
    return f[0], f[1] * z[1], f[2] * z[1] * z[1] + f[1] * z[2]


@formula
def positive(x: Signed) -> Jet:
    """A value that is lost in the rounding of its terms is held level there."""
    least = max(4 * _ROUNDING * x[3], _LEAST)
    if not x[0] > least:
        return rescaled((0.0, least, x[4], 0.0, 0.0))
    score = x[1] / x[0]
    curvature = x[2] / x[0] - score * score
    return rescaled((0.0, x[0], x[4], score, curvature if abs(curvature) < math.inf else 0.0))
