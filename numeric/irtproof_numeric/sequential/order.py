"""The items of a design that gives everyone the same ones."""

import numpy as np

from irtproof_numeric.arrays import Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.sequential.ranking import rank_items
from irtproof_numeric.sequential.selection import OwnOrder


def item_order(bank: Bank, design: Design) -> Integers:
    """The positions in the bank of the `max_items` items, in the order they are given."""
    if design.why_order_varies:
        raise InputError(f"this design has no fixed order: {design.why_order_varies}")
    ranking = rank_items(bank, design)
    if design.content is None:
        return ranking.orders[0, : design.max_items].astype(np.int64)
    anyone = OwnOrder(design, ranking, np.zeros(1, np.uint64), admission=np.ones(len(bank)))
    return anyone.choose(np.zeros(1, np.int64), 0, design.max_items).ravel()
