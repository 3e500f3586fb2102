"""Items and their parameters. Each scores 0..m; σ is the logistic function."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self

from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, as_number, as_numbers, show


class ColumnError(InputError):
    """A refused parameter. A reader of files may set `column` to its file's name for it."""

    def __init__(self, id: str, column: str, problem: str, joint: str = ": ") -> None:
        self.id, self.column, self.problem = id, column, joint + problem

    def __str__(self) -> str:
        return f"{item_label(self.id)}, column {self.column}{self.problem}"


def cell_number(id: str, column: str, value: object) -> Number:
    try:
        return as_number("", value)
    except InputError as error:
        raise ColumnError(id, column, str(error), "") from None


def item_label(id: str) -> str:
    """How a message names an item. A file without ids has the ids "item 1", "item 2"..."""
    return "item " + str(id).removeprefix("item ")


@dataclass(frozen=True, kw_only=True, slots=True)
class Item:
    """The base of every family of items. Each field but `id` and `model` is a parameter."""

    formula: ClassVar[str]
    """The family's definition, as it is shown to users."""
    models: ClassVar[tuple[str, ...]]
    """The names under which a file may give its items."""
    series: ClassVar[Mapping[str, int]] = {}
    """The parameters that are tuples, each with the number of its first column: b1, b2..."""

    id: str
    if TYPE_CHECKING:  # each family declares it as its last field, with its own default
        model: str = ""

    @classmethod
    @cache
    def parameter_names(cls) -> tuple[str, ...]:
        return tuple(field.name for field in fields(cls) if field.name not in ("id", "model"))

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's exact value, or tuple of values, in the order of the fields."""
        return {name: getattr(self, name) for name in self.parameter_names()}

    @property
    def columns(self) -> dict[str, Number]:
        """The parameters as a bank's file has them, one number to a column."""
        cells = self.parameters
        for name, first in self.series.items():
            cells |= {f"{name}{k}": x for k, x in enumerate(cells.pop(name), first)}
        return cells

    @property
    def simplest_model(self) -> str:
        """The model that the parameters imply, whichever one the item was given as."""
        return self.models[0]

    @property
    def categories(self) -> int:
        raise NotImplementedError

    @property
    def extremes(self) -> tuple[int, int]:
        """The responses that point to the lowest θ and to the highest."""
        top = self.categories - 1
        return (0, top) if self.parameters["a"] >= 0 else (top, 0)

    @property
    def slope_steps(self) -> list[float]:
        """Each is positive if the higher of two adjacent scores gains on the lower as θ rises."""
        return [float(self.parameters["a"])]

    def reversed(self) -> Self:
        """The item whose P(X = k) is this one's P(X = m − k), exactly."""
        raise InputError(f"{item_label(self.id)}: a {self.model} item cannot be reversed")

    def _check_parameters(self) -> None:
        for name in self.parameter_names():
            value = getattr(self, name)
            if name in self.series:
                value = self._tuple(name, value)
            else:
                value = cell_number(self.id, name, value)
            if name == "D" and value <= 0:
                raise ColumnError(self.id, "D", f"must be positive; got {show(value)}")
            object.__setattr__(self, name, value)

    def _tuple(self, name: str, values: object) -> tuple[Number, ...]:
        first = self.series[name]
        if not isinstance(values, tuple | list):
            values = as_numbers(f"{item_label(self.id)}, column {name}", values)
        numbers = tuple(cell_number(self.id, f"{name}{k}", x) for k, x in enumerate(values, first))
        if not 2 <= first + len(numbers) <= limits.CATEGORIES:
            problem = f"an item has from 2 to {limits.CATEGORIES} categories"
            raise ColumnError(self.id, name, problem)
        return numbers


