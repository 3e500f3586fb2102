"""The wide layout of Stan, JAGS and brms: a row for each draw, and columns such as a[1]."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from irtproof.files.columns import role_of, split_role
from irtproof.files.custom_models import held_in
from irtproof.files.selection import listed
from irtproof.files.tables import Table, fold, is_numeral, numeral
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, NominalItem

Variable: TypeAlias = dict[tuple[str, ...], int]
"""The column of each element, by its indices. A scalar has one, with none."""

_BRACKETED = re.compile(r"([^\W\d][\w.]*?) ?\[(.+)\]")
# CmdStan writes b.2.1, and R's read.csv turns b[2,1] into b.2.1. with a last full stop.
_DOTTED = re.compile(r"(?!(?i:par)\.)([^\W\d][\w.]*?)((?:\.\d+)+)\.?")
_DOTTED_EFFECT = re.compile(r"(r_\w+)\.(.+)\.Intercept\.", re.IGNORECASE)
# Each Stan model gives these its own meaning: alpha is the ability in Stan's user's guide.
_GREEK = re.compile(r"alpha|beta|gamma|delta|tau|lambda|kappa|xi")
_INTERNAL = {"raw", "z", "std", "free", "tilde", "log", "logit", "rep", "lik", "prior", "theta"}
_FORMULA = re.compile(r"(?:(exp|inv_logit)\((.+)\))|(.+)")
_TERM = re.compile(r"([-+]?)([^-+]+)")
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "": float,
    "exp": math.exp,
    "inv_logit": lambda x: (1 + math.tanh(x / 2)) / 2,
}
_BRMS = (
    ". For brms's 1PL, that is 'b=-b_Intercept-r_item'; for its 2PL, exp(logalpha) * eta,"
    " 'a=exp(b_logalpha_Intercept+r_item__logalpha),b=-b_eta_Intercept-r_item__eta'"
)


class _Cell(NamedTuple):
    """A function of a sum of columns, each with its sign."""

    function: str
    terms: tuple[tuple[int, int], ...]


def is_element(name: str) -> bool:
    return bool(_split(name)[1])


def item_positions(keys: Sequence[str], bank: Bank, *, are_ids: bool) -> dict[str, str] | None:
    """The key of each of the bank's items, by id, if the keys are ids or number the source's items.

    Keys that could be either are taken as `are_ids` says.
    """
    source, present = bank.source_ids or bank.ids, set(keys)
    by_id = {id: id for id in bank.ids if id in present}
    if not (are_ids and len(by_id) == len(bank)):
        for first in (1, 0):
            numbers = {id: str(k) for k, id in enumerate(source, first)}
            if present == set(numbers.values()):
                return {id: numbers[id] for id in bank.ids if id in numbers}
    is_numbered = not are_ids and all(map(str.isdecimal, present))
    return None if is_numbered else by_id or None


@dataclass(frozen=True)
class Layout:
    """`cells` has each item's by the name of their column. Their terms are positions in `used`."""

    source: Table
    ids: Sequence[str]
    cells: Mapping[str, Sequence[_Cell | None]]
    used: Sequence[int]
    columns: Mapping[str, str]

    @classmethod
    def of(cls, table: Table, bank: Bank, columns: Mapping[str, str]) -> "Layout":
        variables = _variables(table)
        formulas = {role: _formula(table, x, variables) for role, x in columns.items() if x}
        named = {name for _, terms in formulas.values() for _, name in terms}
        named |= {role.casefold() for role, name in columns.items() if not name}
        others = {name: x for name, x in variables.items() if name not in named}
        own = {x for model in held_in(bank).values() for x in model.parameters} - {*formulas}
        formulas |= {x: ("", [(1, x.casefold())]) for x in sorted(own) if x.casefold() in others}
        formulas |= _evident({x: v for x, v in others.items() if x not in own}, set(formulas))
        named |= {name for _, terms in formulas.values() for _, name in terms}
        _refuse_unplaced(table, bank, variables, named, set(formulas))
        cells: dict[str, list[_Cell | None]] = {}
        chosen = {}
        for role, (function, terms) in formulas.items():
            spread = [_spread(table, bank, role, variables[name]) for _, name in terms]
            for number in max(spread, key=len):
                places = (x.get(number) or x.get("") or [None] * len(bank) for x in spread)
                cells[role + number] = [
                    _cell(function, terms, found) for found in zip(*places, strict=True)
                ]
                if role in columns:
                    chosen[role + number] = role + number
        used = sorted({k for xs in cells.values() for x in xs if x for _, k in x.terms})
        position = {k: j for j, k in enumerate(used)}
        for xs in cells.values():
            xs[:] = [
                x and _Cell(x.function, tuple((s, position[k]) for s, k in x.terms)) for x in xs
            ]
        return cls(table, bank.ids, cells, used, chosen)

    def table(self, row: int, values: Sequence[Any]) -> Table:
        """A draw's row of the `used` columns, as a row for each item."""
        columns = ([self._value(x, row, values) for x in xs] for xs in self.cells.values())
        records = [(row, cells) for cells in zip(self.ids, *columns, strict=True)]
        return Table(self.source.name, ["id", *self.cells], records, self.source.separator)

    def _value(self, cell: _Cell | None, row: int, values: Sequence[Any]) -> Any:
        if cell is None:
            return ""
        (sign, j), *others = cell.terms
        if sign == 1 and not (others or cell.function):
            return values[j]
        for _, j in cell.terms:
            if not is_numeral(str(values[j])):
                place = f"{self.source.name}, row {row}, column {self.source.header[self.used[j]]}"
                raise InputError(f"{place} must be a number; got {values[j]!r}")
        total = sum(s * float(numeral(str(values[j])).replace(",", ".")) for s, j in cell.terms)
        return _FUNCTIONS[cell.function](min(total, 700) if cell.function else total)


