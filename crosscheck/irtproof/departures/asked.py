"""The departures from the model that were asked for, checked once for every analysis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from irtproof.departures.keywords import KEYWORDS
from irtproof.report.digits import certainty_words, counted, listing, significant
from irtproof.reporting_scale import THETA, ReportingScale
from irtproof.routes import require_bank
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import Number, as_number, show
from irtproof_numeric.data.true_model import TrueModel, testlet_labels

# On θ. A larger value is a reported score that was given without its scale.
MOST_SD = MOST_SHIFT = 5
MOST_STRETCH = 10
# Exposure rates that agree to this many places are equal.
_PLACES = 9


@dataclass(frozen=True)
class Departures:
    """On θ, and with `true_bank` in the bank's order. `leaking` fills in `leaked_items`."""

    bank: Bank
    scale: ReportingScale = THETA
    true_bank: Bank | None = None
    testlet: str | None = None
    testlet_sd: Number = 0
    testlets: Mapping[str, str] = field(default_factory=dict, hash=False)
    linking_shift: Number = 0
    linking_stretch: Number = 1
    leaked: Number = 0
    leak_reach: Number = 1
    leaked_items: tuple[str, ...] = ()

    def __str__(self) -> str:
        return listing(self.words or ["no departure"])

    @classmethod
    def of(cls, bank: Bank, scale: ReportingScale, keywords: Mapping[str, Any]) -> Self:
        """None means that a departure was left out."""
        require_bank(bank)
        for name in keywords:
            require_choice("a further keyword", name, KEYWORDS)
        given = {name: value for name, value in keywords.items() if value is not None}
        true_bank = _matched(given["true_bank"], bank) if "true_bank" in given else None
        fields = _testlets(bank, scale, given) | _linking(scale, given) | _leak(given)
        return cls(bank, scale, true_bank, **fields)

    @classmethod
    def split(
        cls, bank: Bank, scale: ReportingScale, keywords: Mapping[str, Any]
    ) -> tuple[Self, dict[str, Any]]:
        """The departures among the keywords, and the other keywords."""
        others = {name: value for name, value in keywords.items() if name not in KEYWORDS}
        return cls.of(bank, scale, {x: keywords[x] for x in keywords if x in KEYWORDS}), others

    def leaking(self, cuts: Sequence[Number], exposure: Floats | None = None) -> Self:
        """The most exposed items leak, and of equals those that add most to a score at the cuts."""
        if not self.leaked:
            return self
        bank = self.bank
        p = route.probabilities(bank, as_floats(cuts)).mean(axis=0)
        gain = np.array(bank.categories) - 1 - p @ np.arange(bank.max_categories)
        seen = np.ones(len(bank)) if exposure is None else exposure
        ranked = np.lexsort((-gain.round(_PLACES), -seen.round(_PLACES)))
        count = math.ceil(Fraction(show(self.leaked)) * len(bank))
        return replace(self, leaked_items=tuple(bank.ids[j] for j in ranked[:count]))

    def on(self, positions: Sequence[int]) -> Self:
        """For a form of these items. A repeated item is a new one, in a new testlet."""
        ids, copies, used = self.bank.ids, [], dict[int, int]()
        for j in positions:
            used[j] = used.get(j, 0) + 1
            copies.append((j, "" if used[j] == 1 else f" (copy {used[j]})"))

        def form(bank: Bank) -> Bank:
            items = (replace(bank.items[j], id=ids[j] + copy) for j, copy in copies)
            return Bank(tuple(items), name=bank.name)

        testlets = {
            ids[j] + x: self.testlets[ids[j]] + x for j, x in copies if ids[j] in self.testlets
        }
        true_bank = self.true_bank and form(self.true_bank)
        return replace(
            self, bank=form(self.bank), true_bank=true_bank, testlets=testlets, leaked_items=()
        )

    @cached_property
    def truth(self) -> Bank | None:
        """What gives the responses, or None if the bank does."""
        if not (self.testlet_sd or self.is_linked or self.leaked):
            return self.true_bank
        assert self.leaked_items or not self.leaked
        items = self.true_bank or self.bank
        return TrueModel(
            items.items,
            columns=items.columns,
            name=items.name,
            shift=self.linking_shift,
            stretch=self.linking_stretch,
            testlets=self.testlets if self.testlet_sd else {},
            testlet_sd=self.testlet_sd,
            leaked=frozenset(self.leaked_items),
            informed=self.leak_reach,
        )

    @property
    def is_linked(self) -> bool:
        return self.linking_shift != 0 or self.linking_stretch != 1

    @property
    def none(self) -> "Departures":
        return Departures(self.bank, self.scale)

    def each_alone(self) -> dict[str, "Departures"]:
        groups = {
            "true_bank": (self.true_bank, ["true_bank"]),
            "testlets": (self.testlet_sd, ["testlet", "testlet_sd", "testlets"]),
            "linking": (self.is_linked, ["linking_shift", "linking_stretch"]),
            "leak": (self.leaked, ["leaked", "leak_reach", "leaked_items"]),
        }
        return {
            name: replace(self.none, **{each: getattr(self, each) for each in fields})
            for name, (is_asked, fields) in groups.items()
            if is_asked
        }

    def linked_the_other_way(self) -> "Departures":
        stretch = 1 / Fraction(self.linking_stretch)
        return replace(self, linking_shift=-self.linking_shift, linking_stretch=stretch)

    @property
    def key(self) -> dict[str, object]:
        """All that the responses depend on, besides the bank and the design."""
        numbers = ("testlet_sd", "linking_shift", "linking_stretch", "leaked", "leak_reach")
        true_bank = self.true_bank.sha256 if self.true_bank else None
        return {x: float(getattr(self, x)) for x in numbers} | {
            "testlets": self.testlets,
            "true_bank": true_bank,
        }

    @property
    def words(self) -> list[str]:
        """Each departure as a noun."""
        words = [f"the true bank {self.true_bank.name}"] if self.true_bank else []
        if self.testlet_sd:
            words.append(f"testlets with SD {show(self.scale.exact_width(self.testlet_sd))}")
        if self.is_linked:
            shift = f"shift of {float(self.scale.exact_width(self.linking_shift)):+g}"
            stretch = f"stretch of {significant(self.linking_stretch, 4)}"
            parts = [shift] * (self.linking_shift != 0) + [stretch] * (self.linking_stretch != 1)
            words.append(f"a linking {' and '.join(parts)}")
        if self.leaked:
            who = "everyone" if self.leak_reach == 1 else certainty_words(self.leak_reach)
            words.append(f"a leak of {counted(len(self.leaked_items), 'item')} to {who}")
        return words

    @property
    def conventions(self) -> dict[str, object]:
        stated: dict[str, object] = {"true_bank": self.true_bank.name} if self.true_bank else {}
        if self.testlet:
            stated |= {"testlet": self.testlet}
            stated |= {"testlet_sd": self.scale.exact_width(self.testlet_sd)}
        if self.is_linked:
            stated |= {"linking_shift": self.scale.exact_width(self.linking_shift)}
            stated |= {"linking_stretch": self.linking_stretch}
        if self.leaked:
            stated |= {"leaked": self.leaked, "leak_reach": self.leak_reach}
        return stated


