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
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models.dispatch import block_probabilities, category_terms, pack
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.sequential.draws import RESPONSE, Keys, uniform, uniforms
from irtproof_numeric.sequential.response_tables import Answers, ResponseTables
from irtproof_numeric.true_responses import linked

_TILE = 64
_ROUNDING = 1e-9
# Where in an examinee's sequence of draws these start.
_TESTLET, _INFORMED = 16 << 48, 17 << 48


class Simulated(NamedTuple):
    """Examinees who respond as the bank's models say, in order of θ."""

    keys: Keys
    theta: Floats
    bank: Bank

    @property
    def unanswered(self) -> None:
        return None

    def answer(self, tables: ResponseTables, rows: Integers, items: Integers) -> Answers:
        if isinstance(self.bank, TrueModel):
            return self._answer_by(self.bank, tables, rows, items)
        answers = np.empty((len(items), len(rows)), np.uint32)
        given = pack(self.bank), tables.first, items, self.keys.take(rows), self.theta.take(rows)
        if items.shape[1] == 1:
            _respond_in_tiles(*given, self.bank.max_categories, answers)
        else:
            _respond_singly(*given, answers)
        return answers

    def _answer_by(
        self, truth: TrueModel, tables: ResponseTables, rows: Integers, items: Integers
    ) -> Answers:
        keys, theta = self.keys.take(rows), linked(truth, self.theta.take(rows))
        testlets, known_scores = map(np.asarray, (truth.testlet_numbers, truth.known_scores))
        if truth.members:
            answers = np.empty((len(items), len(rows)), np.uint32)
            given = pack(truth.alone), tables.first, items, keys, theta
            _respond_in_testlets(*given, testlets, float(truth.testlet_sd), answers)
        else:
            answers = Simulated(keys, theta, truth.alone).answer(
                tables, np.arange(len(rows)), items
            )
        if truth.leaked:
            scores = known_scores[items]
            is_known = (scores > 0) & (uniforms(keys, _INFORMED) < float(truth.informed))
            np.copyto(answers, (tables.first[items] + scores).astype(np.uint32), where=is_known)
        return answers


class Recorded(NamedTuple):
    """Examinees whose responses are given, as [examinee, item]."""

    keys: Keys
    responses: NDArray[np.int8]

    @property
    def unanswered(self) -> NDArray[np.bool_]:
        return np.equal(self.responses, MISSING)

    def answer(self, tables: ResponseTables, rows: Integers, items: Integers) -> Answers:
        # An unanswered item comes up only past the end of a test, where nothing is judged.
        responses = np.maximum(self.responses[rows, items], 0)
        return np.ascontiguousarray(tables.first[items] + responses, np.uint32)


Examinees: TypeAlias = Simulated | Recorded


@kernel
def _respond_singly(
    packed: Packed, first: Answers, items: Integers, keys: Keys, theta: Floats, answers: Answers
) -> None:
    """The response is the number of cumulative probabilities that the item's draw reaches."""
    for step in range(len(items)):
        for at in range(len(keys)):
            answers[step, at] = _response(packed, first, items[step, at], keys[at], theta[at])


@inlined
def _response(packed: Packed, first: Answers, item: int, key: np.uint64, theta: float) -> int:
    rest, answer = uniform(key, RESPONSE + item), first[item]
    for k in range(packed.items[item]["categories"] - 1):
        rest -= category_terms(packed, item, k, theta)[0]
        answer += rest >= 0
    return answer  # type: ignore[no-any-return]


@kernel
def _respond_in_testlets(
    packed: Packed,
    first: Answers,
    items: Integers,
    keys: Keys,
    theta: Floats,
    testlets: Integers,
    sd: float,
    answers: Answers,
) -> None:
    """A testlet's γ comes from two draws of its own, by the Box-Muller transform."""
    for at in range(len(keys)):
        last, gamma = -1, 0.0
        for step in range(len(items)):
            item = items[step, min(at, items.shape[1] - 1)]
            if testlets[item] != last:
                last, gamma = testlets[item], 0.0
                if last >= 0:
                    radius = math.sqrt(-2 * math.log(1 - uniform(keys[at], _TESTLET + 2 * last)))
                    angle = 2 * math.pi * uniform(keys[at], _TESTLET + 2 * last + 1)
                    gamma = sd * radius * math.cos(angle)
            answers[step, at] = _response(packed, first, item, keys[at], theta[at] + gamma)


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
    """The same for shared items. Neighbours in θ form a tile, with probabilities at its ends.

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