def _cell(
    function: str, terms: Sequence[tuple[int, str]], columns: Sequence[int | None]
) -> _Cell | None:
    found = tuple((sign, k) for (sign, _), k in zip(terms, columns, strict=True) if k is not None)
    return _Cell(function, found) if len(found) == len(terms) else None


def _split(name: str) -> tuple[str, tuple[str, ...]]:
    if match := _BRACKETED.fullmatch(name):
        indices = [x.strip() for x in re.split("[,;]", match[2])]
        return match[1], tuple(x for x in indices if x.lower() != "intercept")
    if match := _DOTTED_EFFECT.fullmatch(name):
        return match[1], (match[2],)
    if match := _DOTTED.fullmatch(name):
        return match[1], tuple(match[2].split(".")[1:])
    return name, ()


def _variables(table: Table) -> dict[str, Variable]:
    variables: dict[str, Variable] = {}
    repeated = set()
    for k, heading in enumerate(table.header):
        name, indices = _split(heading)
        # The capital D is the scaling constant, and d is not.
        name = name if heading == "D" else name.casefold()
        if variables.setdefault(name, {}).setdefault(indices, k) != k and indices:
            repeated.add(heading)
    if repeated:
        raise InputError(f"{table.name} has two columns for {min(repeated)}; rename one")
    return variables


def _formula(
    table: Table, text: str, variables: Mapping[str, Variable]
) -> tuple[str, list[tuple[int, str]]]:
    match = _FORMULA.fullmatch(text.replace(" ", "").replace("−", "-").casefold())
    body = (match[2] or match[3]) if match else ""
    terms = [(-1 if sign == "-" else 1, name) for sign, name in _TERM.findall(body)]
    if not (match and terms and all(name in variables for _, name in terms)):
        raise InputError(
            f"{table.name}: {text} is not a variable, a sum or difference of them, or exp(...) or"
            f" inv_logit(...) of that; it has {listed(x for x in variables if x[-2:] != '__')}"
        )
    return match[1] or "", terms


