"""The global maximum of a response pattern's likelihood on a range.

With guessing or slipping the likelihood can have several modes, as narrow as the items are steep,
so no grid is safe. The range is halved until a bound on ℓ'' shows each piece to be concave,
monotone or too low to matter (branch and bound), and Newton's method does the rest.
"""

import numpy as np

from irtproof_numeric.estimation.patterns import Pattern, evaluate, greatest_curvature
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.models.packed import Packed

# Log-likelihoods this close, relative to 1 + their size, are equal as far as float64 can tell.
_ROUNDING = 2.0**-49
# Within the limits on inputs, fewer halvings than this make any piece flat to rounding.
_DEPTH = 128
_NEWTON_STEPS = 200

Point = tuple[float, float, float]  # θ, ℓ(θ), ℓ'(θ)


@kernel
def maximise(packed: Packed, pattern: Pattern, low: float, high: float) -> tuple[float, float]:
    """The likeliest θ in [low, high], the highest of equals, and its log-likelihood."""
    if not (pattern.may_rise and pattern.may_fall):
        end = low if pattern.may_fall else high
        return end, evaluate(packed, pattern, end)[0]
    left, right = _point(packed, pattern, low), _point(packed, pattern, high)
    # `seen` is the highest point so far, and `best` the highest that is a local maximum.
    seen = left if left[1] > right[1] else right
    best = (low, left[1] if left[2] <= 0 else -np.inf)
    if right[2] >= 0:
        best = _better(best, (high, right[1]))
    # Pieces are taken from left to right; this holds the right ends of those still to come.
    ends = np.empty((_DEPTH, 3))
    waiting = 0
    while True:
        slack = _ROUNDING * (1 + abs(seen[1]))
        bend = 0.0
        if not pattern.concave:
            bend = max(0.0, greatest_curvature(packed, pattern, left[0], right[0]))
        if _ceiling(left, right, bend) >= seen[1] - slack:
            if _may_hide_a_mode(left, right, bend, slack):
                ends[waiting, 0], ends[waiting, 1], ends[waiting, 2] = right
                waiting += 1
                right = _point(packed, pattern, (left[0] + right[0]) / 2)
                seen = right if right[1] > seen[1] else seen
                continue
            if left[2] > 0 >= right[2]:
                mode = _climb(packed, pattern, left, right)
                seen = mode if mode[1] > seen[1] else seen
                best = _better(best, (mode[0], mode[1]))
        if not waiting:
            break
        waiting -= 1
        left, right = right, (ends[waiting, 0], ends[waiting, 1], ends[waiting, 2])
    # On a plateau, rounding can leave the highest point without a change of sign beside it.
    return best if best[1] >= seen[1] - 2 * slack else (seen[0], seen[1])


@formula
def _point(packed: Packed, pattern: Pattern, theta: float) -> Point:
    value, score, _ = evaluate(packed, pattern, theta)
    return theta, value, score


@formula
def _better(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    if abs(first[1] - second[1]) <= _ROUNDING * (1 + abs(second[1])):
        return first if first[0] > second[0] else second
    return first if first[1] > second[1] else second


@formula
def _ceiling(left: Point, right: Point, bend: float) -> float:
    """An upper bound on ℓ between two points, from a parabola through each with ℓ'' = bend."""
    width = right[0] - left[0]
    gap = right[1] - left[1] - width * (right[2] - bend * width / 2)
    crossing = gap / (left[2] - right[2] + bend * width)
    ahead = min(crossing, width) if crossing > 0 else 0.0
    back = width - ahead
    from_left = left[1] + ahead * (left[2] + bend * ahead / 2)
    from_right = right[1] - back * (right[2] - bend * back / 2)
    return max(max(left[1], right[1]), max(from_left, from_right))


@formula
def _may_hide_a_mode(left: Point, right: Point, bend: float, slack: float) -> bool:
    """Whether ℓ between two points is neither concave to within rounding nor surely monotone."""
    width = right[0] - left[0]
    divisible = left[0] < (left[0] + right[0]) / 2 < right[0]
    monotone = left[2] + bend * width < 0 or right[2] - bend * width > 0
    return divisible and not monotone and bend * width * width > slack


@formula
def _climb(packed: Packed, pattern: Pattern, left: Point, right: Point) -> Point:
    """The root of ℓ' between two points, by Newton's method while its steps keep halving."""
    low, high = left[0], right[0]
    last_step = high - low
    following = min(high, low + last_step * left[2] / (left[2] - right[2]))
    for _ in range(_NEWTON_STEPS):
        theta = following
        value, score, curvature = evaluate(packed, pattern, theta)
        if score == 0:
            break
        low, high = (theta, high) if score > 0 else (low, theta)
        step = -score / curvature
        following = theta + step
        if low <= following <= high and abs(step) * max(pattern.steepness, 1.0) < 1e-9:
            return following, value + score * step / 2, 0.0
        if not (low < following < high and abs(step) < last_step / 2):
            following = (low + high) / 2
        if not low < following < high:
            break
        last_step = abs(following - theta)
    return theta, value, 0.0
