"""From a source's standard errors to an item's, by differentiating the conversion that built it."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

from irtproof.files.building import rebuilt
from irtproof.files.columns import Columns, split_role
from irtproof.files.error_columns import Reported
from irtproof.files.parameterisations import NEUTRAL, sums_to_zero
from irtproof.files.rows import Row
from irtproof.files.tables import Table, is_numeral, numeral
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, NominalItem, item_label
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.standard_errors import ItemErrors, ParameterEstimate

Direction: TypeAlias = dict[int, int]
"""How far each column of a row moves, by position."""

# Conversions are exact, or good to 40 digits, so so short a step gives a double's every digit.
_STEP = Decimal("1e-20")
_EXACT = Context(prec=80)
_NO_CHANCE_DIGITS = 10


class _UnusableError(Exception):
    pass


class OnDemand(Mapping[str, ItemErrors]):
    """Errors by id, each worked out when first asked for. Most analyses never ask."""

    def __init__(self, ids: Sequence[str], compute: Callable[[int], ItemErrors]) -> None:
        self._positions = {id: j for j, id in enumerate(ids)}
        self._compute = compute
        self._known: dict[str, ItemErrors] = {}

    def __getitem__(self, id: str) -> ItemErrors:
        if id not in self._known:
            position = self._positions[id]
            try:
                self._known[id] = self._compute(position)
            except _UnusableError as error:
                self._known[id] = ItemErrors(problem=str(error))
        return self._known[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(frozen=True)
class ErrorReader:
    """`table` is the whole source, so that choosing items does not change what they share."""

    table: Table
    roles: Columns
    reported: Reported

    def errors(self, position: int, row: Row, item: Item) -> ItemErrors:
        """Of the item that was built from this row of the table."""
        if problem := self.reported.problems.get(position) or self.reported.problems.get(None):
            raise _UnusableError(problem)
        errors = {k: x for k in self.reported.cells if (x := self._error(position, row, k))}
        self._require_columns(row)
        labels = {k: self.reported.labels.get((position, k), "") for k in errors}
        directions: dict[int, Direction] = {}
        for k, label in labels.items():  # two of an item's parameters may be held equal
            first = next(j for j in labels if j == k or (label and labels[j] == label))
            directions.setdefault(first, {})[k] = 1
        self._eliminate(position, row, item, directions)
        estimates = tuple(
            ParameterEstimate(
                name=self.table.header[k],
                standard_error=errors[k],
                moves=self._moves(row, item, direction),
                shared=self._shared(position, k),
            )
            for k, direction in directions.items()
        )
        if not (self.reported.labels and estimates):
            return ItemErrors(estimates=estimates)
        matrix = tuple(
            tuple(1.0 if j == k else self._correlation(labels[j], labels[k]) for k in directions)
            for j in directions
        )
        if not _is_correlation(matrix):
            raise _UnusableError(
                f"{self.reported.name}: the covariances of {item_label(row.id)} are not symmetric"
                " and positive definite; refit the model, or give --calibration-n"
            )
        return ItemErrors(estimates=estimates, correlations=matrix)

    def _correlation(self, first: str, second: str) -> float:
        return self.reported.correlations[first, second]

    def _unusable(self, row: Row, k: int, problem: str) -> _UnusableError:
        return _UnusableError(
            f"{self.reported.name}, {item_label(row.id)}: the standard error of"
            f" {self.table.header[k]} {problem}"
        )

    def _error(self, position: int, row: Row, k: int) -> float:
        """0 if the parameter was fixed."""
        cell = self.reported.cells[k][position]
        text = numeral(cell.removeprefix("(").removesuffix(")"))
        if text is None or (text.lower() == "nan" and not self._has(row, k)):
            return 0
        error = float(text.replace(",", ".")) if is_numeral(text) else math.nan
        if not 0 <= error < math.inf:
            raise self._unusable(row, k, f"is {cell}; correct it, or write 0 if that was fixed")
        if error and not self._has(row, k):
            raise self._unusable(row, k, f"is {cell}, but the item has no such parameter")
        return error

    def _has(self, row: Row, k: int) -> bool:
        value = row.given.get(self._role.get(k, ""), math.nan)
        return value == value or any(self.roles.own[name] == k for name in row.given_own)

    @cached_property
    def _role(self) -> dict[int, str]:
        return {k: role for role, k in self.roles.numbers.items()}

    @cached_property
    def _lacking(self) -> list[int]:
        """The columns that have no errors, though they are not one value that may be fixed."""
        columns = {*self.roles.numbers.values(), *self.roles.own.values()} - {*self.reported.cells}
        return [
            k
            for k in sorted(columns)
            if (role := self._role.get(k, "")) not in ("D", "categories")
            and len({_size(x) for x in self.table.text(k) if is_numeral(x)} - {NEUTRAL.get(role)})
            > 1
        ]

    def _require_columns(self, row: Row) -> None:
        for k in self._lacking:
            role, name = self._role.get(k, ""), self.table.header[k]
            if self._has(row, k) and row.given.get(role, math.nan) != NEUTRAL.get(role):
                raise _UnusableError(
                    f"{self.reported.name} has no standard errors of {name}. Add or fill a column"
                    f" se_{name}, of 0 if it was fixed; or name it with --columns"
                    f" 'se_{name}=NAME'; or give --calibration-n"
                )

    def _eliminate(
        self, position: int, row: Row, item: Item, directions: dict[int, Direction]
    ) -> None:
        """Of a series that is held to sum to 0, the last follows from the others."""
        numbers = self.roles.numbers
        stems = ["a", "c", "intercept"] if isinstance(item, NominalItem) else []
        if row.offsets and numbers["b"] in directions:
            stems = [row.offsets.stem]
        for stem in stems:
            series = [x for x in self._series(stem) if x in row.given]
            series = series[: row.offsets.steps] if row.offsets else series
            columns = [numbers[role] for role in series]
            is_whole = len(series) == item.categories - bool(row.offsets)
            if not (is_whole and all(k in directions for k in columns)):
                continue
            if sums_to_zero([row.given[role] for role in series]):
                del directions[columns[-1]]
                for k in columns[:-1]:
                    directions[k][columns[-1]] = -1
            elif not self._shared(position, columns[0]):
                raise self._unusable(
                    row,
                    columns[0],
                    "and of the others of its series cannot all be free, yet their estimates do"
                    " not sum to 0; write 0 for the one that was fixed",
                )

    def _series(self, stem: str) -> list[str]:
        found = (role for role in self.roles.numbers if role != stem == split_role(role)[0])
        return sorted(found, key=lambda role: int(split_role(role)[1]))

    def _moves(self, row: Row, item: Item, direction: Direction) -> tuple[tuple[str, float], ...]:
        def moved(step: Decimal) -> Item:
            by = {k: step * weight for k, weight in direction.items()}
            values = {x: _plus(v, by.get(self.roles.numbers[x])) for x, v in row.given.items()}
            own = {
                x: (_plus(v, by.get(self.roles.own[x])), role)
                for x, (v, role) in row.given_own.items()
            }
            return rebuilt(row, values, own)

        if (moves := _derivatives(item, moved)) is None:
            problem = f"is above 0, but that is fixed in a {item.model} item; write 0"
            raise self._unusable(row, next(iter(direction)), problem)
        return moves

    def _shared(self, position: int, k: int) -> str:
        if label := self.reported.labels.get((position, k)):
            return label if self._rows_of_label[label] > 1 else ""
        return self._equals(k)[position]

    @cached_property
    def _rows_of_label(self) -> Counter[str]:
        return Counter(x for _, x in {(row, x) for (row, _), x in self.reported.labels.items()})

    @cached_property
    def _equal_columns(self) -> dict[int, list[str]]:
        return {}

    def _equals(self, k: int) -> list[str]:
        """A label for each row that has the very estimate and error of other rows, not by chance.

        That is so if all rows agree, or if the numbers are long. Steps count as a whole.
        """
        if k not in self._equal_columns:
            stem, number = split_role(self._role.get(k, ""))
            series = [self.roles.numbers[x] for x in self._series(stem)] if number else [k]
            pairs = [
                zip(self.table.text(j), self.reported.cells[j], strict=True)
                for j in series
                if j in self.reported.cells
            ]
            keys = [
                tuple((x, error) for x, error in cells if _size(error.strip("()")))
                for cells in zip(*pairs, strict=True)
            ]
            counts = Counter(filter(None, keys))
            labels = {
                key: f"{self.table.header[k]} ({n})"
                for n, (key, count) in enumerate(counts.items(), 1)
                if count > 1 and (len(counts) == 1 or _digits(key) >= _NO_CHANCE_DIGITS)
            }
            self._equal_columns[k] = [labels.get(key, "") for key in keys]
        return self._equal_columns[k]


def carried(errors: ItemErrors, item: Item, change: Callable[[Item], Item]) -> ItemErrors:
    """The errors of `change(item)`, such as the item reversed or on another scale."""

    def moves(estimate: ParameterEstimate) -> tuple[tuple[str, float], ...]:
        def moved(step: Decimal) -> Item:
            by = {name: Fraction(step) * Fraction(x) for name, x in estimate.moves}
            return change(
                with_columns(item, {x: Fraction(v) + by.get(x, 0) for x, v in flat(item).items()})
            )

        if (found := _derivatives(change(item), moved)) is None:
            raise _UnusableError(f"{item_label(item.id)}: {estimate.name} cannot vary; fix it")
        return found

    return replace(errors, estimates=tuple(replace(x, moves=moves(x)) for x in errors.estimates))


def flat(item: Item) -> dict[str, Number]:
    """Every parameter under its column's name, even one at its usual value."""
    return {k: x for k, x in (item.parameters | item.columns).items() if not isinstance(x, tuple)}


