"""Choosing each examinee's items: the ranking, then content balancing, then exposure control."""

from collections.abc import Callable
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
from irtproof_numeric.sequential.draws import Keys
from irtproof_numeric.sequential.picking import (
    FREE,
    Ledger,
    Pool,
    as_bits,
    choose_by_merit,
    choose_in_order,
    count_given,
)
from irtproof_numeric.sequential.picking import NO_ITEM as NO_ITEM
from irtproof_numeric.sequential.ranking import Ranking, rank_items

Merit: TypeAlias = Callable[[Integers, int], Floats]
"""Of these rows, after so many items: [row, item], or [1, item] for all. Steps come in order."""


class SharedOrder(NamedTuple):
    """Everyone gets the same items. They come as [step, 1]."""

    order: Integers

    def longest(self, count: int) -> Integers:
        return np.full(count, len(self.order))

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        return self.order[start:stop, None]

    def given(self, rows: Integers, stop: int) -> Integers:
        return self.order[:stop, None]

    def count_exposure(self, length: Integers, exposure: Integers) -> None:
        ending = np.bincount(length, minlength=len(self.order) + 1)
        exposure[self.order] += len(length) - np.cumsum(ending[:-1])


class OwnOrder:
    """Each examinee gets items of their own, as [step, row]. Unanswered items are never given."""

    def __init__(
        self,
        design: Design,
        ranking: Ranking,
        keys: Keys,
        *,
        admission: Floats,
        unanswered: NDArray[np.bool_] | None = None,
    ) -> None:
        is_random = design.built_in_selection.is_random
        among = len(admission) if is_random else int(design.randomesque)
        self._pool = Pool(*ranking, among, admission)
        count, areas = len(keys), len(ranking.shares)
        free = as_bits(np.ones((1, len(admission)), bool) if unanswered is None else ~unanswered)
        sets = np.zeros((count, 2, free.shape[1]), np.uint32)
        sets[:, FREE] = free
        stock = np.zeros((count, areas, 2), np.int32)
        stock[..., FREE] = np.diff(ranking.edges)
        if unanswered is not None:
            ranked = unanswered[:, ranking.orders[0]]
            stock[..., FREE] -= np.add.reduceat(ranked, ranking.edges[:-1], axis=1, dtype=np.int32)
        self._longest: Integers = np.minimum(stock.sum(axis=(1, 2)), design.max_items)
        taken, self._cursor = np.zeros((2, count, areas), np.int32)
        items = np.full((design.max_items, count), NO_ITEM, np.int32)
        due = np.full(design.max_items if unanswered is None else 0, -1)
        self._ledger = Ledger(keys, sets, stock, taken, items, due)

    def longest(self, count: int) -> Integers:
        return self._longest

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        choose_in_order(self._pool, self._ledger, self._cursor, rows, start, stop)
        return self._ledger.items[start:stop].take(rows, axis=1).astype(np.int64)

    def given(self, rows: Integers, stop: int) -> Integers:
        return self._ledger.items[:stop].take(rows, axis=1).astype(np.int64)

    def count_exposure(self, length: Integers, exposure: Integers) -> None:
        count_given(self._ledger.items, length, exposure)


class MeritOrder(OwnOrder):
    """Each examinee's ranking is made anew, one step at a time."""

    def __init__(self, merit: Merit, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._merit = merit

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        merit = np.require(self._merit(rows, start), requirements=["C", "W"])
        room = np.empty(merit.shape[1], np.int32), np.empty(merit.shape[1])
        choose_by_merit(self._pool, self._ledger, merit, *room, rows, start)
        return self._ledger.items[start:stop].take(rows, axis=1).astype(np.int64)


Selector: TypeAlias = SharedOrder | OwnOrder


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
