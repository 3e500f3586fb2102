"""The traits of a generated model's item, measured on a grid that follows its curves."""

import math
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.generated import call, pointer
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.custom_loops import TERMS

LOG, P, SCORE, CURVATURE = range(4)
_MARGIN = 1.05  # for what lies between the grid's points

_FAR = np.geomspace(8, 1e6, 30)[1:]
_START = np.concatenate([-_FAR[::-1], np.linspace(-8, 8, 65), _FAR])
_MOST_POINTS, _DEPTH = 20_000, 36
_MISFIT = 0.01  # of the trapezoid rule over one cell, relative
_NOISE = 1e-9
_UNDERFLOW = -745.0
_NEAR, _CANCELLED = 100.0, 1e-13
_LIKELY = 0.01
_KINK = 1e-3  # a jump in the score, relative to the steepness
_LEAST_INFORMATION = 1e-250


@kernel
def measure(code: int, values: Floats, rows: Floats) -> tuple[Any, ...]:
    """Steepness, curvature, cumulative curvature, the most informative θ, concave and unimodal.

    A log P may steepen without end as P vanishes. The first two are then taken where P ≥ 0.01, and
    the last result, `everywhere`, is false. `rows` gets each category's direction and peaks.
    """
    theta, terms = _grid(code, values, len(rows), math.inf, 0.0)
    if len(theta) >= _MOST_POINTS:  # the tails cancel to noise, or never settle
        theta, terms = _grid(code, values, len(rows), _NEAR, _CANCELLED)
    if len(theta) >= _MOST_POINTS:
        raise ArithmeticError
    steepness = curvature = steepest = sharpest = cumulative = centre = most = 0.0
    for t in range(len(theta)):
        second = information = growth = bending = 0.0
        for k in range(len(rows)):
            p, score, own = terms[t, k, P], terms[t, k, SCORE], terms[t, k, CURVATURE]
            second += p * score * score + p * own
            information += p * score * score
            growth += p * score * (score * score + 2 * own)
            bending += p * max(-own, 0.0)
            cumulative, curvature = max(cumulative, abs(second)), max(curvature, bending)
            steepest, sharpest = max(steepest, abs(score)), max(sharpest, -own)
            if p >= _LIKELY:
                steepness = max(steepness, abs(score), 2 * math.sqrt(abs(own)))
                curvature = max(curvature, -own)
        if information > _LEAST_INFORMATION:
            steepest = max(steepest, abs(growth) / information / 2)
        if information > most:
            most, centre = information, theta[t]
    concave = unimodal = smooth = True
    for k in range(len(rows)):
        has_risen = has_fallen = False
        bend = terms[:, k, CURVATURE].copy()
        for t in range(len(theta)):
            score = terms[t, k, SCORE]
            turns_up = has_fallen and score > 0
            has_risen, has_fallen = has_risen or score > 0, has_fallen or score < 0
            unimodal, concave = unimodal and not turns_up, concave and bend[t] <= 0
            jump = _jump(theta, terms[:, k], t) if t else 0.0
            if abs(jump) > _KINK * steepness and (terms[t, k, P] > _NOISE or turns_up):
                smooth = False
                if jump > 0:  # no curvature bounds a kink, so it counts as a very sharp bend
                    bend[t] = steepness**2 / _KINK
        rows[k, 0] = int(has_risen) - int(has_fallen)
        rows[k, 1], rows[k, 2], rows[k, 3] = _peaks(theta, bend, steepness)
    # Unless an end category is monotone, the information may touch 0 between the grid's points.
    everywhere = steepest <= 2 * steepness and sharpest <= 4 * curvature and rows[0, 0] != 0
    everywhere, concave = everywhere and smooth, concave and unimodal and smooth
    if everywhere:
        steepness, curvature = max(steepness, steepest), max(curvature, sharpest)
    bounds = _MARGIN * steepness, _MARGIN * curvature, _MARGIN * cumulative if smooth else 1e300
    return *bounds, centre, concave, unimodal, everywhere


@inlined
def _grid(
    code: int, values: Floats, categories: int, reach: float, error: float
) -> tuple[Floats, Floats]:
    """Rising θ, and [θ, category, term]. Points still to come wait at the far end of both.

    It is refined for |θ| up to `reach`, and takes each P to be uncertain by `error`.
    """
    size = _MOST_POINTS + len(_START) + 2 * _DEPTH
    theta, terms = np.empty(size), np.empty((size, categories, 4))
    done, own = 0, pointer(values, 0)
    for point in _START:
        top = size
        while True:
            top -= 1
            theta[top] = point
            for k in range(categories):
                found = call(code, TERMS, own, k, point, point, own, own, 0)
                for term in range(4):
                    terms[top, k, term] = found[term]
            while top < size and (
                not 0 < done < _MOST_POINTS
                or theta[top] - theta[done - 1] < 2.0**-_DEPTH * (1e3 + abs(theta[top]))
                or abs(theta[top]) > reach
                or _follows(terms, done - 1, top, theta[top] - theta[done - 1], error)
            ):
                theta[done] = theta[top]
                for k in range(categories):
                    for term in range(4):
                        terms[done, k, term] = terms[top, k, term]
                done, top = done + 1, top + 1
            if top == size:
                break
            point = (theta[done - 1] + theta[top]) / 2
    return theta[:done], terms[:done]


@inlined
def _follows(terms: Floats, left: int, right: int, width: float, error: float) -> bool:
    """Whether each score adds up to the change in log P, and each curvature to the score's."""
    for k in range(terms.shape[1]):
        if max(terms[left, k, LOG], terms[right, k, LOG]) > _UNDERFLOW:
            blur = _NOISE + error / max(terms[left, k, P], terms[right, k, P], 1e-300)
            for term, slope, noise in ((LOG, SCORE, blur), (SCORE, CURVATURE, blur / width)):
                start, end = terms[left, k, slope], terms[right, k, slope]
                misfit = terms[right, k, term] - terms[left, k, term] - width * (start + end) / 2
                if abs(misfit) > _MISFIT * width * max(abs(start), abs(end)) + noise:
                    return False
    return True


@inlined
def _jump(theta: Floats, terms: Floats, t: int) -> float:
    """The change in the score up to point t, if the curvature cannot account for it."""
    change, width = terms[t, SCORE] - terms[t - 1, SCORE], theta[t] - theta[t - 1]
    most = 2 * width * max(abs(terms[t, CURVATURE]), abs(terms[t - 1, CURVATURE]))
    return change if abs(change) > most and terms[t, LOG] > _UNDERFLOW else 0.0


@inlined
def _peaks(theta: Floats, bend: Floats, steepness: float) -> tuple[float, float, float]:
    """The span of the local maxima, and a bound on the highest from its neighbours' slopes."""
    first, last, highest = math.inf, -math.inf, -math.inf
    for t in range(1, len(theta) - 1):
        rise, fall = bend[t] - bend[t - 1], bend[t] - bend[t + 1]
        if min(rise, fall) >= 0 and max(rise, fall) > _NOISE * (steepness**2 + abs(bend[t])):
            ratio = (theta[t + 1] - theta[t]) / (theta[t] - theta[t - 1])
            ratio = min(max(ratio, 0.25), 4.0)  # the cells beside a kink differ without limit
            first, last = min(first, theta[t - 1]), theta[t + 1]
            highest = max(highest, bend[t] + max(rise * ratio, fall / ratio))
    return first, last, highest
