"""The items that a test may give, and tables of what each answer to them says about θ.

An answer is an item together with one of its categories. Answers are numbered, so that a statistic
needs only one row of a table for each step, whatever the item's model.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import score_function
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.estimation.ml import maximise
from irtproof_numeric.estimation.patterns import gather
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.dispatch import (
    block_log_probabilities,
    log_ratio,
    pack,
    response_terms,
)
from irtproof_numeric.models.packed import Packed

Answers: TypeAlias = NDArray[np.uint32]

TABLE_CELLS = 50_000_000
_MOST_STEPS = 1_000


class Patterns(NamedTuple):
    """Pattern i is the first lengths[i] answers in row rows[i] of `answers`."""

    answers: Answers
    rows: Integers
    lengths: Integers

    def take(self, which: Integers) -> "Patterns":
        return Patterns(self.answers, self.rows[which], self.lengths[which])


class ResponseTables:
    """`first` is by the bank's item. `items`, `responses` and all tables are by answer."""

    def __init__(self, bank: Bank, positions: Integers, max_items: int) -> None:
        self.bank, self.packed, self.max_items = bank, pack(bank), max_items
        counts = self.packed.items["categories"][positions]
        self._starts = np.cumsum(counts) - counts
        self.first = np.zeros(len(bank), np.uint32)
        self.first[positions] = self._starts
        self.items = np.repeat(positions, counts)
        self.responses = np.arange(len(self.items)) - self.first[self.items]
        # The families' bounds on log P, as `Traits` defines them.
        self.steepness: Floats = self.packed.items["steepness"][self.items]
        self.curvature: Floats = self.packed.items["curvature"][self.items]
        # The answers for which those do not hold in the tails, where `near` measures their own.
        self.steepening: Integers = np.flatnonzero(~self.packed.items["everywhere"][self.items])

    @cached_property
    def is_extreme(self) -> NDArray[np.bool_]:
        """Whether an answer is its item's lowest, and whether its highest, as [2, answer]."""
        return np.ascontiguousarray(self.responses == self.bank.derived(_extremes)[self.items].T)

    @cached_property
    def in_use(self) -> tuple[Bank, Integers]:
        """A bank with the items that may be given, and each answer's item in it."""
        positions, items = np.unique(self.items, return_inverse=True)
        is_whole = len(positions) == len(self.bank)
        return self.bank if is_whole else self.bank.take(positions.tolist()), items

    @cached_property
    def is_concave(self) -> bool:
        """Whether every log P is proved concave, with bounds that hold at every θ."""
        own = self.packed.items[self.items]
        return bool(np.all(own["concave"] & own["everywhere"] & (own["code"] == 0)))

    def largest_sum(self, values: Floats) -> float:
        """The most that these values, none negative, add up to in one test."""
        by_item = np.sort(np.maximum.reduceat(values, self._starts))
        return float(by_item[-self.max_items :].sum())

    def require_room(self, nodes: float) -> None:
        if len(self.items) * nodes > TABLE_CELLS:
            raise InputError(
                f"this design needs {len(self.items):,} categories tabulated at {nodes:.3g} values"
                f" of θ, past the limit of {TABLE_CELLS:,} in all; use fewer or less steep items,"
                " a narrower θ range or a wider prior"
            )

    def log_probabilities(self, theta: Floats) -> Floats:
        """As [answer, *theta.shape]."""
        self.require_room(theta.size)
        table = np.empty((len(self.items), theta.size))
        _fill_logs(self.packed, self.items, self.responses, theta.ravel(), table)
        return table.reshape(-1, *theta.shape)

    def logs_for_maxima(self, nodes: Floats) -> Floats:
        """The same, with a floor that leaves each pattern's highest of nodes[..., node] as it is.

        A log P such as −exp(z) would otherwise leave a table in whole units no digits.
        """
        logs = self.log_probabilities(nodes)
        return np.maximum(logs, self.floor(logs)) if len(self.steepening) else logs

    def floor(self, logs: Floats) -> Floats:
        """Well below what any whole test can have at the mildest of the nodes, as [..., 1]."""
        mildest = np.take_along_axis(logs, logs.sum(axis=0).argmax(axis=-1)[None, ..., None], -1)
        return np.asarray(-2 * np.apply_along_axis(self.largest_sum, 0, -mildest) - 100)

    def near(self, nodes: Floats, reach: Floats) -> Floats:
        """Measured within `reach` of each node, as [quantity, steepening answer, *nodes.shape].

        The quantities are the greatest log P and −(log P)'', and the least and most information.
        """
        out = np.empty((4, len(self.steepening), nodes.size))
        answers = self.items[self.steepening], self.responses[self.steepening]
        _fill_near(self.packed, *answers, nodes.ravel(), reach.ravel(), out)
        return out.reshape(*out.shape[:2], *nodes.shape)

    def steepest_rise(self, theta: Floats, towards: Floats) -> Floats:
        """`steepness`, or more where log P rises faster at one of `theta`, in its direction."""
        steepest, own = self.steepness.copy(), self.steepening
        if len(own):
            scores = score_function(self.bank, theta)[:, self.items[own], self.responses[own]]
            steepest[own] = (scores * towards[:, None]).max(axis=0).clip(steepest[own], 1e12)
        return steepest

    def log_ratios(self, start: float, end: float) -> Floats:
        """log P(end) − log P(start)."""
        ratios = np.empty(len(self.items))
        _fill_ratios(self.packed, self.items, self.responses, start, end, ratios)
        return ratios

    def maxima(self, patterns: Patterns, low: float, high: float) -> tuple[Floats, Floats]:
        """Where on [low, high] each pattern's log-likelihood is highest, and its value there."""
        theta, value = np.empty((2, len(patterns.rows)))
        items, responses = self.items.take(patterns.answers), self.responses.take(patterns.answers)
        _fill_maxima(self.packed, items, responses, patterns, low, high, theta, value)
        return theta, value


