"""The traits of a generated model's item, measured on a grid that follows its curves."""

import math

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.generated import call, pointer
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.custom_loops import TERMS

LOG, P, SCORE, CURVATURE = range(4)
MARGIN = 1.05  # for what lies between the grid's points

_FAR = np.geomspace(8, 1e6, 30)[1:]
_START = np.concatenate([-_FAR[::-1], np.linspace(-8, 8, 65), _FAR])
_MOST_POINTS, _DEPTH = 20_000, 36
_MISFIT = 0.01  # of the trapezoid rule over one cell, relative
_NOISE = 1e-9
_UNDERFLOW = -745.0
_LIKELY = 0.01


@kernel
def measure(
    code: int, values: Floats, rows: Floats
) -> tuple[float, float, float, float, bool, bool]:
    """Steepness, curvature, cumulative curvature, the most informative θ, concave and unimodal.

    `rows` gets each category's direction and peaks. A log P may steepen without end as P vanishes,
    so steepness and curvature are taken where P ≥ 0.01.
    """
    theta, terms = _grid(code, values, len(rows))
    steepness = curvature = cumulative = centre = most = 0.0
    for t in range(len(theta)):
        second = information = 0.0
        for k in range(len(rows)):
            p, score, bend = terms[t, k, P], terms[t, k, SCORE], terms[t, k, CURVATURE]
            second += p * score * score + p * bend
            information += p * score * score
            cumulative = max(cumulative, abs(second))
            if p >= _LIKELY:
                steepness = max(steepness, abs(score), 2 * math.sqrt(abs(bend)))
                curvature = max(curvature, -bend)
        if information > most:
            most, centre = information, theta[t]
    concave = unimodal = True
    for k in range(len(rows)):
        has_risen = has_fallen = False
        for t in range(len(theta)):
            score = terms[t, k, SCORE]
            unimodal &= not (has_fallen and score > 0)
            has_risen, has_fallen = has_risen or score > 0, has_fallen or score < 0
            concave &= terms[t, k, CURVATURE] <= 0
        rows[k, 0] = int(has_risen) - int(has_fallen)
        rows[k, 1], rows[k, 2], rows[k, 3] = _peaks(theta, terms[:, k, CURVATURE], steepness)
    return steepness, MARGIN * curvature, MARGIN * cumulative, centre, concave, unimodal


@inlined
def _grid(code: int, values: Floats, categories: int) -> tuple[Floats, Floats]:
    """Rising θ, and [θ, category, term]. Points still to come wait at the far end of both."""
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
                or _follows(terms, done - 1, top, theta[top] - theta[done - 1])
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
def _follows(terms: Floats, left: int, right: int, width: float) -> bool:
    """Whether each score adds up to the change in log P, and each curvature to the score's."""
    for k in range(terms.shape[1]):
        if max(terms[left, k, LOG], terms[right, k, LOG]) > _UNDERFLOW:
            for term, slope, noise in ((LOG, SCORE, _NOISE), (SCORE, CURVATURE, _NOISE / width)):
                start, end = terms[left, k, slope], terms[right, k, slope]
                misfit = terms[right, k, term] - terms[left, k, term] - width * (start + end) / 2
                if abs(misfit) > _MISFIT * width * max(abs(start), abs(end)) + noise:
                    return False
    return True


@inlined
def _peaks(theta: Floats, bend: Floats, steepness: float) -> tuple[float, float, float]:
    """The span of the local maxima, and a bound on the highest from its neighbours' slopes."""
    first, last, highest = math.inf, -math.inf, -math.inf
    for t in range(1, len(theta) - 1):
        rise, fall = bend[t] - bend[t - 1], bend[t] - bend[t + 1]
        if min(rise, fall) >= 0 and max(rise, fall) > _NOISE * (steepness**2 + abs(bend[t])):
            ratio = (theta[t + 1] - theta[t]) / (theta[t] - theta[t - 1])
            first, last = min(first, theta[t - 1]), theta[t + 1]
            highest = max(highest, bend[t] + max(rise * ratio, fall / ratio))
    return first, last, highest
