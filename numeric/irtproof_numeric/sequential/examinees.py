"""Where responses come from: a model, or a record of real ones.

`rows` picks some of a group, in rising order. `items` is [step, row], or [step, 1] if shared.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.dispatch import block_probabilities, pack, response_terms
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.sequential.draws import RESPONSE, Keys, uniform
from irtproof_numeric.sequential.response_tables import Answers, ResponseTables
from irtproof_numeric.true_responses import linked

_TILE = 64
_ROUNDING = 1e-9
# Where in an examinee's sequence of draws these start.
_TESTLET, _INFORMED = 16 << 48, 17 << 48


class Responder(NamedTuple):
    """What `respond` needs of a group. An empty array stands for what does not apply."""

    packed: Packed
    first: Answers
    keys: Keys
    theta: Floats
    testlets: Integers = np.zeros(0, np.int64)
    testlet_sd: float = 0.0
    known_scores: Integers = np.zeros(0, np.int64)
    informed: float = 0.0
    recorded: NDArray[np.int8] = np.zeros((0, 0), np.int8)


class Simulated(NamedTuple):
    """Examinees who respond as the bank's models say, in order of θ."""

    keys: Keys
    theta: Floats
    bank: Bank

    @property
    def unanswered(self) -> None:
        return None

    def responder(self, tables: ResponseTables) -> Responder:
        truth, (keys, theta) = self.bank, self[:2]
        if not isinstance(truth, TrueModel):
            return Responder(pack(truth), tables.first, keys, theta)
        known = np.array(truth.known_scores if truth.leaked else (), np.int64)
        testlets = np.array(truth.testlet_numbers if truth.members else (), np.int64)
        departures = testlets, float(truth.testlet_sd or 0), known, float(truth.informed or 0)
        return Responder(pack(truth.alone), tables.first, keys, linked(truth, theta), *departures)

    def answer(self, tables: ResponseTables, rows: Integers, items: Integers) -> Answers:
        answers, responder = np.empty((len(items), len(rows)), np.uint32), self.responder(tables)
        if items.shape[1] > 1 or len(responder.testlets) or len(responder.known_scores):
            _respond_singly(responder, rows, items, answers)
        else:
            packed, first, keys, theta = responder[:4]
            given = packed, first, items, keys.take(rows), theta.take(rows)
            _respond_in_tiles(*given, int(packed.items["categories"].max()), answers)
        return answers


class Recorded(NamedTuple):
    """Examinees whose responses are given, as [examinee, item]."""

    keys: Keys
    responses: NDArray[np.int8]

    @property
    def unanswered(self) -> NDArray[np.bool_]:
        return np.equal(self.responses, MISSING)

    def responder(self, tables: ResponseTables) -> Responder:
        recorded = np.require(self.responses, np.int8, ["C", "W"])
        return Responder(tables.packed, tables.first, self.keys, np.zeros(0), recorded=recorded)

    def answer(self, tables: ResponseTables, rows: Integers, items: Integers) -> Answers:
        # An unanswered item comes up only past the end of a test, where nothing is judged.
        responses = np.maximum(self.responses[rows, items], 0)
        return np.ascontiguousarray(tables.first[items] + responses, np.uint32)


Examinees: TypeAlias = Simulated | Recorded


@inlined
def respond(responder: Responder, row: int, item: int) -> int:
    """A simulated response counts the cumulative probabilities that the item's draw reaches."""
    packed, first, keys, abilities, testlets, sd, known_scores, informed, recorded = responder
    key, answer = keys[row], int(first[item])
    if len(recorded):
        return answer + int(recorded[row, item])
    if len(known_scores) and known_scores[item] > 0 and uniform(key, _INFORMED) < informed:
        return answer + int(known_scores[item])
    theta, rest = abilities[row], uniform(key, RESPONSE + item)
    if len(testlets) and testlets[item] >= 0:
        theta += _testlet_shift(key, testlets[item], sd)
    for k in range(packed.items[item]["categories"] - 1):
        rest -= response_terms(packed, item, k, theta)[1]
        answer += rest >= 0
    return answer


@inlined
def _testlet_shift(key: np.uint64, testlet: int, sd: float) -> float:
    """From two draws of its own, by the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(1 - uniform(key, _TESTLET + 2 * testlet)))
    return sd * radius * math.cos(2 * math.pi * uniform(key, _TESTLET + 2 * testlet + 1))


@borrowing_kernel
def _respond_singly(
    responder: Responder, rows: Integers, items: Integers, answers: Answers
) -> None:
    for step in range(len(items)):
        for at in range(len(rows)):
            answers[step, at] = respond(
                responder, rows[at], items[step, min(at, items.shape[1] - 1)]
            )


@kernel
def _respond_in_tiles(
    packed: Packed,
    first: Answers,
    items: Integers,
    keys: Keys,
    theta: Floats,
    width: int,
    answers: Answers,
) -> None:
    """`respond`, for shared items. Neighbours in θ form a tile, with probabilities at its ends.

    Where the straight line between them is too near a draw to tell, the tile is done in full.
    """
    tiles = len(theta) // _TILE
    ends, along = _tile_ends(theta, tiles)
    at_ends, shares = np.empty((width, tiles + 1)), np.empty((width, _TILE))
    for step in range(len(items)):
        out, item = answers[step], items[step, 0]
        lowest, thresholds = first[item], packed.items[item]["categories"] - 1
        bend = packed.items[item]["cumulative_curvature"]
        block_probabilities(packed, item, ends, at_ends)
        for tile in range(tiles + 1):
            start, unclear = tile * _TILE, tile == tiles
            if not unclear:
                # A chord of length h is within h²/8 times the greatest curvature of its curve.
                length = ends[tile + 1] - ends[tile]
                left, right, margin = 0.0, 0.0, bend * length * length / 8 + _ROUNDING
                for k in range(thresholds):
                    left, right = left + at_ends[k, tile], right + at_ends[k, tile + 1]
                    for t in range(_TILE):
                        at = np.uint64(start + t)
                        line = left + (right - left) * along[at]
                        rest = uniform(keys[at], RESPONSE + item) - line
                        out[at] = (out[at] if k else lowest) + (rest >= 0)
                        unclear |= abs(rest) <= margin
            if unclear:
                block_probabilities(packed, item, theta[start : start + _TILE], shares)
                for k in range(thresholds):
                    for t in range(min(_TILE, len(theta) - start)):
                        at = np.uint64(start + t)
                        rest = shares[k - 1, t] if k else uniform(keys[at], RESPONSE + item)
                        shares[k, t] = rest = rest - shares[k, t]
                        out[at] = (out[at] if k else lowest) + (rest >= 0)


@inlined
def _tile_ends(theta: Floats, tiles: int) -> tuple[Floats, Floats]:
    """The θ at which tiles meet, and how far along its tile each θ lies."""
    ends, along = np.empty(tiles + 1), np.empty(tiles * _TILE)
    for tile in range(tiles + 1):
        ends[tile] = theta[min(tile * _TILE, len(theta) - 1)]
    for tile in range(tiles):
        start, scale = ends[tile], 1 / max(ends[tile + 1] - ends[tile], 1e-300)
        for t in range(_TILE):
            at = np.uint64(tile * _TILE + t)
            along[at] = (theta[at] - start) * scale
    return ends, along
