"""The current estimate of θ, by which adaptive selection chooses the next item.

It is the posterior mode among 241 evenly spaced points of the θ range, the highest of equals. The
prior is normal, centred on the range, with a twelfth of its width as standard deviation: on the
usual range, a standard normal prior and points 0.05 apart. It is finite from the start.
"""

from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.sequential.grids import LEAST, Units, add_cell
from irtproof_numeric.sequential.response_tables import Answers, ResponseTables, aligned

_NODES, _PADDED = 241, 256
_FINE_BITS = 18
_ONE_NODE = np.int32(2**16)


def estimate_grid(rule: Rule) -> Floats:
    low, high = rule.theta_range
    return np.linspace(float(low), float(high), _NODES)


class ModeTables(NamedTuple):
    """Logs in whole units, by [answer, node]. The last row of `fine` is the prior's."""

    coarse: Units
    fine: Integers


class PosteriorMode:
    """A state is the log posterior in coarse units. Fine ones part the nodes that those cannot."""

    first_node = _NODES // 2

    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        logs = tables.logs_for_maxima(estimate_grid(rule))
        prior = -(np.linspace(-6, 6, _NODES) ** 2) / 2
        unit = (tables.largest_sum(-logs.min(axis=1)) - prior[0]) / 2**48
        fine = np.rint(np.vstack([logs, prior]) / unit).astype(np.int64)
        coarse = aligned(np.zeros(_PADDED, np.int32), len(fine))
        coarse[:, :_NODES], coarse[-1, _NODES:] = fine >> _FINE_BITS, LEAST
        self.tables, self.initial = ModeTables(coarse, fine), coarse[-1]


@inlined
def move_mode(tables: ModeTables, state: Units, answers: Answers, step: int, row: int) -> int:
    """Add answers[step, row] to the state, and give the mode's node."""
    added, highest, near = tables.coarse[answers[step, row]], LEAST, np.int32(0)
    for node in range(_PADDED):
        highest = max(highest, add_cell(state, added, node))
    least = np.int32(highest - step - 2)  # each term was rounded down
    for node in range(_PADDED):
        near = np.int32(near + (np.int32(_ONE_NODE + node) if state[node] >= least else 0))
    if near < 2 * _ONE_NODE:
        return int(near - _ONE_NODE)
    mode, top = 0, -(2**62)
    for node in range(_NODES):
        if state[node] >= least:
            total = tables.fine[-1, node]
            for earlier in range(step + 1):
                total += tables.fine[answers[earlier, row], node]
            mode, top = node if total >= top else mode, max(top, total)
    return mode
