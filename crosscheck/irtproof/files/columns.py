"""What each column of a bank's table holds."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from irtproof.files import formats
from irtproof.files.custom_models import Catalogue, is_shipped, split_reversed, users_model
from irtproof.files.formats import Format
from irtproof.files.other_columns import AS_TEXT, refuse_unread_models, text_columns
from irtproof.files.tables import Table, fold, is_numeral, numeral
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import FAMILIES, Item, known_type
from irtproof_numeric.data.numbers import Number

# Roles and their names. A number after a name makes it one of a series: b1, b2...
_PARAMETERS = {
    **{name: name for family in FAMILIES for name in family.parameter_names()},
    "a": "a alpha alphaj slope discrimination discrim disc dscrmn",
    "b": "b beta betaj bj cb delta deltaj lambdaj difficulty diff dffclt location measure"
    " threshold thresh step",
    "c": "c g guessing guess pseudoguessing gussng lowerasymptote",
    "d": "d u upperasymptote inattention",
    "D": "scalingconstant scalingfactor",
    "xi": "xi ξ exponent",
    "intercept": "intercept",
    "tau": "tau",
    "ak": "ak",
    "par": "par",
    "logitg": "logitg",
    "logitu": "logitu",
    "logxi": "",  # only formats give these two
    "shift": "",
    "categories": "categories cats ncat ncats ncategories",
}
_LABELS = {"model": "model", "version": "irtproofformat", "exact": "irtproofexact"}
_LABELS["errors"] = fold(formats.ERRORS_COLUMN)
_ROLES = {name: role for role, names in (_PARAMETERS | _LABELS).items() for name in names.split()}
# The first of these that a table has gives the ids.
_IDS = (
    *("id", "itemid", "naepid", "itemname", "itemcode", "item", "items", "name", "itemlabel"),
    *("label", "question", "itemnumber", "itemno", "unnamed0", "x"),
)
_NAME = re.compile(
    r"(?:item|irt|parameter|param|par|est)*?"
    rf"({'|'.join(sorted(_ROLES, key=len, reverse=True))})(\d{{0,3}})"
    r"(?:parameter|param|par|estimate|est|value|logits?)?"
)
_KIND = re.compile(r"(item)?type|.*model.*")
_SUBSCRIPT = re.compile(r"(?<=^[abcd])[ij]")


@dataclass(frozen=True)
class Columns:
    """Column positions: of `numbers` and `labels` by role, and of other `text` by name.

    `own` has the columns that are named after parameters of the users' `models`.
    """

    format: Format
    numbers: Mapping[str, int]
    labels: Mapping[str, int]
    text: Mapping[str, int]
    own: Mapping[str, int]
    models: Catalogue


def role_of(name: str) -> str | None:
    """The role that a column's name usually means, as in "Item difficulty" or "Step 2 (di2)"."""
    outside, bracket, inside = name.partition("(")
    if bracket and (role := role_of(outside)):
        symbol = role_of(_SUBSCRIPT.sub("", fold(inside.partition("(")[0])))
        stem, number = split_role(role)
        is_offset = stem == "b" and number and symbol in (f"d{number}", f"tau{number}")
        if symbol == role or is_offset:
            return symbol
    match = _NAME.fullmatch(fold(name))
    return match and _ROLES[match[1]] + (match[2] and str(int(match[2])))


def is_id(name: str) -> bool:
    return fold(name) in _IDS


def is_known(name: str) -> bool:
    return is_id(name) or role_of(name) is not None


def split_role(role: str) -> tuple[str, str]:
    stem = role.rstrip("0123456789")
    return stem, role.removeprefix(stem)


def find_column(names: Mapping[str, int], name: str) -> int | None:
    """The column with this name, in another letter case if there is just one such."""
    if name in names:
        return names[name]
    alike = [k for other, k in names.items() if fold(other) == fold(name)]
    return alike[0] if len(alike) == 1 else None


def parameters_of(models: Catalogue) -> set[str]:
    return {name for model in models.values() for name in model.parameters}


