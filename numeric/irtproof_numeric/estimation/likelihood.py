"""Sums over the answered items of many response patterns, at many θ."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.curves import BLOCK, THREAD_WORTH, log_probabilities
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.jit.kernels import by_rows, kernel
from irtproof_numeric.jit.simd import LANES, add, load, store, zero, zero_rows

Patterns: TypeAlias = NDArray[np.int8]
Table: TypeAlias = Callable[[Bank, Floats], Floats]

# The most numbers that a working array holds; longer jobs go in pieces.
PIECE = 2**21
_NODES_AT_ONCE = 4 * LANES


def as_patterns(responses: ArrayLike) -> Patterns:
    """[pattern, item] in the one type that kernels are compiled for."""
    return np.require(responses, np.int8, ["C", "W"])


@kernel
def answer_counts(patterns: Patterns) -> Integers:
    """How many items each pattern answers."""
    counts = np.empty(len(patterns), np.int64)
    for n in range(len(patterns)):
        count = 0
        for j in range(patterns.shape[1]):
            count += patterns[n, j] != MISSING
        counts[n] = count
    return counts


def log_likelihood(bank: Bank, responses: ArrayLike, theta: ArrayLike) -> Floats:
    """ℓ(θ) = Σ_j log P_j(x_j | θ) over the answered items, as [pattern, theta]."""
    return pattern_sums(log_probabilities, bank, as_patterns(responses), as_floats(theta))


def pattern_sums(table: Table, bank: Bank, patterns: Patterns, theta: Floats) -> Floats:
    """Σ_j table(bank, θ)[θ, j, x_j] over the answered items, as [pattern, theta]."""
    out = np.empty((len(patterns), len(theta)))
    step = BLOCK * max(1, PIECE // (BLOCK * len(bank) * bank.max_categories))
    for first in range(0, len(theta), step):
        terms = table(bank, theta[first : first + step])
        grain = THREAD_WORTH * LANES // (max(len(terms), _NODES_AT_ONCE) * patterns.shape[1])
        by_rows(partial(_add_answered, terms, first), patterns, out, grain=grain)
    return out


@kernel
def _add_answered(table: Floats, first: int, patterns: Patterns, out: Floats) -> None:
    """Fill out[:, first : first + len(table)], with a few θ of the table in the cache at a time."""
    _, items, width = table.shape
    # Each item has a cell of zeros for MISSING just before its category 0.
    rows, sums = zero_rows(4 * items * (width - MISSING)), zero_rows(4)
    cells, totals = rows.reshape(items, width - MISSING, _NODES_AT_ONCE), sums.ravel()
    for start in range(0, len(table), _NODES_AT_ONCE):
        used = min(_NODES_AT_ONCE, len(table) - start)
        for j in range(items):
            for k in range(width):
                for t in range(used):
                    cells[j, k - MISSING, t] = table[start + t, j, k]
        for n in range(len(patterns)):
            a = b = c = d = zero()
            for j in range(items):
                row = 4 * (j * (width - MISSING) + patterns[n, j] - MISSING)
                a, b = add(a, load(rows, row)), add(b, load(rows, row + 1))
                c, d = add(c, load(rows, row + 2)), add(d, load(rows, row + 3))
            for row, total in enumerate((a, b, c, d)):
                store(sums, row, total)
            target = out[n, first + start :]
            for t in range(used):
                target[t] = totals[t]
