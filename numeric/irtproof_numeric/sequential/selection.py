"""Choosing each examinee's items: the ranking, then content balancing, then exposure control."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.rules import GLR
from irtproof_numeric.data.true_model import items_alone
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.sequential.draws import ADMISSION, CHOICE, Keys, uniform
from irtproof_numeric.sequential.merits import Merit
from irtproof_numeric.sequential.provisional import PosteriorMode
from irtproof_numeric.sequential.ranking import EQUAL, Ranking, rank_items
from irtproof_numeric.sequential.response_tables import Answers

NO_ITEM = -1
_FREE, _SET_ASIDE, _GONE = range(3)


class SharedOrder(NamedTuple):
    """Everyone gets the same items. They come as [step, 1]."""

    order: Integers

    def longest(self, count: int) -> Integers:
        return np.full(count, len(self.order))

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        return self.order[start:stop, None]

    def observe(self, rows: Integers, answers: Answers) -> None:
        pass

    def given(self, rows: Integers, stop: int) -> Integers:
        return self.order[:stop, None]

    def count_exposure(self, length: Integers, exposure: Integers) -> None:
        ending = np.bincount(length, minlength=len(self.order) + 1)
        exposure[self.order] += len(length) - np.cumsum(ending[:-1])


class _Ledger(NamedTuple):
    """By examinee: status[item], stock[area, status], taken[area], and where to search from."""

    keys: Keys
    status: NDArray[np.int8]
    stock: Integers
    taken: Integers
    cursor: Integers
    node: Integers
    items: Integers


class OwnOrder:
    """Each examinee gets items of their own, as [step, row]. Unanswered items are never given."""

    def __init__(
        self,
        design: Design,
        ranking: Ranking,
        keys: Keys,
        *,
        admission: Floats,
        estimator: PosteriorMode | None = None,
        unanswered: NDArray[np.bool_] | None = None,
    ) -> None:
        self._ranking, self._admission, self._estimator = ranking, admission, estimator
        is_random = design.built_in_selection.is_random
        self._among = len(admission) if is_random else int(design.randomesque)
        count, areas = len(keys), len(ranking.shares)
        status = np.full((count, len(admission)), _FREE, np.int8)
        stock = np.zeros((count, areas, 2), np.int64)
        stock[..., _FREE] = np.diff(ranking.edges)
        if unanswered is not None:
            status[unanswered] = _GONE
            ranked = unanswered[:, ranking.orders[0]]
            stock[..., _FREE] -= np.add.reduceat(ranked, ranking.edges[:-1], axis=1, dtype=np.int64)
        self._longest: Integers = np.minimum(stock.sum(axis=(1, 2)), design.max_items)
        node = np.full(count, estimator.first_node if estimator else 0)
        taken, cursor = np.zeros((2, count, areas), np.int64)
        items = np.full((design.max_items, count), NO_ITEM)
        self._ledger = _Ledger(keys, status, stock, taken, cursor, node, items)
        if estimator:
            self._posteriors = np.tile(estimator.initial, (count, 1))

    def longest(self, count: int) -> Integers:
        return self._longest

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        _choose(self._ranking, self._among, self._admission, self._ledger, rows, start, stop)
        return self._ledger.items[start:stop].take(rows, axis=1)

    def observe(self, rows: Integers, answers: Answers) -> None:
        if self._estimator:
            self._estimator.update(self._posteriors, rows, answers[0], self._ledger.node)

    def given(self, rows: Integers, stop: int) -> Integers:
        return self._ledger.items[:stop].take(rows, axis=1)

    def count_exposure(self, length: Integers, exposure: Integers) -> None:
        items = self._ledger.items
        seen = items[np.arange(len(items))[:, None] < length]
        exposure += np.bincount(seen, minlength=len(exposure))


class MeritOrder(OwnOrder):
    """Each examinee's ranking is made anew, one step at a time."""

    def __init__(self, merit: Merit, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._merit = merit

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        merit = np.require(self._merit(rows, start), requirements=["C", "W"])
        choice = self._ranking, self._among, self._admission, self._ledger
        _choose_by_merit(merit, *choice, rows, start)
        return self._ledger.items[start:stop].take(rows, axis=1)


Selector: TypeAlias = SharedOrder | OwnOrder


@kernel
def _choose(
    ranking: Ranking,
    among: int,
    admission: Floats,
    ledger: _Ledger,
    rows: Integers,
    start: int,
    stop: int,
) -> None:
    keys, status, stock, taken, cursor, node, items = ledger
    orders, order_at, edges, shares = ranking
    for row in rows:
        for step in range(start, stop):
            area = _neediest_area(shares, stock[row], taken[row], step)
            if area < 0:
                break
            ranked = orders[order_at[node[row]], edges[area] : edges[area + 1]]
            draw = CHOICE + (step << 32)
            while True:
                # What Sympson-Hetter control set aside comes back, at random, when nothing is left.
                kind = _FREE if stock[row, area, _FREE] else _SET_ASIDE
                if kind == _SET_ASIDE or among >= len(ranked):
                    item = ranked[int(uniform(keys[row], draw) * len(ranked))]
                else:
                    skip = int(uniform(keys[row], draw) * min(among, stock[row, area, _FREE]))
                    best = _next_free(ranked, status[row], cursor[row, area], 0)
                    cursor[row, area] = best if len(orders) == 1 else 0
                    item = ranked[_next_free(ranked, status[row], best, skip)]
                draw += 1
                if status[row, item] != kind:
                    continue
                stock[row, area, kind] -= 1
                if kind == _SET_ASIDE or uniform(keys[row], ADMISSION + item) < admission[item]:
                    break
                status[row, item] = _SET_ASIDE
                stock[row, area, _SET_ASIDE] += 1
            status[row, item] = _GONE
            taken[row, area] += 1
            items[step, row] = item


@kernel
def _choose_by_merit(
    merit: Floats,
    in_bank_order: Ranking,
    among: int,
    admission: Floats,
    ledger: _Ledger,
    rows: Integers,
    step: int,
) -> None:
    """Sort only the head of each ranking: up to the `among` best items that would be admitted."""
    orders, order_at, edges, shares = in_bank_order
    ranking = Ranking(orders.copy(), order_at, edges, shares)
    for at in range(len(rows)):
        row, own = rows[at], merit[min(at, len(merit) - 1)]
        area = _neediest_area(shares, ledger.stock[row], ledger.taken[row], step)
        ranked, status = ranking.orders[0, edges[area] : edges[area + 1]], ledger.status[row]
        for place in range(len(ranked)):
            ranked[place] = orders[0, edges[area] + place]
        wanted = among if among < len(ranked) else 0
        for head in range(ledger.stock[row, area, _FREE]):
            if not wanted:
                break
            best = _best_free(own, ranked, status, head)
            ranked[head], ranked[best] = ranked[best], ranked[head]
            wanted -= uniform(ledger.keys[row], ADMISSION + ranked[head]) < admission[ranked[head]]
        ledger.cursor[row, area] = 0
        _choose(ranking, among, admission, ledger, rows[at : at + 1], step, step + 1)


@inlined
def _best_free(
    merit: Floats, ranked: NDArray[np.int32], status: NDArray[np.int8], start: int
) -> int:
    """The place, from `start` on, of the best free item; of equals, the first in the bank."""
    most, best = -np.inf, -1
    for item in ranked[start:]:
        if merit[item] > most and status[item] == _FREE:
            most = merit[item]
    least = most * (1 - EQUAL if most > 0 else 1 + EQUAL)
    for place in range(start, len(ranked)):
        item = ranked[place]
        if merit[item] >= least and status[item] == _FREE and (best < 0 or item < ranked[best]):
            best = place
    return best


@inlined
def _neediest_area(shares: Floats, stock: Integers, taken: Integers, step: int) -> int:
    """Of the areas with items left, the first furthest below its share (Kingsbury & Zara 1989)."""
    neediest, need = -1, -np.inf
    for area in range(len(shares)):
        shortfall = shares[area] * max(step, 1) - taken[area]
        if stock[area, _FREE] + stock[area, _SET_ASIDE] and shortfall > need + 1e-9:
            neediest, need = area, shortfall
    return neediest


@inlined
def _next_free(ranked: NDArray[np.int32], status: NDArray[np.int8], place: int, skip: int) -> int:
    """The place of the first free item from `place` on, after passing over `skip` free ones."""
    while True:
        skip -= status[ranked[place]] == _FREE
        if skip < 0:
            return place
        place += 1


def item_order(bank: Bank, design: Design) -> Integers:
    """The positions in the bank of the `max_items` items, in the order they are given."""
    if design.why_order_varies:
        raise InputError(f"this design has no fixed order: {design.why_order_varies}")
    ranking = rank_items(bank, design)
    if design.content is None:
        return ranking.orders[0, : design.max_items].astype(np.int64)
    anyone = OwnOrder(design, ranking, np.zeros(1, np.uint64), admission=np.ones(len(bank)))
    return anyone.choose(np.zeros(1, np.int64), 0, design.max_items).ravel()


def full_test(bank: Bank, design: Design, true_bank: Bank | None) -> Bank:
    """The true items of the longest test; if the order varies, of the best ones at the cut."""
    if design.why_order_varies:
        at_cuts = GLR(cut=design.rule.cut, delta=0, theta_range=design.rule.theta_range)
        fixed: dict[str, Any] = {"selection": "cut", "randomesque": 1, "max_exposure": None}
        design = replace(design, rule=at_cuts, prior=None, **fixed)
    return items_alone(true_bank or bank).take(item_order(bank, design).tolist())
