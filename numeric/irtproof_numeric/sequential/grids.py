"""Bounds on the highest log-likelihood, from its values on a grid.

If ℓ'' ≥ −M and ℓ peaks between two nodes h apart, the nearer node is at most M h²/8 below the peak.
So the highest node is a lower bound, and the highest node after adding that margin an upper bound.
Tables hold whole multiples of a small unit, rounded outward: their sums are exact, and their
maxima vectorise. For a custom item M is measured, so the bounds are converged and not proved.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.sequential.response_tables import ResponseTables

Units: TypeAlias = NDArray[np.int32]

LEAST, MOST = np.int32(-(2**31)), np.int32(2**31 - 1)


def likelihood_bounds(tables: ResponseTables, nodes: Floats) -> tuple[Units, float]:
    """Each answer's share of both bounds at nodes[..., node], in the form of `in_units`."""
    logs = tables.log_probabilities(nodes)
    margins = np.multiply.outer(tables.curvature, widest_gaps(nodes) ** 2 / 8)
    if len(own := tables.steepening):
        reach, floor = widest_gaps(nodes) / 2, tables.floor(logs)
        highest, curvature, *_ = tables.near(nodes, reach)
        # Where one answer's log P stays below the floor, ℓ cannot be at its highest.
        margins[own] = np.where(highest > floor, curvature * reach**2 / 2, 0.0)
        return in_units(tables, np.maximum(logs, floor), np.maximum(logs + margins, floor))
    return in_units(tables, logs, logs + margins)


def widening(count: int) -> Floats:
    """Nodes from 0 to 1, whose last gap is some 30 times the first."""
    return np.asarray(np.expm1(np.linspace(0, 3.5, count)) / np.expm1(3.5))


def widest_gaps(nodes: Floats) -> Floats:
    """Each node's distance from the further of its neighbours."""
    gaps: Floats = np.abs(np.diff(nodes, prepend=nodes[..., :1], append=nodes[..., -1:]))
    return np.maximum(gaps[..., :-1], gaps[..., 1:])


def in_units(tables: ResponseTables, low: Floats, high: Floats) -> tuple[Units, float]:
    """A table [answer, ..., low or high, node] that no test's sum overflows, and its unit.

    Nor does the difference of two sums.
    """
    sizes = np.maximum(-low.reshape(len(low), -1).min(1), high.reshape(len(high), -1).max(1))
    unit = max(tables.largest_sum(sizes), 1e-200) / 10**9
    table = np.empty((*low.shape[:-1], 2, low.shape[-1]), np.int32)
    low, high = (np.ascontiguousarray(x).reshape(-1, x.shape[-1]) for x in (low, high))
    _round_outward(low, high, unit, table.reshape(len(low), 2, -1))
    return table, unit


@kernel
def _round_outward(low: Floats, high: Floats, unit: float, table: Units) -> None:
    for row in range(len(low)):
        for node in range(low.shape[1]):
            table[row, 0, node] = np.floor(low[row, node] / unit)
            table[row, 1, node] = np.ceil(high[row, node] / unit)


@inlined
def add_cell(state: Units, added: Units, cell: int) -> np.int32:
    """state[cell] += added[cell]. The sum comes back in 32 bits, so that a vector holds more."""
    total = np.int32(state[cell] + added[cell])
    state[cell] = total
    return total
