"""The distribution of the summed score, by the recursion of Lord & Wingersky (1984).

Each item multiplies the score's generating polynomial by its own. Eight θ go through at once, one
in each SIMD lane, and items are first multiplied in small groups so that the long polynomial is
passed over less often. Every term is positive, so both tails keep their relative precision.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.curves import THREAD_WORTH, probability_filler
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.jit.generated import pointer
from irtproof_numeric.jit.kernels import by_rows, formula, in_threads, kernel
from irtproof_numeric.jit.simd import LANES, add_product, load, store, zero, zero_rows
from irtproof_numeric.models.dispatch import pack

_GROUP_DEGREE = 16
_ROWS_AT_ONCE = 4
# Probabilities are carried times _SCALE, which keeps them clear of slow subnormal arithmetic.
# Scores are dropped once they are too unlikely to add up to the smallest normal number.
_SCALE = 2.0**1000
_NEGLIGIBLE = 2.0**-50
# Item probabilities are computed this many at a time, to stay in the cache.
_CHUNK = 32_768


def score_distribution(bank: Bank, theta: ArrayLike) -> Floats:
    """P(S = s | θ) as [theta, score]."""
    bank.require_test_length()
    fill, points = probability_filler(bank), as_floats(theta)
    counts = pack(bank).items["categories"].copy()
    out = np.empty((len(points), bank.max_score + 1))
    step = LANES * max(4, _CHUNK // (LANES * len(bank) * bank.max_categories))

    def work(start: int, stop: int) -> None:
        scratch = np.empty((min(step, stop - start), len(bank), bank.max_categories))
        for first in range(start, stop, step):
            last = min(first + step, stop)
            p = scratch[: last - first]
            fill(points[first:last], p)
            _convolve(counts, p, out[first:last])

    in_threads(work, len(points), grain=_grain(out.shape[1]))
    return out


def summed_distribution(probabilities: ArrayLike) -> Floats:
    """The score distribution [row, score] from category probabilities [row, item, category]."""
    p = as_floats(probabilities)
    rows, items, categories = p.shape
    counts = np.full(items, categories, dtype=np.int64)
    out = np.empty((rows, items * (categories - 1) + 1))
    by_rows(partial(_convolve, counts), p, out, grain=_grain(out.shape[1]))
    return out


def score_tails(bank: Bank, theta: ArrayLike) -> tuple[Floats, Floats]:
    """P(S ≤ s | θ) and P(S ≥ s | θ), each [theta, score] and summed from its own end."""
    lower = score_distribution(bank, theta)
    upper = np.empty_like(lower)
    lower[:, ::-1].cumsum(axis=1, out=upper[:, ::-1])
    lower.cumsum(axis=1, out=lower)
    return np.minimum(lower, 1.0, out=lower), np.minimum(upper, 1.0, out=upper)


def _grain(scores: int) -> int:
    return max(LANES, THREAD_WORTH // (10 * scores + scores**2 // 50))


@kernel
def _convolve(counts: Integers, p: Floats, out: Floats) -> None:
    # A polynomial's constant term is in row `origin`, with zeros before it and after the last.
    origin = _GROUP_DEGREE + p.shape[2] + _ROWS_AT_ONCE
    item = zero_rows(p.size // max(len(p), 1))
    group, total = zero_rows(2 * origin), zero_rows(origin + out.shape[1])
    for first in range(0, len(p), LANES):
        used = min(LANES, len(p) - first)
        for lane in range(LANES):
            own = pointer(p, (first + min(lane, used - 1)) * len(item))
            for cell in range(len(item)):
                item[cell, lane] = own[cell]
        _set_constant(total, origin, _SCALE)
        low = high = origin
        j = 0
        while j < len(counts):
            _set_constant(group, origin, 1.0)
            degree = 0
            while j < len(counts) and degree < _GROUP_DEGREE:
                degree += counts[j] - 1
                _multiply(group, origin, origin + degree, item, j * p.shape[2], counts[j])
                j += 1
            high += degree
            _multiply(total, low, high, group, origin, degree + 1)
            while low < high and _dropped(total, low):
                low += 1
            while low < high and _dropped(total, high):
                high -= 1
        for lane in range(used):
            for score in range(out.shape[1]):
                scaled = total[origin + score, lane]
                out[first + lane, score] = (scaled if scaled > _NEGLIGIBLE else 0.0) * (1 / _SCALE)


@formula
def _set_constant(polynomial: Floats, origin: int, value: float) -> None:
    for row in range(origin, len(polynomial)):
        store(polynomial, row, zero())
    for lane in range(LANES):
        polynomial[origin, lane] = value


@formula
def _multiply(polynomial: Floats, low: int, high: int, by: Floats, first: int, terms: int) -> None:
    """Multiply in place by the polynomial by[first : first + terms]; low..high holds the result."""
    for row in range(high, low - 1, -_ROWS_AT_ONCE):
        a, b, c = load(polynomial, row), load(polynomial, row - 1), load(polynomial, row - 2)
        sum_a = sum_b = sum_c = sum_d = zero()
        for k in range(terms):
            weight, d = load(by, first + k), load(polynomial, row - 3 - k)
            sum_a, sum_b = add_product(sum_a, weight, a), add_product(sum_b, weight, b)
            sum_c, sum_d = add_product(sum_c, weight, c), add_product(sum_d, weight, d)
            a, b, c = b, c, d
        store(polynomial, row, sum_a)
        store(polynomial, row - 1, sum_b)
        store(polynomial, row - 2, sum_c)
        store(polynomial, row - 3, sum_d)


@formula
def _dropped(polynomial: Floats, row: int) -> bool:
    """Clear the row if it is negligible in every lane."""
    for lane in range(LANES):
        if polynomial[row, lane] > _NEGLIGIBLE:
            return False
    store(polynomial, row, zero())
    return True
