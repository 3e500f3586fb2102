"""Posterior draws of a bank's item parameters, each as a bank."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from statistics import fmean, median, pstdev
from typing import Any, overload

from irtproof.files import custom_models
from irtproof.files.building import build_items
from irtproof.files.columns import Columns, find_column, id_column, role_of, split_role, understand
from irtproof.files.draw_tables import read_draw_tables
from irtproof.files.draw_variables import item_positions
from irtproof.files.formats import RATING_SCALE
from irtproof.files.parameterisations import NEUTRAL, NO_SLOPE_NEEDED
from irtproof.files.reading import by_item
from irtproof.files.standard_errors import flat, with_columns
from irtproof.files.tables import Table, as_one_of, fold, is_numeral
from irtproof.routes import require_bank
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, item_label

# The roles that can give each parameter, besides its own.
_GIVEN_BY = {"a": "a1 par1", "c": "logitg par3", "d": "logitu par4", "xi": "logxi"}
_COMPARED = 12  # draws, to see that they are of this bank
_FAR = 2.5  # posterior standard deviations, for the median item
_LEAST_GAP = 0.25  # in θ
_SLOPE_RATIO = 1.3  # half way to 1.7, on a log scale


def read_draws(source: Any, bank: Bank, *, columns: Mapping[str, str] | None = None) -> "Draws":
    """Read posterior draws of the bank's parameters, from a file or a data frame.

    The source has a row for each draw and item, or a row for each draw and columns such as a[1].
    `columns` maps a role to the source's name for it, to a formula such as "-easiness", or to a
    number. The result is a sequence of banks with this one's items, each built when it is taken.
    """
    require_bank(bank)
    with _own_options():
        draws = Draws(source, bank, {str(k): str(x).strip() for k, x in (columns or {}).items()})
    if len(draws) < 2:
        raise InputError(f"{draws.name} needs two or more draws; it has {len(draws)}")
    spaced = {k * (len(draws) - 1) // (_COMPARED - 1) for k in range(_COMPARED)}
    _require_agreement(draws.name, bank, [draws[k] for k in sorted(spaced)])
    return draws


class Draws(Sequence[Bank]):
    """What `read_draws` returns."""

    def __init__(self, source: Any, bank: Bank, columns: dict[str, str]) -> None:
        self._bank, self._turned = bank, set(bank.reversed_items)
        self._coded = replace(bank, items=self._turn(bank.items))  # as its source has it
        self._ids = set(bank.source_ids or bank.ids)
        self._offsets = columns.pop("offsets", None)
        self._fixed = {role: x for role, x in columns.items() if is_numeral(x)}
        names = {role: x for role, x in columns.items() if role not in self._fixed}
        self._tables = read_draw_tables(source, self._coded, names)
        self._understood: dict[tuple[str, ...], tuple[Columns, dict[str, list[Any]]]] = {}
        self.name = self._tables.name

    def __len__(self) -> int:
        return self._tables.count

    def __repr__(self) -> str:
        return f"<{len(self):,} draws of {len(self._bank):,} items>"

    @overload
    def __getitem__(self, index: int) -> Bank: ...
    @overload
    def __getitem__(self, index: slice) -> list[Bank]: ...
    def __getitem__(self, index: int | slice) -> Bank | list[Bank]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[k] for k in chosen]
        name = f"{self.name}, draw {chosen + 1:,}"
        with _own_options():
            items = self._items(replace(self._tables.table(chosen), name=name))
        return replace(self._bank, items=self._turn(items), name=name, standard_errors={})

    def _turn(self, items: Sequence[Item]) -> tuple[Item, ...]:
        return tuple(custom_models.reversed_item(x) if x.id in self._turned else x for x in items)

    def _items(self, table: Table) -> list[Item]:
        table, form = by_item(table)
        table = table.take(self._rows(table))
        if "model" not in (*map(role_of, table.header), *self._tables.columns):
            table = _extended(table, {"model": [item.model for item in self._coded]})
        if (key := tuple(table.header)) not in self._understood:
            models = custom_models.held_in(self._coded)
            # Only --model tells this layout, so it is known from the bank.
            if self._bank.format == RATING_SCALE.name and RATING_SCALE.fits({*map(fold, key)}):
                form = form or RATING_SCALE
            roles = understand(table, self._tables.columns, form, models=models, model=None)
            added = self._from_bank(table, roles)
            numbers = {**roles.numbers, **{x: k for k, x in enumerate(added, len(table.header))}}
            self._understood[key] = replace(roles, numbers=numbers), added
        roles, added = self._understood[key]
        built = build_items(
            _extended(table, added),
            roles,
            self._bank.ids,
            D=None,
            model=None,
            offsets=self._offsets,
        )
        return [_like(table.name, *pair) for pair in zip(built.items, self._coded, strict=True)]

    def _rows(self, table: Table) -> list[int]:
        """The table's row for each item."""
        columns, names = self._tables.columns, dict(enumerate(table.header))
        k = id_column(table, {k: x for k, x in names.items() if columns.get(x) != ""}, {})
        if "id" in columns:
            k = find_column({name: k for k, name in names.items()}, columns["id"])
        keys = [str(row + 1) for row in range(len(table.rows))] if k is None else table.text(k)
        keys = [as_one_of(self._ids, key) for key in keys]
        rows = {key: row for row, key in enumerate(keys)}
        if len(rows) < len(keys):
            repeated = next(key for row, key in enumerate(keys) if rows[key] != row)
            raise InputError(
                f"{table.name} has {item_label(repeated)} twice; if it joins chains, add a column"
                " chain"
            )
        found = item_positions(keys, self._bank, are_ids=k is not None) or {}
        if lacking := [id for id in self._bank.ids if id not in found]:
            raise InputError(
                f"{table.name} has no {item_label(lacking[0])}; each draw needs the bank's ids, or"
                " all the items of its file in their order"
            )
        return [rows[found[id]] for id in self._bank.ids]

    def _from_bank(self, table: Table, roles: Columns) -> dict[str, list[Any]]:
        """The columns that the draws leave out: the categories, D, and fixed parameters."""
        values = [flat(item) for item in self._coded]
        added: dict[str, list[Any]] = {}
        if "categories" not in roles.numbers:
            added["categories"] = list(self._bank.categories)
        for name in dict.fromkeys([*(x for item in values for x in item), *self._fixed]):
            present = {name, *_GIVEN_BY.get(name, "").split()} & {*roles.numbers, *roles.own}
            cells: list[Any] = [item.get(name, "") for item in values]
            if name in self._fixed:
                if present or set(cells) == {""}:
                    cause = f"{table.name} has it" if present else "no item has that parameter"
                    raise InputError(f"drop {name}={self._fixed[name]}: {cause}")
                added[name] = [x if x == "" else self._fixed[name] for x in cells]
            elif name == "D":
                added |= {} if present or roles.format.D else {name: cells}
            elif not (present or name == "b" or split_role(name)[1]):
                added |= self._constant(table, name, cells)
        return added

    def _constant(self, table: Table, name: str, cells: list[Any]) -> dict[str, list[Any]]:
        distinct = {float(x) for x in cells if x != ""} - {NEUTRAL.get(name)}
        if len(distinct) > 1:
            raise InputError(
                f"{table.name} has no {name}, which differs between the items of {self._bank.name};"
                f" name it with --draw-columns {name}=NAME"
            )
        is_implied = name == "a" and all(x.model in NO_SLOPE_NEEDED for x in self._coded)
        return {} if is_implied and distinct == {1} else {name: cells}


