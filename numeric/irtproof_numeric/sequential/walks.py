"""Selection by the current estimate. Each answer decides the next item, so one kernel chooses,
answers and estimates, for a whole span of steps and a few examinees at a time.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import information
from irtproof_numeric.data.design import Design
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.models.dispatch import block_information
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.sequential.estimate_grids import Grid, add_answer, read_estimate
from irtproof_numeric.sequential.estimators import Estimator
from irtproof_numeric.sequential.examinees import Responder, respond
from irtproof_numeric.sequential.picking import (
    FREE,
    NO_ITEM,
    Items,
    Ledger,
    Pool,
    best_place,
    holds,
    is_admitted,
    neediest_area,
    pick,
)
from irtproof_numeric.sequential.provisional import (
    ConcaveMode,
    ModeTables,
    PosteriorMode,
    move_concave_mode,
    move_mode,
)
from irtproof_numeric.sequential.ranking import EQUAL, Ranking, halfway_between_cuts, ranked_by
from irtproof_numeric.sequential.response_tables import Answers, Patterns, ResponseTables, aligned
from irtproof_numeric.sequential.selection import OwnOrder

# Enough examinees to wait for memory together, and few enough for their states to stay in cache.
_BLOCK = 16
_LEAST_CELLS, _CELLS_PER_LOGIT = 480, 4


class Walk(OwnOrder):
    """`answers` is by [step, examinee]."""

    def __init__(self, responder: Responder, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._responder, self.answers = responder, np.zeros(self._ledger.items.shape, np.uint32)

    def walk(self, rows: Integers, start: int, stop: int) -> None:
        raise NotImplementedError


class ByMode(Walk):
    def __init__(self, mode: PosteriorMode, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        count = len(self._ledger.keys)
        self._mode = mode.tables, aligned(mode.initial, count), np.full(count, mode.first_node)

    def walk(self, rows: Integers, start: int, stop: int) -> None:
        test = self._pool, self._ledger, self._responder, self.answers
        _walk_by_mode(*test, *self._mode, rows, start, stop)


class ByConcaveMode(Walk):
    def __init__(self, mode: ConcaveMode, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        count = len(self._ledger.keys)
        windows, nodes = np.full(count, mode.first_window), np.full(count, mode.first_node)
        self._mode = mode.rises, aligned(mode.initial, count), windows, nodes

    def walk(self, rows: Integers, start: int, stop: int) -> None:
        test = self._pool, self._ledger, self._responder, self.answers
        _walk_by_concave_mode(*test, *self._mode, rows, start, stop)


class Cells(NamedTuple):
    """θ from breaks[c − 1] to breaks[c] calls for the ranking's order c.

    With `ceilings`, the breaks are evenly spaced, and that order is by the most information that
    each item can have there; `at_ends` has the information at both ends, in rows c and c + 1.
    Without, it is the order of preference itself.
    """

    breaks: Floats
    ceilings: Floats
    at_ends: Floats
    packed: Packed


def rank_by_cell(design: Design, tables: ResponseTables, ranking: Ranking) -> tuple[Ranking, Cells]:
    """`ranking` has the areas. A ceiling allows for 8 times the bend that the grid shows."""
    bank, rule = tables.bank, design.rule
    if design.selection == "nearest-cut":
        at_cuts = information(bank, np.array(rule.cuts, float))
        none = np.zeros((0, 0))
        cells = Cells(halfway_between_cuts(rule), none, none, tables.packed)
        return ranked_by(at_cuts, ranking), cells
    low, high = map(float, rule.theta_range)
    count = max(_LEAST_CELLS, math.ceil(_CELLS_PER_LOGIT * (high - low) * tables.steepness.max()))
    tables.require_room(count)
    nodes = low + (high - low) / count * np.arange(-2, count + 3)
    at_nodes = information(bank, nodes)
    bend = np.abs(np.diff(at_nodes, 2, axis=0))
    # An EAP can be outside the range, where any item may be the best.
    ceilings = np.full((count + 4, len(bank)), np.inf)
    ceilings[1:-1] = np.maximum(at_nodes[1:-2], at_nodes[2:-1]) + np.maximum(bend[:-1], bend[1:])
    ceilings *= 1 + 1e-9
    ranking = ranked_by(ceilings, ranking)
    in_order = np.take_along_axis(ceilings, ranking.orders, axis=1)
    return ranking, Cells(nodes[1:-1], in_order, at_nodes, tables.packed)


class _Course(NamedTuple):
    """By examinee: the state, the steps done and the estimate to choose by, or NaN to wait."""

    states: Floats
    done: Integers
    theta: Floats
    estimates: Floats


class _Scratch(NamedTuple):
    items: Items
    merits: Floats
    numbers: Floats


class ByEstimator(Walk):
    """`estimates` is by [θ or standard error, step, examinee]."""

    def __init__(self, estimator: Estimator, cells: Cells, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._estimator, self._cells, count = estimator, cells, len(self._ledger.keys)
        self.estimates = np.zeros((2, *self.answers.shape))
        states, theta = aligned(estimator.initial, count), np.full(count, estimator.start)
        self._course = _Course(states, np.zeros(count, np.int64), theta, self.estimates)
        items = len(self._pool.admission)
        self._scratch = _Scratch(np.zeros(items, np.int32), np.empty(items), estimator.scratch())

    def walk(self, rows: Integers, start: int, stop: int) -> None:
        test, course = (self._pool, self._ledger, self._responder, self.answers), self._course
        while len(rows):
            parts = self._estimator.grid, self._cells, course, self._scratch
            _walk_by_estimator(*test, *parts, rows, start, stop)
            if len(rows := rows[np.isnan(course.theta[rows])]):
                answers, done = self.answers[:stop].take(rows, axis=1).T, course.done[rows]
                exact = self._estimator.exact(Patterns(answers, np.arange(len(rows)), done))
                self.estimates[:, done - 1, rows], course.theta[rows] = exact, exact[0]


@borrowing_kernel
def _walk_by_mode(
    pool: Pool,
    ledger: Ledger,
    responder: Responder,
    answers: Answers,
    mode: ModeTables,
    states: Items,
    nodes: Integers,
    rows: Integers,
    start: int,
    stop: int,
) -> None:
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK].view(np.uint64)
        for step in range(np.uint32(start), np.uint32(stop)):
            _give_by_node(pool, ledger, responder, answers, nodes, block, step)
            for row in block:
                nodes[row] = move_mode(mode, states[row], answers, step, row)


@borrowing_kernel
def _walk_by_concave_mode(
    pool: Pool,
    ledger: Ledger,
    responder: Responder,
    answers: Answers,
    rises: Integers,
    states: Integers,
    windows: Integers,
    nodes: Integers,
    rows: Integers,
    start: int,
    stop: int,
) -> None:
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK].view(np.uint64)
        for step in range(np.uint32(start), np.uint32(stop)):
            _give_by_node(pool, ledger, responder, answers, nodes, block, step)
            for row in block:
                nodes[row] = move_concave_mode(rises, states[row], windows, answers, step, row)


@inlined
def _give_by_node(
    pool: Pool,
    ledger: Ledger,
    responder: Responder,
    answers: Answers,
    nodes: Integers,
    block: Any,
    step: int,
) -> None:
    for row in block:
        area = neediest_area(pool, ledger, row, step)
        if area >= 0:
            order = pool.orders[np.uint64(pool.order_at[np.uint64(nodes[row])])]
            ranked = order[pool.edges[area] : pool.edges[area + 1]]
            pick(pool, ledger, row, step, area, ranked, ranked)
    for row in block:
        if ledger.items[step, row] != NO_ITEM:
            answers[step, row] = respond(responder, row, ledger.items[step, row])


@borrowing_kernel
def _walk_by_estimator(
    pool: Pool,
    ledger: Ledger,
    responder: Responder,
    answers: Answers,
    grid: Grid,
    cells: Cells,
    course: _Course,
    scratch: _Scratch,
    rows: Integers,
    start: int,
    stop: int,
) -> None:
    """An examinee whose estimate the grid cannot give goes no further."""
    states, done, theta, estimates = course
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK].view(np.uint64)
        for step in range(np.uint32(start), np.uint32(stop)):
            for row in block:
                is_due = done[row] == step and not math.isnan(theta[row])
                area = neediest_area(pool, ledger, row, step) if is_due else -1
                if area >= 0:
                    cell = _cell_of(cells, theta[row])
                    members = ranked = pool.orders[cell, pool.edges[area] : pool.edges[area + 1]]
                    if len(cells.ceilings):
                        ceilings, ranked = cells.ceilings[cell, pool.edges[area] :], scratch.items
                        point = theta[row:][:1]
                        ranked[0] = _clear_best(
                            pool, ledger, row, cells, cell, point[0], members, ceilings
                        )
                        if ranked[0] != NO_ITEM:
                            ranked = ranked[:1]
                        else:
                            _rank_head(
                                pool, ledger, row, cells.packed, point, members, ceilings, scratch
                            )
                    pick(pool, ledger, row, step, area, members, ranked)
            for row in block:
                if done[row] == step and ledger.items[step, row] != NO_ITEM:
                    answers[step, row] = respond(responder, row, ledger.items[step, row])
            for row in block:
                if done[row] == step and ledger.items[step, row] != NO_ITEM:
                    add_answer(grid, states[row], answers[step, row])
                    theta[row], error = read_estimate(grid, states[row], scratch.numbers)
                    estimates[0, step, row], estimates[1, step, row] = theta[row], error
                    done[row] += 1


@inlined
def _cell_of(cells: Cells, theta: float) -> int:
    breaks, cell = cells.breaks, 0
    if len(cells.ceilings):
        place = (theta - breaks[0]) / (breaks[-1] - breaks[0]) * (len(breaks) - 1) + 1
        return int(min(max(place, 0.0), len(breaks)))
    for halfway in breaks:
        cell += theta > halfway
    return cell


@inlined
def _clear_best(
    pool: Pool,
    ledger: Ledger,
    row: int,
    cells: Cells,
    cell: int,
    theta: float,
    members: Items,
    ceilings: Floats,
) -> int:
    """The one item to give, if the chords of the information across the cell show which it is."""
    if pool.among > 1 or not 0 < cell < len(cells.breaks):
        return NO_ITEM
    along = (theta - cells.breaks[cell - 1]) / (cells.breaks[cell] - cells.breaks[cell - 1])
    free, left, right = ledger.sets[row, FREE], cells.at_ends[cell], cells.at_ends[cell + 1]
    best, least, most, rival = NO_ITEM, -1.0, -1.0, -1.0
    for place in range(len(members)):
        if ceilings[place] < least * (1 - EQUAL):
            break
        item = members[place]
        if holds(free, item):
            start, end = left[np.uint32(item)], right[np.uint32(item)]
            chord, margin = start + (end - start) * along, ceilings[place] - max(start, end)
            leads = chord - margin > least
            rival = max(rival, most if leads else chord + margin)
            best, most = (item, chord + margin) if leads else (best, most)
            least = max(least, chord - margin)
    is_clear = least > 0 and rival < least * (1 - EQUAL)
    return best if is_clear and is_admitted(pool, ledger, row, best) else NO_ITEM


@inlined
def _rank_head(
    pool: Pool,
    ledger: Ledger,
    row: int,
    packed: Packed,
    theta: Floats,
    members: Items,
    ceilings: Floats,
    scratch: _Scratch,
) -> None:
    """The best free items, up to the `among` that would be admitted, into `scratch.items`.

    An item's information at theta[0] is computed only once its ceiling may be the highest left.
    """
    items, merits, _ = scratch
    free, seen, count, head = ledger.sets[row, FREE], 0, 0, 0
    wanted = pool.among if pool.among < len(members) else 0
    while wanted:
        most = -1.0
        for place in range(head, count):
            most = max(most, merits[np.uint64(place)])
        while seen < len(members) and ceilings[np.uint64(seen)] >= most * (1 - EQUAL):
            item = members[np.uint64(seen)]
            if holds(free, item):
                block_information(packed, item, theta, merits[count:])
                items[count], most, count = item, max(most, merits[count]), count + 1
            seen += 1
        if head == count:
            break
        best = best_place(merits, items, head, count, most)
        items[head], items[best], merits[best] = items[best], items[head], merits[head]
        wanted -= is_admitted(pool, ledger, row, items[head])
        head += 1
