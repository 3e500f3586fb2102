"""A model defined in SymPy, and the items that it admits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sympy import Expr, Symbol

from irtproof_derivations.definition import as_sympy, define
from irtproof_derivations.screening import Screen, refuse_for_all_parameters
from irtproof_numeric.data.custom import CustomItem, Definition
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import ColumnError, cell_number, item_label
from irtproof_numeric.data.numbers import NumberLike


@dataclass(frozen=True)
class ItemModel:
    """`P` has each category's probability. `conditions` are inequalities on the parameters."""

    name: str
    P: tuple[Expr, ...]
    theta: Symbol
    defaults: Mapping[str, NumberLike] = field(default_factory=dict, hash=False)
    conditions: tuple[Expr, ...] = ()

    def __post_init__(self) -> None:
        if strangers := sorted(set(self.defaults) - set(self.parameters)):
            raise InputError(self._no_such(strangers[0]))
        refuse_for_all_parameters(self.P, self.theta)

    def __reduce__(self) -> tuple[Any, ...]:
        return ItemModel, (self.name, self.P, self.theta, self.defaults, self.conditions)

    @cached_property
    def symbols(self) -> Sequence[Symbol]:
        return sorted({x for P_k in self.P for x in P_k.free_symbols} - {self.theta}, key=str)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(x.name for x in self.symbols)

    @cached_property
    def definition(self) -> Definition:
        return define(self.name, self.P, self.theta, self.symbols)

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.P, self.theta, self.symbols, self.conditions)

    def item(self, id: str, parameters: Mapping[str, Any]) -> CustomItem:
        given = {**self.defaults, **parameters}
        for name in given:
            if name not in self.parameters:
                raise InputError(f"{item_label(id)}: {self._no_such(name)}")
        for name in self.parameters:
            if name not in given:
                raise ColumnError(id, name, f"has no value, but the model {self.name} needs one")
        values = tuple(cell_number(id, name, given[name]) for name in self.parameters)
        definition = self.definition
        try:
            direction = self._screen.direction(values)
        except InputError as error:
            raise InputError(f"{item_label(id)} ({self.name}): {error}") from None
        return CustomItem(id=id, definition=definition, values=values, direction=direction)

    def _no_such(self, name: str) -> str:
        known = ", ".join(self.parameters) or "none"
        return f"the model {self.name} has no parameter {name}; it has {known}"


def expressions(definition: Definition) -> tuple[list[Expr], Symbol, list[Symbol]]:
    """The probabilities in SymPy again, with θ and the parameters."""
    theta, *parameters = (Symbol(name, real=True) for name in ("θ", *definition.parameters))
    return (
        [as_sympy(P_k, [theta, *parameters]) for P_k in definition.probabilities],
        theta,
        parameters,
    )
