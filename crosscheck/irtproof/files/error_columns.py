"""Which cells hold each parameter's standard error: in the bank's table, or in a second one."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from statistics import median

from irtproof.files import formats
from irtproof.files.columns import Columns, find_column, is_id, role_of
from irtproof.files.other_columns import AS_TEXT
from irtproof.files.tables import Table, as_one_of, fold, is_numeral, numeral
from irtproof_numeric.data.errors import InputError

_WORD = r"(?:modl|model|real)?(?:standarderror|stderror|stderr|error|se)"
_ALONE = re.compile(rf"{_WORD}\d?")  # R and pandas number a repeated name
_MARKED = (
    re.compile(rf"(?:irtproof)?(?:{_WORD}|sd)(?:of|for)?(.+)"),
    re.compile(rf"(.+?)(?:{_WORD}|sd)"),
)
_WORDS = ("use", "sec", "seg")  # these are errors of u, c and g only beside one such as seb
_LEAST_SLOPE = 0.35  # a bank's median is well above this, and that of its errors mostly below


@dataclass(frozen=True)
class Reported:
    """`cells` has a cell for each row of the bank's table, by the position of a parameter's column.

    `problems` has, by row, why its errors cannot be used; under None, why no row's can. A
    covariance matrix also gives, by (row, position), the `labels` of its parameters, and by two
    labels their `correlations`.
    """

    name: str
    cells: Mapping[int, Sequence[str]]
    problems: Mapping[int | None, str] = field(default_factory=dict)
    labels: Mapping[tuple[int, int], str] = field(default_factory=dict)
    correlations: Mapping[tuple[str, str], float] = field(default_factory=dict)


def named_errors(mapping: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """--columns without its pairs such as se_b=NAME, whose columns become text; and those pairs."""
    named = {
        role: name
        for role, name in mapping.items()
        if name not in ("", AS_TEXT) and (role.startswith("se_") or is_error_name(role))
    }
    others = {role: name for role, name in mapping.items() if role not in named}
    return others | dict.fromkeys(named.values(), AS_TEXT), named


def errors_beside(table: Table, roles: Columns, named: Mapping[str, str]) -> Reported:
    """From the table's own columns, such as se_a, "b (SE)", or "SE" right after a parameter."""
    parameters = {*roles.numbers.values(), *roles.own.values()}
    found: dict[int, list[int]] = {}
    has_style = any(fold(name) in ("seb", "bse") for name in table.header)
    for k in roles.text.values():
        if table.header[k].lower() in _WORDS and not has_style:
            continue
        is_next = _ALONE.fullmatch(fold(table.header[k])) and k - 1 in parameters
        of = k - 1 if is_next else _parameter(_subjects(table.header[k]), table, roles)
        if of is not None:
            found.setdefault(of, []).append(k)
    for role, name in named.items():
        if (of := _parameter(_subjects(role), table, roles)) is None:
            raise InputError(f"{table.name} has no parameter whose error is {role}; drop it")
        found[of] = [k for k in [find_column(roles.text, name)] if k is not None]
    problems: dict[int | None, str] = {}
    for of, columns in found.items():
        if len(columns) > 1:
            name, names = table.header[of], [table.header[k] for k in columns]
            problems[None] = (
                f"{table.name}: the columns {' and '.join(names)} are each a standard error of"
                f" {name}; choose with --columns 'se_{name}={names[0]}'"
            )
    cells = {
        of: table.text(k)
        for of, columns in found.items()
        for k in columns[:1]
        # Only a program's own file leaves a whole column empty for a fixed parameter.
        if table.header[k].startswith(formats.ERROR_PREFIX) or any(map(numeral, table.text(k)))
    }
    return Reported(table.name, cells, problems)


def errors_in(second: Table, table: Table, roles: Columns, ids: Sequence[str]) -> Reported:
    """From a table in the bank's own layout, as TestDesign and irtQ write it, or with se_ names."""
    marked, plain = (
        {
            of: k
            for k, name in enumerate(second.header)
            if (of := _parameter(_subjects(name) if is_marked else [name], table, roles))
            is not None
            and of not in (roles.numbers.get("D"), roles.numbers.get("categories"))
        }
        for is_marked in (True, False)
    )
    if not (columns := marked or plain):
        names = ", ".join(table.header[k] for k in roles.numbers.values())
        raise InputError(
            f"{second.name} has none of the parameters of {table.name} ({names}); give its"
            " standard errors under the same names"
        )
    rows = _matching_rows(second, table, roles, ids)
    text = {of: second.text(k) for of, k in columns.items()}
    cells = {of: ["" if j is None else xs[j] for j in rows] for of, xs in text.items()}
    cells = {of: xs for of, xs in cells.items() if any(map(numeral, xs))}
    if cells and all(cells[of] == table.text(of) for of in cells):
        raise InputError(f"{second.name} holds the parameters themselves, not standard errors")
    problems: dict[int | None, str] = {
        row: f"{second.name} has no row for item {ids[row]}; add one, of 0 if the item was fixed"
        for row, j in enumerate(rows)
        if j is None
    }
    return Reported(second.name, cells, problems)


