"""Item and test curves over many θ."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.jit.kernels import by_rows, kernel
from irtproof_numeric.models.dispatch import (
    block_information,
    block_log_probabilities,
    block_probabilities,
    category_terms,
    filler_across_items,
    log_ratio,
    pack,
)
from irtproof_numeric.models.packed import Packed

BLOCK = 64  # values of θ that one item is evaluated at in a row

# A thread repays its start with about this many category probabilities to compute.
THREAD_WORTH = 1_000_000

# Below this, the information is summed again from the logs of its terms.
LEAST_INFORMATION = 1e-290

_SCORE, _FIRST, _SECOND, _OBSERVED = range(4)
_EXCESS_SERIES = tuple(1 / math.factorial(n) for n in range(19, 1, -1))


def probabilities(bank: Bank, theta: ArrayLike) -> Floats:
    """P(X = k | θ) as [theta, item, category]."""
    return _over_theta(probability_filler(bank), bank, theta, len(bank), bank.max_categories)


def probability_filler(bank: Bank) -> Callable[[Floats, Floats], None]:
    """The function of (θ, out) that fills that table. Across items is quicker, and agrees."""
    return bank.derived(filler_across_items) or partial(_probabilities, pack(bank), False)


def log_probabilities(bank: Bank, theta: ArrayLike) -> Floats:
    """log P(X = k | θ) as [theta, item, category]; finite even where P underflows."""
    fill = partial(_probabilities, pack(bank), True)
    return _over_theta(fill, bank, theta, len(bank), bank.max_categories)


def score_function(bank: Bank, theta: ArrayLike) -> Floats:
    """d log P/dθ as [theta, item, category]."""
    return _derivative_table(_SCORE, bank, theta)


def first_derivative(bank: Bank, theta: ArrayLike) -> Floats:
    """dP/dθ as [theta, item, category]."""
    return _derivative_table(_FIRST, bank, theta)


def second_derivative(bank: Bank, theta: ArrayLike) -> Floats:
    """d²P/dθ² as [theta, item, category]."""
    return _derivative_table(_SECOND, bank, theta)


def observed_information(bank: Bank, theta: ArrayLike) -> Floats:
    """−d² log P/dθ² as [theta, item, category]."""
    return _derivative_table(_OBSERVED, bank, theta)


def information(bank: Bank, theta: ArrayLike) -> Floats:
    """Fisher information Σ P'²/P as [theta, item]."""
    return _over_theta(partial(_information, pack(bank)), bank, theta, len(bank))


def kl_information(bank: Bank, theta: ArrayLike, other: ArrayLike) -> Floats:
    """Σ P_k(θ) log(P_k(θ)/P_k(other)) as [theta, item] (Chang & Ying 1996)."""
    pairs = np.column_stack([as_floats(theta), as_floats(other)])
    return _over_theta(partial(_kl_information, pack(bank)), bank, pairs, len(bank))


def total_information(bank: Bank, theta: ArrayLike) -> Floats:
    """The sum of the items' information."""
    return _over_theta(partial(_total_information, pack(bank)), bank, theta, make=np.zeros)


def standard_error(bank: Bank, theta: ArrayLike) -> Floats:
    """I(θ)^(−1/2), which stays in range long after the information has underflowed."""
    points = as_floats(theta)
    total = total_information(bank, points)
    with np.errstate(divide="ignore", over="ignore"):
        errors: Floats = 1 / np.sqrt(total)
        for t in np.flatnonzero(total < LEAST_INFORMATION):
            point = points[t : t + 1]
            terms = log_probabilities(bank, point) + 2 * np.log(abs(score_function(bank, point)))
            errors[t] = np.exp(-np.logaddexp.reduce(terms, axis=None) / 2)
    return errors


def expected_score(bank: Bank, theta: ArrayLike) -> Floats:
    """The test characteristic curve Σ_j Σ_k k P_jk(θ)."""
    return _over_theta(
        partial(_expected_score, pack(bank), bank.max_categories), bank, theta, make=np.zeros
    )


