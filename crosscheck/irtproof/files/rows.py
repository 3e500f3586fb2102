"""A row of a bank's table, as numbers by role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from irtproof.files.custom_models import Model
from irtproof.files.formats import Format
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import ColumnError
from irtproof_numeric.data.numbers import Number

ALSO = ".\nAlso, "
"""Between the questions of one refusal."""


class Question(InputError):
    """A refusal that an option answers. With the `trial` answers, reading finds the next one."""

    def __init__(self, message: str, **trial: str) -> None:
        super().__init__(message)
        self.trial = trial


@dataclass(frozen=True)
class Reading:
    """What all rows share: the format, the options, and each role's column name."""

    format: Format
    D: Number | None
    model: str
    names: Mapping[str, str]

    @property
    def has_slopes(self) -> bool:
        return bool({"a", "a1", "par1"} & self.names.keys())


class Offsets(NamedTuple):
    """The row's first `steps` columns of this `stem`, times `sign`, are added to its location."""

    stem: str
    steps: int
    sign: int


@dataclass(slots=True)
class Row:
    """Building the item takes from `values` what it uses. Nothing may be left.

    `model` is the built-in model that the row names, and `users` the user's.
    `defaulted` collects the roles whose cell is empty and whose usual value was taken. `own` has
    the cells under the names of users' parameters, each with its column's other role, if any.
    `caveat` says which model was taken where the layout leaves that open, and `fits_option` whether
    the item can have the model of --model. It `has_steps` if its columns are numbered: b1...
    `given` and `given_own` stay as the cells were, so that the item can be built again.
    """

    reading: Reading
    id: str
    model: str
    values: dict[str, Number]
    users: "Model | None"
    is_reversed: bool
    own: dict[str, tuple[Number, str | None]] = field(default_factory=dict)
    defaulted: list[str] = field(default_factory=list)
    caveat: str = ""
    fits_option: bool = False
    has_steps: bool = False
    given: Mapping[str, Number] = field(default_factory=dict)
    given_own: Mapping[str, tuple[Number, str | None]] = field(default_factory=dict)
    offsets: Offsets | None = None

    def refusal(self, role: str, problem: str) -> InputError:
        return ColumnError(self.id, role, problem)

    def series(self, stem: str, first: int = 1) -> list[Number]:
        series: list[Number] = []
        while (role := f"{stem}{first + len(series)}") in self.values:
            series.append(self.values.pop(role))
        if self.values and any(re.fullmatch(rf"{stem}[1-9]\d*", other) for other in self.values):
            raise self.refusal(role, "is empty, but a later one is filled; fill it in")
        return series