def refuse_errors_as_bank(table: Table, roles: Columns, mapping: Collection[str]) -> None:
    """TestDesign and irtQ write standard errors in the very layout of their banks."""
    if "par1" not in roles.numbers or any(role_of(role) == "par1" for role in mapping):
        return
    models = (
        table.text(roles.labels["model"]) if "model" in roles.labels else [""] * len(table.rows)
    )
    numbers = (table.text(k) for role, k in roles.numbers.items() if role.startswith("par"))
    if any(is_numeral(x) and numeral(x).startswith("-") for cells in numbers for x in cells):
        return
    without_slope = {x for x in set(models) if fold(x) in ("1pl", "pc")}
    slopes = [
        float(x.replace(",", ".").replace("−", "-"))
        for x, model in zip(table.text(roles.numbers["par1"]), models, strict=True)
        if is_numeral(x) and model not in without_slope
    ]
    is_named_so = "se" in re.findall("[a-z]+", PurePath(table.name).stem.lower())
    if is_named_so or (len(slopes) > 2 and median(slopes) < _LEAST_SLOPE):
        first = table.header[roles.numbers["par1"]]
        sign = "its name has the word SE" if is_named_so else f"{first} is mostly below 0.35"
        raise InputError(
            f"{table.name} looks like a bank's standard errors: no number is negative, and {sign}."
            " Give the file of parameters as the bank, and this one with --se-file; or if these are"
            f" parameters, give --columns '{first}={first}'"
        )


def is_error_name(name: str) -> bool:
    return any(map(role_of, _subjects(name)))


def _subjects(name: str) -> list[str]:
    """What the name may be the standard error of."""
    if name.startswith(("SE of ", formats.ERROR_PREFIX)):
        return [name.removeprefix("SE of ").removeprefix(formats.ERROR_PREFIX)]
    return [match[1] for pattern in _MARKED if (match := pattern.fullmatch(fold(name)))]


def _parameter(names: Sequence[str], table: Table, roles: Columns) -> int | None:
    """The column of this name, or else of the role that the name usually has."""
    columns = {table.header[k]: k for k in (*roles.numbers.values(), *roles.own.values())}
    unscaled = {name: k for name, k in columns.items() if k != roles.numbers.get("D")}
    for name in names:
        if (k := find_column(unscaled, name)) is not None:
            return k
        role = role_of(name) or ""
        if role in ("a", "b") and not {role, f"{role}0", f"{role}2"} & roles.numbers.keys():
            role += "1"
        if role in roles.numbers:
            return roles.numbers[role]
    return None


def _matching_rows(
    second: Table, table: Table, roles: Columns, ids: Sequence[str]
) -> Sequence[int | None]:
    """The second table's row for each of the bank's: by id, or by position if either has none."""
    own = table.header[roles.labels["id"]] if "id" in roles.labels else None
    named = [
        k for k, name in enumerate(second.header) if own is not None and fold(name) == fold(own)
    ]
    named += [k for k, name in enumerate(second.header) if own is not None and is_id(name)]
    present = set(ids)
    others = [as_one_of(present, x) for x in second.text(named[0])] if named else ids
    if len(second.rows) == len(ids) and list(others) == list(ids):
        return range(len(ids))
    if not named:
        raise InputError(
            f"{second.name} has {len(second.rows):,} rows and {table.name} {len(ids):,}; give both"
            " a column id"
        )
    if repeated := [id for xs in (others, ids) for id, n in Counter(xs).items() if n > 1]:
        raise InputError(
            f"{second.name}: the id {repeated[0]} is repeated; list the same rows as {table.name},"
            " in its order"
        )
    by_id = {id: row for row, id in enumerate(others)}
    if by_id.keys().isdisjoint(ids):
        raise InputError(f"{second.name} has none of the ids of {table.name}, such as {ids[0]}")
    return [by_id.get(id) for id in ids]