def with_columns(item: Item, values: Mapping[str, Number]) -> Item:
    if isinstance(item, CustomItem):
        return replace(item, values=tuple(values[name] for name in item.parameters))
    fields: dict[str, Any] = {
        name: tuple(values[f"{name}{item.series[name] + k}"] for k in range(len(old)))
        if name in item.series
        else values[name]
        for name, old in item.parameters.items()
    }
    return replace(item, **fields)


def _derivatives(
    item: Item, moved: Callable[[Decimal], Item]
) -> tuple[tuple[str, float], ...] | None:
    """On whichever side the item stays legal, since c = 0 and d = 1 have only one."""
    for step in (_STEP, -_STEP):
        try:
            near, far = flat(moved(step)), flat(moved(2 * step))
        except InputError:
            continue
        if near.keys() == far.keys() == flat(item).keys():
            changes = {x: Fraction(far[x]) - Fraction(near[x]) for x in near if far[x] != near[x]}
            return tuple((x, float(change / Fraction(step))) for x, change in changes.items())
    return None


def _plus(value: Number, step: Decimal | None) -> Number:
    if step is None:
        return value
    if isinstance(value, Fraction):
        return value + Fraction(step)
    return _EXACT.add(Decimal(value), step)


def _size(cell: str) -> float | None:
    return float(numeral(cell).replace(",", ".")) if is_numeral(cell) else None


