"""Items of a model that was defined in SymPy, held as plain data that each route reads itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from irtproof_numeric.data.items import Item, cell_number
from irtproof_numeric.data.numbers import Number

Expression: TypeAlias = "Fraction | int | tuple[Any, ...]"
"""A constant; a variable's position, where θ is 0; or a SymPy class's name and its arguments."""


@dataclass(frozen=True)
class Definition:
    """`probabilities` has each category's, as the user wrote it, of θ and then the `parameters`.

    `kernels` is the Python source that was generated from them, which the fast route compiles.
    """

    name: str
    parameters: tuple[str, ...]
    probabilities: tuple[Expression, ...] = field(repr=False)
    # Compared too, since in `probabilities` the constant 1 equals the first parameter.
    kernels: str = field(repr=False)


@dataclass(frozen=True, kw_only=True, slots=True)
class CustomItem(Item):
    """`values` are those of the definition's parameters.

    `direction` is 1 if every P(X ≥ k) rises with θ, −1 if every one falls, and otherwise 0.
    """

    definition: Definition
    values: tuple[Number, ...]
    direction: int
    model: str = ""

    def __post_init__(self) -> None:
        named = zip(self.definition.parameters, self.values, strict=True)
        object.__setattr__(self, "values", tuple(cell_number(self.id, *cell) for cell in named))
        object.__setattr__(self, "model", self.model or self.definition.name)

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(zip(self.definition.parameters, self.values, strict=True))

    @property
    def simplest_model(self) -> str:
        return self.model

    @property
    def categories(self) -> int:
        return len(self.definition.probabilities)

    @property
    def extremes(self) -> tuple[int, int]:
        return (0, self.categories - 1) if self.direction >= 0 else (self.categories - 1, 0)

    @property
    def slope_steps(self) -> list[float]:
        return [self.direction] if self.direction else [-1, 1]


def bounds_are_proved(items: Iterable[Item]) -> bool:
    """Whether the items' greatest slopes and curvatures are all derived, and none measured."""
    return not any(isinstance(item, CustomItem) for item in items)


def maxima_convention(items: Iterable[Item]) -> dict[str, object]:
    """For the conventions of a result that rests on those."""
    return {} if bounds_are_proved(items) else {"maxima": "converged"}