def _extremes(bank: Bank) -> Integers:
    return np.array([item.extremes for item in bank])


def aligned(values: NDArray[Any], *repeats: int) -> NDArray[Any]:
    """A copy of shape [*repeats, *values.shape] that starts a cache line, for full-speed SIMD."""
    size = math.prod(repeats) * values.nbytes
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + size].view(values.dtype).reshape(*repeats, *values.shape)
    copy[...] = values
    return copy


@kernel
def _fill_logs(
    packed: Packed, items: Integers, responses: Integers, theta: Floats, table: Floats
) -> None:
    for answer in range(len(items)):
        if responses[answer] == 0:  # an item's answers are consecutive rows
            block_log_probabilities(packed, items[answer], theta, table[answer:])


@kernel
def _fill_near(
    packed: Packed, items: Integers, responses: Integers, theta: Floats, reach: Floats, out: Floats
) -> None:
    """Each extreme on a fine grid, widened by the largest change from one point to the next."""
    for first in np.flatnonzero(responses == 0):
        item = packed.items[items[first]]
        count = item["categories"]
        seen = np.empty((2 * count + 1, 4))  # for each quantity: last, least, most, largest change
        scores = np.empty(count)
        for node in range(len(theta)):
            steps = 2 + int(min(4 * reach[node] * item["steepness"], _MOST_STEPS))
            for step in range(steps + 1):
                point, information = theta[node] + reach[node] * (2 * step / steps - 1), 0.0
                for k in range(count):
                    log, p, score, curvature = response_terms(packed, items[first], k, point)
                    information += p * score * score
                    _note(seen, k, -math.log1p(-log), step)
                    # A kink shows only in how the score has fallen since the last point.
                    fall = (scores[k] - score) * steps / (2 * reach[node]) if step else 0.0
                    scores[k] = score
                    _note(seen, count + k, max(-curvature, fall), step)
                _note(seen, 2 * count, information, step)
            for k in range(count):
                out[0, first + k, node] = -math.expm1(-min(seen[k, 2] + seen[k, 3], 0.0))
                out[1, first + k, node] = max(seen[count + k, 2] + seen[count + k, 3], 0.0)
                out[2, first + k, node] = max(seen[-1, 1] - seen[-1, 3], 0.0)
                out[3, first + k, node] = seen[-1, 2] + seen[-1, 3]


@inlined
def _note(seen: Floats, row: int, x: float, step: int) -> None:
    last, least, most = (seen[row, 0], seen[row, 1], seen[row, 2]) if step else (x, x, x)
    seen[row, 3] = max(seen[row, 3], abs(x - last)) if step else 0.0
    seen[row, 0], seen[row, 1], seen[row, 2] = x, min(least, x), max(most, x)


@kernel
def _fill_ratios(
    packed: Packed, items: Integers, responses: Integers, start: float, end: float, ratios: Floats
) -> None:
    for answer in range(len(items)):
        ratios[answer] = log_ratio(packed, items[answer], responses[answer], start, end)


@kernel
def _fill_maxima(
    packed: Packed,
    items: Integers,
    responses: Integers,
    patterns: Patterns,
    low: float,
    high: float,
    theta: Floats,
    value: Floats,
) -> None:
    for i in range(len(theta)):
        row, n = patterns.rows[i], patterns.lengths[i]
        pattern = gather(packed, items[row, :n], responses[row, :n], 0.0, 0.0)
        theta[i], value[i] = maximise(packed, pattern, low, high)