def _over_theta(
    fill: Callable[[Floats, Floats], None],
    bank: Bank,
    theta: ArrayLike,
    *shape: int,
    make: Callable[[tuple[int, ...]], Floats] = np.empty,
) -> Floats:
    """Run `fill(θ, out)` on slices of θ, where out is [theta, *shape]."""
    points = as_floats(theta)
    out = make((len(points), *shape))
    by_rows(fill, points, out, grain=THREAD_WORTH // (bank.max_score + len(bank)))
    return out


def _derivative_table(quantity: int, bank: Bank, theta: ArrayLike) -> Floats:
    fill = partial(_derivatives, pack(bank), quantity)
    return _over_theta(fill, bank, theta, len(bank), bank.max_categories, make=np.zeros)


@kernel
def _probabilities(packed: Packed, in_logs: bool, theta: Floats, out: Floats) -> None:
    block, padding = np.empty((out.shape[2], BLOCK)), -np.inf if in_logs else 0.0
    for start in range(0, len(theta), BLOCK):
        points, rows = theta[start : start + BLOCK], out[start : start + BLOCK]
        for j in range(len(packed.items)):
            if in_logs:
                block_log_probabilities(packed, j, points, block)
            else:
                block_probabilities(packed, j, points, block)
            categories = packed.items[j]["categories"]
            for k in range(len(block)):
                for t in range(len(rows)):
                    rows[t, j, k] = block[k, t] if k < categories else padding


@kernel
def _information(packed: Packed, theta: Floats, out: Floats) -> None:
    block = np.empty(BLOCK)
    for start in range(0, len(theta), BLOCK):
        points, rows = theta[start : start + BLOCK], out[start : start + BLOCK]
        for j in range(len(packed.items)):
            block_information(packed, j, points, block)
            for t in range(len(points)):
                rows[t, j] = block[t]


@kernel
def _total_information(packed: Packed, theta: Floats, out: Floats) -> None:
    block = np.empty(BLOCK)
    for start in range(0, len(theta), BLOCK):
        points, rows = theta[start : start + BLOCK], out[start : start + BLOCK]
        for j in range(len(packed.items)):
            block_information(packed, j, points, block)
            for t in range(len(points)):
                rows[t] += block[t]


@kernel
def _expected_score(packed: Packed, width: int, theta: Floats, out: Floats) -> None:
    block = np.empty((width, BLOCK))
    for start in range(0, len(theta), BLOCK):
        points, rows = theta[start : start + BLOCK], out[start : start + BLOCK]
        for j in range(len(packed.items)):
            block_probabilities(packed, j, points, block)
            for k in range(1, packed.items[j]["categories"]):
                for t in range(len(points)):
                    rows[t] += k * block[k, t]


@kernel
def _derivatives(packed: Packed, quantity: int, theta: Floats, out: Floats) -> None:
    for t in range(len(theta)):
        for j in range(len(packed.items)):
            for k in range(packed.items[j]["categories"]):
                p, score, curvature = category_terms(packed, j, k, theta[t])
                if quantity == _SCORE:
                    out[t, j, k] = score
                elif quantity == _FIRST:
                    out[t, j, k] = p * score
                elif quantity == _SECOND:
                    out[t, j, k] = p * (score * score + curvature)
                else:
                    out[t, j, k] = -curvature


@kernel
def _kl_information(packed: Packed, pairs: Floats, out: Floats) -> None:
    """As Σ P_k(θ) (e^r − 1 − r), with r the log ratio, so that no term is negative."""
    for cell in range(out.size):
        t, j = cell // out.shape[1], cell % out.shape[1]
        theta, other, total = pairs[t, 0], pairs[t, 1], 0.0
        for k in range(packed.items[j]["categories"]):
            p, r = category_terms(packed, j, k, theta)[0], log_ratio(packed, j, k, theta, other)
            if abs(r) < 1:
                series = 0.0
                for term in _EXCESS_SERIES:
                    series = series * r + term
                total += p * series * r * r
            else:
                total += category_terms(packed, j, k, other)[0] - p * (1.0 + r)
        out[t, j] = total
