"""Items of the four model families. Each scores 0..m; s = D a and σ is the logistic function."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, as_number, as_numbers, show


@dataclass(frozen=True, kw_only=True, slots=True)
class _Item:
    id: str

    def _refusal(self, column: str, problem: str) -> InputError:
        return InputError(f"item {self.id}, column {column}: {problem}")

    def _check_numbers(self, *columns: str) -> None:
        for column in columns:
            number = as_number(f"item {self.id}, column {column}", getattr(self, column))
            if column == "D" and number <= 0:
                raise self._refusal("D", f"must be positive; got {show(number)}")
            object.__setattr__(self, column, number)

    def _check_series(self, column: str, *, first: int) -> None:
        values = getattr(self, column)
        if isinstance(values, tuple | list):
            series = tuple(
                as_number(f"item {self.id}, column {column}{k}", value)
                for k, value in enumerate(values, first)
            )
        else:
            series = as_numbers(f"item {self.id}, column {column}", values)
        if not 2 <= first + len(series) <= limits.CATEGORIES:
            raise self._refusal(column, f"an item has from 2 to {limits.CATEGORIES} categories")
        object.__setattr__(self, column, series)


@dataclass(frozen=True, kw_only=True, slots=True)
class LogisticItem(_Item):
    """1PL to 4PL: P(X = 1) = c + (d − c) σ(s(θ − b))."""

    D: Number
    a: Number
    b: Number
    c: Number = 0
    d: Number = 1
    model: str = ""

    def __post_init__(self) -> None:
        self._check_numbers("D", "a", "b", "c", "d")
        for column, value in (("c", self.c), ("d", self.d)):
            if 1 < value <= 100:
                raise self._refusal(column, f"{show(value)} is above 1; divide a percent by 100")
        if not 0 < self.d <= 1:
            raise self._refusal("d", f"the upper asymptote must be in (0, 1]; got {show(self.d)}")
        if not (self.c >= 0 and float(self.c) < float(self.d)):
            raise self._refusal("c", f"must be in [0, {show(self.d)}); got {show(self.c)}")
        if not self.model:
            object.__setattr__(self, "model", "4PL" if self.d < 1 else "3PL" if self.c else "2PL")

    @property
    def categories(self) -> int:
        return 2

    @property
    def extremes(self) -> tuple[int, int]:
        """The responses that point to the lowest θ and to the highest."""
        return (0, 1) if self.a >= 0 else (1, 0)


@dataclass(frozen=True, kw_only=True, slots=True)
class _ThresholdItem(_Item):
    D: Number
    a: Number
    b: tuple[Number, ...]

    def _check_parameters(self) -> None:
        self._check_numbers("D", "a")
        self._check_series("b", first=1)

    @property
    def categories(self) -> int:
        return len(self.b) + 1

    @property
    def extremes(self) -> tuple[int, int]:
        return (0, len(self.b)) if self.a >= 0 else (len(self.b), 0)


@dataclass(frozen=True, kw_only=True, slots=True)
class GradedItem(_ThresholdItem):
    """GRM: P(X ≥ k) = σ(s(θ − b_k)). Thresholds rise, or fall when the slope is negative."""

    model: str = "GRM"

    def __post_init__(self) -> None:
        self._check_parameters()
        if self.a == 0:
            raise self._refusal("a", "a graded item needs a slope other than 0")
        for k, (before, after) in enumerate(pairwise(self.b), 2):
            if not (float(before) < float(after) if self.a > 0 else float(before) > float(after)):
                direction = "rise" if self.a > 0 else "fall, as the slope is negative"
                raise self._refusal(
                    f"b{k}",
                    f"graded thresholds must {direction}; got {show(after)} after {show(before)}",
                )


@dataclass(frozen=True, kw_only=True, slots=True)
class PartialCreditItem(_ThresholdItem):
    """GPCM, PCM and RSM: P(X = k) ∝ exp Σ_{v ≤ k} s(θ − b_v). Steps come in any order."""

    model: str = "GPCM"

    def __post_init__(self) -> None:
        self._check_parameters()


@dataclass(frozen=True, kw_only=True, slots=True)
class NominalItem(_Item):
    """NRM: P(X = k) ∝ exp(a_k θ + c_k), with one a and one c per category, 0 included."""

    a: tuple[Number, ...]
    c: tuple[Number, ...]
    model: str = "NRM"

    def __post_init__(self) -> None:
        self._check_series("a", first=0)
        self._check_series("c", first=0)
        if len(self.a) != len(self.c):
            raise self._refusal("c", f"{len(self.c)} intercepts for {len(self.a)} slopes")

    @property
    def categories(self) -> int:
        return len(self.a)

    @property
    def extremes(self) -> tuple[int, int]:
        by_slope = sorted(range(len(self.a)), key=lambda k: float(self.a[k]))
        return by_slope[0], by_slope[-1]


Item: TypeAlias = LogisticItem | GradedItem | PartialCreditItem | NominalItem