@contextmanager
def _own_options() -> Iterator[None]:
    """The options that a refusal names would be taken for the bank's."""
    try:
        yield
    except InputError as error:
        text = re.sub(r"--offsets (\w+)", r"--columns offsets=\1", str(error))
        raise InputError(text.replace("--columns", "--draw-columns")) from None


def _extended(table: Table, columns: Mapping[str, Sequence[Any]]) -> Table:
    rows = zip(table.rows, *columns.values(), strict=True)
    records = [(row, (*cells, *more)) for (row, cells), *more in rows]
    return replace(table, header=[*table.header, *columns], records=records)


def _like(name: str, drawn: Item, item: Item) -> Item:
    """The drawn item with the bank's D."""
    if type(drawn) is not type(item) or drawn.parameters.keys() != item.parameters.keys():
        raise InputError(
            f"{name}: {item_label(item.id)} is {drawn.model} here, and {item.model} in the bank"
        )
    if drawn.categories != item.categories:
        raise InputError(
            f"{name}: {item_label(item.id)} has {drawn.categories} categories here, and"
            f" {item.categories} in the bank"
        )
    ours, theirs = (x.parameters.get("D") for x in (item, drawn))
    if ours is None or theirs is None or ours == theirs or "a" not in (values := flat(drawn)):
        return drawn
    a = Fraction(values["a"]) * Fraction(theirs) / Fraction(ours)
    return with_columns(drawn, values | {"D": ours, "a": a})


def _require_agreement(name: str, bank: Bank, sample: Sequence[Bank]) -> None:
    """Nothing else shows draws of another order of items, sign of b, or metric."""
    locations, slopes = [], []
    for item, *drawn in zip(bank, *sample, strict=True):
        values = list(map(flat, drawn))
        for column, estimate in flat(item).items():
            if column == "a" or split_role(column)[0] == "b":
                xs = [float(each[column]) for each in values]
                gap, spread = abs(fmean(xs) - float(estimate)), pstdev(xs)
                if column != "a":
                    locations.append((gap / max(_FAR * spread, _LEAST_GAP), gap))
                elif estimate:
                    slopes.append((fmean(xs) / float(estimate), gap > spread))
    ratio = median(x for x, _ in slopes) if slopes else 1
    is_beyond_chance = 2 * sum(is_far for _, is_far in slopes) > len(slopes) + 2
    if is_beyond_chance and not 1 / _SLOPE_RATIO < ratio < _SLOPE_RATIO:
        raise InputError(
            f"the slopes in {name} are typically {ratio:.2f} times those of {bank.name}. If they"
            " have another constant D, give it, as in --draw-columns D=1; otherwise give the bank"
            " that these are draws of"
        )
    if locations and median(x for x, _ in locations) > 1:
        raise InputError(
            f"the locations in {name} are typically {median(x for _, x in locations):.2f} from"
            f" those of {bank.name}, far more than they vary. Check that the items are in the"
            " bank's order and on its scale; for an easiness or an intercept, give --draw-columns"
            " b=-NAME or intercept=NAME"
        )