def _evident(
    variables: Mapping[str, Variable], chosen: set[str]
) -> dict[str, tuple[str, list[tuple[int, str]]]]:
    """The variables whose names are parameters' names, under those."""
    roles = {
        name: "D" if name == "D" else role
        for name in variables
        if (role := role_of(name)) and not _GREEK.search(name) and role not in chosen
    }
    has_b = "b" in {*roles.values(), *chosen}
    if not ("a1" in roles or (has_b and _rank(variables.get("d", {})) < 2)):
        roles.pop("d", None)  # an intercept, a difficulty or an offset
    return {name: ("", [(1, name)]) for name in roles}


def _rank(variable: Variable) -> int:
    return max(map(len, variable), default=0)


def _item_axis(variable: Variable, name: str, bank: Bank) -> tuple[int, dict[str, str]] | None:
    """Which index runs over the items, and its value for each."""
    for axis in range(_rank(variable)):
        keys = [indices[axis] for indices in variable if len(indices) > axis]
        if found := item_positions(keys, bank, are_ids=name.lower().startswith("r_")):
            return axis, found
    return None


def _refuse_unplaced(
    table: Table, bank: Bank, variables: Mapping[str, Variable], named: set[str], roles: set[str]
) -> None:
    """Whatever has a value for each item, or a parameter's name, may be a parameter."""
    unplaced = [
        name
        for name, variable in variables.items()
        if name not in named
        and not _INTERNAL & set(re.split("[_.]", name))
        and (
            _item_axis(variable, name, bank)
            or (_GREEK.fullmatch(name) and "a" not in roles and not _rank(variable))
        )
    ]
    spelled = [_split(table.header[next(iter(variables[name].values()))])[0] for name in unplaced]
    if unplaced:
        raise InputError(
            f"{table.name} does not say what {listed(spelled)} stand{'s' * (len(spelled) == 1)} for"
            " in a (θ − b), or in a θ + intercept. Give each role with --draw-columns, as in"
            f" 'a=NAME,b=NAME' or 'intercept=-NAME', or leave one out with '{spelled[0]}='"
            + _BRMS
            * any(name.startswith("r_") for name in unplaced)
        )
    if not roles:
        count = len(bank.source_ids or bank)
        raise InputError(
            f"{table.name} has no variable with an element for each of the {count:,} items of"
            f" {bank.name}, by id or numbered in its order"
        )


def _spread(table: Table, bank: Bank, role: str, variable: Variable) -> dict[str, list[int | None]]:
    """Each item's column, under "", or under the numbers of a series."""
    name = _split(table.header[next(iter(variable.values()))])[0]
    if len(set(map(len, variable))) > 1 or _rank(variable) > 2:
        raise InputError(f"{table.name}: {name} needs an index for the item, and at most one more")
    if not (rank := _rank(variable)):
        return {"": [variable[()]] * len(bank)}
    axis, keys = _item_axis(variable, name, bank) or (None, {})
    is_shared = rank == 1 and fold(role) == "tau" and len(variable) == bank.max_categories - 1
    if rank == 1 and axis is not None and not is_shared:
        return {"": [variable.get((keys.get(id, ""),)) for id in bank.ids]}
    step_axis = 0 if is_shared else 1 - (axis or 0)
    steps = {indices[step_axis] for indices in variable} if rank == 2 or is_shared else set()
    if (
        (axis is None and not is_shared)
        or not all(map(str.isdecimal, steps))
        or split_role(role)[1]
    ):
        raise InputError(
            f"{table.name}: {name} has {len(variable):,} elements, which are not those of the"
            f" {len(bank.source_ids or bank):,} items of {bank.name}, by id or in its order"
        )

    def column(item: Item, k: int, step: str) -> int | None:
        if k >= item.categories - (not isinstance(item, NominalItem)):
            return None  # a rectangular array pads the items that have fewer steps
        key = keys.get(item.id, "")
        return variable.get((step,) if is_shared else (step, key) if axis else (key, step))

    first = 0 if any(isinstance(item, NominalItem) for item in bank) else 1
    return {
        str(first + k): [column(item, k, step) for item in bank]
        for k, step in enumerate(sorted(steps, key=int))
    }