def understand(
    table: Table,
    mapping: Mapping[str, str],
    form: Format | None = None,
    *,
    models: Catalogue,
    model: str | None,
) -> Columns:
    """Give every column a role. Refuse a table in which a parameter could be lost or mistaken.

    `model` is the option that names the model of rows without one.
    """
    chosen, dropped, kept = _apply(table, mapping, parameters_of(models))
    names = {k: chosen.get(k, x) for k, x in enumerate(table.header) if k not in dropped | kept}
    roles = {
        k: role for k, name in names.items() if (role := _role(table, k, name, k in chosen, models))
    }
    named = next((table.text(k) for k, role in roles.items() if role == "model"), None)
    cells = set(named or ())
    users = {x: users_model(models, x if numeral(x) else model or "")[0] for x in cells or {""}}
    own = _own(table, names, {name for x in users.values() if x for name in x.parameters})
    others = (
        [row for row, x in enumerate(named or [""] * len(table.rows)) if not users[x]]
        if own
        else []
    )
    for k in own.values():
        # A column keeps its usual role only if rows of built-in models use it.
        if k not in roles or not any(numeral(table.rows[row][1][k]) is not None for row in others):
            del names[k]
            roles.pop(k, None)
    stems = {split_role(role)[0] for role in roles.values()}
    form = form or formats.recognise(
        [*names.values()], has_difficulty="b" in stems, cells=cells, model=model or ""
    )
    is_stored = "version" in roles.values()
    try:
        if not is_stored:
            refuse_unread_models(table, names)
        numbers, labels, rest = _assign(table, names, roles, chosen, form, not all(users.values()))
        rest = dict(sorted((rest | {k: table.header[k] for k in kept}).items()))
        text = text_columns(table, rest, numbers, kept=kept, is_stored=is_stored)
    except InputError:
        # The columns of a model that is not known cannot be understood, so name that cause.
        for name in sorted(filter(numeral, {*cells, model or ""})):
            if not (_is_model(name, models)):
                raise InputError(f"{table.name}: {formats.unknown_model(name)}") from None
        raise
    return Columns(form, numbers, labels, text, own, models)


def _is_model(name: str, models: Catalogue) -> bool:
    is_ours = formats.is_model(name) or formats.shipped_named(split_reversed(name)[0])
    return bool(is_ours or users_model(models, name)[0])


def _own(table: Table, names: Mapping[int, str], parameters: set[str]) -> dict[str, int]:
    """The column of each parameter's very name, or in another letter case if that is plain."""
    columns: dict[str, int] = {}
    for k, name in names.items():
        if columns.setdefault(name, k) != k and name in parameters:
            raise InputError(f"{table.name} has two columns for {name}; rename one")
    free = {name: k for name, k in columns.items() if name not in parameters and fold(name) != "d"}
    alike = Counter(map(fold, parameters))
    found = {
        name: columns.get(name, find_column(free, name) if alike[fold(name)] == 1 else None)
        for name in sorted(parameters)
    }
    return {name: k for name, k in found.items() if k is not None}


def _assign(
    table: Table,
    names: Mapping[int, str],
    roles: dict[int, str],
    chosen: Mapping[int, str],
    form: Format,
    needs_difficulty: bool,
) -> tuple[dict[str, int], dict[str, int], dict[int, str]]:
    """The columns of numbers and of labels by role, and the names of the rest."""
    chosen = {k: name for k, name in chosen.items() if k in names}
    scale = _scale_column(table, roles, names, chosen)
    for k, name in names.items():
        if k == scale:
            roles[k] = "D"
        elif k not in chosen and (role := form.role(*split_role(fold(name)))):
            roles[k] = role
    taken = {roles.get(k) for k in chosen}
    displaced = {k for k, role in roles.items() if role in taken and k not in chosen}
    by_role = _one_each(table, {k: role for k, role in roles.items() if k not in displaced})
    rest = {k: name for k, name in names.items() if k not in roles}
    if (ids := id_column(table, rest, chosen)) is not None:
        by_role["id"] = ids
        del rest[ids]
    numbers = {role: k for role, k in by_role.items() if split_role(role)[0] in _PARAMETERS}
    if needs_difficulty:
        _require_difficulty(table, numbers)
    labels = {role: k for role, k in by_role.items() if role not in numbers}
    return numbers, labels, rest


def parameter_columns(bank: Bank) -> dict[str, list[Number | None]]:
    """The columns that the bank needs. Beside polytomous items, a binary item's b is its b1."""
    for item in bank:
        known_type(item, (*FAMILIES, CustomItem))
    rows = [item.columns for item in bank]
    if any("b1" in row for row in rows):
        for item, row in zip(bank, rows, strict=True):
            if "b" in row and not _is_users(item):
                row["b1"] = row.pop("b")
    names = sorted({name for row in rows for name in row}, key=_column_order)
    return {name: [row.get(name) for row in rows] for name in names}


def _is_users(item: Item) -> bool:
    return isinstance(item, CustomItem) and not is_shipped(item.definition)


def own_columns(bank: Bank) -> dict[str, list[Any]]:
    return {
        "id": list(bank.ids),
        "model": [item.model for item in bank],
        **parameter_columns(bank),
        **{name: list(cells) for name, cells in bank.columns.items()},
        formats.VERSION_COLUMN: [formats.VERSION] * len(bank),
    }


def _column_order(name: str) -> tuple[str, int]:
    stem, number = split_role(name)
    return stem, int(number or -1)


