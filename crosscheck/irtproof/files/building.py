"""From a table whose columns are understood to its items."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from irtproof.files import formats
from irtproof.files.columns import Columns, split_role
from irtproof.files.custom_models import (
    Catalogue,
    Model,
    reversed_item,
    split_reversed,
    users_model,
)
from irtproof.files.offsets import place, with_steps
from irtproof.files.parameterisations import NO_SLOPE_NEEDED, item_of
from irtproof.files.rows import ALSO, Question, Reading, Row
from irtproof.files.tables import Table, numeral
from irtproof_numeric.data import limits
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import ColumnError, Item, NominalItem, cell_number, item_label
from irtproof_numeric.data.numbers import Number, NumberLike, as_number, show

# By role: the value that an empty cell stands for, and the models of the items to compare it with.
_USUAL = {
    "a": (1, tuple(x for x in NO_SLOPE_NEEDED if x not in formats.SHIPPED)),
    "D": (1, ("Rasch",)),
    "d": (1, tuple(formats.LOGISTIC_MODELS)),
}
_TRIAL_ROWS = 2_000


class Built(NamedTuple):
    """`assumed` is as in `Bank`."""

    items: tuple[Item, ...]
    assumed: dict[str, str]
    rows: list[Row]


def build_items(
    table: Table,
    roles: Columns,
    ids: Sequence[str],
    *,
    D: NumberLike | None,
    model: str | None,
    offsets: str | None = None,
    zero_offsets: str | None = None,
    is_part: bool = False,
    keep_rows: bool = False,
) -> Built:
    """One item for each row. A refusal names the file, the item and the file's own column.

    If the table `is_part` of a file, `model` may be meant for rows that were left out.
    """
    options: dict[str, Any] = {"D": D, "model": model}
    options |= {"offsets": offsets, "zero_offsets": zero_offsets}
    try:
        return _build(table, roles, ids, is_part, keep_rows, **options)
    except Question as first:
        questions = [first]
    # One refusal names every option that is needed.
    head = table.take(range(min(len(ids), _TRIAL_ROWS)))
    for _ in range(len(options)):
        options |= questions[-1].trial
        try:
            _build(head, roles, ids[:_TRIAL_ROWS], True, False, **options)
        except Question as following:
            questions.append(following)
        except InputError:
            break
    raise InputError(f"{table.name}, {ALSO.join(dict.fromkeys(map(str, questions)))}")


def _build(
    table: Table,
    roles: Columns,
    ids: Sequence[str],
    is_part: bool,
    keep_rows: bool,
    *,
    D: NumberLike | None,
    model: str | None,
    offsets: str | None,
    zero_offsets: str | None,
) -> Built:
    scale = None if D is None else as_number("D", D)
    if scale is not None and scale <= 0:
        raise InputError(f"D must be positive; got {D}")
    names = {role: table.header[k] for role, k in (*roles.numbers.items(), *roles.labels.items())}
    for_all = users_model(roles.models, model or "")[0]
    option = formats.model_named(model) if model and not for_all else ""
    reading = Reading(roles.format, scale, option, names)
    numerals = table.numerals([*roles.numbers.values(), *roles.own.values()])
    rows = _rows(table, roles, ids, numerals, reading, model if for_all else None)
    items: list[Item] = []
    kept: list[Row] = []
    caveats: dict[str, str] = {}
    gaps: dict[str, str] = {}
    defaulted: dict[tuple[str, str], CustomItem] = {}
    unscaled, is_used = None, False
    try:
        for row in with_steps(rows, reading, offsets, zero_offsets):
            if row.model in formats.UNSCALED and "D" not in row.values:
                unscaled = unscaled or row
            items.append(item := _item(row))
            if keep_rows:
                kept.append(row)
            is_used |= row.users is for_all if for_all else row.fits_option
            if row.caveat:
                caveats[row.id] = row.caveat
            for role in row.defaulted:
                if isinstance(item, CustomItem):
                    defaulted.setdefault((item.model, role), item)
                else:
                    gaps.setdefault(role, row.id)
        _refuse_gaps(gaps, items, reading)
        _refuse_defaults(defaulted, items)
    except Question:
        raise
    except InputError as error:
        if isinstance(error, ColumnError):
            error.column = _file_column(error.column, reading)
        raise InputError(f"{table.name}, {error}") from None
    if scale not in (None, 1):
        _refuse_idle_scale(table.name, D, items, unscaled)
    if (for_all or option) and not is_used:
        _refuse_idle_model(table.name, str(model), reading, is_part)
    return Built(tuple(items), caveats, kept)


def rebuilt(row: Row, values: dict[str, Number], own: dict[str, tuple[Number, str | None]]) -> Item:
    """The item that these numbers would have given in the place of the row's."""
    other = Row(row.reading, row.id, row.model, values, row.users, row.is_reversed, own)
    if row.offsets:
        place(other, other.series(row.offsets.stem), row.offsets)
    return _item(other)


def _rows(
    table: Table,
    roles: Columns,
    ids: Sequence[str],
    numerals: Sequence[Sequence[Any]],
    reading: Reading,
    users_option: str | None,
) -> Iterator[Row]:
    role_at = {k: role for role, k in roles.numbers.items()}
    models, exact = (
        table.text(roles.labels[role]) if role in roles.labels else [""] * len(ids)
        for role in ("model", "exact")
    )
    named_as: dict[str, tuple[str, Model | None, bool]] = {}
    for id, named, ratios, *cells in zip(ids, models, exact, *numerals, strict=True):
        values = _numbers(id, roles.numbers, cells)
        if ratios:
            _restore_exact(values, ratios)
        if named not in named_as:
            named_as[named] = _model(id, named, roles.models, users_option)
        built_in, users, is_reversed = named_as[named]
        row = Row(reading, id, built_in, values, users, is_reversed, given=dict(values))
        if roles.own:
            own = _numbers(id, roles.own, cells[len(roles.numbers) :])
            _restore_exact(own, ratios)
            row.own = {x: (own[x], role_at.get(roles.own[x])) for x in own}
            row.given_own = dict(row.own)
        yield row


