"""Scoring items the other way round: m − x in place of x."""

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import assert_never

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import (
    GradedItem,
    Item,
    LogisticItem,
    NominalItem,
    PartialCreditItem,
)


def reverse_items(bank: Bank, ids: Collection[str]) -> Bank:
    """The bank with these items reversed. An item that was reversed already is turned back."""
    if not ids:
        return bank
    now = set(ids)
    in_all = now ^ set(bank.reversed_items)
    return replace(
        bank,
        items=tuple(_reversed(item) if item.id in now else item for item in bank),
        reversed_items=tuple(id for id in bank.ids if id in in_all),
    )


def slope_steps(item: Item) -> list[float]:
    """Each is positive if the higher of two adjacent scores gains on the lower as θ rises."""
    if isinstance(item, NominalItem):
        return [float(Fraction(upper) - Fraction(lower)) for lower, upper in pairwise(item.a)]
    return [float(item.a)]


def _reversed(item: Item) -> Item:
    """The item whose P(X = k) is this one's P(X = m − k), exactly."""
    match item:
        case LogisticItem():
            c, d = 1 - Fraction(item.d), 1 - Fraction(item.c)
            # A 3PL item's guessing becomes an upper asymptote, so the item names its model anew.
            model = item.model if c == 0 and d == 1 else ""
            return replace(item, a=-Fraction(item.a), c=c, d=d, model=model)
        case GradedItem() | PartialCreditItem():
            return replace(item, a=-Fraction(item.a), b=item.b[::-1])
        case NominalItem():
            return replace(item, a=item.a[::-1], c=item.c[::-1])
    assert_never(item)