def _matched(true_bank: Bank, bank: Bank) -> Bank:
    """The true items, in the order of the bank's."""
    require_bank(true_bank)
    position = {name: j for j, name in enumerate(true_bank.ids)}
    for item in bank:
        if item.id not in position:
            raise InputError(f"the true bank has no item {item.id}; items are matched by id")
        if (count := true_bank.categories[position[item.id]]) != item.categories:
            raise InputError(
                f"item {item.id} has {item.categories} categories, but {count} in the true bank"
            )
    return true_bank.take(position[name] for name in bank.ids)


def _width(name: str, value: object, scale: ReportingScale, least: int, most: int) -> Number:
    """A distance on the reporting scale, as one on θ."""
    width = scale.width_to_theta(as_number(name, value))
    if not least <= float(width) <= most:
        low, high = (significant(scale.exact_width(x)) for x in (least, most))
        hint = "; if it is a reported score, give --scale" * (
            scale.is_theta and abs(float(width)) > most
        )
        raise InputError(f"{name} must be from {low} to {high}; got {value}{hint}")
    return width


def _testlets(bank: Bank, scale: ReportingScale, given: Mapping[str, Any]) -> dict[str, Any]:
    if ("testlet" in given) != ("testlet_sd" in given):
        raise InputError(
            "testlets need both --testlet, the column that names each item's testlet, and"
            " --testlet-sd, the standard deviation of the shift that its items share"
        )
    if "testlet" not in given:
        return {}
    column = given["testlet"]
    labels = testlet_labels(bank, column)
    if len(set(labels.values())) == len(labels):
        raise InputError(
            f"no two items have one value in the column {column}, so it has no testlet"
        )
    sd = _width("the testlets' SD", given["testlet_sd"], scale, 0, MOST_SD)
    return {"testlet": column, "testlet_sd": sd, "testlets": labels}


def _linking(scale: ReportingScale, given: Mapping[str, Any]) -> dict[str, Any]:
    shift = given.get("linking_shift", 0)
    stretch = as_number("the linking stretch", given.get("linking_stretch", 1))
    if not 1 / MOST_STRETCH <= float(stretch) <= MOST_STRETCH:
        raise InputError(
            f"the linking stretch is a factor from {1 / MOST_STRETCH} to {MOST_STRETCH}, and 1 is"
            f" none; got {show(stretch)}"
        )
    shift = _width("the linking shift", shift, scale, -MOST_SHIFT, MOST_SHIFT)
    return {"linking_shift": shift, "linking_stretch": stretch}


def _leak(given: Mapping[str, Any]) -> dict[str, Any]:
    if "leak_reach" in given and "leaked" not in given:
        raise InputError("--leak-reach needs --leaked, the share of the items that have leaked")
    shares = {}
    for name, words in (("leaked", "the leaked share"), ("leak_reach", "the leak's reach")):
        if name in given:
            shares[name] = as_number(words, given[name])
            if not 0 <= shares[name] <= 1:
                raise InputError(f"{words} is a proportion, from 0 to 1; got {given[name]}")
    return shares if all(shares.values()) else {}