def _apply(
    table: Table, mapping: Mapping[str, str], parameters: set[str]
) -> tuple[dict[int, str], set[int], set[int]]:
    """The columns that --columns renames (ROLE=NAME), leaves out (NAME=) and keeps as text."""
    names = {name: k for k, name in enumerate(table.header) if name}
    chosen: dict[int, str] = {}
    dropped: set[int] = set()
    kept: set[int] = set()
    for role, name in mapping.items():
        is_role = is_known(role) or role in parameters
        is_text = name == AS_TEXT and not (is_role and find_column(names, name) is not None)
        wanted = role if is_text or not name else name
        if (k := find_column(names, wanted)) is None:
            raise InputError(f"{table.name} has no column {wanted}; it has {', '.join(names)}")
        if is_text or not name:
            namesakes = (j for j, other in enumerate(table.header) if other == table.header[k])
            (kept if is_text else dropped).update(namesakes)
        elif not is_role:
            raise InputError(
                f"--columns takes id, model, D, a, b, c, d, b1, b2... on the left; got {role}"
            )
        elif chosen.setdefault(k, role) != role:
            raise InputError(f"--columns gives the column {name} to both {chosen[k]} and {role}")
    return chosen, dropped, kept


def _role(table: Table, k: int, name: str, chosen: bool, models: Catalogue) -> str | None:
    if _KIND.fullmatch(fold(name)) and "model" not in map(role_of, table.header):
        cells = set(filter(numeral, table.text(k)))
        return "model" if cells and all(_is_model(cell, models) for cell in cells) else None
    role = role_of(name)
    could_be_words = role in ("b", "xi", "categories") and len(name) > 2 and not chosen
    if could_be_words and any(map(numeral, table.text(k))) and not _has_numbers(table, k):
        return None  # difficulty: easy, hard
    return role if role is None or split_role(role)[0] in _PARAMETERS or role in _LABELS else None


def _scale_column(
    table: Table, roles: Mapping[int, str], names: Mapping[int, str], chosen: Mapping[int, str]
) -> int | None:
    """Which column d or D is the scaling constant. Letter case alone cannot always be trusted."""
    if "D" in chosen.values():
        return next(k for k, name in chosen.items() if name == "D")
    candidates = [k for k in roles if names[k] in ("d", "D") and k not in chosen]
    others = [k for k, role in roles.items() if split_role(role)[0] in ("a", "b", "par")]
    capital = next((k for k in candidates if names[k] == "D"), None)
    if capital is not None and any(names[k].islower() for k in others):
        values = _values(table, capital)
        if len(values) > 1 and max(values) <= 1 and "version" not in roles.values():
            raise InputError(
                f"{table.name}, column D: these may be upper asymptotes or scaling constants; say"
                " which with --columns d=D or --columns D=D"
            )
        return capital
    if not any(split_role(roles[k])[0] in ("b", "par") for k in others):
        return None  # d is an intercept
    usual = {}
    for k in candidates:
        values = _values(table, k)
        if values and all(x == 1 or 1.7 <= x < 1.71 for x in values):
            usual[k] = values
    spelled_out = not all(names[k].isupper() for k in others)
    by_value = [k for k, values in usual.items() if values != {1}]
    by_place = [k for k in usual if k < min(others) or (k == capital and spelled_out)]
    return next(iter(by_value + by_place), None)


def _values(table: Table, k: int) -> set[float]:
    cells = set(filter(is_numeral, map(numeral, table.text(k))))
    return {float(cell.replace(",", ".")) for cell in cells}


def _one_each(table: Table, roles: Mapping[int, str]) -> dict[str, int]:
    by_role: dict[str, int] = {}
    for k, role in roles.items():
        if by_role.setdefault(role, k) != k:
            first, second = table.header[by_role[role]], table.header[k]
            raise InputError(
                f"{table.name}: the columns {first} and {second} both stand for {role}; rename"
                f" one, or choose with --columns {role}=NAME"
            )
    return by_role


def id_column(table: Table, rest: Mapping[int, str], chosen: Mapping[int, str]) -> int | None:
    ranked = [
        (k not in chosen, _IDS.index(fold(name)), k) for k, name in rest.items() if is_id(name)
    ]
    if ranked:
        return min(ranked)[-1]
    unnamed = (k for k, name in rest.items() if not name and any(table.text(k)))
    named_before = next((k for k, name in enumerate(table.header) if name), 0)
    return next((k for k in unnamed if k < named_before or not _has_numbers(table, k)), None)


def _has_numbers(table: Table, k: int) -> bool:
    return any(map(is_numeral, table.text(k)))


def _require_difficulty(table: Table, numbers: Mapping[str, int]) -> None:
    stems = {split_role(role)[0] for role in numbers}
    if stems & {"b", "intercept", "par"} or "c1" in numbers:
        return
    for role in ("d", "d1"):
        if role in numbers:
            names = {x[1:]: table.header[k] for x, k in numbers.items() if split_role(x)[0] == "d"}
            b, intercept = (
                ",".join(f"{stem}{number}={name}" for number, name in names.items())
                for stem in ("b", "intercept")
            )
            raise InputError(
                f"{table.name}, column {names[role[1:]]}: this may be a difficulty or an intercept;"
                f" say which with --columns '{b}' or --columns '{intercept}'"
            )
    raise InputError(
        f"{table.name} has no column of difficulties (b, or b1, b2...) among"
        f" {', '.join(filter(None, table.header))}; name yours with --columns a=NAME,b=NAME"
    )