def _digits(pairs: Sequence[tuple[str, str]]) -> int:
    mantissas = (cell.lower().partition("e")[0] for pair in pairs for cell in pair)
    return sum(map(len, {"".join(filter(str.isdigit, x)).strip("0") for x in mantissas}))


def _is_correlation(matrix: Sequence[Sequence[float]]) -> bool:
    import numpy as np

    R = np.array(matrix)
    return bool(np.isfinite(R).all() and np.allclose(R, R.T) and np.linalg.eigvalsh(R)[0] > 0)


def stored(errors: ItemErrors) -> str:
    """The cell of the column irtproof_errors."""
    fields = {name: value for name, value in asdict(errors).items() if value}
    for estimate in fields.get("estimates", ()):
        estimate["moves"] = dict(estimate["moves"])
        if not estimate["shared"]:
            del estimate["shared"]
    return json.dumps(fields, ensure_ascii=False) if fields else ""


def restored(cell: str, item: Item, name: str) -> ItemErrors:
    try:
        fields = json.loads(cell or "{}")
        estimates = tuple(
            ParameterEstimate(
                name=str(x["name"]),
                standard_error=float(x["standard_error"]),
                moves=tuple((parameter, float(by)) for parameter, by in x["moves"].items()),
                shared=str(x.get("shared", "")),
            )
            for x in fields.get("estimates", ())
        )
        matrix = tuple(tuple(map(float, line)) for line in fields.get("correlations", ()))
        fits = all(
            0 < x.standard_error < math.inf
            and all(name in flat(item) and math.isfinite(by) for name, by in x.moves)
            for x in estimates
        ) and (not matrix or (len(matrix) == len(estimates) and _is_correlation(matrix)))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        fits = False
    if not fits:
        raise _UnusableError(
            f"{name}, {item_label(item.id)}: the cell of irtproof_errors is damaged, or no longer"
            " fits the item; write the bank again from its source"
        )
    problem = str(fields.get("problem", ""))
    return ItemErrors(estimates=estimates, correlations=matrix or None, problem=problem)
