"""The distribution of a sum of independent item scores. Every term is positive, so none cancels."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import Real, Reals

MOST_PATTERNS = 16


def summed(items: Sequence[Sequence[Real]]) -> Reals:
    """P(S = s) from each item's category probabilities.

    A few items are enumerated, pattern by pattern. A longer test is the sum of its two halves.
    """
    if len(items) == 1 or math.prod(map(len, items[:MOST_PATTERNS])) <= MOST_PATTERNS:
        return enumerated(items)
    half = len(items) // 2
    return np.convolve(summed(items[:half]), summed(items[half:]))


def enumerated(items: Sequence[Sequence[Real]]) -> Reals:
    distribution = np.zeros(sum(map(len, items)) - len(items) + 1, dtype=object)
    for pattern in product(*map(enumerate, items)):
        scores, probabilities = zip(*pattern, strict=True)
        distribution[sum(scores)] += math.prod(probabilities)
    return distribution


def summed_in_fixed_point(items: Sequence[Sequence[Real]]) -> Reals:
    """The same to MPFR's present precision after the point, in time about linear in the length.

    Each distribution is packed into one integer, a score to a slot, so that the product of two
    holds their convolution. Every step rounds up if MPFR does, and otherwise down.
    """
    context, size = gmpy2.get_context(), sum(map(len, items)) - len(items) + 1
    bits, upward = context.precision + 2 * size.bit_length(), context.round == gmpy2.RoundUp
    # No slot overflows into the next while it can hold the product of the items' totals.
    totals = (math.log2(max(1, sum(map(float, item)))) for item in items)
    slot, fraction = 2 * bits + math.ceil(sum(totals)) + 2, gmpy2.bit_mask(bits)

    @cache
    def below_the_point(scores: int) -> Real:
        return gmpy2.pack([fraction] * scores, slot)

    def in_units(p: Real) -> Real:
        mantissa, exponent = p.as_mantissa_exp()
        shift = int(exponent) + bits
        divided = gmpy2.c_div_2exp if upward else gmpy2.f_div_2exp
        return mantissa << shift if shift >= 0 else divided(mantissa, -shift)

    def packed(items: Sequence[Sequence[Real]]) -> tuple[Real, int]:
        if len(items) == 1:
            return gmpy2.pack([in_units(p) for p in items[0]], slot), len(items[0])
        (x, m), (y, n) = packed(items[: len(items) // 2]), packed(items[len(items) // 2 :])
        dropped = below_the_point(m + n - 1)
        return ((x * y + upward * dropped) & ~dropped) >> bits, m + n - 1

    units = gmpy2.unpack(packed(items)[0], slot)
    unit = gmpy2.exp2(-bits)
    return np.array([x * unit for x in units + [0] * (size - len(units))], dtype=object)