@dataclass(frozen=True, kw_only=True, slots=True)
class LogisticItem(Item):
    """1PL to 4PL, with the lower asymptote c and the upper asymptote d."""

    formula = "P(X = 1) = c + (d − c) σ(D a (θ − b))"
    models = ("Rasch", "1PL", "2PL", "3PL", "4PL")

    D: Number
    a: Number
    b: Number
    c: Number = 0
    d: Number = 1
    model: str = ""

    def __post_init__(self) -> None:
        self._check_parameters()
        for column, value in (("c", self.c), ("d", self.d)):
            if 1 < value <= 100:
                problem = f"{show(value)} is above 1; divide a percent by 100"
                raise ColumnError(self.id, column, problem)
        if not 0 < self.d <= 1:
            problem = f"the upper asymptote must be in (0, 1]; got {show(self.d)}"
            raise ColumnError(self.id, "d", problem)
        if not (self.c >= 0 and float(self.c) < float(self.d)):
            raise ColumnError(self.id, "c", f"must be in [0, {show(self.d)}); got {show(self.c)}")
        if not self.model:
            object.__setattr__(self, "model", self.simplest_model)

    @property
    def columns(self) -> dict[str, Number]:
        cells = self.parameters
        if self.c == 0 and self.model not in ("3PL", "4PL"):
            del cells["c"]
        if self.d == 1 and self.model != "4PL":
            del cells["d"]
        return cells

    @property
    def simplest_model(self) -> str:
        return "4PL" if self.d < 1 else "3PL" if self.c else "2PL"

    @property
    def categories(self) -> int:
        return 2

    def reversed(self) -> Self:
        c, d = 1 - Fraction(self.d), 1 - Fraction(self.c)
        # A 3PL item's guessing becomes an upper asymptote, so the item names its model anew.
        model = self.model if c == 0 and d == 1 else ""
        return replace(self, a=-Fraction(self.a), c=c, d=d, model=model)


@dataclass(frozen=True, kw_only=True, slots=True)
class _ThresholdItem(Item):
    series: ClassVar = {"b": 1}

    D: Number
    a: Number
    b: tuple[Number, ...]

    @property
    def categories(self) -> int:
        return len(self.b) + 1

    def reversed(self) -> Self:
        return replace(self, a=-Fraction(self.a), b=self.b[::-1])


@dataclass(frozen=True, kw_only=True, slots=True)
class GradedItem(_ThresholdItem):
    """GRM: thresholds rise, or fall when the slope is negative."""

    formula = "P(X ≥ k) = σ(D a (θ − b_k))"
    models = ("GRM",)

    model: str = "GRM"

    def __post_init__(self) -> None:
        self._check_parameters()
        if self.a == 0:
            raise ColumnError(self.id, "a", "a graded item needs a slope other than 0")
        for k, (before, after) in enumerate(pairwise(self.b), 2):
            if not (float(before) < float(after) if self.a > 0 else float(before) > float(after)):
                direction = "rise" if self.a > 0 else "fall, as the slope is negative"
                raise ColumnError(
                    self.id,
                    f"b{k}",
                    f"graded thresholds must {direction}; got {show(after)} after {show(before)}",
                )


@dataclass(frozen=True, kw_only=True, slots=True)
class PartialCreditItem(_ThresholdItem):
    """GPCM, PCM and RSM: steps come in any order."""

    formula = "P(X = k) ∝ exp of the sum over v ≤ k of D a (θ − b_v)"
    models = ("GPCM", "PCM", "RSM")

    model: str = "GPCM"

    def __post_init__(self) -> None:
        self._check_parameters()


@dataclass(frozen=True, kw_only=True, slots=True)
class NominalItem(Item):
    """NRM: one a and one c per category, 0 included."""

    formula = "P(X = k) ∝ exp(a_k θ + c_k)"
    models = ("NRM",)
    series: ClassVar = {"a": 0, "c": 0}

    a: tuple[Number, ...]
    c: tuple[Number, ...]
    model: str = "NRM"

    def __post_init__(self) -> None:
        self._check_parameters()
        if len(self.a) != len(self.c):
            raise ColumnError(self.id, "c", f"{len(self.c)} intercepts for {len(self.a)} slopes")

    @property
    def categories(self) -> int:
        return len(self.a)

    @property
    def extremes(self) -> tuple[int, int]:
        by_slope = sorted(range(len(self.a)), key=lambda k: float(self.a[k]))
        return by_slope[0], by_slope[-1]

    @property
    def slope_steps(self) -> list[float]:
        return [float(Fraction(upper) - Fraction(lower)) for lower, upper in pairwise(self.a)]

    def reversed(self) -> Self:
        return replace(self, a=self.a[::-1], c=self.c[::-1])


FAMILIES: tuple[type[Item], ...] = (LogisticItem, GradedItem, PartialCreditItem, NominalItem)


def known_type(item: Item, known: Collection[type[Item]] = FAMILIES) -> type[Item]:
    """The item's exact type. A subclass may mean another model, so it is not taken for its base."""
    if type(item) not in known:
        raise InputError(
            f"{item_label(item.id)} is of the unknown type {type(item).__name__}; use one of"
            f" {', '.join(family.__name__ for family in known)}"
        )
    return type(item)
