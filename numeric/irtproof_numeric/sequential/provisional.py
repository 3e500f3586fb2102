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
_WINDOW = 32
_LAST_WINDOW = _NODES - 1 - _WINDOW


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

    def __init__(self, fine: Integers) -> None:
        coarse = aligned(np.zeros(_PADDED, np.int32), len(fine))
        coarse[:, :_NODES], coarse[-1, _NODES:] = fine >> _FINE_BITS, LEAST
        self.tables, self.initial = ModeTables(coarse, fine), coarse[-1]


class ConcaveMode:
    """Where every log posterior is concave, the mode's node is the number of rises before it.

    `rises` is by [answer or prior, node]. A state has their sums in a window of the nodes.
    """

    first_node = _NODES // 2
    first_window = _LAST_WINDOW // 2

    def __init__(self, fine: Integers) -> None:
        self.rises = aligned(np.diff(fine))
        self.initial = self.rises[-1, self.first_window :][:_WINDOW]


def fine_logs(rule: Rule, tables: ResponseTables) -> Integers:
    logs = tables.logs_for_maxima(estimate_grid(rule))
    prior = -(np.linspace(-6, 6, _NODES) ** 2) / 2
    unit = (tables.largest_sum(-logs.min(axis=1)) - prior[0]) / 2**48
    return np.asarray(np.rint(np.vstack([logs, prior]) / unit), np.int64)


def mode_of(rule: Rule, tables: ResponseTables) -> PosteriorMode | ConcaveMode:
    fine = fine_logs(rule, tables)
    bends = np.diff(fine, 2).max(axis=1)
    is_concave = tables.largest_sum(bends[:-1].clip(0)) + bends[-1] < 0
    return (ConcaveMode if is_concave else PosteriorMode)(fine)


@inlined
def move_concave_mode(
    rises: Integers, state: Integers, windows: Integers, answers: Answers, step: int, row: int
) -> int:
    """As `move_mode`. The window starts at windows[row], and is summed anew if the mode leaves."""
    start = windows[row]
    rising = _add_rises(state, rises[answers[step, row], np.uint64(start) :])
    while (rising == 0 and start > 0) or (rising == _WINDOW and start < _LAST_WINDOW):
        start = min(max(start + rising - _WINDOW // 2, 0), _LAST_WINDOW)
        for node in range(_WINDOW):
            state[node] = rises[-1, np.uint64(start + node)]
        for earlier in range(step + 1):
            rising = _add_rises(state, rises[answers[earlier, row], np.uint64(start) :])
        windows[row] = start
    return int(start + rising)


@inlined
def _add_rises(state: Integers, added: Integers) -> int:
    falling = 0
    for node in range(len(state)):
        state[node] = total = state[node] + added[node]
        falling += total >> 63
    return len(state) + falling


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
