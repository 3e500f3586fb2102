"""The current estimate of θ, by which adaptive selection chooses the next item.

It is the posterior mode among 241 evenly spaced points of the θ range, the highest of equals. The
prior is normal, centred on the range, with a twelfth of its width as standard deviation: on the
usual range, a standard normal prior and points 0.05 apart. It is finite from the start.
"""

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.sequential.response_tables import Answers, ResponseTables

_NODES = 241
_NODE_BITS = 8


def estimate_grid(rule: Rule) -> Floats:
    low, high = rule.theta_range
    return np.linspace(float(low), float(high), _NODES)


class PosteriorMode:
    """Log posteriors are integers whose low bits name the node, so a maximum also says where."""

    first_node = _NODES // 2

    def __init__(self, rule: Rule, tables: ResponseTables) -> None:
        logs = tables.logs_for_maxima(estimate_grid(rule))
        prior = -(np.linspace(-6, 6, _NODES) ** 2) / 2
        unit = (tables.largest_sum(-logs.min(axis=1)) - prior[0]) / 2**48
        self._table = np.rint(logs / unit).astype(np.int64) << _NODE_BITS
        self.initial = (np.rint(prior / unit).astype(np.int64) << _NODE_BITS) + np.arange(_NODES)

    def update(self, states: Integers, rows: Integers, answers: Answers, nodes: Integers) -> None:
        """Take in one answer for each row, and move nodes[row] to the new mode."""
        _update(self._table, states, rows, answers, nodes)


@kernel
def _update(
    table: Integers, states: Integers, rows: Integers, answers: Answers, nodes: Integers
) -> None:
    for at in range(len(rows)):
        state, added = states[rows[at]], table[answers[at]]
        highest = -(2**62)
        for node in range(len(state)):
            state[node] += added[node]
            highest = max(highest, state[node])
        nodes[rows[at]] = highest & (2**_NODE_BITS - 1)