def _item(row: Row) -> Item:
    try:
        item = item_of(row)
    except ColumnError as error:
        if row.caveat and error.column.startswith(("b", "c")):  # another model may allow it
            error.problem += f". It was taken to be {row.caveat}"
        raise
    return reversed_item(item) if row.is_reversed else item


def _refuse_idle_scale(name: str, D: object, items: Sequence[Item], unscaled: Row | None) -> None:
    if all(isinstance(item, NominalItem) for item in items):
        raise InputError(f"{name}: nominal items have no D; drop --D {D}")
    if not any("D" in item.parameters for item in items):
        raise InputError(f"{name}: the model {items[0].model} has no D; drop --D {D}")
    if unscaled and any(map(_is_logistic, items)):
        raise InputError(
            f"{name}: --D {D} may be meant for the logistic items alone, or for"
            f" {item_label(unscaled.id)} ({unscaled.model}) too, whose model usually has D = 1;"
            " give each item's D in a column D"
        )


def _refuse_idle_model(name: str, model: str, reading: Reading, is_part: bool) -> None:
    """Steps that were not recognised would otherwise leave a bank of binary items."""
    needs_steps = reading.model and reading.model not in formats.BINARY_MODELS
    has_steps = any(split_role(role)[1] for role in reading.names if role != "a1")
    if needs_steps and not has_steps:
        raise InputError(
            f"{name}: no item can be {model}, since no columns hold steps; name them with --columns"
            f" b1=NAME,b2=NAME, or if the items are binary, drop --model {model}"
        )
    if not is_part:
        raise InputError(f"{name}: no item here can be {model}; drop --model {model}")


def _is_logistic(item: Item) -> bool:
    return "D" in item.parameters and split_reversed(item.model)[0] not in formats.UNSCALED


def _model(
    id: str, cell: str, models: Catalogue, option: str | None
) -> "tuple[str, Model | None, bool]":
    """A built-in model's name or else a user's model, and whether it is reversed.

    `option` is --model, if that names a user's model.
    """
    if option and not numeral(cell):
        cell = option
    users, is_reversed = users_model(models, cell)
    if users:
        return "", users, is_reversed
    name, is_reversed = split_reversed(cell)
    try:
        if ours := formats.shipped_named(name):
            return ours, None, is_reversed
        return formats.model_named(cell) if numeral(cell) else "", None, False
    except InputError as error:
        raise ColumnError(id, "model", str(error)) from None


def _numbers(id: str, roles: Iterable[str], cells: Iterable[Any]) -> dict[str, Number]:
    values: dict[str, Number] = {}
    for role, cell in zip(roles, cells, strict=False):
        if cell is None:
            continue
        if isinstance(cell, str) and cell.lower() == "nan":
            if role in ("c", "d"):  # padding, unless the item turns out to use it
                values[role] = Decimal("NaN")
        elif isinstance(cell, str) and cell.endswith("%"):
            raise ColumnError(id, role, f"write {cell} as a proportion")
        else:
            values[role] = cell_number(id, role, cell)
    return values


def _restore_exact(values: dict[str, Number], ratios: str) -> None:
    """Take the exact value behind a rounded cell, unless the cell has been edited since."""
    for role, above, below in re.findall(r"(\w+)=(-?\d{1,4000})/([1-9]\d{0,3999})\b", ratios):
        exact = Fraction(int(above), int(below))
        if (
            role in values
            and abs(exact) <= limits.MAGNITUDE
            and float(exact) == float(values[role])
        ):
            values[role] = exact


def _refuse_gaps(gaps: Mapping[str, str], items: Sequence[Item], reading: Reading) -> None:
    """An empty cell may be a lost value if a like item has another than the usual one there."""
    for role, id in gaps.items():
        usual, models = _USUAL[role]
        if _file_column(role, reading) not in reading.names.values():
            continue
        for item in items:
            if item.model in models and (value := getattr(item, role)) != usual:
                raise _gap(id, role, usual, item, value)


def _refuse_defaults(defaulted: Mapping[tuple[str, str], Item], items: Sequence[Item]) -> None:
    """The same for an empty cell that took the default of a model defined in SymPy."""
    for (model, name), first in defaulted.items():
        usual = first.parameters[name]
        for item in items:
            if item.model == model and float(value := item.parameters[name]) != float(usual):
                raise _gap(first.id, name, usual, item, value)


def _gap(id: str, role: str, usual: Number, other: Item, value: Number) -> InputError:
    problem = f"is empty, though {item_label(other.id)} has {show(value)}; fill it in"
    return ColumnError(id, role, f"{problem}, with {show(usual)} if that is meant")


def _file_column(role: str, reading: Reading) -> str:
    """The file's name for the column that one of our parameters came from."""
    stem, number = split_role(role)
    kin = {"a": ["a1"], "c": ["logitg"], "d": ["logitu"], "xi": ["logxi"]}
    kin["b"] = [f"intercept{number}", f"tau{number}", f"d{number or 0}"]
    sources = [role, *kin.get(stem, []), *(["b1", "intercept1"] if role == "b" else [])]
    return next((reading.names[source] for source in sources if source in reading.names), role)
