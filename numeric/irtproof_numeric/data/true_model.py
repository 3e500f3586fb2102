"""How people really answer, where other item parameters alone cannot say it."""

from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from irtproof_numeric.data.bank import EMPTY_CELLS, Bank, label_key
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number

T = TypeVar("T")


@dataclass(frozen=True, repr=False, kw_only=True)
class TrueModel(Bank):
    """The true items, which a person at θ answers as if at shift + stretch θ + γ.

    testlets: by id, the testlet of each item that has one. Its items share a γ ~ N(0, testlet_sd²).
    leaked: the ids of the items on which the share `informed` of people get the highest score.

    Each administration draws anew its γ, and whether the person is informed.
    """

    shift: Number = 0
    stretch: Number = 1
    testlets: Mapping[str, str] = field(default_factory=dict, hash=False)
    testlet_sd: Number = 0
    leaked: frozenset[str] = frozenset()
    informed: Number = 1

    def derived(self, compute: Callable[[Bank], T]) -> T:
        """A route's curves would be those of the items alone, and so silently wrong."""
        raise InputError("this figure cannot be found under testlets, a linking error or a leak")

    @cached_property
    def alone(self) -> Bank:
        return Bank(self.items, columns=self.columns, name=self.name)

    @cached_property
    def members(self) -> dict[str, list[int]]:
        """Each testlet's positions."""
        members: dict[str, list[int]] = {}
        for position, id in enumerate(self.ids):
            if id in self.testlets:
                members.setdefault(self.testlets[id], []).append(position)
        return members

    @cached_property
    def testlet_numbers(self) -> "array[int]":
        """Each item's, or −1."""
        numbers = {label: k for k, label in enumerate(self.members)}
        return array("q", (numbers.get(self.testlets.get(id, ""), -1) for id in self.ids))

    @cached_property
    def known_scores(self) -> "array[int]":
        """What the informed get on each item that has leaked, and 0 for the others."""
        return array("q", ((item.categories - 1) * (item.id in self.leaked) for item in self))


def items_alone(truth: Bank) -> Bank:
    """Without testlets, a linking error or a leak."""
    return truth.alone if isinstance(truth, TrueModel) else truth


def has_testlets(truth: Bank | None) -> bool:
    return isinstance(truth, TrueModel) and bool(truth.members)


def testlet_labels(bank: Bank, column: str) -> dict[str, str]:
    """By id, under its first spelling. An item with an empty cell stands alone."""
    empty, first = {"nan", *map(label_key, EMPTY_CELLS)}, dict[str, str]()
    return {
        id: first.setdefault(key, cell)
        for id, cell in zip(bank.ids, bank._column(column), strict=True)
        if (key := label_key(cell)) not in empty
    }


def turned_items(bank: Bank, truth: Bank | None) -> list[str]:
    """Those whose score can truly fall with θ where the bank has it rise, or the reverse."""
    pairs = zip(bank, truth or (), strict=False)
    steps = {item.id: (item.slope_steps, true.slope_steps) for item, true in pairs}
    return [
        id
        for id, (own, true) in steps.items()
        if min(true) < 0 <= max(own) or min(own) < 0 < max(true)
    ]
