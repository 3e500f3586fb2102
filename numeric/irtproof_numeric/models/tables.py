"""The table of category probabilities, [theta, item, category], which most work starts from.

All but the shortest banks of logistic items, or of graded items of one size, are vectorised across
the items, which writes the table in order and is quick for a single θ too. Any other bank is
vectorised across θ. The numbers are the same.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.jit.simd_math import PASS
from irtproof_numeric.models.blocks import BLOCK, block_probabilities, place_block
from irtproof_numeric.models.families import graded_terms, logistic_pair
from irtproof_numeric.models.packed import GRADED, LOGISTIC, Packed, pack, widest


def probability_filler(bank: Bank) -> Callable[[Floats, Floats], None]:
    """The function of (θ, out) that fills this bank's table."""
    return bank.derived(_choose_filler)


def _choose_filler(bank: Bank) -> Callable[[Floats, Floats], None]:
    items, categories = packed = pack(bank)
    if len(items) >= PASS / 2 and (items["family"] == LOGISTIC).all():
        right = categories[1::2]
        columns = [items["slope"], *(right[name] for name in ("b", "floor", "width", "headroom"))]
        return partial(_across_logistic, _padded(columns))
    even = len(categories) == len(bank) * widest(bank)
    if len(categories) >= PASS and even and (items["family"] == GRADED).all():
        slopes = items["slope"].repeat(widest(bank))
        columns = [slopes, *(categories[name] for name in ("lower", "upper", "gap"))]
        return partial(_across_graded, _padded(columns))
    return partial(_across_theta, packed)


def _padded(columns: list[Floats]) -> Floats:
    """Whole SIMD passes. A row then spills into the rows after it, which are written later."""
    return np.pad(columns, [(0, 0), (0, -len(columns[0]) % PASS)])


@kernel
def _across_logistic(columns: Floats, theta: Floats, out: Floats) -> None:
    slope, b, floor, width, headroom = columns[0], columns[1], columns[2], columns[3], columns[4]
    flat = out.ravel()
    for t in range(len(theta)):
        point, rest = theta[t], flat[t * out.shape[1] * out.shape[2] :]
        for j in range(min(len(slope), len(rest) // 2)):
            q, p, _ = logistic_pair(slope[j], b[j], floor[j], width[j], headroom[j], point)
            rest[2 * j], rest[2 * j + 1] = q, p


@kernel
def _across_graded(columns: Floats, theta: Floats, out: Floats) -> None:
    slope, lower, upper, gap = columns[0], columns[1], columns[2], columns[3]
    flat = out.ravel()
    for t in range(len(theta)):
        point, rest = theta[t], flat[t * out.shape[1] * out.shape[2] :]
        for cell in range(min(len(slope), len(rest))):
            rest[cell] = graded_terms(slope[cell], lower[cell], upper[cell], gap[cell], point)[0]


@kernel
def _across_theta(packed: Packed, theta: Floats, out: Floats) -> None:
    block = np.empty((out.shape[2], BLOCK))
    for start in range(0, len(theta), BLOCK):
        points, rows = theta[start : start + BLOCK], out[start : start + BLOCK]
        for j in range(len(packed.items)):
            block_probabilities(packed, j, points, block)
            place_block(block, packed.items[j]["categories"], 0.0, rows, j)
